package column

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
	"github.com/kernelnet/kernelnet/knet/internal/columns"
	"github.com/kernelnet/kernelnet/knet/internal/judge"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
	"github.com/kernelnet/kernelnet/knet/internal/loop"
	"github.com/kernelnet/kernelnet/knet/internal/order"
	"github.com/kernelnet/kernelnet/knet/internal/timeline"
)

const (
	effectRows   = 1000 // that serve to estimate the variance of each effect
	oddsHeadroom = 1    // added to the longest log odds that the rows could show

	// Effects may multiply if the target has this skew, and a mean of under mostLinkUnit
	// deviations. They can then reach linkHeadroom times its largest value.
	leastSkew, mostLinkUnit, linkHeadroom = 0.5, 10, 2
)

// form is a choice about the layer that its marginal likelihood cannot make.
type form struct {
	link       layer.Link
	rows       likelihood.Rows // the targets under that link
	allCrosses bool
	share      float64 // of the layer

	// These are for a forecast.
	recent bool // older rows count less
	level  *timeline.Level
	shift  []float64 // of the sums, for newcomers
}

// forms lists the forms that suit the table, the plain one first.
func (c *Stage) forms(s *loop.State) []form {
	t, headroom := s.Targets, float64(linkHeadroom)
	all := []form{{rows: t.Rows, share: 1}}
	if !t.Dispersed() { // so many rows cannot show longer odds than these
		logits := layer.Widened(1, dense.Of(1, t.Outputs(), t.Start), t.Width).Data
		all[0].link.Limit = math.Log(float64(s.X.Rows)) + floats.Max(logits) - floats.Min(logits) + oddsHeadroom
	}
	if c.Clock != nil { // many a series grows in proportion
		headroom *= growthHeadroom
	}
	if t.Unit != 0 { // no sum needs to pass the largest target, or a small share of the least
		lowest := 1 / float64(s.X.Rows)
		for _, y := range t.Y {
			lowest = min(lowest, cmp.Or(y, lowest))
		}
		all[0].link.Limit = math.Log(max(t.Most, headroom/lowest))
	}
	tame := t.ForRidge().Y
	mayMultiply := t.Positive && t.Offsets.Rows == 0 && t.Centre > 0 && t.Centre < mostLinkUnit*t.Scale
	if mayMultiply && (c.Clock != nil || stat.Skew(tame, t.Weights) > leastSkew) {
		unit, ratios := t.Centre/t.Scale, make([]float64, len(t.Y))
		for i, y := range tame {
			ratios[i] = max(0, 1+y/unit)
		}
		all = append(all, form{
			link: layer.Link{Unit: unit, Limit: math.Log(headroom * floats.Max(ratios))}, share: 1,
			rows: likelihood.Rows{Likelihood: likelihood.Poisson{}, Y: ratios, Weights: t.Weights, Start: []float64{0}},
		})
	}
	first := slices.IndexFunc(s.Inputs, columns.Input.Coded)
	for _, f := range all {
		f.recent, f.allCrosses = c.Clock != nil, c.Clock == nil
		if f.recent || slices.ContainsFunc(s.Inputs[first+1:], columns.Input.Coded) {
			all = append(all, f)
		}
	}
	return all
}

// fit returns the layer, or nil if no input has an effect.
func (c *Stage) fit(ctx context.Context, s *loop.State) (*layer.Column, error) {
	p, rows := c.newPlan(s), dense.Span(0, s.X.Rows)
	if p.rows < len(rows) {
		rows = order.Sorted(s.Targets.Shuffled(s.Rand, rows, 0)[:p.rows], len(rows))
	}
	c.folds, p.folds = s.CrossFit(rows, p.folds, s.Rand)
	d, err := c.newDesign(ctx, s, p, rows, s.Threads())
	if err != nil {
		return nil, err
	}
	forms := c.forms(s)
	if c.Clock != nil {
		if forms, err = c.fitOthers(ctx, d, forms); err != nil {
			return nil, err
		}
	}
	fits, err := c.fitFolds(ctx, d, forms)
	if err == nil {
		c.Layer, err = d.layer(ctx, c.chosen, s.Threads(), fits...)
	}
	if err != nil || c.Layer == nil {
		return nil, err
	}
	for _, f := range fits {
		c.models = append(c.models, d.model(c.chosen, f))
	}
	c.models = append(c.models, c.Layer.Model)
	c.Rows, c.Sums = c.chosen.rows, dense.New(s.X.Rows, s.Targets.Outputs())
	return c.Layer, s.X.Each(ctx, s.Threads(), blocks.Size, func(_, lo int, block blas64.General) {
		var scratch columns.Scratch
		learned := make([]float64, c.Layer.Learned())
		for i := range block.Rows {
			c.chosen.link.Learn(c.models[c.folds[lo+i]], learned, dense.Row(block, i), &scratch)
			copy(dense.Row(c.Sums, lo+i), learned)
		}
	})
}

// fitFolds fits the design once without each fold. The first fold tries every form, and
// its held-out loss chooses the one for the rest.
func (c *Stage) fitFolds(ctx context.Context, d *design, forms []form) ([]*columns.Fitted, error) {
	fit := func(f form, fold, threads int) (*columns.Fitted, error) {
		return d.fit(ctx, d.problem(f, threads), func(row int) bool { return int(c.folds[row]) != fold })
	}
	s, fits, done := d.s, make([]*columns.Fitted, d.folds), 0
	if c.chosen = forms[0]; len(forms) > 1 {
		trials, losses := make([]*columns.Fitted, len(forms)), make([]float64, len(forms))
		held := slices.DeleteFunc(slices.Clone(d.rows), func(row int) bool { return c.folds[row] != 0 })
		err := parallel.Teams(ctx, s.Threads(), d.fits, len(forms), func(k, threads int) (err error) {
			if trials[k], err = fit(forms[k], 0, threads); err != nil {
				return err
			}
			sums, err := sumsOf(d.Mean(trials[k]), forms[k], s.X.Select(held)).Collect(ctx, threads)
			if err == nil {
				losses[k] = judge.New(s.Targets, held, threads).Alone(forms[k].scores(sums)).Loss
			}
			return err
		})
		if err != nil {
			return nil, err
		}
		best := floats.MinIdx(losses)
		fits[0], c.chosen, done = trials[best], forms[best], 1
	}
	return fits, parallel.Teams(ctx, s.Threads(), d.fits, len(fits)-done, func(k, threads int) (err error) {
		fits[done+k], err = fit(c.chosen, done+k, threads)
		return err
	})
}

// Scores returns the layer's scores for training rows, before its gain.
func (c *Stage) Scores(rows []int) blas64.General {
	scores := dense.New(len(rows), c.Sums.Cols)
	for i, row := range rows {
		c.chosen.link.Score(dense.Row(scores, i), dense.Row(c.Sums, row))
	}
	return scores
}

// Learned returns what the layer learned of the given rows of x.
func (c *Stage) Learned(x *blocks.Source, rows []int) *blocks.Source {
	return blocks.New(len(rows), c.Layer.Learned(), func(dst blas64.General, lo int) {
		var scratch columns.Scratch
		raw := dense.New(1, x.Cols)
		for i, row := range rows[lo : lo+dst.Rows] {
			x.Read(raw, row)
			c.Layer.Link.Learn(c.models[c.folds[row]], dense.Row(dst, i), raw.Data, &scratch)
		}
	})
}

// Variances returns the variance of each of those values.
func (c *Stage) Variances(ctx context.Context, s *loop.State) ([]float64, error) {
	_, deviations, err := blocks.Scales(ctx, c.Learned(s.X, s.Sample[:min(len(s.Sample), effectRows)]))
	return floats.MulTo(deviations, deviations, deviations), err
}

// ByInput sums the variances of each input's own effects.
func (c *Stage) ByInput(variances []float64) (sums []float64) {
	for effects := range slices.Chunk(variances[c.Sums.Cols:], c.Sums.Cols) {
		sums = append(sums, floats.Sum(effects))
	}
	return sums
}
