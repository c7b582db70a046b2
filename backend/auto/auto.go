// Package auto picks the backend at start-up.
//
// The build tag decides the backend, and the processor decides which of its code
// runs. The environment variables KNET_BACKEND (auto, pure or netlib) and
// KNET_SIMD (auto, portable, avx2, avx512 or neon) override the choice.
package auto

import (
	"fmt"
	"os"
	"runtime"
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

	// What the netlib backend gives to OpenBLAS, and to the code that it shares with the pure one.
	BLASWork, SharedWork string
}

// Default returns the netlib backend if it is in this binary, or else the pure one,
// on GOMAXPROCS threads.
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
	c := Choice{SIMD: simd.Current().String(), CPU: cpuid.CPU.BrandName}
	if c.CPU == "" {
		c.CPU = runtime.GOARCH
	}
	c.Backend, c.Reason = choose(os.Getenv("KNET_BACKEND"), hasNetlib)
	c.describeBLAS()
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

// choose picks a backend from the user's wish and the build.
func choose(wish string, hasNetlib bool) (name, reason string) {
	if err := checkName(wish, hasNetlib); err != nil {
		name, reason = choose("", hasNetlib)
		return name, fmt.Sprintf("%s; KNET_BACKEND is ignored: %v", reason, err)
	}
	switch {
	case wish == "pure" || wish == "netlib":
		return wish, "KNET_BACKEND asks for it"
	case hasNetlib:
		return "netlib", "built with -tags netlib"
	}
	return "pure", "built without -tags netlib"
}
