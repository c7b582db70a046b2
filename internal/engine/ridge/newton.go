package ridge

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
)

const (
	maxNewtonSteps = 200
	// leastCurvature, as a share of the largest, keeps the working targets finite.
	leastCurvature = 1e-8
)

// Newton minimises Σ weight·loss(y, f(x)) + (λ/2)·‖f‖² by repeated ridge regression.
type Newton struct {
	Loss       likelihood.Likelihood // of one score
	Y, Weights []float64             // nil Weights are all 1
	// Tolerance is the fall in the objective at which to stop. A share of the objective
	// would not do, as a few wild targets can make up nearly all of it.
	Tolerance float64
	// Regress returns the fitted values of the ridge regression, with the same λ and
	// kernel each time. Its last call has found the solution.
	Regress func(targets, weights []float64) (fitted []float64, err error)
}

// Optimum is where [Newton.Minimize] stopped.
type Optimum struct {
	// Scores is f at the rows. Targets and Weights are those of the last regression.
	Scores, Targets, Weights []float64
	Objective                float64
	Converged                bool
}

// Minimize starts from the given scores, which may come from another kernel or λ,
// or from zero if they are nil.
//
// It needs no coefficients. Any ridge fit has λ‖f‖² = Σ pull·f, where a row's pull
// is its weighted residual, and both terms are linear along a step.
func (n Newton) Minimize(start []float64) (*Optimum, error) {
	rows := len(n.Y)
	o := &Optimum{Scores: make([]float64, rows), Targets: make([]float64, rows), Weights: make([]float64, rows)}
	pulls := make([]float64, rows)
	o.Objective = n.expand(o, o.Scores, pulls)
	if start != nil { // the first step goes from zero towards the fit that start suggests
		n.expand(o, start, pulls)
	}
	for step := range maxNewtonSteps {
		fitted, err := n.Regress(o.Targets, o.Weights)
		if err != nil {
			return nil, err
		}
		var gain float64
		fittedPulls := make([]float64, rows)
		for i, f := range fitted {
			fittedPulls[i] = o.Weights[i] * (o.Targets[i] - f)
			change := f - o.Scores[i]
			gain += change * (o.Weights[i]*change + fittedPulls[i] - pulls[i])
		}
		cold := step > 0 || start == nil
		if o.Converged = cold && gain <= n.Tolerance; o.Converged || step == maxNewtonSteps-1 {
			o.Scores, o.Objective = fitted, n.expand(nil, fitted, fittedPulls)
			break
		}
		// A step that lowers nothing is lost in rounding.
		if o.Converged = !n.advance(o, pulls, fitted, fittedPulls) && cold; o.Converged {
			break
		}
		n.expand(o, o.Scores, pulls)
	}
	return o, nil
}

// advance halves the step towards a fit for as long as that lowers the objective,
// which is convex, and takes it. It reports whether the objective fell.
func (n Newton) advance(o *Optimum, pulls, fitted, fittedPulls []float64) bool {
	between := func(from, to []float64, size float64) []float64 {
		return floats.AddScaledTo(make([]float64, len(from)), from, size, floats.SubTo(slices.Clone(to), to, from))
	}
	var best float64
	for size := 1.0; size > 1e-9; size /= 2 {
		objective := n.expand(nil, between(o.Scores, fitted, size), between(pulls, fittedPulls, size))
		if objective < o.Objective {
			best, o.Objective = size, objective
		} else if best > 0 {
			break
		}
	}
	o.Scores = between(o.Scores, fitted, best)
	copy(pulls, between(pulls, fittedPulls, best))
	return best > 0
}

// expand returns the objective. Unless o is nil, it sets the next regression's
// targets and weights.
func (n Newton) expand(o *Optimum, scores, pulls []float64) float64 {
	objective := simd.Dot(pulls, scores) / 2
	slopes, curvatures := make([]float64, len(scores)), make([]float64, len(scores))
	weight := func(i int) float64 {
		if n.Weights == nil {
			return 1
		}
		return n.Weights[i]
	}
	for i, y := range n.Y {
		objective += weight(i) * n.Loss.Expand(slopes[i:i+1], curvatures[i:i+1], scores[i:i+1], y)
	}
	if o != nil {
		floor := max(leastCurvature*floats.Max(curvatures), 1e-200)
		for i, curvature := range curvatures {
			curvature = max(curvature, floor)
			o.Targets[i], o.Weights[i] = scores[i]+slopes[i]/curvature, weight(i)*curvature
		}
	}
	return objective
}
