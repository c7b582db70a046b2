package estimator

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/gp"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/passes"
)

// exposed predicts amounts by a model of their rates, which reads the exposure's column as 0.
type exposed struct {
	Estimator
	column int
}

// Exposed returns the estimator whose answers are those of rates, times an encoded column.
func Exposed(rates Estimator, column int) Estimator { return exposed{rates, column} }

// withExposure lets a method of dense rows take an exposure. What it saves and loads is the model of the rates.
func withExposure(m Method) Method {
	return Method{Load: m.Load, Fit: func(ctx context.Context, p *Problem) (Fitted, error) {
		x, isDense := p.Samples.(*mat.Dense)
		if p.Roles.Exposure == nil || !isDense {
			return m.Fit(ctx, p)
		}
		e, own := exposed{column: p.Roles.Exposure[0]}, *p
		toRates := func(b passes.Batch) passes.Batch {
			b = b.PerExposure(e.column)
			b.X, _ = e.split(b.X)
			return b
		}
		rates := toRates(passes.Batch{X: x, Y: p.Values, Weights: p.Ridge.Weights})
		own.Samples, own.Values, own.Ridge.Weights, own.GP.Weights = rates.X, rates.Y, rates.Weights, rates.Weights
		own.Table = p.Table.Edited(toRates)
		fitted, err := m.Fit(ctx, &own)
		e.Estimator = fitted.Estimator
		return Fitted{Estimator: e}, err
	}}
}

// split returns a copy of the rows without their exposures, and those.
func (e exposed) split(samples any) (mat.Matrix, []float64) {
	x := mat.DenseCopyOf(samples.(mat.Matrix))
	exposures := mat.Col(nil, e.column, x)
	x.SetCol(e.column, make([]float64, len(exposures)))
	return x, exposures
}

func (e exposed) WithBackend(be backend.Backend) Estimator {
	return exposed{e.Estimator.WithBackend(be), e.column}
}

func (e exposed) Predict(ctx context.Context, samples any) (*Output, error) {
	x, exposures := e.split(samples)
	out, err := e.Estimator.Predict(ctx, x)
	if err == nil {
		floats.Mul(out.Values, exposures)
	}
	return out, err
}

func (e exposed) PredictRow(row []float64) (float64, []float64, error) {
	own := dense.Borrow(1, len(row))
	defer own.Release()
	x := own.Data[:copy(own.Data, row)]
	x[e.column] = 0
	rate, _, err := e.Estimator.PredictRow(x)
	return rate * row[e.column], nil, err
}

// Posterior scales a rate's deviation with the exposure, and that of the noise with its root.
func (e exposed) Posterior(ctx context.Context, samples any, maxMemory int64) (*gp.Posterior, error) {
	x, exposures := e.split(samples)
	p, err := e.Estimator.(Process).Posterior(ctx, x, maxMemory)
	if err != nil {
		return nil, err
	}
	for i, exposure := range exposures {
		noise := math.Sqrt(exposure * (p.NoisySD[i] - p.SD[i]) * (p.NoisySD[i] + p.SD[i]))
		p.Mean[i], p.SD[i] = exposure*p.Mean[i], exposure*p.SD[i]
		p.NoisySD[i] = math.Hypot(p.SD[i], noise)
	}
	return p, nil
}

// Joint is that of the rates, for which a process under a log link has only an error.
func (e exposed) Joint(ctx context.Context, samples any, maxMemory int64) (*gp.Joint, error) {
	return e.Estimator.(Process).Joint(ctx, samples, maxMemory)
}
