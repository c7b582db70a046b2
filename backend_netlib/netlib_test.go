//go:build netlib && cgo

package backend_netlib

import (
	"strings"
	"testing"

	"gonum.org/v1/gonum/blas"

	"github.com/kernelnet/kernelnet/backend/backendtest"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/blocked"
)

// Every processor's division of the work runs here, whichever is this one's.
func TestConformance(t *testing.T) {
	for _, level := range []simd.Level{simd.Portable, simd.AVX2, simd.AVX512, simd.NEON} {
		t.Run(level.String(), func(t *testing.T) { backendtest.Run(t, blocked.New(divide(level, "SkylakeX").kernels())) })
	}
}

func TestWorkGoesByShapeAndProcessor(t *testing.T) {
	for _, c := range []struct {
		level   simd.Level
		core    string
		tB      blas.Transpose
		m, n, k int
		library bool
	}{
		{simd.AVX512, "Cooperlake", blas.NoTrans, 64, 64, 64, true},
		{simd.AVX512, "Cooperlake", blas.Trans, 64, 64, 64, false},
		{simd.AVX512, "Cooperlake", blas.NoTrans, 8, 8, 8, false},
		{simd.AVX512, "Cooperlake", blas.NoTrans, 1024, 1024, 1024, false},
		{simd.AVX512, "Haswell", blas.NoTrans, 64, 64, 64, false},
		{simd.AVX512, "Haswell", blas.NoTrans, 1, 300, 300, true},
		{simd.AVX2, "Zen", blas.NoTrans, 1024, 1024, 1024, true},
		{simd.AVX2, "Zen", blas.NoTrans, 2000, 2000, 10, false},
		{simd.AVX2, "Prescott", blas.NoTrans, 1024, 1024, 1024, false},
		{simd.NEON, "neoversen1", blas.Trans, 100, 100, 100, true},
	} {
		if got := divide(c.level, c.core).takes(c.tB, c.m, c.n, c.k); got != c.library {
			t.Errorf("%+v: OpenBLAS takes it: %v", c, got)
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
		{"Zen", simd.AVX2, ""}, {"Prescott", simd.Portable, ""},
	} {
		note := staleKernels(c.level, c.core)
		if _, got, _ := strings.Cut(note, "OPENBLAS_CORETYPE="); got != c.remedy || (note == "") != (got == "") {
			t.Errorf("%q at %v: %q", c.core, c.level, note)
		}
	}
}
