// Package bridge runs the calls of the Python package kernelnet.
//
// A request is JSON, in which an array of numbers is an index into a list of raw
// arrays. A reply has named parts: "error" or "result", which are JSON, and raw
// arrays. Each call runs on a goroutine of its own, so that Python can look for
// Ctrl-C while it waits.
//
// Python chooses the handle of a call beforehand, and so can release it wherever it
// is interrupted. The handle of a call that made a model is that model's handle.
package bridge

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"
	"unsafe"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/memory"
)

var operations = map[string]func(context.Context, *request) (reply, error){
	"fit": fit, "predict": predict, "explain": explain,
	"save": save, "load": load, "marshal": marshal, "unmarshal": unmarshal, "join": join, "part": part,
	"hsic": testIndependence, "mmd": compareSamples,
}

type reply struct {
	result any
	parts  map[string][]byte
	model  *kernelnet.Model
}

type call struct {
	cancel context.CancelFunc
	done   chan struct{}
	reply  // set once done is closed
}

var calls sync.Map // of *call, by handle

// Start begins a call. It keeps none of its arguments' memory.
func Start(handle int64, text []byte, arrays [][]byte) {
	ctx, cancel := context.WithCancel(context.Background())
	c, r := &call{cancel: cancel, done: make(chan struct{})}, &request{Settings: settings{Scale: true}}
	calls.Store(handle, c)
	unread := guard(func() error { return r.read(text, arrays) })
	go func() {
		defer close(c.done)
		err := unread
		if err == nil {
			err = guard(func() error { return c.run(ctx, r) })
		}
		if err != nil {
			c.reply = reply{parts: map[string][]byte{"error": r.describe(err)}}
		}
	}()
}

var useLess = check.Notef("use fewer rows or columns, or raise %s", check.Option("MaxMemory"))

func (r *request) read(text []byte, arrays [][]byte) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(r); err != nil {
		return wrongType(err)
	}
	size := 0.0
	for _, array := range arrays {
		size += float64(len(array))
	}
	if err := memory.Check(size, int64(r.Settings.MaxMemory), "copying the data", useLess); err != nil {
		return err
	}
	for _, array := range arrays {
		r.arrays = append(r.arrays, bytes.Clone(array))
	}
	return nil
}

func (c *call) run(ctx context.Context, r *request) (err error) {
	if c.reply, err = operations[r.Operation](ctx, r); err != nil {
		return err
	}
	if c.parts == nil {
		c.parts = map[string][]byte{}
	}
	c.parts["result"], err = json.Marshal(c.result)
	return err
}

var errPanic = errors.New("a bug in kernelnet")

// guard turns a panic into an error, since it would end the interpreter.
func guard(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v\n\n%s", errPanic, cause, debug.Stack())
		}
	}()
	return work()
}

func find(handle int64) *call {
	found, _ := calls.Load(handle)
	c, _ := found.(*call)
	return c
}

// Wait waits a while for a call to end, and reports whether it has.
func Wait(handle int64, most time.Duration) (done bool) {
	c := find(handle)
	if c == nil {
		return true
	}
	select {
	case <-c.done:
		return true
	case <-time.After(most):
		return false
	}
}

// Part returns a part of the reply to a call that has ended, or nil if there is none.
func Part(handle int64, name string) []byte {
	if c := find(handle); c != nil {
		return c.parts[name]
	}
	return nil
}

// Release cancels a call, and frees its reply and its model.
func Release(handle int64) {
	if c, ok := calls.LoadAndDelete(handle); ok {
		c.(*call).cancel()
	}
}

// Handles counts the calls and models that have not been released.
func Handles() (n int) {
	for range calls.Range {
		n++
	}
	return n
}

// view returns the memory of a slice as one of another type. Go aligns an allocation
// to the size of any number that divides its own.
func view[To, From byte | int | int32 | float32 | float64](from []From) []To {
	size := len(from) * int(unsafe.Sizeof(*new(From))) / int(unsafe.Sizeof(*new(To)))
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(from))), size)
}
