package knet

import (
	"context"
	"math"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
)

// difficulty remembers how hard earlier fits found each row.
type difficulty struct {
	targets *targets
	loss    []float64
	// focus is high where the two best scores are close. It ignores the label, so
	// weighting rows by it leaves the scores estimating the class probabilities.
	focus []float64
}

func newDifficulty(t *targets) *difficulty {
	return &difficulty{t, make([]float64, len(t.weights)), make([]float64, len(t.weights))}
}

// update takes in a fit's scores for the rows. It averages with the past, since
// a hard row looks easy to a fit that has it as a landmark.
func (d *difficulty) update(ctx context.Context, threads int, scores *blocks.Source, rows []int) error {
	t := d.targets
	return scores.Each(ctx, threads, blockRows, func(_, lo int, block blas64.General) {
		for i, row := range rows[lo : lo+block.Rows] {
			s := dense.Row(block, i)
			loss, focus := t.rowLoss(s, row), 1.0
			if t.class != nil {
				focus = max(leastFocus, min((clearMargin-t.margin(s))/(clearMargin-closeMargin), 1))
			}
			if d.focus[row] > 0 {
				loss, focus = (loss+d.loss[row])/2, (focus+d.focus[row])/2
			}
			d.loss[row], d.focus[row] = loss, focus
		}
	})
}

// margin is the lead of the best class over the next.
func (t *targets) margin(scores []float64) float64 {
	first, second := math.Inf(-1), math.Inf(-1)
	for c, s := range scores {
		s += t.mean[c]
		first, second = max(first, s), max(second, min(first, s))
	}
	return first - second
}

// thin drops easy rows at random, and weights the rest so that each row's
// expected weight is its focus times its own weight.
func (d *difficulty) thin(rows []int, from uint64) (kept []int, weights []float64) {
	t := d.targets
	for _, row := range rows {
		chance := 1.0
		if t.class != nil {
			chance = min(1, max(d.focus[row]*max(1, t.weights[row]), d.loss[row]/hardLoss, rareRows/t.counts[t.class[row]]))
		}
		if seed.Uniform(from, row) < chance {
			kept, weights = append(kept, row), append(weights, t.weights[row]*d.focus[row]/chance)
		}
	}
	return kept, weights
}

// drawLandmarks samples count of the rows, favouring hard ones. Any prefix of the
// result is such a sample too.
func (d *difficulty) drawLandmarks(rows []int, count int, from uint64) []int {
	keys := make([]float64, len(rows))
	var mean float64
	for i, row := range rows {
		keys[i] = d.loss[row] * d.targets.weights[row]
		mean += keys[i] / float64(len(rows))
	}
	for i, row := range rows { // exponential waiting times, at rates in proportion to the chances
		keys[i] = -math.Log(seed.Uniform(from, row)) / (keys[i] + evenShare*mean + 1e-12)
	}
	return dense.Pick(rows, ascending(keys)[:count])
}
