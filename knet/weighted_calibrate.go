package knet

import (
	"context"
	"math"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"

	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// calibrate fits the logits gain·(score + share) + prior·log(share) to the
// held-out scores of the rows. Scores that say nothing get the gain 0 and the
// prior 1, which leaves the class shares.
func (t *targets) calibrate(ctx context.Context, scores blas64.General, rows []int) output {
	out := output{offset: make([]float64, t.columns())}
	logShares, p := make([]float64, t.columns()), make([]float64, t.columns())
	for c, share := range t.mean {
		logShares[c] = math.Log(share)
	}
	// As in Platt scaling, one imagined miss keeps the gain finite on separable rows.
	doubt := 1 / float64(len(rows)+2)
	gradient := make([]float64, 2)
	loss := func(at []float64) float64 {
		out.gain = at[0]
		for c, share := range t.mean {
			out.offset[c] = at[0]*share + at[1]*logShares[c]
		}
		// A faint pull settles the prior where equal shares leave it free.
		sum := doubt * (at[1] - 1) * (at[1] - 1) / 20
		gradient[0], gradient[1] = 0, doubt*(at[1]-1)/10
		for i, row := range rows {
			weight, s := t.weights[row]/float64(len(rows)), dense.Row(scores, i)
			copy(p, s)
			out.apply(p)
			sum -= weight * ((1-doubt)*p[t.class[row]] + doubt*floats.Dot(p, t.mean))
			sum += weight * softmax(p)
			p[t.class[row]] -= 1 - doubt
			floats.AddScaled(p, -doubt, t.mean)
			gradient[0] += weight * (floats.Dot(p, s) + floats.Dot(p, t.mean))
			gradient[1] += weight * floats.Dot(p, logShares)
		}
		return sum
	}
	problem := optimize.Problem{
		Func:   loss,
		Grad:   func(dst, at []float64) { loss(at); copy(dst, gradient) },
		Status: func() (optimize.Status, error) { return optimize.NotTerminated, ctx.Err() },
	}
	best := []float64{3, 0.5}
	// A line search that stalls at the minimum reports an error along with the best point.
	settings := &optimize.Settings{GradientThreshold: 1e-7, MajorIterations: 50}
	if result, _ := optimize.Minimize(problem, best, settings, &optimize.BFGS{}); result != nil {
		best = result.X
	}
	if best[0] <= 0 {
		best = []float64{0, 1}
	}
	loss(best)
	return out
}
