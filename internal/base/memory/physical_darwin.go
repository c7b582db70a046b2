package memory

import "golang.org/x/sys/unix"

func physical() uint64 {
	bytes, _ := unix.SysctlUint64("hw.memsize") // zero on failure
	return bytes
}
