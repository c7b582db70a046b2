package parallel

import (
	"fmt"
	"runtime/debug"
	"sync/atomic"
)

// crash carries a panic from a worker to its caller, who may be able to recover.
type crash struct{ first atomic.Pointer[error] }

// catch must be deferred by the worker.
func (c *crash) catch() {
	if value := recover(); value != nil {
		err := fmt.Errorf("%v\n\nin a worker, %s", value, debug.Stack())
		c.first.CompareAndSwap(nil, &err)
	}
}

// resume panics if a worker did.
func (c *crash) resume() {
	if err := c.first.Load(); err != nil {
		panic(*err)
	}
}
