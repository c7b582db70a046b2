// Package auto picks the backend at start-up.
package auto

import (
	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend_pure"
)

// Default returns the fastest backend in this binary, on GOMAXPROCS threads.
func Default() backend.Backend { return backend_pure.New() }

// Or returns be, or [Default] if be is nil.
func Or(be backend.Backend) backend.Backend {
	if be == nil {
		return Default()
	}
	return be
}
