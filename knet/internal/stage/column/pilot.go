package column

import (
	"context"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/base/dense"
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
