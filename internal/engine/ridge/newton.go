package ridge

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
)

const (
	usualNewtonSteps = 200
	// leastCurvature, as a share of the largest, keeps the working targets finite.
	leastCurvature = 1e-8
	// A step is halved down to shortestStep, and lengthsAtOnce are tried in one pass.
	shortestStep, lengthsAtOnce = 1e-9, 4
)

// SharedCurvature is one curvature for all the scores of a row, so that they share
// one factorisation. It is that of the classes in doubt.
func SharedCurvature(curvatures []float64) float64 {
	return floats.Dot(curvatures, curvatures) / (floats.Sum(curvatures) + 1e-300)
}

// Respond turns one row's slopes into the response of a Newton step, which is the ridge
// regression of those responses. It returns the row's weight in it, at least floor.
func Respond(slopes, curvatures []float64, floor float64) (weight float64) {
	weight = max(SharedCurvature(curvatures), floor)
	floats.Scale(1/weight, slopes)
	return weight
}

// Newton minimises Σ weight·loss(y, f(x)) + (λ/2)·‖f‖² by repeated ridge regression.
type Newton struct {
	Loss   likelihood.Likelihood // of one score
	Lambda float64
	// Tolerance is the fall in the objective, for each unit of weight, at which to stop. A share
	// of the objective would not do, as a few wild targets can make up nearly all of it.
	Tolerance float64
	// MaxSteps is 200 by default.
	MaxSteps int
}

// Optimum is where Newton's method stopped.
type Optimum struct {
	Objective float64
	Converged bool

	point []float64
}

// A space gives a function coordinates in which its scores are linear.
type space interface {
	regress(from []float64) (step, error)
	// along returns the objective at each share of the way between two points.
	along(from, to, lengths []float64) ([]float64, error)
}

// step is a regression of the working targets at some point. Its fields are exported for checkpoints.
type step struct {
	To []float64
	// Objective is that of the point, and Gain is twice the fall that the regression promises.
	Objective, Gain, Weight float64
}

func (n Newton) minimize(s space, start []float64) (Optimum, error) {
	o := Optimum{point: start}
	for range cmp.Or(n.MaxSteps, usualNewtonSteps) {
		next, err := s.regress(o.point)
		if err != nil {
			return o, err
		}
		if next.Gain <= n.Tolerance*next.Weight {
			return Optimum{next.Objective - next.Gain/2, true, next.To}, nil
		}
		if o, err = advance(s, Optimum{Objective: next.Objective, point: o.point}, next.To); err != nil || o.Converged {
			return o, err
		}
	}
	return o, nil
}

// advance halves the step for as long as that lowers the objective, which is convex,
// and takes it. A step that lowers nothing is lost in rounding, and so has converged.
func advance(s space, from Optimum, to []float64) (Optimum, error) {
	var halves []float64
	for length := 1.0; length > shortestStep; length /= 2 {
		halves = append(halves, length)
	}
	best, least := 0.0, from.Objective
	for lengths := range slices.Chunk(halves, lengthsAtOnce) {
		objectives, err := s.along(from.point, to, lengths)
		if err != nil {
			return from, err
		}
		for k, objective := range objectives {
			if objective < least {
				best, least = lengths[k], objective
			}
		}
		if best > lengths[len(lengths)-1] {
			break
		}
	}
	return Optimum{least, best == 0, between(from.point, to, best)}, nil
}

func between(from, to []float64, length float64) []float64 {
	return floats.AddScaledTo(make([]float64, len(from)), from, length, floats.SubTo(slices.Clone(to), to, from))
}

// Targets are those of some rows, with their weights, or nil for weights of 1.
type Targets struct{ Y, Weights []float64 }

func (t Targets) weight(row int) float64 {
	if t.Weights == nil {
		return 1
	}
	return t.Weights[row]
}

func (t Targets) totalWeight() float64 {
	if t.Weights == nil {
		return float64(len(t.Y))
	}
	return floats.Sum(t.Weights)
}

// loss returns the rows' weighted loss at the given scores.
func (n Newton) loss(t Targets, scores []float64) (sum float64) {
	unused := make([]float64, 2)
	for i, y := range t.Y {
		sum += t.weight(i) * n.Loss.Expand(unused[:1], unused[1:], scores[i:i+1], y)
	}
	return sum
}

// expand returns that loss, and the working targets whose regression is the Newton step from there.
func (n Newton) expand(t Targets, scores []float64) (loss float64, working Targets) {
	working = Targets{make([]float64, len(scores)), make([]float64, len(scores))}
	for i, y := range t.Y {
		loss += t.weight(i) * n.Loss.Expand(working.Y[i:i+1], working.Weights[i:i+1], scores[i:i+1], y)
	}
	floor := max(leastCurvature*floats.Max(working.Weights), 1e-200)
	for i, curvature := range working.Weights {
		curvature = max(curvature, floor)
		working.Y[i], working.Weights[i] = scores[i]+working.Y[i]/curvature, t.weight(i)*curvature
	}
	return loss, working
}
