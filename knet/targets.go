package knet

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
)

// targets is what a ridge-weighted network learns to predict: one-hot classes
// or a standardised number. Scores estimate them less their mean.
type targets struct {
	class  []int     // of each row; nil for numbers
	counts []int     // rows of each class
	weight []float64 // of a row of each class; the mean over the rows is 1
	values []float64 // of each row; nil for classes
	mean   []float64 // the weighted class shares, or 0
}

func classTargets(class, labels []int, o *Options) (*targets, error) {
	t := &targets{class: class, counts: make([]int, len(labels)), weight: make([]float64, len(labels)), mean: make([]float64, len(labels))}
	for _, c := range class {
		t.counts[c]++
	}
	for label, w := range o.ClassWeights {
		if !slices.Contains(labels, label) {
			return nil, check.Optionf("there is a weight for class %d, but no row has that label; remove it", label)
		}
		if !(w >= 1e-9 && w <= 1e9) {
			return nil, check.Optionf("the weight of class %d is %v; give a number from 1e-9 to 1e9", label, w)
		}
	}
	for c, label := range labels {
		t.mean[c] = cmp.Or(o.ClassWeights[label], 1)
		if !o.Balanced {
			t.mean[c] *= float64(t.counts[c])
		}
	}
	floats.Scale(1/floats.Sum(t.mean), t.mean)
	for c, share := range t.mean {
		t.weight[c] = share * float64(len(class)) / float64(t.counts[c])
	}
	return t, nil
}

// numberTargets also returns the output that takes scores back to the units of y.
func numberTargets(y []float64) (*targets, output) {
	column := dense.Of(len(y), 1, y)
	s := newScaling(column)
	out := output{offset: s.mean}
	if s.factor[0] != 0 {
		out.gain = 1 / s.factor[0]
	}
	return &targets{values: s.scaled(column).Data, mean: []float64{0}}, out
}

func (t *targets) columns() int { return len(t.mean) }

func (t *targets) weightOf(row int) float64 {
	if t.class == nil {
		return 1
	}
	return t.weight[t.class[row]]
}

// fill stores the centred target of a row in dst.
func (t *targets) fill(dst []float64, row int) {
	if t.class == nil {
		dst[0] = t.values[row]
		return
	}
	floats.ScaleTo(dst, -1, t.mean)
	dst[t.class[row]]++
}

// gather returns the centred targets of the rows, and their weights. A sample
// that over-represents a heavy class has the excess taken off its weights.
func (t *targets) gather(rows []int) (y blas64.General, weights []float64) {
	y, weights = dense.New(len(rows), t.columns()), make([]float64, len(rows))
	sampled := make([]float64, t.columns())
	for i, row := range rows {
		t.fill(dense.Row(y, i), row)
		weights[i] = t.weightOf(row)
		if t.class != nil {
			sampled[t.class[row]]++
		}
	}
	for i := 0; i < len(rows) && t.class != nil; i++ {
		c := t.class[rows[i]]
		weights[i] = min(weights[i], max(1, t.mean[c]*float64(len(rows))/sampled[c]))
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
		sum += t.weightOf(row) * t.rowLoss(dense.Row(scores, i), row)
		total += t.weightOf(row)
	}
	return sum / total
}

// gain is how far a loss must fall for more work to be worth it: by a share of
// itself, and by a share of the targets' variance.
type gain struct{ ofLoss, ofVariance float64 }

var (
	stepGain   = gain{0.01, 5e-4}
	layerGain  = gain{0.002, 1e-4}
	growthGain = gain{0.02, 8e-3}
)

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
		keys[i] = (seen[c] + rng.Float64()) / max(float64(t.counts[c])/float64(len(t.class)), floor)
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

func pick(rows, positions []int) []int {
	picked := make([]int, len(positions))
	for i, p := range positions {
		picked[i] = rows[p]
	}
	return picked
}

// describe fills in a record's measures of the held-out scores of the rows.
func (n *trainer) describe(record *Layer, scores blas64.General, rows []int) {
	t := n.targets
	y, _ := t.gather(rows)
	centred := dense.Clone(scores)
	centreColumns(centred)
	centreColumns(y)
	if norms := n.crossNorm(centred, centred) * n.crossNorm(y, y); norms > 0 {
		record.HSIC = math.Pow(n.crossNorm(centred, y), 2) / norms
	}
	if t.class == nil {
		if variance := columnVariances(y)[0]; variance > 0 {
			record.Score = 1 - t.loss(scores, rows)/variance
		}
		return
	}
	sums, all, uncentred := dense.New(t.columns(), t.columns()), make([]float64, t.columns()), make([]float64, t.columns())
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
