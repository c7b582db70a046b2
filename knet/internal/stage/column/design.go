package column

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
	"github.com/kernelnet/kernelnet/internal/engine/split"
	"github.com/kernelnet/kernelnet/knet/internal/columns"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
	"github.com/kernelnet/kernelnet/knet/internal/loop"
	"github.com/kernelnet/kernelnet/knet/internal/timeline"
)

// In a forecast, rows have alike errors within each of so many parts of the period.
const alikePeriods = 512

// design is some of a problem's rows, ready for fits of any form.
type design struct {
	*columns.Design
	s *loop.State
	plan
	rows  []int // ascending
	x     *blocks.Source
	alone []int

	// These are set for a forecast.
	clock  *Clock
	times  []float64
	period timeline.Period
}

func (c *Stage) newDesign(ctx context.Context, s *loop.State, p plan, rows []int, threads int) (d *design, err error) {
	d = &design{s: s, plan: p, rows: rows, x: s.X, clock: c.Clock, alone: c.Alone}
	if len(rows) < s.X.Rows {
		d.x = s.X.Select(rows)
	}
	inputs := s.Inputs
	if d.clock != nil { // only the level goes on beyond the period
		d.times, inputs = dense.Pick(d.clock.Times, rows), slices.Clone(inputs)
		d.period = timeline.Span(d.times)
		inputs[d.clock.Time].Low, inputs[d.clock.Time].High = d.period.First, d.period.Last
	}
	if d.Design, err = columns.NewDesign(ctx, s.Backend.WithThreads(threads), d.x, inputs); err != nil {
		return nil, err
	}
	if s.Split != split.Shuffled {
		d.Cluster(s.Keys.Select(rows).Clusters(s.Split, alikePeriods))
	}
	return d, nil
}

// targets returns those of the design's rows under a form.
func (d *design) targets(f form) likelihood.Rows {
	if len(d.rows) < d.s.X.Rows {
		return f.rows.Pick(d.rows)
	}
	return f.rows
}

// problem returns what a fit of the form learns, beside any level that it has.
func (d *design) problem(f form, threads int) columns.Problem {
	p := columns.Problem{
		Rows: d.targets(f), Alone: d.alone, AllCrosses: f.allCrosses, Rounds: d.rounds, Bytes: d.termBytes, Folds: d.folds, Threads: threads,
	}
	if f.recent {
		p.Weights = d.aged(p.Weights)
	}
	if d.clock != nil && d.clock.Group >= 0 {
		p.Alone = append(slices.Clip(p.Alone), d.clock.Group)
	}
	if f.level != nil {
		offsets := dense.New(len(d.rows), len(p.Start))
		for i, t := range d.clock.cells(d.rows) {
			f.level.Add(dense.Row(offsets, i), t)
		}
		if p.Offsets.Rows > 0 {
			floats.Add(offsets.Data, p.Offsets.Data)
		}
		p.Offsets = offsets
	}
	return p
}

// fit fits a form to the rows that train, or to all if that is nil.
func (d *design) fit(ctx context.Context, p columns.Problem, trains func(row int) bool) (*columns.Fitted, error) {
	train := make([]int32, 0, len(d.rows))
	for i, row := range d.rows {
		if trains == nil || trains(row) {
			train = append(train, int32(i))
		}
	}
	return d.Fit(ctx, p, train)
}

// model returns the mean of some fits of a form.
func (d *design) model(f form, fits ...*columns.Fitted) *columns.Model {
	if f.level == nil {
		return d.Mean(fits...)
	}
	return d.Mean(fits...).With(columns.Timed{Time: d.clock.Time, Level: f.level})
}

// layer returns that of some fits of a form, or nil if no input has an effect.
func (d *design) layer(ctx context.Context, f form, threads int, fits ...*columns.Fitted) (*layer.Column, error) {
	terms := columns.Leading(fits...)
	if d.clock != nil {
		time := []int{d.clock.Time}
		terms = slices.Insert(slices.DeleteFunc(terms, func(term []int) bool { return slices.Equal(term, time) }), 0, time)
	}
	m, err := d.forecaster(ctx, f, threads, fits...)
	if err != nil || len(terms) == 0 {
		return nil, err
	}
	if f.link.Unit != 0 && d.clock == nil {
		if f.shift, err = d.shortfall(ctx, f, m, threads); err != nil {
			return nil, err
		}
	}
	if f.shift != nil {
		m = m.Shifted(f.shift)
	}
	return layer.NewColumn(layer.ColumnKind, m, f.link, terms, d.s.Inputs, d.x.Cols), nil
}

// shortfall returns the shift with which a model under a log link adds up to the targets. Each
// fit does, but their mean is a geometric one, which is too low wherever they differ.
func (d *design) shortfall(ctx context.Context, f form, m *columns.Model, threads int) ([]float64, error) {
	answers, err := sumsOf(m, f, d.x).Collect(ctx, threads)
	if err != nil {
		return nil, err
	}
	t, base := d.targets(f), []float64{0}
	for row := range answers.Data {
		t.Base(base, row)
		answers.Data[row] += base[0]
	}
	simd.Exp(answers.Data)
	if ratio := floats.Dot(t.Weights, t.Y) / floats.Dot(t.Weights, answers.Data); ratio > 0 {
		return []float64{math.Log(ratio)}, nil
	}
	return nil, nil
}

// sumsOf returns a model's sums for the rows x.
func sumsOf(m *columns.Model, f form, x *blocks.Source) *blocks.Source {
	return x.Map(m.Outputs(), func(dst, x blas64.General) { f.link.LearnRows(m, dst, x, new(columns.Scratch)) })
}

// scores turns sums into scores, in place.
func (f form) scores(sums blas64.General) blas64.General {
	for _, row := range dense.Split(sums) {
		f.link.Score(row, row)
	}
	return sums
}
