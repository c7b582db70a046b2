// Command libkernelnet is the C shared library inside the Python wheel. It gives C
// names to the functions of package bridge. Without cgo, Go's tools pass it over.
package main

/*
#include <stdint.h>
typedef struct { const void *data; int64_t size; } knet_bytes;
*/
import "C"

import (
	"time"
	"unsafe"

	"github.com/kernelnet/kernelnet/python/internal/bridge"
)

func main() {}

func borrow(b C.knet_bytes) []byte { return unsafe.Slice((*byte)(b.data), b.size) }

//export knet_start
func knet_start(handle int64, request C.knet_bytes, arrays *C.knet_bytes, count int64) {
	borrowed := make([][]byte, count)
	for i, array := range unsafe.Slice(arrays, count) {
		borrowed[i] = borrow(array)
	}
	bridge.Start(handle, borrow(request), borrowed)
}

//export knet_wait
func knet_wait(handle, milliseconds int64) (done bool) {
	return bridge.Wait(handle, time.Duration(milliseconds)*time.Millisecond)
}

// knet_read copies as much of a part of the reply as fits, and returns its whole size.
//
//export knet_read
func knet_read(handle int64, name, to C.knet_bytes) int64 {
	part := bridge.Part(handle, string(borrow(name)))
	copy(borrow(to), part)
	return int64(len(part))
}

//export knet_release
func knet_release(handle int64) { bridge.Release(handle) }

//export knet_handles
func knet_handles() int64 { return int64(bridge.Handles()) }
