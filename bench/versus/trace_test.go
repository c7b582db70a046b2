//go:build linux || darwin

package main

import (
	"math"
	"testing"

	"github.com/kernelnet/kernelnet/internal/base/parallel"
)

func TestTraceSchedulesTasks(t *testing.T) {
	var now float64
	var tr *trace
	clock := func() float64 { return now }
	loop := func(workers int, striped bool, seconds ...float64) {
		tr.loop(parallel.Loop{Workers: workers, Tasks: len(seconds), Striped: striped, Task: func(_, i int) { now += seconds[i] }})
	}
	nested := func() {
		tr.loop(parallel.Loop{Workers: 2, Tasks: 2, Task: func(int, int) { now++; loop(2, false, 2, 2) }})
	}
	for _, c := range []struct {
		name                  string
		cores                 int
		run                   func()
		work, serial, elapsed float64
	}{
		{"five folds on two cores", 2, func() { now += 2; loop(2, false, 1, 1, 1, 1, 1) }, 7, 2, 5},
		{"the free worker takes a task", 2, func() { loop(2, false, 3, 1, 1, 1) }, 6, 0, 3},
		{"stripes wait for their worker", 2, func() { loop(2, true, 3, 1, 1, 1) }, 6, 0, 4},
		{"nested", 4, nested, 10, 0, 3},
		{"nested on too few cores", 2, nested, 10, 0, 5},
	} {
		tr = &trace{cores: c.cores, outside: clock, within: clock, read: now, width: 1}
		c.run()
		if tr.work != c.work || tr.serial != c.serial || math.Abs(tr.elapsed-c.elapsed) > 3*wakeSeconds {
			t.Errorf("%s: work %v, serial %v, elapsed %v; want %v, %v, %v",
				c.name, tr.work, tr.serial, tr.elapsed, c.work, c.serial, c.elapsed)
		}
	}
}
