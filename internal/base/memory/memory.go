// Package memory sets the memory limit and refuses work that would pass it.
package memory

import (
	"fmt"
	"math"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// assumed stands in for the memory of a machine that does not tell.
const assumed = 8 << 30

// defaultLimit is half of the memory at hand. The rest is for the input, for
// garbage not yet collected, and for other programs.
var defaultLimit = sync.OnceValue(func() int64 {
	total, err := memlimit.FromSystem()
	if err != nil {
		total = assumed
	}
	if limit, err := memlimit.FromCgroup(); err == nil && limit > 0 {
		total = min(total, limit)
	}
	return int64(min(total, math.MaxInt) / 2)
})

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

// Check is [Budget.Check] for a call with one allocation, whose need includes its input.
func Check(need float64, maxMemory int64, what string, remedy any) error {
	return NewBudget(maxMemory, 0).Check(need, what, remedy)
}

// Format writes a number of bytes in binary units.
func Format(bytes float64) string {
	units := []string{"B", "KiB", "MiB", "GiB", "TiB", "PiB"}
	for len(units) > 1 && bytes >= 1024 {
		bytes, units = bytes/1024, units[1:]
	}
	return fmt.Sprintf("%.4g %s", bytes, units[0])
}
