// Package column is the stage that learns each input's own effect, and those of pairs and
// triples. The package columns makes one such fit; this one makes it once without each fold.
package column

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
	"github.com/kernelnet/kernelnet/internal/engine/split"
	"github.com/kernelnet/kernelnet/knet/internal/columns"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
	"github.com/kernelnet/kernelnet/knet/internal/loop"
	"github.com/kernelnet/kernelnet/knet/internal/order"
)

// efforts holds the fits whose mean is the layer, and each one's rounds of looking for interactions.
var efforts = [loop.MaxEffort + 1]struct{ folds, rounds int }{1: {3, 1}, 2: {4, 2}, 3: {5, 4}, 4: {8, 6}, 5: {10, 8}}

const (
	leastRows         = 30        // below which there is no such layer
	leastTimedRows    = 10        // or no forecast
	fewRows, manyRows = 400, 5000 // between these, rows are precious enough for twice the folds
	muchWork          = 3e7       // rows·inputs·outputs, beyond which two folds must do
	manyOutputs       = 8         // beyond which there are fewer folds and rounds
	mostTermBytes     = 512e6     // of one fit

	// Beyond ManyEffects inputs·outputs, as in an image, one input alone says little, and
	// the rows are cut to wideWork.
	ManyEffects, wideWork = 3000, 50_000_000
)

// Stage proposes a column layer, and keeps the fits whose mean that is. Later layers must
// learn from its errors on new rows, so a training row reads the fit that never saw it.
type Stage struct {
	// MostFolds, if set, makes a quicker and rougher layer.
	MostFolds int
	// Alone lists inputs that take part in no interaction.
	Alone []int
	// Clock, if set, makes the layer a forecast, whose Rehearsal is then kept.
	Clock     *Clock
	Rehearsal Rehearsal

	// Layer stays nil if no input has an effect. Loss is the judge's after it.
	Layer *layer.Column
	Loss  float64
	// Rows are the targets under the layer's link, and Sums holds the sums of their effects.
	Rows likelihood.Rows
	Sums blas64.General

	models []*columns.Model // one for each fold, and then their mean
	chosen form
	others []*layer.Column // the other forms of a forecast, each with its share as its gain
	folds  []uint8         // of each row; the last model serves a row that no fit saw
}

// Folds returns the usual number of folds at an effort.
func Folds(effort int) int { return efforts[effort].folds }

// Propose implements [loop.Stage].
func (c *Stage) Propose(ctx context.Context, s *loop.State) error {
	if s.ProjectsOnly() || s.Full() || s.X.Rows < leastRows && (c.Clock == nil || s.X.Rows < leastTimedRows) {
		return nil
	}
	s.Progress("fitting columns", 0, 2)
	l, err := c.fit(ctx, s)
	if err != nil || l == nil {
		return err
	}
	variances, err := c.Variances(ctx, s)
	if err != nil {
		return err
	}
	l.Record.Spectrum = order.Descending(c.ByInput(variances))
	c.offer(s)
	c.Loss = s.Judge.Loss
	s.Progress("fitting columns", 1, 2)
	return nil
}

func (c *Stage) offer(s *loop.State) {
	m := s.Judge.Best(s.Judge.Alone(c.Scores(s.Judge.Rows)))
	if r := c.Rehearsal; r.Final > 0 {
		s.Judge.Forecast(r.Rows[:r.Final], c.Scores(r.Rows[:r.Final]), dense.Rows(r.Scores, 0, r.Final))
		m.First = m.Share
	}
	if !s.Offer(loop.Proposal{Layer: c.Layer, Mix: m}) {
		c.Layer = nil
		return
	}
	// The chosen form stood for all of a forecast's. It stays last, for a joint layer to read.
	c.Layer.Gain *= c.chosen.share
	for _, l := range c.others {
		l.Join(1, m.Share*l.Gain, s.Targets.Width)
		s.Judge.Reported().Describe(s.Backend, &l.Record)
		s.Network.Layers, c.Layer.Carry = slices.Insert(s.Network.Layers, 0, layer.Layer(l)), 1
	}
}

// plan sizes the layer for the table and the spare bytes.
type plan struct {
	folds, rounds int
	rows          int     // that the layer learns from
	fits          int     // that run at once
	termBytes     float64 // for the terms of each
}

func (c *Stage) newPlan(s *loop.State) plan {
	inputs, outputs := len(s.Inputs), s.Targets.Outputs()
	p := plan{folds: efforts[s.Effort].folds, rounds: efforts[s.Effort].rounds, rows: s.X.Rows}
	switch {
	case float64(p.rows)*float64(inputs*outputs) > muchWork:
		p.folds = 2
	case outputs > manyOutputs:
		p.folds = (p.folds + 1) / 2
	case s.Split == split.Shuffled && p.rows >= fewRows && p.rows <= manyRows:
		p.folds *= 2
	}
	p.folds = min(p.folds, cmp.Or(c.MostFolds, p.folds))
	if outputs > manyOutputs { // each class costs as much as a whole table of two
		p.rounds = (p.rounds + 3) / 4
	}
	if inputs*outputs > ManyEffects {
		p.rows = min(p.rows, wideWork/(inputs*outputs))
	}
	// Half is for the design and the fits' rows, and half for their terms.
	spare := max(0, s.Spare-memory.Floats(s.X.Rows, 2*outputs+4))
	rowBytes := func(fits int) float64 { return columns.DesignBytes(inputs) + float64(fits)*columns.FitBytes(outputs) }
	least := min(loop.LeastRows, s.X.Rows)
	p.rows = loop.Largest(least, max(p.rows, least), func(r int) bool { return float64(r)*rowBytes(1) <= spare/2 })
	p.termBytes = min(spare/2, mostTermBytes)
	// The terms do not depend on the threads, so neither does the model.
	p.fits = loop.Largest(1, s.Threads(), func(fits int) bool {
		return float64(p.rows)*rowBytes(fits)+float64(fits)*p.termBytes <= spare
	})
	return p
}
