package judge

import (
	"context"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
)

// Numbers returns targets that are standardised, and judged by squared error. It keeps the weights.
func Numbers(ctx context.Context, y, weights []float64) (*Targets, error) {
	mean, deviation, err := blocks.Scales(ctx, blocks.Held(dense.Of(len(y), 1, y)))
	if err != nil {
		return nil, err
	}
	t := Standardised(y, weights, mean[0], deviation[0])
	shift := t.Start[0] // to the weighted mean
	floats.AddConst(-shift, t.Y)
	t.Centre, t.Start[0] = t.Centre+shift*t.Scale, 0
	return t, nil
}

// Standardised is like [Numbers] in given units.
func Standardised(y, weights []float64, centre, scale float64) *Targets {
	return inUnits(likelihood.Gaussian{}, y, weights, centre, scale)
}

// Robust is like [Standardised] under Huber's loss, whose threshold is in the caller's units.
func Robust(y, weights []float64, centre, scale, threshold float64) *Targets {
	t := inUnits(likelihood.Huber{Threshold: threshold / scale, Cautious: true}, y, weights, centre, scale)
	t.kind = numbers{length: 1} // of a fit to the tamed values
	return t
}

func inUnits(l likelihood.Likelihood, y, weights []float64, centre, scale float64) *Targets {
	units, values := Targets{Centre: centre, Scale: scale}, make([]float64, len(y))
	for i, v := range y {
		values[i] = units.Encode(v)
	}
	t := Under(l, values, weights)
	t.Centre, t.Scale, t.Positive = centre, scale, floats.Min(y) >= 0
	return t
}

// Under returns numbers as they are, under any likelihood of one score. It keeps both slices.
func Under(l likelihood.Likelihood, y, weights []float64) *Targets {
	t := &Targets{Rows: likelihood.Rows{Likelihood: l, Y: y, Weights: weights, Start: l.Start(y, weights)}, Scale: 1, Width: 1}
	e, curvature := t.weigh().Expansion(), 0.0
	for row, w := range weights {
		t.variance += w * e.At(row, nil) / float64(len(y))
		curvature += w * e.Curvature[0]
	}
	t.kind = numbers{floats.Sum(weights) / curvature}
	return t
}

// numbers need no calibration, since the length of their Newton step is known.
type numbers struct{ length float64 }

func (n numbers) ridgeMap(*Targets) (float64, []float64)          { return n.length, []float64{0} }
func (numbers) hits(*likelihood.Rows, blas64.General) float64     { return 0 }
func (numbers) hardness(miss []float64, _ float64) (_, _ float64) { return miss[0] * miss[0], 0 }
func (numbers) link(t *Targets) likelihood.Likelihood             { return t.Likelihood }

func (numbers) calibrate(rows *likelihood.Rows, scores blas64.General, _ int) likelihood.Calibration {
	return likelihood.Calibration{Gain: 1, Loss: rows.Loss(scores)}
}

// describe records the share of the best constant's loss that is explained: for squared error, R².
func (numbers) describe(j *Judge, record *layer.Record) {
	constant := j.held
	constant.Start, constant.Offsets = constant.Likelihood.Start(constant.Y, constant.Weights), blas64.General{}
	if loss := constant.Loss(dense.New(len(j.Rows), 1)); loss > 0 {
		record.Score = 1 - j.Loss/loss
	}
}
