package memory

import (
	"math"
	"strconv"
	"strings"

	"github.com/kernelnet/kernelnet/internal/base/check"
)

var units = map[string]float64{
	"": 1, "b": 1,
	"kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
	"k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40,
	"ki": 1 << 10, "mi": 1 << 20, "gi": 1 << 30, "ti": 1 << 40,
	"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
}

// Parse reads a positive size such as 512MiB, 1.5GB or 2g. A bare number counts
// bytes, and a one-letter unit is binary.
func Parse(size string) (int64, error) {
	text := strings.ToLower(strings.TrimSpace(size))
	digits := strings.TrimRight(text, "bgikmt")
	unit, known := units[text[len(digits):]]
	number, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	if bytes := number * unit; known && err == nil && bytes >= 1 && bytes < math.MaxInt64 {
		return int64(bytes), nil
	}
	return 0, check.Optionf("%q is not a memory size; write a positive one such as 512MiB or 2GiB", size)
}
