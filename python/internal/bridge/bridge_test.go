package bridge

import (
	"context"
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kernelnet/kernelnet/internal/base/parallel"
)

// These tests cover what the tests in Python cannot bring about.

func begin(t *testing.T, operation func(context.Context, *request) (reply, error), arrays ...[]byte) (handle int64) {
	operations["test"] = operation
	Start(1, []byte(`{"operation": "test"}`), arrays)
	t.Cleanup(func() { Release(1) })
	return 1
}

func TestAWorkersPanicIsAnError(t *testing.T) {
	handle := begin(t, func(ctx context.Context, _ *request) (reply, error) {
		return reply{}, parallel.Striped(ctx, 2, 2, func(worker, _ int) {
			if worker == 1 {
				panic("in a worker")
			}
		})
	})
	Wait(handle, time.Minute)
	var failure struct{ Exception, Message string }
	if err := json.Unmarshal(Part(handle, "error"), &failure); err != nil {
		t.Fatal(err)
	}
	if failure.Exception != "RuntimeError" || !strings.Contains(failure.Message, "in a worker") {
		t.Errorf("got %+v", failure)
	}
}

func TestAReleasedCallIsCancelledAndOwnsItsArrays(t *testing.T) {
	borrowed, seen := []float64{1, 2}, make(chan []float64)
	handle := begin(t, func(ctx context.Context, r *request) (reply, error) {
		<-ctx.Done()
		seen <- view[float64](r.arrays[0])
		return reply{}, ctx.Err()
	}, view[byte](borrowed))
	clear(borrowed)
	if Wait(handle, time.Millisecond) {
		t.Fatal("the call ended before it was released")
	}
	Release(handle)
	if got := <-seen; !slices.Equal(got, []float64{1, 2}) || Handles() != 0 {
		t.Errorf("the call read %v, and %d handles are left", got, Handles())
	}
}

func TestSinglesAreReadAsWritten(t *testing.T) {
	want := []float64{0.1, -3, 1e-30, 1.2345679e8, 3e38, math.Inf(1)}
	singles := make([]float32, len(want))
	for i, v := range want {
		singles[i] = float32(v)
	}
	if got := asWritten(singles); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
