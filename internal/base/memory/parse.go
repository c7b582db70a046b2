package memory

import (
	"encoding/json"
	"math"
	"reflect"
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

// Size is a number of bytes as a flag, or in JSON, where it is a number or a text.
type Size int64

func (s *Size) Type() string { return "SIZE" }

func (s *Size) String() string {
	if *s == 0 {
		return ""
	}
	return Format(float64(*s))
}

func (s *Size) Set(text string) error {
	size, err := Parse(text)
	*s = Size(size)
	return err
}

func (s *Size) UnmarshalJSON(data []byte) error {
	if text := strings.Trim(string(data), `"`); text != "null" && s.Set(text) != nil {
		return &json.UnmarshalTypeError{Type: reflect.TypeFor[Size]()}
	}
	return nil
}
