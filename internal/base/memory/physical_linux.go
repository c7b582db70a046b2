package memory

import "syscall"

// physical returns the machine's memory in bytes, or zero if it is unknown.
func physical() uint64 {
	var info syscall.Sysinfo_t
	if syscall.Sysinfo(&info) != nil {
		return 0
	}
	return uint64(info.Totalram) * uint64(info.Unit) //nolint:unconvert // narrower on 32-bit platforms
}
