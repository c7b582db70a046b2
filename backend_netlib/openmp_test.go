//go:build netlib && cgo

package backend_netlib

import (
	"runtime"
	"sync"
	"testing"
)

func TestOpenMPKeepsToOneThreadOnEveryCaller(t *testing.T) {
	if !openMP {
		t.Skip("this OpenBLAS was built without OpenMP; put one that was on LD_LIBRARY_PATH")
	}
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			runtime.LockOSThread() // never unlocked, so that each caller has a thread of its own
			enter()
			defer leave()
			if got := openMPThreads(); got != 1 {
				t.Errorf("a call would run on %d threads", got)
			}
		})
	}
	callers.Wait()
}
