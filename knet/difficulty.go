package knet

import (
	"context"
	"math"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/base/dense"
)

const (
	// The focus is 1 up to closeMargin, and falls in a line towards 0 at clearMargin.
	closeMargin, clearMargin = 0.3, 0.9
	// leastFocus is the weight of a row far from every class boundary.
	leastFocus = 0.1
	// evenShare is how many landmarks are drawn evenly for each one drawn by loss.
	evenShare = 0.3
	// rareRows is the size up to which a class keeps all its rows.
	rareRows = 300.0
)

// difficulty remembers how hard earlier fits found each row.
type difficulty struct {
	loss []float64
	// focus is high where the two best scores are close. It ignores the label, so
	// weighting rows by it leaves the scores estimating the class probabilities.
	focus []float64
}

func newDifficulty(rows int) *difficulty {
	return &difficulty{make([]float64, rows), make([]float64, rows)}
}

// assess updates the difficulty of the rows from l's scores. It averages with
// the past, since a hard row looks easy to a fit that has it as a landmark.
func (n *trainer) assess(ctx context.Context, l *layer, rows []int) error {
	d, t := n.difficulty, n.targets
	return n.eachBlock(ctx, l, rows, func(lo int, scores blas64.General) {
		for i, row := range rows[lo : lo+scores.Rows] {
			loss, focus := t.rowLoss(dense.Row(scores, i), row), 1.0
			if t.class != nil {
				focus = max(leastFocus, min((clearMargin-t.margin(dense.Row(scores, i)))/(clearMargin-closeMargin), 1))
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
// expected weight is its focus times its class weight.
func (n *trainer) thin(rows []int) (kept []int, weights []float64) {
	d, t := n.difficulty, n.targets
	for _, row := range rows {
		chance := 1.0
		if t.class != nil {
			chance = min(1, max(d.focus[row]*max(1, t.weightOf(row)), 2*d.loss[row], rareRows/float64(t.counts[t.class[row]])))
		}
		if n.rng.Float64() < chance {
			kept, weights = append(kept, row), append(weights, t.weightOf(row)*d.focus[row]/chance)
		}
	}
	return kept, weights
}

// drawLandmarks samples count of the rows, favouring hard ones. Any prefix of the
// result is such a sample too.
func (n *trainer) drawLandmarks(rows []int, count int) []int {
	keys := make([]float64, len(rows))
	var mean float64
	for i, row := range rows {
		keys[i] = n.difficulty.loss[row] * n.targets.weightOf(row)
		mean += keys[i] / float64(len(rows))
	}
	for i := range keys {
		keys[i] = n.rng.ExpFloat64() / (keys[i] + evenShare*mean + 1e-12)
	}
	return pick(rows, ascending(keys)[:count])
}
