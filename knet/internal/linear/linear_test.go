package linear

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
)

// drawn returns rows with 5 of 60 columns set, and a problem in which column j votes for j mod 3.
func drawn(l likelihood.Likelihood, outputs int, unit float64) (*sparse.Matrix, *Problem) {
	const n = 150
	rng, x := seed.Stream(1), sparse.New(60)
	p := &Problem{Rows: likelihood.Rows{Likelihood: l, Start: make([]float64, outputs), Offsets: dense.New(n, outputs)}, Threads: 2}
	for i := range n {
		row, votes := make([]float64, 60), make([]float64, 3)
		for _, j := range rng.Perm(60)[:5] {
			v := 1 + rng.Float64()
			row[j], votes[j%3] = unit*v, votes[j%3]+v
		}
		x.AppendDense(row)
		y := float64(floats.MaxIdx(votes))
		if outputs == 1 {
			y = min(y, 1)
		}
		p.Y, p.Weights, p.Folds = append(p.Y, y), append(p.Weights, 0.5+rng.Float64()), append(p.Folds, uint8(i%3))
		dense.Row(p.Offsets, i)[0] = 0.2 * rng.NormFloat64()
	}
	return x, p
}

// At the minimum, the coefficients are variance·Σ weight·slope·x over the training rows.
func TestSolverReachesTheMinimum(t *testing.T) {
	for l, outputs := range map[likelihood.Likelihood]int{
		likelihood.Gaussian{}: 1, likelihood.Logistic{}: 1, likelihood.Multinomial{}: 3,
	} {
		const variance = 4
		x, p := drawn(l, outputs, 1)
		d := newDesign(x, 100)
		s := newSolver(d, p, 0, seed.Stream(2))
		for range 8 {
			if err := s.solve(t.Context(), variance, 0); err != nil {
				t.Fatal(err)
			}
		}
		want, work := dense.New(len(d.factors), outputs), dense.Split(dense.New(3, outputs))
		for row, y := range p.Y {
			if p.Folds[row] == 0 {
				continue
			}
			copy(work[0], dense.Row(p.Offsets, row))
			d.x.DoRowNonZero(row, func(_, j int, v float64) { floats.AddScaled(work[0], v, dense.Row(s.coef, j)) })
			l.Expand(work[1], work[2], work[0], y)
			d.x.DoRowNonZero(row, func(_, j int, v float64) {
				floats.AddScaled(dense.Row(want, j), variance*p.Weights[row]*v, work[1])
			})
		}
		if gap := floats.Distance(s.coef.Data, want.Data, math.Inf(1)); !(gap < 1e-4) {
			t.Errorf("%T: the gradient is %g from zero", l, gap)
		}
	}
}

func TestFitDoesNotDependOnUnits(t *testing.T) {
	var first []float64
	for _, unit := range []float64{1, 1e-120, 1e140} {
		x, p := drawn(likelihood.Multinomial{}, 3, unit)
		f, err := Fit(t.Context(), x, p)
		if err != nil || f.After > 0.7*f.Before {
			t.Fatalf("unit %g: %+v, %v", unit, f, err)
		}
		scores := make([]float64, 3)
		if f.Score(scores, x.Row(0)); first == nil {
			first = scores
		}
		if !floats.EqualApprox(scores, first, 1e-6) || floats.MaxIdx(scores) != int(p.Y[0]) {
			t.Errorf("unit %g: the scores of class %v are %v, and were %v", unit, p.Y[0], scores, first)
		}
	}
}

func TestHeldOutScoresIgnoreTheirOwnLabels(t *testing.T) {
	x, rng := sparse.New(0), seed.Stream(3)
	p := &Problem{Rows: likelihood.Rows{Likelihood: likelihood.Gaussian{}, Start: []float64{0}, Weights: slices.Repeat([]float64{1}, 200)}}
	for i := range 200 { // a column for each row can fit anything
		x.Append(sparse.Row{Index: []int32{int32(i)}, Value: []float64{1}})
		p.Y, p.Folds = append(p.Y, rng.NormFloat64()), append(p.Folds, uint8(i%4))
	}
	if f, err := Fit(t.Context(), x, p); err != nil || f.After < 0.98*f.Before {
		t.Errorf("%+v, %v; want no gain", f, err)
	}
}

func TestDesignKeepsTheCommonestColumns(t *testing.T) {
	x := sparse.New(0)
	for _, row := range [][]float64{{1, 1, 0, 1}, {0, 1, 0, 1}, {0, 0, 1, 1}} {
		x.AppendDense(row)
	}
	if got := newDesign(x, 2).columns; !slices.Equal(got, []int32{1, 3}) {
		t.Errorf("kept %v", got)
	}
}
