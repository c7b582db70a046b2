// Command libkernelnet is the C shared library inside the Python wheel. It gives C
// names to the functions of package bridge. Without cgo, Go's tools pass it over.
package main

/*
#include <stddef.h>
typedef struct { const void *data; size_t size; } knet_span;
*/
import "C"

import (
	"runtime"
	"time"
	"unsafe"

	"github.com/kernelnet/kernelnet/python/internal/bridge"
)

func main() { runtime.KeepAlive(ballast) }

// ballast is never touched, and so takes no memory. Without it the heap is so small that a
// collection starts every few calls, and costs them a third of their time.
var ballast = make([]byte, 32<<20)

//export knet_start
func knet_start(handle int64, request *byte, size int64, arrays *C.knet_span, count int64, brief bool) int64 {
	borrowed := make([][]byte, count)
	for i, array := range unsafe.Slice(arrays, count) {
		borrowed[i] = unsafe.Slice((*byte)(array.data), array.size)
	}
	if brief {
		return int64(bridge.Run(handle, unsafe.Slice(request, size), borrowed))
	}
	bridge.Start(handle, unsafe.Slice(request, size), borrowed)
	return 0
}

//export knet_wait
func knet_wait(handle, milliseconds int64) int64 {
	return int64(bridge.Wait(handle, time.Duration(milliseconds)*time.Millisecond))
}

//export knet_read
func knet_read(handle int64, to *byte, size int64) { bridge.Read(handle, unsafe.Slice(to, size)) }

//export knet_release
func knet_release(handle int64) { bridge.Release(handle) }

//export knet_handles
func knet_handles() int64 { return int64(bridge.Handles()) }
