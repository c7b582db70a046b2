package parallel

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func recovered(f func()) (text string) {
	defer func() { text = fmt.Sprint(recover()) }()
	f()
	return ""
}

func TestAPanicReachesTheCallerAfterTheOtherWorkers(t *testing.T) {
	for guilty := range 3 {
		var finished atomic.Int32
		text := recovered(func() {
			_ = Striped(t.Context(), 3, 3, func(worker, _ int) {
				if worker == guilty {
					panic("broken")
				}
				time.Sleep(time.Millisecond)
				finished.Add(1)
			})
		})
		if !strings.HasPrefix(text, "broken") || finished.Load() != 2 {
			t.Errorf("worker %d: recovered %q after %d others had finished", guilty, text, finished.Load())
		}
	}
	text := recovered(func() { _ = Abandonable(t.Context(), func() error { panic("broken") }) })
	if !strings.HasPrefix(text, "broken") || !strings.Contains(text, "parallel_test.go") {
		t.Errorf("Abandonable: recovered %q", text)
	}
}

func TestTeamsShareOutTheThreads(t *testing.T) {
	for _, c := range []struct {
		threads, limit int
		want           []int
	}{
		{1, 9, []int{1, 1, 1}},
		{2, 9, []int{1, 1, 1, 1, 2}},
		{4, 9, []int{1, 1, 1, 1, 2, 2}},
		{16, 9, []int{3, 3, 3, 3, 3}},
		{16, 2, []int{8, 8, 16}},
		{4, 4, []int{}},
	} {
		got := make([]int, len(c.want))
		err := Teams(t.Context(), c.threads, c.limit, len(got), func(i, threads int) error {
			got[i] += threads
			return nil
		})
		if err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%d threads, %d at once: %v, %v; want %v", c.threads, c.limit, got, err, c.want)
		}
	}
	failure := errors.New("failed")
	for guilty := range 3 {
		err := Teams(t.Context(), 2, 2, 3, func(i, _ int) error { return map[int]error{guilty: failure}[i] })
		if !errors.Is(err, failure) {
			t.Errorf("task %d failed, but got %v", guilty, err)
		}
	}
}
