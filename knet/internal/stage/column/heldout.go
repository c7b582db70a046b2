package column

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/heldout"
	"github.com/kernelnet/kernelnet/internal/engine/split"
	"github.com/kernelnet/kernelnet/knet/internal/loop"
	"github.com/kernelnet/kernelnet/knet/internal/order"
)

// A forecast's errors go together within each of so many parts of the period.
const errorPeriods = 24

// HeldOut returns what the finished network predicted for the judge's rows. One late period
// or a few groups say little about the size of its errors, so this layer's errors on other
// periods and groups follow, stretched by how much the later layers have improved on it.
func (c *Stage) HeldOut(s *loop.State) heldout.Predictions {
	final, r := s.Judge.Reported(), c.Rehearsal
	p := heldout.Predictions{Rows: final.Rows, Values: final.Answers(), Split: s.Split}
	if r.Rows == nil && s.Split == split.Grouped && c.Sums.Rows > 0 {
		others := order.Without(dense.Span(0, s.X.Rows), final.Rows)
		r.Rows = slices.Concat(final.Rows, dense.Thin(others, loop.MaxHeldRows))
		r.Final, r.Scores = len(final.Rows), c.Scores(r.Rows)
		r.Stretches = slices.Repeat([]float64{1}, len(r.Rows))
	} else if r.Final > 0 {
		p.Split = split.Forward
	}
	if r.Final > 0 {
		own, rough := s.Targets.Pick(final.Rows), s.NewJudge(r.Rows[r.Final:])
		p.Rows, p.Stretches, p.Rough = r.Rows, r.Stretches, len(rough.Rows)
		if before := own.Loss(dense.Rows(r.Scores, 0, r.Final)); before > final.Loss && final.Loss > 0 {
			floats.Scale(math.Sqrt(before/final.Loss), p.Stretches[r.Final:])
		}
		copy(rough.Scores.Data, r.Scores.Data[r.Final*r.Scores.Cols:])
		if c.Clock == nil && len(s.Network.Layers) == 1 && s.Network.Layers[0] == c.Layer { // they are the network's own
			for _, row := range dense.Split(rough.Scores) {
				floats.AddScaledTo(row, final.Bias, c.Layer.Gain, row)
			}
			p.Rough, p.Stretches = 0, nil
		}
		p.Values = dense.Of(len(p.Rows), p.Values.Cols, slices.Concat(p.Values.Data, rough.Answers().Data))
	}
	if s.Split != split.Shuffled {
		p.Clusters = dense.Pick(s.Keys.Clusters(s.Split, errorPeriods), p.Rows)
	}
	return p
}
