package knet

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
)

// targets is what a ridge-weighted network learns to predict: one-hot classes
// or a standardised number. Scores estimate them less their mean.
type targets struct {
	class   []int     // of each row; nil for numbers
	counts  []float64 // rows of each class
	values  []float64 // of each row; nil for classes
	units   output    // takes scores back to the units of the values
	weights []float64 // of each row; their mean is 1
	mean    []float64 // the weighted class shares, or 0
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
	return t
}

func classCounts(class []int, count int) []float64 {
	counts := make([]float64, count)
	for _, c := range class {
		counts[c]++
	}
	return counts
}

func numberTargets(ctx context.Context, y []float64) (*targets, error) {
	column := dense.Of(len(y), 1, slices.Clone(y))
	s, err := newScaling(ctx, blocks.Held(column), false)
	if err != nil {
		return nil, err
	}
	s.apply(column, column)
	t := &targets{values: column.Data, weights: slices.Repeat([]float64{1}, len(y)), mean: []float64{0}}
	if t.units.offset = s.mean; s.factor[0] != 0 {
		t.units.gain = 1 / s.factor[0]
	}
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
	y, weights = dense.New(len(rows), t.columns()), pick(t.weights, rows)
	t.of(rows).Read(y, 0)
	if t.class == nil {
		return y, weights
	}
	class := pick(t.class, rows)
	sampled := classCounts(class, t.columns())
	for i, c := range class {
		usual := t.mean[c] * float64(len(t.class)) / t.counts[c] // the mean weight in the class
		due := t.mean[c] * float64(len(rows)) / sampled[c]       // that which gives it its share of the sample
		weights[i] *= min(1, max(1, due)/usual)
	}
	return y, weights
}

// rowLoss is the squared error of a row's scores. For classes it does not count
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

// loss is the weighted mean of rowLoss.
func (t *targets) loss(scores blas64.General, rows []int) float64 {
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
	return pick(rows, ascending(keys))
}

// ascending sorts keys and returns their former positions.
func ascending(keys []float64) []int {
	order := make([]int, len(keys))
	floats.Argsort(keys, order)
	return order
}

func pick[T any](all []T, positions []int) []T {
	picked := make([]T, len(positions))
	for i, p := range positions {
		picked[i] = all[p]
	}
	return picked
}

// describe fills in a record's measures of the held-out scores of the rows.
func (t *targets) describe(be backend.Backend, record *Layer, scores blas64.General, rows []int) {
	crossNorm := func(a, b blas64.General) float64 { // the Frobenius norm of AᵀB
		return floats.Norm(product(be, blas.Trans, blas.NoTrans, a, b).Data, 2)
	}
	y, _ := t.gather(rows)
	centred := dense.Clone(scores)
	centreColumns(centred)
	centreColumns(y)
	if norms := crossNorm(centred, centred) * crossNorm(y, y); norms > 0 {
		record.HSIC = math.Pow(crossNorm(centred, y), 2) / norms
	}
	if t.class == nil {
		if variance := columnVariances(y)[0]; variance > 0 {
			record.Score = 1 - t.loss(scores, rows)/variance
		}
		return
	}
	sums, all, uncentred := dense.New(y.Cols, y.Cols), make([]float64, y.Cols), make([]float64, y.Cols)
	for i, row := range rows {
		floats.AddTo(uncentred, dense.Row(scores, i), t.mean)
		floats.Add(dense.Row(sums, t.class[row]), uncentred)
		floats.Add(all, uncentred)
		if floats.MaxIdx(uncentred) == t.class[row] {
			record.Score++
		}
	}
	record.Score /= float64(len(rows))
	if within := simd.Dot(sums.Data, sums.Data); within > 0 {
		record.CosineRatio = simd.Dot(all, all)/within - 1
	}
}
