package simd

import (
	"fmt"
	"os"
	"strings"
)

// Level is a set of vector instructions.
type Level int

// The levels, from narrowest to widest.
const (
	Portable Level = iota // plain Go
	AVX2                  // with FMA
	AVX512                // F, DQ and VL
)

func (l Level) String() string { return [...]string{"portable", "avx2", "avx512"}[l] }

var level, note = choose(os.Getenv("KNET_SIMD"), supported())

// choose applies the user's limit to the widest level that can run.
func choose(limit string, widest Level) (_ Level, note string) {
	if limit == "" || strings.EqualFold(limit, "auto") {
		return widest, ""
	}
	for l := Portable; l <= AVX512; l++ {
		if !strings.EqualFold(limit, l.String()) {
			continue
		}
		if l > widest {
			return widest, fmt.Sprintf("KNET_SIMD=%s is ignored: this processor and build go up to %v", limit, widest)
		}
		return l, fmt.Sprintf("KNET_SIMD sets the vector level to %v", l)
	}
	return widest, fmt.Sprintf("KNET_SIMD=%s is ignored: use auto, portable, avx2 or avx512", limit)
}

// Current returns the level in use.
func Current() Level { return level }

// Note says what became of KNET_SIMD. It is empty if that is not set.
func Note() string { return note }

// EachLevel calls f at every level that can run here. It is for tests: nothing
// else may be using the package meanwhile.
func EachLevel(f func(Level)) {
	defer func(l Level) { level = l }(level)
	for l := range supported() + 1 {
		level = l
		f(l)
	}
}
