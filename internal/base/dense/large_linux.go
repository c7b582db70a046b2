package dense

import (
	"syscall"
	"unsafe"
)

func adviseHugePages(data []float64) {
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(&data[0])), 8*len(data))
	page := uintptr(syscall.Getpagesize())
	toPage := -uintptr(unsafe.Pointer(&data[0])) % page
	_ = syscall.Madvise(bytes[toPage:], syscall.MADV_HUGEPAGE) // only advice: a refusal costs time alone
}
