// Package bridge runs the calls of the Python package kernelnet.
//
// A request is JSON, in which an array of numbers is an index into a list of raw arrays.
// It names one of the operations, whose parameters are bound by name to the fields of
// an options struct. So a new method is a line in operations, and a new option is none.
//
// Python chooses the handle of a call beforehand, and so can release it wherever it
// is interrupted. The handle of a call that made a model is that model's handle.
package bridge

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/kernelnet/kernelnet"
)

var operations = map[string]operation{
	"fit": fit, "fit_labels": fitLabels, "detect": learning(detect), "cluster": cluster, "ism": project, "select": selectColumns,
	"kpca": learning(kernelnet.KernelPCA), "kcca": learning(correlate), "ica": learning(kernelnet.ICA),
	"predict": predict, "transform": transform, "explain": explain, "evaluate": evaluate, "report": draw, "cv": crossValidate,
	"attributes": attributes, "decide": decide, "joint": joint, "likelihood": likelihood,
	"save": save, "export": export, "load": load, "marshal": marshal, "unmarshal": unmarshal, "part": part,
	"hsic": testIndependence, "mmd": compareSamples, "monitor": newMonitor, "observe": observe,
}

type operation func(context.Context, *request) (reply, error)

type call struct {
	cancel context.CancelFunc
	done   chan struct{}
	// These are set once done is closed.
	reply [][]byte
	held  *held
}

var calls sync.Map // of *call, by handle

func newCall(handle int64) (context.Context, *call) {
	ctx, cancel := context.WithCancel(context.Background())
	c := &call{cancel: cancel, done: make(chan struct{})}
	calls.Store(handle, c)
	return ctx, c
}

// Start begins a call on a goroutine of its own, so that Python can look for Ctrl-C
// while it waits. It keeps none of its arguments' memory.
func Start(handle int64, text []byte, arrays [][]byte) {
	ctx, c := newCall(handle)
	r := new(request)
	err := guard(func() error { return r.read(text, arrays) })
	for i := 0; err == nil && i < len(arrays); i++ {
		arrays[i] = bytes.Clone(arrays[i])
	}
	go c.run(ctx, r, err)
}

// Run makes a call that is too brief to be worth waking another thread, and returns the size of its reply.
// The call must make no model, which could keep the arrays.
func Run(handle int64, text []byte, arrays [][]byte) (size int) {
	ctx, c := newCall(handle)
	r := new(request)
	c.run(ctx, r, guard(func() error { return r.read(text, arrays) }))
	return c.size()
}

// run answers a request, or else the error of reading it.
func (c *call) run(ctx context.Context, r *request, err error) {
	defer close(c.done)
	if err == nil {
		err = guard(func() error {
			answer, err := operations[r.Operation](ctx, r)
			if err == nil {
				c.held = answer.held
				c.reply, err = answer.encode(r.Want)
			}
			return err
		})
	}
	if err != nil {
		c.reply, _ = reply{Error: r.describe(err)}.encode(nil) // texts and a whole number cannot fail
	}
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

func (c *call) size() (n int) {
	for _, piece := range c.reply {
		n += padded(len(piece))
	}
	return n
}

// Wait waits a while for a call to end. It returns the size of the reply, or 0 if there is none yet.
func Wait(handle int64, most time.Duration) (size int) {
	c := find(handle)
	select {
	case <-c.done:
		return c.size()
	case <-time.After(most):
		return 0
	}
}

// Read hands over the reply to a call that has ended, and releases the call unless it holds a model.
func Read(handle int64, to []byte) {
	c := find(handle)
	for _, piece := range c.reply {
		copy(to, piece)
		to = to[padded(len(piece)):]
	}
	if c.reply = nil; c.held == nil {
		Release(handle)
	}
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
