package auto

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/simd"
)

func TestChoose(t *testing.T) {
	for _, c := range []struct {
		wish, core   string
		level        simd.Level
		want, reason string
	}{
		{"", "", simd.AVX512, "pure", "without -tags netlib"},
		{"auto", "SkylakeX", simd.AVX512, "pure", "avx512"},
		{"", "Zen", simd.AVX2, "pure", "avx2"},
		{"", "Prescott", simd.AVX2, "pure", "avx2"},
		{"", "neoversen1", simd.NEON, "netlib", "with -tags netlib"},
		{"", "Prescott", simd.Portable, "netlib", "with -tags netlib"},
		{"pure", "SkylakeX", simd.AVX512, "pure", "KNET_BACKEND"},
		{"netlib", "Prescott", simd.AVX512, "netlib", "KNET_BACKEND"},
		{"netlib", "", simd.AVX2, "pure", "not in this binary"},
		{"cuda", "Haswell", simd.Portable, "netlib", `no backend "cuda"`},
	} {
		if got, reason := choose(c.wish, c.core, c.level); got != c.want || !strings.Contains(reason, c.reason) {
			t.Errorf("choose(%q, %q, %v) = %s, %q", c.wish, c.core, c.level, got, reason)
		}
	}
}

func TestStaleKernels(t *testing.T) {
	for _, c := range []struct {
		core   string
		level  simd.Level
		remedy string
	}{
		{"Prescott", simd.AVX2, "Haswell"}, {"HASWELL", simd.AVX512, "SkylakeX"},
		{"Zen", simd.AVX2, ""}, {"Prescott", simd.Portable, ""}, {"", simd.AVX512, ""},
	} {
		note := staleKernels(c.core, c.level)
		if _, got, _ := strings.Cut(note, "OPENBLAS_CORETYPE="); got != c.remedy || (note == "") != (got == "") {
			t.Errorf("%q at %v: %q", c.core, c.level, note)
		}
	}
}

// A run of the tests that asks for a backend must not quietly get the other.
func TestTheBackendAskedForRuns(t *testing.T) {
	if wish := os.Getenv("KNET_BACKEND"); (wish == "pure" || wish == "netlib") && Default().Name() != wish {
		t.Errorf("KNET_BACKEND is %s, but got %+v", wish, Explain())
	}
}

func TestNamed(t *testing.T) {
	for _, want := range Available() {
		if got, err := Named(want.Name()); err != nil || got != want || Or(want) != want {
			t.Errorf("Named(%q) = %v, %v", want.Name(), got, err)
		}
	}
	if got, err := Named("auto"); err != nil || got != Or(nil) || got.Name() != Explain().Backend {
		t.Errorf("Named(auto) = %v, %v", got, err)
	}
	if _, err := Named("cuda"); !errors.Is(err, fault.ErrOption) {
		t.Errorf("Named(cuda) returned %v", err)
	}
	if _, err := Named("netlib"); errors.Is(err, fault.ErrOption) == hasNetlib {
		t.Errorf("Named(netlib) returned %v", err)
	}
}
