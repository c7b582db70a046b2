package columns

import (
	"context"
	"math"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
)

// Problem is what a fit predicts.
type Problem struct {
	// Rows are those of the design. A fit learns what to add to their start and offsets.
	likelihood.Rows
	// Without lists inputs that get no term, and Alone those that take part in no interaction.
	Without, Alone []int
	// Rounds is how many times interactions are sought.
	Rounds int
	// AllCrosses keeps the pairs of categories that are too large for a grid, each with at
	// least a small share of the variance of a single category. Each such pair overlaps so
	// much with the other terms that it shows no gain, though together they may.
	AllCrosses bool
	// Bytes bounds the memory of one fit's terms. Folds is the number of fits whose results will be kept.
	Bytes float64
	Folds int
	// Threads is how many the fit may use. The result does not depend on it.
	Threads int
}

// Fit learns from the given rows alone, so its scores on the others are honest.
func (d *Design) Fit(ctx context.Context, p Problem, rows []int32) (*Fitted, error) {
	outputs, n := len(p.Start), len(rows)
	f := &fit{
		Design: d, Problem: p, rows: rows, kronecker: kronecker{be: d.be},
		y: make([]float64, n), weights: make([]float64, n),
		at: newExpansion(outputs, n), trial: newExpansion(outputs, n),
		residual: dense.New(outputs, n), moved: dense.New(outputs, n), fell: dense.New(outputs, n),
	}
	for k, i := range rows {
		f.y[k], f.weights[k] = p.Y[i], p.Weights[i]
	}
	f.byCluster = d.clusters.order(rows)
	f.expand(&f.at)
	intercept, err := f.newTerm(shape{kind: constant}, nil)
	if err != nil {
		return nil, err
	}
	intercept.variances = []float64{maxVariance}
	f.admit(intercept)
	// The start may not suit these rows. Terms would be admitted to make up for that.
	f.measureNoise()
	if err := f.settle(ctx, roundSweeps, false); err != nil {
		return nil, err
	}

	for round := range singleRounds + p.Rounds {
		shapes := f.singles()
		if round == singleRounds && p.AllCrosses {
			f.crossFloor = crossShare * f.categoryVariance()
		}
		if round >= singleRounds {
			shapes = append(shapes, f.interactions()...)
		}
		added, err := f.screen(ctx, shapes)
		if err == nil && added > 0 {
			err = f.settle(ctx, roundSweeps, true)
		}
		if err != nil {
			return nil, err
		}
		if round >= singleRounds && added == 0 {
			break
		}
	}
	if err := f.settle(ctx, finalSweeps, false); err != nil {
		return nil, err
	}
	return f.fitted(), nil
}

func (f *fit) admit(t *term) {
	outputs := len(f.Start)
	for _, a := range []*blas64.General{&t.coef, &t.step, &t.last} {
		*a = dense.New(outputs, t.coefficients())
	}
	f.terms = append(f.terms, t)
}

// mostTerms bounds the work of a sweep.
func (f *fit) mostTerms() int {
	return max(fewTerms, min(sweepWork/len(f.residual.Data), manyTerms))
}

// FitBytes returns the memory that a fit takes for each row, beside its terms.
func FitBytes(outputs int) float64 { return float64(56 + 120*outputs) }

// bytes returns the memory that terms take, in this fit and in the results that are kept.
func (f *fit) bytes(terms ...*term) (sum float64) {
	for _, t := range terms {
		numbers := t.coefficients()*(3*len(f.Start)+3) + t.size*(len(f.Start)+1)*f.Folds
		sum += float64(4*len(f.rows) + 8*numbers)
	}
	return sum
}

// settle sweeps until the loss stops falling. If it tunes, it drops what has no gain left.
func (f *fit) settle(ctx context.Context, sweeps int, tune bool) error {
	for sweep := range sweeps {
		fall, err := f.sweep(ctx, tune)
		if err != nil {
			return err
		}
		if tune && (sweep == 0 || sweep == sweeps-1) {
			f.drop(func(t *term) bool { return f.profit(t, keepShare) <= 0 })
		}
		if !tune && fall < settled {
			break
		}
	}
	return nil
}

// categoryVariance returns the mean variance of the terms of one category.
func (f *fit) categoryVariance() float64 {
	var sum, count float64
	for _, t := range f.terms {
		if inputs := t.inputs(); len(inputs) == 1 && f.inputs[inputs[0]].Category {
			sum, count = sum+t.scales[0], count+1
		}
	}
	return sum / max(count, 1)
}

// profit returns t's gain less a share of its price.
func (f *fit) profit(t *term, share float64) float64 {
	profit := t.gain - share*f.price(t.shape)
	if t.floor > 0 && profit < 1 {
		return 1 / (2 - profit) // above 0, and in the same order
	}
	return profit
}

// price is the gain in log marginal likelihood that a term must bring. The more
// rivals a term has, the likelier it is that the best of them is only lucky.
func (f *fit) price(s shape) float64 {
	if s.kind == plane {
		return planePrice
	}
	inputs := float64(len(f.inputs))
	if order := len(s.used()); order > 1 {
		return interactionPrice * float64(order) * math.Log(inputs)
	}
	return math.Log1p(singlePrice * inputs / float64(len(f.rows)))
}
