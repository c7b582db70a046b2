package pairwise_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend_pure"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/pairwise"
	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/internal/testkit/property"
)

// foreign passes for a BLAS library, which the portable level multiplies with.
type foreign struct{ backend.Backend }

func (foreign) Name() string { return "foreign" }

func atEachLevel(t *testing.T, test func(t *testing.T, be backend.Backend)) {
	simd.EachLevel(func(l simd.Level) {
		t.Run(l.String(), func(t *testing.T) { test(t, backend_pure.New()) })
		if l == simd.Portable {
			t.Run("blas", func(t *testing.T) { test(t, foreign{backend_pure.New()}) })
		}
	})
}

func normal(seed uint64, r, c int) blas64.General { return testkit.Normal(seed, r, c).RawMatrix() }

// check compares a tile, inside a frame that must stay NaN, with the definition.
func check(s *pairwise.Set, x, y blas64.General, from, n int) error {
	frame := dense.Of(x.Rows, n+2, slices.Repeat([]float64{math.NaN()}, x.Rows*(n+2)))
	distances, kernel := dense.Slice(frame, 0, x.Rows, 1, n+1), dense.New(x.Rows, n)
	s.SquaredDistances(distances, x, from)
	s.Gaussian(kernel, x, from, 0.1)
	for i := range x.Rows {
		if row := dense.Row(frame, i); !math.IsNaN(row[0]) || !math.IsNaN(row[n+1]) {
			return fmt.Errorf("wrote outside row %d", i)
		}
		for j, got := range dense.Row(distances, i) {
			var want float64
			for p, v := range dense.Row(y, from+j) {
				want += (v - x.Data[i*x.Stride+p]) * (v - x.Data[i*x.Stride+p])
			}
			if !(math.Abs(got-want) <= 4e-12*want) {
				return fmt.Errorf("distance (%d, %d) is %v, want %v", i, j, got, want)
			}
			if got, want := dense.Row(kernel, i)[j], math.Exp(-0.1*want); !(math.Abs(got-want) <= 2e-12) {
				return fmt.Errorf("kernel value (%d, %d) is %v, want %v", i, j, got, want)
			}
		}
	}
	return nil
}

func TestTilesMatchTheDefinition(t *testing.T) {
	atEachLevel(t, func(t *testing.T, be backend.Backend) {
		property.Check(t, 100, func(t *rapid.T) {
			n, d := rapid.IntRange(1, 80).Draw(t, "n"), rapid.SampledFrom([]int{1, 2, 8, 9, 16, 33, 270}).Draw(t, "d")
			offset := rapid.SampledFrom([]float64{0, 5, 30, -1.7e9}).Draw(t, "offset")
			clusters := rapid.IntRange(1, 3).Draw(t, "clusters")
			y := normal(1, n, d)
			for i := range n {
				floats.AddConst(offset*float64(1-i%clusters), dense.Row(y, i))
			}
			// The rows of x are points of the set, or near them.
			x := dense.Gather(y, rapid.SliceOfN(rapid.IntRange(0, n-1), 1, 19).Draw(t, "rows"))
			floats.AddScaled(x.Data, rapid.SampledFrom([]float64{0, 1e-9, 0.05, 1}).Draw(t, "noise"), normal(2, x.Rows, d).Data)
			from := rapid.IntRange(0, n-1).Draw(t, "from")
			if err := check(pairwise.NewSet(be, y), x, y, from, rapid.IntRange(1, n-from).Draw(t, "cols")); err != nil {
				t.Fatal(err)
			}
		})
	})
}

func TestTilesSpanningSeveralBlocks(t *testing.T) {
	atEachLevel(t, func(t *testing.T, be backend.Backend) {
		for _, shape := range [][3]int{{300, 40, 3}, {300, 40, 12}, {3, 3300, 3}, {3, 3300, 12}, {10, 300, 600}} {
			x, y := normal(1, shape[0], shape[2]+1), normal(2, shape[1], shape[2]+2)
			x.Cols, y.Cols = shape[2], shape[2]
			if err := check(pairwise.NewSet(be, y), x, y, 5, y.Rows-5); err != nil {
				t.Errorf("%v: %v", shape, err)
			}
		}
	})
}

func TestValuesAreSymmetricAndIndependentOfTheTile(t *testing.T) {
	simd.EachLevel(func(l simd.Level) {
		for _, d := range []int{3, 20, 300} {
			y, whole, one := normal(3, 61, d), dense.New(61, 61), dense.New(1, 1)
			s := pairwise.NewSet(backend_pure.New(), y)
			s.Gaussian(whole, y, 0, 0.01)
			for i := range y.Rows {
				for j, want := range dense.Row(whole, i) {
					if s.Gaussian(one, dense.Rows(y, j, j+1), i, 0.01); one.Data[0] != want || i == j && want != 1 {
						t.Fatalf("%v, %d columns: (%d, %d) is %v in a block, and its mirror %v alone", l, d, i, j, want, one.Data[0])
					}
				}
			}
		}
	})
}

func BenchmarkGaussian(b *testing.B) {
	for _, d := range []int{2, 8, 9, 16, 64, 784} {
		for _, rows := range []int{1, 128} {
			x, dst := normal(1, rows, d), dense.New(rows, 1000)
			s := pairwise.NewSet(backend_pure.New(), normal(2, dst.Cols, d))
			b.Run(fmt.Sprintf("d=%d/rows=%d", d, rows), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					s.Gaussian(dst, x, 0, 0.01)
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(dst.Data)), "ns/pair")
			})
		}
	}
}
