// Package auto picks the backend at start-up.
//
// The build tag decides what is compiled in and the processor decides what
// runs. The environment variables KNET_BACKEND (auto, pure or netlib) and
// KNET_SIMD (auto, portable, avx2, avx512 or neon) override the choice.
package auto

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/cpuid/v2"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend_pure"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/simd"
)

// Choice describes what [Default] runs on.
type Choice struct {
	Backend  string // "pure" or "netlib"
	Reason   string // why, in words
	SIMD     string // "portable", "avx2", "avx512" or "neon"
	CPU      string // the processor's name
	BLASCore string // the kernels that OpenBLAS chose; empty without the netlib tag
	BLASNote string // says so if those are older than the processor
}

// Default returns the fastest backend in this binary, on GOMAXPROCS threads.
func Default() backend.Backend {
	if Explain().Backend == "netlib" {
		return newNetlib()
	}
	return backend_pure.New()
}

// Or returns be, or [Default] if be is nil.
func Or(be backend.Backend) backend.Backend {
	if be == nil {
		return Default()
	}
	return be
}

// Named returns the backend called "pure" or "netlib", or [Default] for "auto"
// and the empty string. Its errors are
// [github.com/kernelnet/kernelnet/fault.ErrOption].
func Named(name string) (backend.Backend, error) {
	if err := checkName(name, hasNetlib); err != nil {
		return nil, err
	}
	switch name {
	case "pure":
		return backend_pure.New(), nil
	case "netlib":
		return newNetlib(), nil
	}
	return Default(), nil
}

// Available returns every backend in this binary, the pure one first.
func Available() []backend.Backend {
	if hasNetlib {
		return []backend.Backend{backend_pure.New(), newNetlib()}
	}
	return []backend.Backend{backend_pure.New()}
}

// Explain says which backend is the default, and why.
func Explain() Choice { return choice() }

var choice = sync.OnceValue(func() Choice {
	c := Choice{SIMD: simd.Current().String(), CPU: cpuid.CPU.BrandName, BLASCore: blasCore()}
	if c.CPU == "" {
		c.CPU = runtime.GOARCH
	}
	c.Backend, c.Reason = choose(os.Getenv("KNET_BACKEND"), c.BLASCore, simd.Current())
	c.BLASNote = staleKernels(c.BLASCore, simd.Current())
	if note := simd.Note(); note != "" {
		c.Reason += "; " + note
	}
	return c
})

func checkName(name string, hasNetlib bool) error {
	switch name {
	case "", "auto", "pure":
		return nil
	case "netlib":
		if hasNetlib {
			return nil
		}
		return check.Optionf("the netlib backend is not in this binary; build with -tags netlib, or use pure")
	}
	return check.Optionf("there is no backend %q; use auto, pure or netlib", name)
}

// choose picks a backend from the user's wish, OpenBLAS's kernels (empty if it
// is not linked) and the level of the pure backend's own.
func choose(wish, core string, level simd.Level) (name, reason string) {
	if err := checkName(wish, core != ""); err != nil {
		name, reason = choose("", core, level)
		return name, fmt.Sprintf("%s; KNET_BACKEND is ignored: %v", reason, err)
	}
	switch {
	case wish == "pure" || wish == "netlib":
		return wish, "KNET_BACKEND asks for it"
	case core == "":
		return "pure", "built without -tags netlib"
	case level == simd.AVX2 || level == simd.AVX512:
		// OpenBLAS draws level on large products, but it packs the operands of thin ones,
		// and is far slower at factorisations of up to a few thousand rows.
		return "pure", fmt.Sprintf("with %v, fits are faster on the pure backend than on OpenBLAS", level)
	}
	return "netlib", "built with -tags netlib, and the pure backend is not known to be faster on this processor"
}

// staleKernels warns of an OpenBLAS that does not know the processor.
func staleKernels(core string, level simd.Level) string {
	if !slices.Contains(coresWithout[level], strings.ToLower(core)) {
		return ""
	}
	return fmt.Sprintf("OpenBLAS's %s kernels do not use this processor's %v; for the netlib backend, set OPENBLAS_CORETYPE=%s",
		core, level, map[simd.Level]string{simd.AVX2: "Haswell", simd.AVX512: "SkylakeX"}[level])
}

// coresWithout lists, for each vector level, the OpenBLAS kernels that do not use
// it. Other names come from newer releases or other processors, and are trusted.
var coresWithout = map[simd.Level][]string{
	simd.AVX2:   beforeAVX2,
	simd.AVX512: append([]string{"haswell", "zen", "excavator"}, beforeAVX2...),
}

var beforeAVX2 = strings.Fields(`unknown generic katmai coppermine northwood prescott banias atom core2 penryn
	dunnington nehalem sandybridge athlon opteron opteron_sse3 barcelona nano bobcat bulldozer piledriver steamroller`)
