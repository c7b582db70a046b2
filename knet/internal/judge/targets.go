// Package judge holds what a network must predict, and decides on held-out rows how much
// of each proposed layer to keep. It works in free scores; see [layer.FreeScores].
package judge

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
)

// Targets are what a network learns to predict. Their weights have a mean of 1.
type Targets struct {
	likelihood.Rows
	kind
	// Classes is nil for numbers. Counts holds the rows of each class, and shares its part in the weight.
	Classes        []int
	Counts, shares []float64
	// A target in the caller's units is Centre + Scale·Y.
	Centre, Scale float64
	// Unit is set under a log link, where that target is Unit·Y instead. No answer is above Most units.
	Unit, Most float64
	// Tamed, if set, is Y with each wild value brought near to the fit, for a least-squares fit to use.
	Tamed []float64
	// Positive says that no target is below 0, in those units.
	Positive bool
	// Width is the number of the network's scores.
	Width int

	rarity   []float64 // if set, the log of what each class's weight was divided by
	variance float64   // the size of a loss that no input lowers
}

// kind is all in which classes and numbers differ, beyond their likelihoods.
type kind interface {
	// ridgeMap returns the gain and bias with which gain·(a ridge fit + bias) is about a score.
	ridgeMap(t *Targets) (gain float64, bias []float64)
	// calibrate finds what the scores of some rows should be multiplied by, and the shift
	// of their start in units of itself.
	calibrate(rows *likelihood.Rows, scores blas64.General, threads int) likelihood.Calibration
	// hits returns the share of the weight whose label the scores get right.
	hits(rows *likelihood.Rows, scores blas64.General) float64
	// describe records the score of a judge's forecast.
	describe(j *Judge, record *layer.Record)
	// hardness returns the loss of a ridge fit that misses the target y by so much, and
	// how far it is from any border between labels. It may overwrite miss.
	hardness(miss []float64, y float64) (loss, margin float64)
	// link returns the likelihood whose inverse link suits all the network's scores.
	link(t *Targets) likelihood.Likelihood
}

// weigh scales the weights, and counts the classes.
func (t *Targets) weigh() *Targets {
	floats.Scale(float64(len(t.Y))/floats.Sum(t.Weights), t.Weights)
	t.Counts, t.shares = make([]float64, t.Width), make([]float64, t.Width)
	for row, c := range t.Classes {
		t.Counts[c]++
		t.shares[c] += t.Weights[row] / float64(len(t.Y))
	}
	return t
}

// Select returns the targets of some rows. They keep their start and units, so the
// scores of fits to different rows can be compared and added.
func (t Targets) Select(rows []int) *Targets {
	t.Rows, t.Classes, t.Tamed = t.Pick(rows), dense.Pick(t.Classes, rows), dense.Pick(t.Tamed, rows)
	return t.weigh()
}

// After returns the targets with an offset for each row, to which a fit's scores add.
func (t Targets) After(offsets blas64.General) *Targets {
	t.Offsets = offsets
	return &t
}

// Outputs returns the number of free scores.
func (t *Targets) Outputs() int { return len(t.Start) }

// Encode returns a target, or under a log link a score, in the units of the fit.
func (t *Targets) Encode(target float64) float64 { return (target - t.Centre) / cmp.Or(t.Scale, 1) }

// Observe returns the Y of a target in the caller's units.
func (t *Targets) Observe(target float64) float64 {
	if t.Unit != 0 {
		return max(target, 0) / t.Unit
	}
	return t.Encode(target)
}

// ForRidge returns the rows whose slopes a least-squares fit should predict.
func (t *Targets) ForRidge() *likelihood.Rows {
	if t.Tamed == nil {
		return &t.Rows
	}
	tamed := t.Rows
	tamed.Likelihood, tamed.Y = likelihood.Gaussian{}, t.Tamed
	return &tamed
}

// Residuals returns what a ridge fit to the rows should predict: the slopes of their losses
// at the start. Such a fit is, up to its length, the first Newton step.
func (t *Targets) Residuals(rows []int) *blocks.Source {
	return blocks.New(len(rows), t.Outputs(), func(dst blas64.General, lo int) {
		e := t.ForRidge().Expansion()
		for i, row := range rows[lo : lo+dst.Rows] {
			e.At(row, nil)
			copy(dense.Row(dst, i), e.Slope)
		}
	})
}

// Gather returns the residuals of the rows, and their weights. A sample that
// over-represents a heavy class has the excess taken off its weights.
func (t *Targets) Gather(rows []int) (y blas64.General, weights []float64) {
	y, weights = dense.New(len(rows), t.Outputs()), dense.Pick(t.Weights, rows)
	t.Residuals(rows).Read(y, 0)
	classes, sampled := dense.Pick(t.Classes, rows), make([]float64, t.Width)
	for _, c := range classes {
		sampled[c]++
	}
	for i, c := range classes {
		usual := t.shares[c] * float64(len(t.Y)) / t.Counts[c] // the mean weight in the class
		due := t.shares[c] * float64(len(rows)) / sampled[c]   // that which gives it its share of the sample
		weights[i] *= min(1, max(1, due)/usual)
	}
	return y, weights
}

// Hardness tells use the squared error of a ridge fit's scores for each of the rows, and
// the lead of its best class over the next, which is 0 for a number.
func (t *Targets) Hardness(scores blas64.General, rows []int, use func(row int, loss, margin float64)) {
	e := t.ForRidge().Expansion()
	for i, row := range rows {
		e.At(row, nil)
		floats.Sub(e.Slope, dense.Row(scores, i))
		loss, margin := t.hardness(e.Slope, t.Y[row])
		use(row, loss, margin)
	}
}

// Shuffled returns the rows in a random order. With a floor of 0, every prefix
// has the classes in their true shares; a class below the floor comes as often
// as if that were its share, until it runs out.
func (t *Targets) Shuffled(rng *rand.Rand, rows []int, floor float64) []int {
	rows = slices.Clone(rows)
	rng.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	if t.Classes == nil {
		return rows
	}
	keys, seen := make([]float64, len(rows)), make([]float64, t.Width)
	for i, row := range rows {
		c := t.Classes[row]
		keys[i] = (seen[c] + rng.Float64()) / max(t.Counts[c]/float64(len(t.Y)), floor)
		seen[c]++
	}
	places := make([]int, len(rows))
	floats.Argsort(keys, places)
	return dense.Pick(rows, places)
}

// Gain is how far a loss must fall for more work to be worth it: by a share of
// itself, and by a share of the targets' variance.
type Gain struct{ OfLoss, OfVariance float64 }

// Improves reports whether a loss has fallen by that much.
func (t *Targets) Improves(before, after float64, g Gain) bool {
	return before-after > max(g.OfLoss*before, g.OfVariance*t.variance)
}
