package projection

import (
	"context"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/engine/sample"
	"github.com/kernelnet/kernelnet/knet/internal/judge"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
)

const (
	evenShare = 0.3 // landmarks drawn evenly for each one drawn by loss

	// A row's focus is 1 up to closeMargin, and falls in a line towards 0 at
	// clearMargin, but not below leastFocus.
	closeMargin, clearMargin, leastFocus = 0.3, 0.9, 0.1

	// Thinning keeps every row with a loss of hardLoss, or in a class of up to rareRows.
	hardLoss, rareRows = 0.5, 300.0
)

// difficulty remembers how hard earlier fits found each row.
type difficulty struct {
	targets *judge.Targets
	loss    []float64
	// focus is high where the two best scores are close. It ignores the label, so
	// weighting rows by it leaves the scores estimating the class probabilities.
	focus []float64
}

func newDifficulty(t *judge.Targets) *difficulty {
	return &difficulty{t, make([]float64, len(t.Y)), make([]float64, len(t.Y))}
}

// update takes in a fit's scores for the rows. It averages with the past, since
// a hard row looks easy to a fit that has it as a landmark.
func (d *difficulty) update(ctx context.Context, threads int, scores *blocks.Source, rows []int) error {
	return scores.Each(ctx, threads, layer.BlockRows, func(_, lo int, block blas64.General) {
		d.targets.Hardness(block, rows[lo:lo+block.Rows], func(row int, loss, margin float64) {
			focus := max(leastFocus, min((clearMargin-margin)/(clearMargin-closeMargin), 1))
			if d.focus[row] > 0 {
				loss, focus = (loss+d.loss[row])/2, (focus+d.focus[row])/2
			}
			d.loss[row], d.focus[row] = loss, focus
		})
	})
}

// thin drops easy rows at random, and weights the rest so that each row's
// expected weight is its focus times its own weight. Each has at least the given chance.
func (d *difficulty) thin(rows []int, least float64, from uint64) (kept []int, weights []float64) {
	t := d.targets
	for _, row := range rows {
		chance := 1.0
		if d.focus[row] < 1 { // so it has a class
			chance = min(1, max(least, d.focus[row]*max(1, t.Weights[row]), d.loss[row]/hardLoss, rareRows/t.Counts[t.Classes[row]]))
		}
		if seed.Uniform(from, row) < chance {
			kept, weights = append(kept, row), append(weights, t.Weights[row]*d.focus[row]/chance)
		}
	}
	return kept, weights
}

// drawLandmarks samples count of the rows, favouring hard ones.
func (d *difficulty) drawLandmarks(rows []int, count int, from uint64) []int {
	var mean float64
	for _, row := range rows {
		mean += d.loss[row] * d.targets.Weights[row] / float64(len(rows))
	}
	return sample.Draw(rows, func(row int) float64 { return d.loss[row]*d.targets.Weights[row] + evenShare*mean + 1e-12 }, count, from)
}
