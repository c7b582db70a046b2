package judge

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
)

// A gamma amount's variance is its squared mean over its shape.
func TestDispersionIsTheNoiseAboutTheForecast(t *testing.T) {
	const rows, shape = 20_000, 4
	rng, logs, y := seed.Stream(1), make([]float64, rows), make([]float64, rows)
	for i := range y {
		logs[i] = rng.NormFloat64()
		y[i] = distuv.Gamma{Alpha: shape, Beta: shape / math.Exp(logs[i]), Src: rng}.Rand()
	}
	unit := stat.Mean(y, nil)
	j := New(Amounts(y, slices.Repeat([]float64{1}, rows), unit, 2), dense.Span(0, rows), 1)
	for i, log := range logs {
		j.Scores.Data[i] = log - math.Log(unit)
	}
	if got := j.Dispersion(); math.Abs(got*shape-1) > 0.05 {
		t.Errorf("the dispersion is %v, want %v", got, 1.0/shape)
	}
}
