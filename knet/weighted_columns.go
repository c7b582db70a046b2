package knet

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
)

// crossFit is a column layer with the fits whose mean it is. Later layers must learn
// from its errors on new rows, so a training row reads the fit that never saw it.
type crossFit struct {
	layer     *columnLayer
	problem   columns.Problem
	models    []*columns.Model // one for each fold, and then their mean
	folds     []uint8          // of each row; the last model serves a row that no fit saw
	sums      blas64.General   // of each row's effects
	variances []float64        // of each value that the layer learned
}

// fitColumns fits the column layer. It returns nil if no input has an effect.
func (n *trainer) fitColumns(ctx context.Context) (*crossFit, error) {
	count := n.plan.columnFolds
	c := &crossFit{folds: slices.Repeat([]uint8{uint8(count)}, n.x.Rows)}
	rows := n.targets.shuffled(n.rng, dense.Span(0, n.x.Rows), 0)[:n.plan.columnRows]
	for i, row := range n.targets.byClass(rows) {
		c.folds[row] = uint8(i % count)
	}
	rows = inOrder(rows, n.x.Rows)
	x := n.x
	if len(rows) < x.Rows {
		x = x.Select(rows)
	}
	design, err := columns.NewDesign(ctx, n.be, x, n.groups)
	if err != nil {
		return nil, err
	}
	fits, chosen, err := n.fitFolds(ctx, design, rows, c.folds)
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
	c.layer = n.newColumnLayer(c.models[count], chosen.link, terms)
	c.problem = n.columnProblem(chosen, dense.Span(0, n.x.Rows))
	c.sums = dense.New(n.x.Rows, len(c.problem.Start))
	err = n.x.Each(ctx, n.be.Threads(), blocks.Size, func(_, lo int, block blas64.General) {
		var scratch columns.Scratch
		learned := make([]float64, c.layer.learned())
		for i := range block.Rows {
			c.learn(learned, lo+i, dense.Row(block, i), &scratch)
			copy(dense.Row(c.sums, lo+i), learned)
		}
	})
	if err == nil {
		c.variances, err = c.measure(ctx, n.x, n.sample[:min(len(n.sample), effectRows)])
	}
	if err != nil {
		return nil, err
	}
	c.layer.record.Spectrum = slices.SortedFunc(slices.Values(c.inputVariances()), descending)
	return c, nil
}

// form is a choice about the column layer that its marginal likelihood cannot make.
type form struct {
	link       link
	allCrosses bool
}

// forms lists the forms that suit the table, the plain one first.
func (n *trainer) forms() []form {
	forms := []form{{}}
	if t := n.targets; t.class != nil { // so many rows cannot show longer odds than these
		forms[0].link.Limit = math.Log(float64(n.x.Rows)) + floats.Max(t.logMean) - floats.Min(t.logMean) + oddsHeadroom
	}
	if multiplying, ok := n.targets.logLink(); ok {
		forms = append(forms, form{link: multiplying})
	}
	var coded int
	for _, in := range n.groups {
		if in.Coded() {
			coded++
		}
	}
	if coded > 1 {
		for _, f := range forms {
			forms = append(forms, form{f.link, true})
		}
	}
	return forms
}

// fitFolds fits the design, whose rows are given, once without each fold. The first
// fold tries every form, and its held-out loss chooses the one for the rest.
func (n *trainer) fitFolds(ctx context.Context, design *columns.Design, rows []int, folds []uint8) (
	[]*columns.Fitted, form, error,
) {
	fit := func(p columns.Problem, fold, threads int) (*columns.Fitted, error) {
		train := make([]int32, 0, len(rows))
		for i, row := range rows {
			if int(folds[row]) != fold {
				train = append(train, int32(i))
			}
		}
		p.Threads = threads
		return design.Fit(ctx, p, train)
	}
	forms, fits := n.forms(), make([]*columns.Fitted, n.plan.columnFolds)
	chosen, done := forms[0], 0
	if len(forms) > 1 {
		trials, losses := make([]*columns.Fitted, len(forms)), make([]float64, len(forms))
		held := slices.DeleteFunc(slices.Clone(rows), func(row int) bool { return folds[row] != 0 })
		err := parallel.Teams(ctx, n.be.Threads(), n.plan.columnThreads, len(forms), func(k, threads int) (err error) {
			if trials[k], err = fit(n.columnProblem(forms[k], rows), 0, threads); err == nil {
				losses[k], err = n.columnLoss(ctx, threads, design.Mean(trials[k]), forms[k].link, held)
			}
			return err
		})
		if err != nil {
			return nil, chosen, err
		}
		best := floats.MinIdx(losses)
		fits[0], chosen, done = trials[best], forms[best], 1
	}
	p := n.columnProblem(chosen, rows)
	return fits, chosen, parallel.Teams(ctx, n.be.Threads(), n.plan.columnThreads, len(fits)-done, func(k, threads int) (err error) {
		fits[done+k], err = fit(p, done+k, threads)
		return err
	})
}

func descending(a, b float64) int { return cmp.Compare(b, a) }

// logLink returns the link under which effects multiply, if the target could have it.
func (t *targets) logLink() (link, bool) {
	if !t.positive || t.units.gain == 0 || !(stat.Skew(t.values, t.weights) > leastSkew) {
		return link{}, false
	}
	unit := t.units.offset[0] / t.units.gain
	return link{unit, math.Log(linkHeadroom * (1 + floats.Max(t.values)/unit))}, unit < mostLinkUnit
}

// columnProblem states the column layer's task on the given rows.
func (n *trainer) columnProblem(f form, rows []int) columns.Problem {
	t, k := n.targets, f.link
	p := columns.Problem{
		Rows:   likelihood.Rows{Start: []float64{0}, Weights: dense.Pick(t.weights, rows)},
		Rounds: n.plan.columnRounds, AllCrosses: f.allCrosses, Bytes: n.plan.termBytes, Folds: n.plan.columnFolds,
	}
	switch {
	case t.columns() > 2:
		p.Likelihood, p.Start = likelihood.Multinomial{}, t.logMean
	case t.columns() == 2:
		p.Likelihood, p.Start[0] = likelihood.Logistic{}, t.logMean[1]-t.logMean[0]
	case k.Unit == 0:
		p.Likelihood = likelihood.Gaussian{}
	default:
		p.Likelihood = likelihood.Poisson{}
	}
	p.Y = make([]float64, 0, len(rows))
	for _, row := range rows {
		switch {
		case t.class != nil:
			p.Y = append(p.Y, float64(t.class[row]))
		case k.Unit == 0:
			p.Y = append(p.Y, t.values[row])
		default:
			p.Y = append(p.Y, max(0, 1+t.values[row]/k.Unit))
		}
	}
	return p
}

// columnLoss returns the loss of one fit on the given rows.
func (n *trainer) columnLoss(ctx context.Context, threads int, m *columns.Model, k link, rows []int) (float64, error) {
	l := &columnLayer{model: m, link: k, gain: 1}
	scores, err := n.x.Select(rows).Map(n.targets.columns(), func(dst, x blas64.General) {
		l.forward(nil, &signals{raw: x, scores: dst})
	}).Collect(ctx, threads)
	t := *n.targets
	t.threads = threads
	return t.calibrate(forecast{scores, make([]float64, scores.Cols)}, rows, 1).loss, err
}

func (n *trainer) newColumnLayer(m *columns.Model, k link, terms [][]int) *columnLayer {
	l := &columnLayer{model: m, link: k, scores: n.targets.columns()}
	l.diagonal = make([]float64, n.x.Cols)
	for _, term := range terms {
		for i, g := range term {
			in := n.groups[g]
			term[i] = in.Column
			for j := range in.Width {
				l.diagonal[in.Column+j] = 1
			}
		}
	}
	l.record = Layer{
		Kind: ColumnLayer, Kernel: "matern12", Sigma: 1, Stop: Converged,
		Width: l.width(), Features: max(1, m.Cells()), Terms: terms,
	}
	return l
}

// learn stores what the layer learned of a row, whose cells are raw, by the fit that never saw it.
func (c *crossFit) learn(dst []float64, row int, raw []float64, s *columns.Scratch) {
	c.layer.link.learn(c.models[c.folds[row]], dst, raw, s)
}

// learned returns that for the given rows of x.
func (c *crossFit) learned(x *blocks.Source, rows []int) *blocks.Source {
	return blocks.New(len(rows), c.layer.learned(), func(dst blas64.General, lo int) {
		var scratch columns.Scratch
		raw := dense.New(1, x.Cols)
		for i, row := range rows[lo : lo+dst.Rows] {
			x.Read(raw, row)
			c.learn(dense.Row(dst, i), row, raw.Data, &scratch)
		}
	})
}

// measure returns the variance of each of those values over the given rows.
func (c *crossFit) measure(ctx context.Context, x *blocks.Source, rows []int) ([]float64, error) {
	means, variances := make([]float64, c.layer.learned()), make([]float64, c.layer.learned())
	return variances, c.learned(x, rows).Each(ctx, 1, 1, func(_, i int, row blas64.General) {
		for k, v := range row.Data { // Welford's update
			step := v - means[k]
			means[k] += step / float64(i+1)
			variances[k] += step * (v - means[k]) / float64(len(rows))
		}
	})
}

// inputVariances returns the variance of each input's own effects, summed over the outputs.
func (c *crossFit) inputVariances() (variances []float64) {
	for effects := range slices.Chunk(c.variances[c.sums.Cols:], c.sums.Cols) {
		variances = append(variances, floats.Sum(effects))
	}
	return variances
}

// forecast returns the layer's scores for the rows, before its gain.
func (c *crossFit) forecast(rows []int) forecast {
	f := forecast{dense.New(len(rows), c.layer.scores), make([]float64, c.layer.scores)}
	for i, row := range rows {
		c.layer.link.setScores(dense.Row(f.scores, i), dense.Row(c.sums, row), 1)
	}
	return f
}
