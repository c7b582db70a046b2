// Package backendtest checks that an implementation of [backend.Backend] keeps
// the interface's promises.
package backendtest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// Run checks be against textbook formulas, on one thread and on several. The
// operands have padded strides, and NaN wherever they must not be read.
func Run(t *testing.T, be backend.Backend) {
	t.Run("Threads", func(t *testing.T) { testThreads(t, be) })
	t.Run("Gemm", func(t *testing.T) { testGemm(t, be.WithThreads(3)) })
	t.Run("Gemm32", func(t *testing.T) { testGemm32(t, be.WithThreads(3)) })
	t.Run("Gram", func(t *testing.T) { testGram(t, be.WithThreads(3)) })
	t.Run("Cholesky", func(t *testing.T) { testCholesky(t, be.WithThreads(3)) })
	t.Run("SolveTriangular", func(t *testing.T) { testSolve(t, be.WithThreads(3)) })
	t.Run("EigenSym", func(t *testing.T) { testEigenSym(t, be.WithThreads(3)) })
	t.Run("EigenTop", func(t *testing.T) { testEigenTop(t, be.WithThreads(3)) })
	t.Run("Refusals", func(t *testing.T) { testRefusals(t, be) })
	t.Run("Concurrent", func(t *testing.T) { testConcurrent(t, be.WithThreads(1)) })
}

func testThreads(t *testing.T, be backend.Backend) {
	for ask, want := range map[int]int{1: 1, 7: 7, 0: runtime.GOMAXPROCS(0), -1: runtime.GOMAXPROCS(0)} {
		if got := be.WithThreads(ask); got.Threads() != want || got.Name() != be.Name() {
			t.Errorf("WithThreads(%d) gives %s on %d threads, want %s on %d", ask, got.Name(), got.Threads(), be.Name(), want)
		}
	}
}

func testConcurrent(t *testing.T, be backend.Backend) {
	a := random(rand.New(rand.NewPCG(1, 1)), 40, 50)
	factor := func() []float64 {
		c := dense.New(40, 40)
		be.Gram(blas.NoTrans, 1, a, 0, c)
		if err := be.Cholesky(c); err != nil {
			t.Error(err)
		}
		return c.Data
	}
	want := factor()
	var wg sync.WaitGroup
	for range 200 {
		wg.Go(func() {
			if !slices.Equal(factor(), want) {
				t.Error("a concurrent call gave other bits")
			}
		})
	}
	wg.Wait()
}

var transposes = []blas.Transpose{blas.NoTrans, blas.Trans}

const padding = 3

// dirty returns a matrix of NaN with padded rows. The last row is not padded.
func dirty(r, c int) blas64.General {
	a := blas64.General{Rows: r, Cols: c, Stride: c + padding}
	a.Data = slices.Repeat([]float64{math.NaN()}, max(0, r*a.Stride-padding))
	return a
}

func filled(r, c int, at func(i, j int) float64) blas64.General {
	a := dirty(r, c)
	for i := range r {
		for j := range c {
			a.Data[i*a.Stride+j] = at(i, j)
		}
	}
	return a
}

func random(rng *rand.Rand, r, c int) blas64.General {
	return filled(r, c, func(_, _ int) float64 { return rng.Float64()*2 - 1 })
}

func at(a blas64.General, i, j int) float64 { return a.Data[i*a.Stride+j] }

// op returns A, or a copy of Aᵀ.
func op(t blas.Transpose, a blas64.General) blas64.General {
	if t == blas.NoTrans {
		return a
	}
	return filled(a.Cols, a.Rows, func(i, j int) float64 { return at(a, j, i) })
}

// lower returns a copy of A with the given value above the diagonal.
func lower(a blas64.General, above float64) blas64.General {
	return filled(a.Rows, a.Cols, func(i, j int) float64 {
		if j > i {
			return above
		}
		return at(a, i, j)
	})
}

// product returns A·B by its definition.
func product(a, b blas64.General) blas64.General {
	bt := op(blas.Trans, b)
	return filled(a.Rows, b.Cols, func(i, j int) float64 {
		var sum float64
		column := dense.Row(bt, j)
		for k, v := range dense.Row(a, i) {
			sum += v * column[k]
		}
		return sum
	})
}

// compare reports a wrong element, or a write to the padding.
func compare(got, want blas64.General, tolerance float64) error {
	for index, v := range got.Data {
		i, j := index/got.Stride, index%got.Stride
		if j >= got.Cols {
			if !math.IsNaN(v) {
				return fmt.Errorf("wrote past the end of row %d", i)
			}
		} else if !(math.Abs(v-at(want, i, j)) <= tolerance) {
			return fmt.Errorf("element (%d, %d) is %v, want %v", i, j, v, at(want, i, j))
		}
	}
	return nil
}
