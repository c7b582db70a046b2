// Package monotone fits the effects of columns that may only rise or fall. They come before
// the loop, whose stages learn the rest without those columns. docs/losses.md has the method.
package monotone

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
	"github.com/kernelnet/kernelnet/knet/internal/columns"
	"github.com/kernelnet/kernelnet/knet/internal/judge"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
	"github.com/kernelnet/kernelnet/knet/internal/loop"
	"github.com/kernelnet/kernelnet/knet/internal/stage/column"
)

const (
	// A row says nothing of a ramp's steepness where the line is nearer to 0 than this.
	leastHeight = 1e-6
	// leastCurvature keeps the response of a confident miss finite.
	leastCurvature = 1e-3
	// The shift takes so many Newton steps, each of at most one unit.
	shiftSteps = 10
)

// A Constraint is a column of numbers with which the score must never fall or, if Falls, never rise.
type Constraint struct {
	Column int
	Falls  bool
	// GoesOn says that the column is the time, whose effect is forecast.
	GoesOn bool
}

// fit is a pilot's out-of-fold scores, in which ramps take the place of the pilot's own effects.
type fit struct {
	*loop.Problem
	scores, offsets []float64 // the latter are the ramps' part
}

// Fit gives p a monotone layer, and its targets that layer's scores as offsets. The inputs of p
// must not depend on the constrained columns. Those that are steady may set a ramp's steepness.
// If effects multiply and the loss need not be kept, the targets are put under a log link, which keeps an order.
func Fit(ctx context.Context, p *loop.Problem, constraints []Constraint, steady []columns.Input, keepLoss bool) error {
	pilot, err := fitPilot(ctx, p, constraints, keepLoss)
	if err != nil {
		return err
	}
	f := &fit{p, make([]float64, p.X.Rows), make([]float64, p.X.Rows)}
	copy(f.scores, pilot.Sums.Data)
	ramps, lines := make([]layer.Ramp, len(constraints)), make([][]float64, len(constraints))
	for k, c := range constraints {
		x, effects, err := f.effects(ctx, pilot, c.Column, len(p.Inputs)+k)
		if err != nil {
			return err
		}
		ramps[k] = newRamp(c, x, effects, p.Targets.Weights)
		for _, v := range x {
			lines[k] = append(lines[k], ramps[k].Line(v))
		}
		floats.Sub(f.scores, effects)
		floats.AddConst(stat.Mean(effects, p.Targets.Weights), f.scores)
		f.add(lines[k])
	}
	for k := range ramps {
		if ramps[k].Steepness, err = f.steepen(ctx, lines[k], steady); err != nil {
			return err
		}
	}
	p.Monotone = &layer.Monotone{Ramps: ramps, Shift: f.centre()}
	p.Targets = p.Targets.After(dense.Of(p.X.Rows, 1, f.offsets))
	return nil
}

// fitPilot fits a column layer in which the constrained columns are free, but stand alone.
func fitPilot(ctx context.Context, p *loop.Problem, constraints []Constraint, keepLoss bool) (*column.Stage, error) {
	all, t, pilot := *p, *p.Targets, new(column.Stage)
	all.Settings, all.Inputs, all.Targets = p.ForColumns(), slices.Clip(p.Inputs), &t
	for _, c := range constraints {
		pilot.Alone, all.Inputs = append(pilot.Alone, len(all.Inputs)), append(all.Inputs, columns.Input{Column: c.Column, Width: 1})
	}
	t.Positive = t.Positive && !keepLoss
	_, err := pilot.Pilot(ctx, all)
	if err == nil && pilot.Layer != nil && pilot.Layer.Link.Unit != 0 {
		p.Targets = judge.Amounts(floats.ScaleTo(make([]float64, len(t.Y)), t.Centre, pilot.Rows.Y), t.Weights, t.Centre, 1)
	}
	return pilot, err
}

// effects returns a column's value in each row, and its effect there by the fit that never saw the row.
func (f *fit) effects(ctx context.Context, pilot *column.Stage, at, input int) (x, effects []float64, err error) {
	columnOf := func(rows *blocks.Source, j int) ([]float64, error) {
		one, err := rows.Map(1, func(dst, x blas64.General) { dense.Copy(dst, dense.Slice(x, 0, x.Rows, j, j+1)) }).
			Collect(ctx, f.Backend.Threads())
		return one.Data, err
	}
	if x, err = columnOf(f.X, at); err != nil {
		return nil, nil, err
	}
	if pilot.Layer != nil {
		effects, err = columnOf(pilot.Learned(f.X, dense.Span(0, f.X.Rows)), 1+input)
		return x, effects, err
	}
	// The rows are too few for a column layer, or it found nothing. A straight line is all that they can show.
	responses, weights := f.respond()
	floats.Scale(1/stat.Mean(weights, nil), weights) // a regression takes them for counts, and divides by their sum less 1
	effects = make([]float64, len(x))
	if correlation := stat.Correlation(x, responses, weights); correlation*correlation*float64(len(x)) > 1 {
		intercept, slope := stat.LinearRegression(x, responses, weights, false)
		floats.AddConst(intercept, floats.ScaleTo(effects, slope, x))
		floats.Add(f.scores, effects)
	}
	return x, effects, nil
}

func (f *fit) add(change []float64) {
	floats.Add(f.scores, change)
	floats.Add(f.offsets, change)
}

// respond returns the Newton step that each row asks for, and its weight.
func (f *fit) respond() (responses, weights []float64) {
	responses, weights = make([]float64, len(f.scores)), make([]float64, len(f.scores))
	e := f.Targets.Expansion()
	for row, w := range f.Targets.Weights {
		e.At(row, f.scores[row:row+1])
		curvature := max(e.Curvature[0], leastCurvature)
		responses[row], weights[row] = e.Slope[0]/curvature, w*curvature
	}
	return responses, weights
}

// steepen learns by what the other inputs multiply a ramp's line, which is given for each row.
// It is one Newton step, and is kept if it lowers the out-of-fold loss.
func (f *fit) steepen(ctx context.Context, line []float64, inputs []columns.Input) (layer.Side, error) {
	plain := layer.Side{Shift: 1}
	responses, weights := f.respond()
	for row, height := range line {
		if math.Abs(height) < leastHeight {
			responses[row], height = 0, leastHeight
		}
		responses[row], weights[row] = 1+responses[row]/height, weights[row]*height*height
	}
	p := *f.Problem
	p.Settings, p.Inputs, p.Targets = p.ForColumns(), inputs, judge.Under(likelihood.Gaussian{}, responses, weights)
	side, change, err := column.FitSide(ctx, p)
	if err != nil || side.Model == nil {
		return plain, err
	}
	for row, steepness := range change {
		change[row] = (max(0, steepness) - 1) * line[row]
	}
	loss := func(scores []float64) float64 { return f.Targets.Loss(dense.Of(len(scores), 1, scores)) }
	if !f.Targets.Improves(loss(f.scores), loss(floats.AddTo(make([]float64, len(change)), f.scores, change)), judge.LayerGain) {
		return plain, nil
	}
	f.add(change)
	return side, nil
}

// centre adds to the offsets the constant that suits them best by themselves, and returns it.
func (f *fit) centre() (shift float64) {
	f.scores = f.offsets
	for range shiftSteps {
		step := max(-1, min(stat.Mean(f.respond()), 1))
		shift += step
		floats.AddConst(step, f.offsets)
	}
	return shift
}
