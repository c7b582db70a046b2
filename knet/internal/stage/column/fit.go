package column

import (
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
}

// forms lists the forms that suit the table, the plain one first.
func forms(s *loop.State) []form {
	t := s.Targets
	all := []form{{rows: t.Rows}}
	if !t.Dispersed() { // so many rows cannot show longer odds than these
		logits := layer.Widened(1, dense.Of(1, t.Outputs(), t.Start), t.Width).Data
		all[0].link.Limit = math.Log(float64(s.X.Rows)) + floats.Max(logits) - floats.Min(logits) + oddsHeadroom
	}
	if t.Positive && t.Offsets.Rows == 0 && t.Centre < mostLinkUnit*t.Scale && stat.Skew(t.Y, t.Weights) > leastSkew {
		unit, ratios := t.Centre/t.Scale, make([]float64, len(t.Y))
		for i, y := range t.Y {
			ratios[i] = max(0, 1+y/unit)
		}
		all = append(all, form{
			link: layer.Link{Unit: unit, Limit: math.Log(linkHeadroom * floats.Max(ratios))},
			rows: likelihood.Rows{Likelihood: likelihood.Poisson{}, Y: ratios, Weights: t.Weights, Start: []float64{0}},
		})
	}
	if first := slices.IndexFunc(s.Inputs, columns.Input.Coded); slices.ContainsFunc(s.Inputs[first+1:], columns.Input.Coded) {
		for _, f := range all {
			all = append(all, form{f.link, f.rows, true})
		}
	}
	return all
}

// fit returns the layer, or nil if no input has an effect.
func (c *Stage) fit(ctx context.Context, s *loop.State) (*layer.Column, error) {
	p, x, rows := c.newPlan(s), s.X, dense.Span(0, s.X.Rows)
	if p.rows < x.Rows {
		rows = order.Sorted(s.Targets.Shuffled(s.Rand, rows, 0)[:p.rows], x.Rows)
		x = x.Select(rows)
	}
	c.folds, p.folds = s.CrossFit(rows, p.folds, s.Rand)
	design, err := columns.NewDesign(ctx, s.Backend, x, s.Inputs)
	if err != nil {
		return nil, err
	}
	fits, chosen, err := c.fitFolds(ctx, s, p, design, rows)
	if err != nil {
		return nil, err
	}
	terms := columns.Leading(fits...)
	if len(terms) == 0 {
		return nil, nil
	}
	for _, f := range fits {
		c.models = append(c.models, design.Mean(f))
	}
	c.models = append(c.models, design.Mean(fits...))
	c.Layer = layer.NewColumn(layer.ColumnKind, c.models[p.folds], chosen.link, terms, s.Inputs, x.Cols)
	c.Rows, c.Sums = chosen.rows, dense.New(s.X.Rows, s.Targets.Outputs())
	return c.Layer, s.X.Each(ctx, s.Threads(), blocks.Size, func(_, lo int, block blas64.General) {
		var scratch columns.Scratch
		learned := make([]float64, c.Layer.Learned())
		for i := range block.Rows {
			chosen.link.Learn(c.models[c.folds[lo+i]], learned, dense.Row(block, i), &scratch)
			copy(dense.Row(c.Sums, lo+i), learned)
		}
	})
}

// fitFolds fits the design, whose rows are given, once without each fold. The first
// fold tries every form, and its held-out loss chooses the one for the rest.
func (c *Stage) fitFolds(ctx context.Context, s *loop.State, p plan, design *columns.Design, rows []int) (
	[]*columns.Fitted, form, error,
) {
	fit := func(f form, fold, threads int) (*columns.Fitted, error) {
		train := make([]int32, 0, len(rows))
		for i, row := range rows {
			if int(c.folds[row]) != fold {
				train = append(train, int32(i))
			}
		}
		if len(rows) < s.X.Rows {
			f.rows = f.rows.Pick(rows)
		}
		return design.Fit(ctx, columns.Problem{
			Rows: f.rows, AllCrosses: f.allCrosses, Rounds: p.rounds, Bytes: p.termBytes, Folds: p.folds, Threads: threads,
		}, train)
	}
	all, fits := forms(s), make([]*columns.Fitted, p.folds)
	chosen, done := all[0], 0
	if len(all) > 1 {
		trials, losses := make([]*columns.Fitted, len(all)), make([]float64, len(all))
		held := slices.DeleteFunc(slices.Clone(rows), func(row int) bool { return c.folds[row] != 0 })
		err := parallel.Teams(ctx, s.Threads(), p.fits, len(all), func(k, threads int) (err error) {
			if trials[k], err = fit(all[k], 0, threads); err != nil {
				return err
			}
			scores, err := scoresOf(design.Mean(trials[k]), all[k].link, s.X.Select(held)).Collect(ctx, threads)
			if err == nil {
				losses[k] = judge.New(s.Targets, held, threads).Alone(scores).Loss
			}
			return err
		})
		if err != nil {
			return nil, chosen, err
		}
		best := floats.MinIdx(losses)
		fits[0], chosen, done = trials[best], all[best], 1
	}
	return fits, chosen, parallel.Teams(ctx, s.Threads(), p.fits, len(fits)-done, func(k, threads int) (err error) {
		fits[done+k], err = fit(chosen, done+k, threads)
		return err
	})
}

func scoresOf(m *columns.Model, k layer.Link, x *blocks.Source) *blocks.Source {
	return x.Map(m.Outputs(), func(dst, x blas64.General) {
		var scratch columns.Scratch
		learned := make([]float64, (1+m.Inputs())*m.Outputs())
		for i := range x.Rows {
			k.Learn(m, learned, dense.Row(x, i), &scratch)
			k.Score(dense.Row(dst, i), learned)
		}
	})
}

// Scores returns the layer's scores for training rows, before its gain.
func (c *Stage) Scores(rows []int) blas64.General {
	scores := dense.New(len(rows), c.Sums.Cols)
	for i, row := range rows {
		c.Layer.Link.Score(dense.Row(scores, i), dense.Row(c.Sums, row))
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
