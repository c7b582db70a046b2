package ridge

import (
	"slices"

	"github.com/kernelnet/kernelnet/internal/base/simd"
)

// Mode is the optimum among all the functions of a kernel.
type Mode struct {
	Optimum
	// Scores is the function at the rows, and Working holds the targets of the last regression.
	Scores  []float64
	Working Targets
}

// Exact minimises by calls of fit, which returns the fitted values of a ridge regression
// under n.Lambda. Its last call has found the solution. The scores near, which may come from
// another kernel or λ, suggest a start unless they are nil.
func (n Newton) Exact(t Targets, near []float64, fit func(Targets) ([]float64, error)) (*Mode, error) {
	s := &fittedValues{Newton: n, targets: t, fit: fit}
	start := Optimum{point: make([]float64, 2*len(t.Y))}
	if near != nil { // go from zero towards the fit that they suggest
		suggested, err := s.regress(slices.Concat(near, start.point[len(near):]))
		if err != nil {
			return nil, err
		}
		start.Objective = s.objective(start.point)
		start, _ = advance(s, start, suggested.To) // this space cannot fail there
	}
	o, err := n.minimize(s, start.point)
	return &Mode{o, o.point[:len(t.Y)], s.working}, err
}

// fittedValues is a space without coefficients. A point is each row's score and then its pull,
// or weighted residual. Any ridge fit has λ‖f‖² = Σ pull·score, and both are linear along a step.
type fittedValues struct {
	Newton
	targets, working Targets
	fit              func(Targets) ([]float64, error)
}

func halves(point []float64) (scores, pulls []float64) {
	return point[:len(point)/2], point[len(point)/2:]
}

func (s *fittedValues) objective(point []float64) float64 {
	scores, pulls := halves(point)
	return s.loss(s.targets, scores) + simd.Dot(pulls, scores)/2
}

func (s *fittedValues) regress(from []float64) (step, error) {
	scores, pulls := halves(from)
	next := step{Weight: s.targets.totalWeight()}
	next.Objective, s.working = s.expand(s.targets, scores)
	next.Objective += simd.Dot(pulls, scores) / 2
	fitted, err := s.fit(s.working)
	next.To = slices.Clone(fitted)
	for i, f := range fitted {
		weight, change := s.working.Weights[i], f-scores[i]
		pull := weight * (s.working.Y[i] - f)
		next.To, next.Gain = append(next.To, pull), next.Gain+change*(weight*change+pull-pulls[i])
	}
	return next, err
}

func (s *fittedValues) along(from, to, lengths []float64) (objectives []float64, _ error) {
	for _, length := range lengths {
		objectives = append(objectives, s.objective(between(from, to, length)))
	}
	return objectives, nil
}
