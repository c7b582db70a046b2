// Package memory sets the memory limit and refuses work that would pass it.
package memory

import (
	"fmt"

	"github.com/kernelnet/kernelnet/internal/base/check"
)

// Limit returns the limit in bytes for a MaxMemory option: the option itself if
// it is set, and otherwise a share of what the machine or container has.
func Limit(option int64) int64 {
	if option > 0 {
		return option
	}
	return defaultLimit()
}

// Floats returns the bytes in an r×c matrix of float64, free of integer overflow.
func Floats(r, c int) float64 { return 8 * float64(r) * float64(c) }

// Check fails if need bytes pass Limit(option). The message reads
// "<what> needs 3 GiB, over the memory limit of 1 GiB; <remedy>".
func Check(need float64, option int64, what, remedy string) error {
	limit := float64(Limit(option))
	if need <= limit {
		return nil
	}
	return check.Memoryf("%s needs %s, over the memory limit of %s; %s", what, Format(need), Format(limit), remedy)
}

// Format writes a number of bytes in binary units.
func Format(bytes float64) string {
	units := []string{"B", "KiB", "MiB", "GiB", "TiB", "PiB"}
	for len(units) > 1 && bytes >= 1024 {
		bytes, units = bytes/1024, units[1:]
	}
	return fmt.Sprintf("%.4g %s", bytes, units[0])
}
