//go:build !linux && !darwin && !windows

package memory

func physical() uint64 { return 0 }
