package joint

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/kernelmat"
	"github.com/kernelnet/kernelnet/knet/internal/judge"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
	"github.com/kernelnet/kernelnet/knet/internal/loop"
	"github.com/kernelnet/kernelnet/knet/internal/stage/column"
)

// The loss must be that of fitting again without each row, and the gradient its finite difference.
func TestNeighbourhoodLeavesEachRowOut(t *testing.T) {
	const n, width, classes = 70, 2, 3
	z, rows := testkit.Normal(1, n, width), dense.Span(0, n)
	p := &judge.Targets{Rows: likelihood.Rows{Likelihood: likelihood.Multinomial{}, Start: make([]float64, classes)}}
	j := &fit{
		State:     &loop.State{Problem: loop.Problem{Targets: p}},
		first:     &column.Stage{Layer: new(layer.Column), Sums: testkit.Normal(2, n, classes).RawMatrix()},
		responses: testkit.Normal(3, n, classes).RawMatrix(),
	}
	for i := range n {
		p.Y, p.Weights, j.weights = append(p.Y, float64(i%3)), append(p.Weights, float64(1+i%2)), append(j.weights, float64(1+i%4))
	}

	// at holds the logs of the stretches and then of the shared parameters.
	refit := func(at []float64) (loss float64) {
		shared := at[width:]
		var x mat.Dense
		x.Apply(func(_, k int, v float64) float64 { return v * math.Exp(at[k]+shared[inScale]) }, z)
		kernel := func(a, b int) float64 { return kernelmat.Matern32{Sigma: 1}.Eval(x.RawRowView(a), x.RawRowView(b)) }
		whole := mat.NewDense(n, n, nil)
		whole.Apply(func(a, b int, _ float64) float64 { return kernel(a, b) }, whole)
		for out := range n {
			system := mat.DenseCopyOf(whole)
			for i, w := range j.weights {
				system.Set(i, i, 1+math.Exp(shared[inLambda])/w)
			}
			system.Set(out, out, 1e14) // so much noise that the row counts for nothing
			var coef, step mat.Dense
			_ = coef.Solve(system, dense.Mat(j.responses)) // it reports the condition that was just made
			step.Mul(whole.RowView(out).T(), &coef)
			logits := floats.AddScaledTo(make([]float64, classes), dense.Row(j.first.Sums, out), math.Exp(shared[inLength]), step.RawRowView(0))
			loss += p.Weights[out] * (floats.LogSumExp(logits) - logits[out%3])
		}
		return loss
	}
	var h neighbourhood
	if err := h.differentiate(t.Context(), auto.Or(nil), j, metric{lambda: 1, length: 1}, z.RawMatrix(), rows); err != nil {
		t.Fatal(err)
	}
	at := make([]float64, width+sharedParameters)
	loss := refit(at)
	if math.Abs(h.loss-loss) > 1e-8 {
		t.Errorf("loss = %v, want %v", h.loss, loss)
	}
	for k, got := range h.gradient {
		moved := slices.Clone(at)
		moved[k] = 1e-6
		if want := (refit(moved) - loss) / 1e-6; math.Abs(got-want) > 1e-3 {
			t.Errorf("gradient %d = %v, want %v", k, got, want)
		}
	}
}

func TestNearestBreaksTiesByPosition(t *testing.T) {
	distances := []float64{9, 2, 1 + 1e-15, 7, 1, 0, 8, 1 - 1e-16, 5}
	if got, want := nearest(distances, 3), []int{5, 2, 4}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
