package column

import (
	"context"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/knet/internal/judge"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
	"github.com/kernelnet/kernelnet/knet/internal/loop"
)

// pilotFolds are those of a layer that only prepares for the real fit.
const pilotFolds = 3

// Pilot fits a quick layer by itself, and returns each row's scores by the fit that never saw it.
func (c *Stage) Pilot(ctx context.Context, p loop.Problem) (_ blas64.General, err error) {
	if p.Progress, c.MostFolds = func(string, int, int) {}, pilotFolds; len(p.Inputs) > 0 {
		_, err = loop.Run(ctx, p, c)
	}
	if err != nil || c.Layer == nil {
		return dense.New(p.X.Rows, p.Targets.Outputs()), err
	}
	return c.Scores(dense.Span(0, p.X.Rows)), nil
}

// FitSide fits a side model to the targets of p, which must have one score and no other link. It
// returns each row's score by the fit that never saw it. Unless that lowers the loss, the side is a constant.
func FitSide(ctx context.Context, p loop.Problem) (layer.Side, []float64, error) {
	c, side := new(Stage), layer.Side{Shift: p.Targets.Start[0]}
	scores, err := c.Pilot(ctx, p)
	if err != nil {
		return side, nil, err
	}
	constant := dense.New(scores.Rows, 1)
	if c.Layer != nil && p.Targets.Improves(p.Targets.Loss(constant), p.Targets.Loss(scores), judge.LayerGain) {
		side.Model, side.Link, side.Gain = c.Layer.Model, c.Layer.Link, 1
	} else {
		scores = constant
	}
	floats.AddConst(side.Shift, scores.Data)
	return side, scores.Data, nil
}
