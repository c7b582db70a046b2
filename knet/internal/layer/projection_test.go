package layer

import (
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/engine/algebra"
	"github.com/kernelnet/kernelnet/internal/testkit"
)

func TestMeanProjectionAveragesTheMetrics(t *testing.T) {
	be := auto.Default()
	metric := func(p Projection) blas64.General {
		return algebra.Product(be, blas.NoTrans, blas.Trans, p.Matrix(), p.Matrix())
	}
	full := func(from uint64, r, c int) Projection { return Projection{W: testkit.Normal(from, r, c).RawMatrix()} }
	for _, pair := range [][]Projection{
		{{Diagonal: []float64{1, 0, 2}}, {Diagonal: []float64{3, 0, 0}}},
		{full(1, 4, 3), full(2, 4, 4)},
		{full(1, 9, 2), full(2, 9, 3)},
	} {
		mean, err := MeanProjection(be, pair)
		if err != nil {
			t.Fatal(err)
		}
		want := metric(pair[0]).Data
		floats.Add(want, metric(pair[1]).Data)
		floats.Scale(0.5, want)
		if got := metric(mean).Data; !floats.EqualApprox(got, want, 1e-10) {
			t.Errorf("W·Wᵀ = %v, want %v", got, want)
		}
	}
}
