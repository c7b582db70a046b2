package knet

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// targets is what a ridge-weighted network learns to predict: one-hot classes or a
// standardised number. A ridge fit to them less their mean is, up to its length, the
// first Newton step of the log loss from the base rates.
type targets struct {
	class    []int     // of each row; nil for numbers
	counts   []float64 // rows of each class
	values   []float64 // of each row; nil for classes
	units    output    // takes scores back to the units of the values
	positive bool      // no value is below 0, in those units
	weights  []float64 // of each row; their mean is 1
	mean     []float64 // the weighted class shares, or 0
	logMean  []float64 // the logits of those shares
	threads  int       // that a calibration may use
}

// classTargets keeps the weights, and scales them. The classes run from 0 to count-1.
func classTargets(class []int, count int, weights []float64) *targets {
	t := &targets{class: class, counts: classCounts(class, count), weights: weights, mean: make([]float64, count)}
	for i, c := range class {
		t.mean[c] += weights[i]
	}
	total := floats.Sum(t.mean)
	floats.Scale(1/total, t.mean)
	floats.Scale(float64(len(class))/total, weights)
	for _, share := range t.mean {
		t.logMean = append(t.logMean, math.Log(share))
	}
	return t
}

func classCounts(class []int, count int) []float64 {
	counts := make([]float64, count)
	for _, c := range class {
		counts[c]++
	}
	return counts
}

// numberTargets keeps the weights, and scales them.
func numberTargets(ctx context.Context, y, weights []float64) (*targets, error) {
	column := dense.Of(len(y), 1, slices.Clone(y))
	s, err := newScaling(ctx, blocks.Held(column), false)
	if err != nil {
		return nil, err
	}
	s.apply(column, column)
	floats.Scale(float64(len(y))/floats.Sum(weights), weights)
	t := &targets{values: column.Data, weights: weights, mean: []float64{0}}
	centre := stat.Mean(t.values, weights)
	floats.AddConst(-centre, t.values)
	if t.units.offset = s.mean; s.factor[0] != 0 {
		t.units.gain = 1 / s.factor[0]
		t.units.offset[0] += centre * t.units.gain
	}
	t.positive = floats.Min(y) >= 0
	return t, nil
}

func (t *targets) columns() int { return len(t.mean) }

// of returns the centred targets of the rows.
func (t *targets) of(rows []int) *blocks.Source {
	return blocks.New(len(rows), t.columns(), func(dst blas64.General, lo int) {
		for i, row := range rows[lo : lo+dst.Rows] {
			if y := dense.Row(dst, i); t.class == nil {
				y[0] = t.values[row]
			} else {
				floats.ScaleTo(y, -1, t.mean)
				y[t.class[row]]++
			}
		}
	})
}

// gather returns the centred targets of the rows, and their weights. A sample
// that over-represents a heavy class has the excess taken off its weights.
func (t *targets) gather(rows []int) (y blas64.General, weights []float64) {
	y, weights = dense.New(len(rows), t.columns()), dense.Pick(t.weights, rows)
	t.of(rows).Read(y, 0)
	if t.class == nil {
		return y, weights
	}
	class := dense.Pick(t.class, rows)
	sampled := classCounts(class, t.columns())
	for i, c := range class {
		usual := t.mean[c] * float64(len(t.class)) / t.counts[c] // the mean weight in the class
		due := t.mean[c] * float64(len(rows)) / sampled[c]       // that which gives it its share of the sample
		weights[i] *= min(1, max(1, due)/usual)
	}
	return y, weights
}

// rowLoss is the squared error of a ridge fit's scores for a row. For classes it does not count
// a score that overshoots 0 or 1.
func (t *targets) rowLoss(scores []float64, row int) (loss float64) {
	if t.class == nil {
		return (scores[0] - t.values[row]) * (scores[0] - t.values[row])
	}
	for c, s := range scores {
		miss := s + t.mean[c]
		if c == t.class[row] {
			miss = 1 - miss
		}
		if miss > 0 {
			loss += miss * miss
		}
	}
	return loss
}

// loss judges a ridge fit's scores for the rows: by their mean squared error or, for
// classes, by the log loss of the best step along them from the base rates.
func (t *targets) loss(scores blas64.General, rows []int) float64 {
	if t.class != nil {
		return t.calibrate(forecast{scores, t.mean}, rows, ridgeGain).loss
	}
	var sum, total float64
	for i, row := range rows {
		sum += t.weights[row] * t.rowLoss(dense.Row(scores, i), row)
		total += t.weights[row]
	}
	return sum / total
}

// gain is how far a loss must fall for more work to be worth it: by a share of
// itself, and by a share of the targets' variance.
type gain struct{ ofLoss, ofVariance float64 }

func (t *targets) improves(before, after float64, g gain) bool {
	variance := 1 - floats.Dot(t.mean, t.mean)
	return before-after > max(g.ofLoss*before, g.ofVariance*variance)
}

// shuffled returns the rows in a random order. With a floor of 0, every prefix
// has the classes in their true shares; a class below the floor comes as often
// as if that were its share, until it runs out.
func (t *targets) shuffled(rng *rand.Rand, rows []int, floor float64) []int {
	rows = slices.Clone(rows)
	rng.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	if t.class == nil {
		return rows
	}
	keys, seen := make([]float64, len(rows)), make([]float64, t.columns())
	for i, row := range rows {
		c := t.class[row]
		keys[i] = (seen[c] + rng.Float64()) / max(t.counts[c]/float64(len(t.class)), floor)
		seen[c]++
	}
	return dense.Pick(rows, ascending(keys))
}

// byClass returns the rows in order of class, so that dealing them out spreads rare classes over the folds.
func (t *targets) byClass(rows []int) []int {
	if t.class == nil {
		return rows
	}
	members := make([][]int, t.columns())
	for _, row := range rows {
		members[t.class[row]] = append(members[t.class[row]], row)
	}
	return slices.Concat(members...)
}
