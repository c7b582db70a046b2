package simd

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

// Level is a set of vector instructions.
type Level int

// The levels of all architectures. They have no order: supported, which each
// architecture defines, lists those that can run, from narrowest to widest.
const (
	Portable Level = iota // plain Go
	AVX2                  // with FMA
	AVX512                // F, DQ and VL
	NEON                  // of arm64
)

var names = []string{"portable", "avx2", "avx512", "neon"}

// noAssembly is what a kernel says in a build without its level, where nothing calls it.
const noAssembly = "simd: built without assembly"

func (l Level) String() string { return names[l] }

var level, note = choose(os.Getenv("KNET_SIMD"), supported())

// choose applies the user's limit to the levels that can run.
func choose(limit string, available []Level) (_ Level, note string) {
	widest, wanted := available[len(available)-1], Level(slices.Index(names, strings.ToLower(limit)))
	switch {
	case limit == "" || strings.EqualFold(limit, "auto"):
		return widest, ""
	case slices.Contains(available, wanted):
		return wanted, fmt.Sprintf("KNET_SIMD sets the vector level to %v", wanted)
	case wanted >= 0:
		return widest, fmt.Sprintf("KNET_SIMD=%s is ignored: this processor and build go up to %v", limit, widest)
	}
	return widest, fmt.Sprintf("KNET_SIMD=%s is ignored: use auto, portable, avx2, avx512 or neon", limit)
}

// Current returns the level in use.
func Current() Level { return level }

// Note says what became of KNET_SIMD. It is empty if that is not set.
func Note() string { return note }

// EachLevel calls f at every level that can run here. It is for tests: nothing
// else may be using the package meanwhile.
func EachLevel(f func(Level)) {
	defer func(l Level) { level = l }(level)
	for _, level = range supported() {
		f(level)
	}
}
