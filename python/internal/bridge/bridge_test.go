package bridge

import (
	"context"
	"encoding/binary"
	"encoding/json"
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
	data := make([]byte, Wait(handle, time.Minute))
	Read(handle, data)
	var got reply
	if err := json.Unmarshal(data[8:][:binary.LittleEndian.Uint64(data)], &got); err != nil {
		t.Fatal(err)
	}
	if got.Error.Kind != "RuntimeError" || !strings.Contains(got.Error.Message, "in a worker") || Handles() != 0 {
		t.Errorf("got %+v, and %d handles are left", got.Error, Handles())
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
	if Wait(handle, time.Millisecond) > 0 {
		t.Fatal("the call ended before it was released")
	}
	Release(handle)
	if got := <-seen; !slices.Equal(got, []float64{1, 2}) || Handles() != 0 {
		t.Errorf("the call read %v, and %d handles are left", got, Handles())
	}
}
