package radial

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend_pure"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/testkit"
)

var matern = Kernel{simd.Profile[float64]{A: 1, B: 0.5, C: 0.25}, 0.5}

func normal(seed uint64, r, c int) blas64.General { return testkit.Normal(seed, r, c).RawMatrix() }

func TestSumsAndSlopesMatchTheFormula(t *testing.T) {
	points, coef, x := normal(1, 1003, 7), normal(2, 1003, 2), normal(3, 6, 7)
	floats.AddConst(1e4, points.Data) // far from the origin
	floats.AddConst(1e4, x.Data)
	copy(dense.Row(x, 1), dense.Row(points, 5)) // at the kernel's corner
	want := dense.New(x.Rows, coef.Cols)
	for i, row := range dense.Split(x) {
		for j, point := range dense.Split(points) {
			r := floats.Distance(row, point, 2) / 2
			floats.AddScaled(dense.Row(want, i), (1+r/2+r*r/4)*math.Exp(-r), dense.Row(coef, j))
		}
	}
	simd.EachLevel(func(level simd.Level) {
		single := matern.Single(points, coef)
		if (single != nil) != (level == simd.AVX2 || level == simd.AVX512) {
			t.Errorf("%v: the sum in single precision is %T", level, single)
		}
		for limit, sum := range map[float64]Sum{1e-8: matern.Double(points, coef), tolerance: single} {
			if sum == nil {
				continue
			}
			got, alone := dense.New(x.Rows, 2), dense.New(1, 2)
			sum.Eval(got, x)
			sum.Eval(alone, dense.Rows(x, 3, 4))
			if !(floats.Distance(got.Data, want.Data, math.Inf(1)) <= limit) || !floats.Equal(alone.Data, dense.Row(got, 3)) {
				t.Errorf("%v: got %v, and alone %v; want %v", level, got.Data, alone.Data, want.Data)
			}
			change := make([]float64, 2)
			sum.Slopes(backend_pure.New(), x, []Leg{{4, 1, 0, 0.3}, {4, 1, 0.3, 1}}, func(_ []Leg, slopes blas64.General) {
				for row, slope := range dense.Split(slopes) {
					change[row%2] += floats.Dot(slope, dense.Row(x, 1)) - floats.Dot(slope, dense.Row(x, 4))
				}
			})
			if floats.Add(change, dense.Row(want, 4)); !(floats.Distance(change, dense.Row(want, 1), math.Inf(1)) <= 10*limit) {
				t.Errorf("%v: the slopes lead to %v, not %v", level, change, dense.Row(want, 1))
			}
		}
	})
}

func TestTermsThatCancelKeepDoublePrecision(t *testing.T) {
	coef := normal(2, 1003, 1)
	if floats.Scale(1000, coef.Data); matern.Single(normal(1, 1003, 7), coef) != nil {
		t.Error("huge coefficients are summed in single precision")
	}
}

func TestFarRowsSumToZero(t *testing.T) {
	points, coef, got := normal(1, 1003, 2), normal(2, 1003, 1), dense.New(1, 1)
	for _, sum := range []Sum{matern.Double(points, coef), matern.Single(points, coef)} {
		if sum == nil {
			continue
		}
		if sum.Eval(got, dense.Of(1, 2, []float64{1e60, -1e300})); !(math.Abs(got.Data[0]) < 1e-12) {
			t.Errorf("%T gives %v", sum, got.Data[0])
		}
	}
}
