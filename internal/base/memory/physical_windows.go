package memory

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

func physical() uint64 {
	var status struct { // MEMORYSTATUSEX
		length, load  uint32
		totalPhysical uint64
		_             [6]uint64
	}
	status.length = uint32(unsafe.Sizeof(status))
	query := windows.NewLazySystemDLL("kernel32.dll").NewProc("GlobalMemoryStatusEx")
	if query.Find() != nil {
		return 0
	}
	if ok, _, _ := query.Call(uintptr(unsafe.Pointer(&status))); ok == 0 {
		return 0
	}
	return status.totalPhysical
}
