//go:build !race

// The race detector makes sync.Pool drop items.

package backend_pure_test

import (
	"testing"

	"gonum.org/v1/gonum/blas"

	"github.com/kernelnet/kernelnet/backend_pure"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/pairwise"
	"github.com/kernelnet/kernelnet/internal/testkit"
)

func TestSerialWorkDoesNotAllocate(t *testing.T) {
	a, c, values := testkit.Normal(1, 130, 200).RawMatrix(), dense.New(130, 130), make([]float64, 130)
	row, wide := dense.Rows(a, 0, 1), dense.New(1, 200)
	atEachLevel(t, func(t *testing.T) {
		be := backend_pure.New().WithThreads(1)
		set, b := pairwise.NewSet(be, a), dense.Clone(a)
		allocations := testing.AllocsPerRun(3, func() {
			set.Gaussian(dense.Rows(c, 0, 1), row, 0, 1)
			be.Gemm(blas.NoTrans, blas.NoTrans, 1, dense.Rows(c, 0, 1), a, 0, wide)
			be.Gemm(blas.NoTrans, blas.Trans, 1, a, a, 0, c)
			be.Gram(blas.NoTrans, 1, a, 0, c)
			if err := be.Cholesky(c); err != nil {
				t.Error(err)
			}
			be.SolveTriangular(blas.Left, blas.NoTrans, c, b)
			if err := be.EigenSym(c, values); err != nil {
				t.Error(err)
			}
		})
		if allocations > 0 {
			t.Errorf("%v allocations", allocations)
		}
	})
}
