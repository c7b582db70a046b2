package kernelnet

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/gp"
	"github.com/kernelnet/kernelnet/kernelmat"
)

func processOptions(o *Options) *gp.Options {
	return &gp.Options{
		FixKernel: o.FixKernel, Noise: o.Lambda, Noiseless: o.Noiseless,
		Seed: o.Seed, MaxMemory: o.MaxMemory, Backend: o.Backend, Progress: o.Progress,
	}
}

func ridgeOptions(o *Options) *gp.RidgeOptions {
	return &gp.RidgeOptions{
		Lambda: o.Lambda, Landmarks: o.Features,
		Seed: o.Seed, MaxMemory: o.MaxMemory, Backend: o.Backend, Progress: o.Progress,
	}
}

// regression is the estimator of GP, and of Ridge for numbers, on rows.
type regression struct{ *gp.Model }

func fitRegression(ctx context.Context, p *problem, o *Options) (_ estimator, err error) {
	var r regression
	if o.Method == Ridge {
		settings := ridgeOptions(o)
		settings.Kernel = p.kernel.(kernelmat.Vector)
		r.Model, err = gp.FitRidge(ctx, p.rows, p.values, settings)
		return r, err
	}
	settings := processOptions(o)
	if o.Kernel != "" || o.Sigma != 0 { // the default has a length scale for each column
		settings.Kernel = p.kernel.(kernelmat.Vector)
	}
	r.Model, err = gp.Fit(ctx, p.rows, p.values, settings)
	return r, err
}

func loadRegression(data []byte) (estimator, error) {
	r := regression{new(gp.Model)}
	return r, r.UnmarshalBinary(data)
}

func (r regression) predict(ctx context.Context, s samples, spread Spread) (*Predictions, error) {
	return regressWith[mat.Matrix](ctx, r.Model, s.rows, spread)
}

func (r regression) predictRow(row []float64) (p Prediction, err error) {
	p.Value, err = r.PredictRow(row)
	return p, err
}

func (r regression) shape() (int, []int)                      { return r.Columns(), nil }
func (r regression) withBackend(be backend.Backend) estimator { return regression{r.WithBackend(be)} }
func (r regression) unwrap() any                              { return r.Model }
func (r regression) describe(s *Summary)                      { describeRegression(s, r.Summary(), r.Kernel()) }

// regressionOf is the same on strings or graphs.
type regressionOf[T any] struct{ *gp.ModelOf[T] }

func fitRegressionOf[T any](ctx context.Context, p *problem, o *Options) (_ estimator, err error) {
	kernel, objects := p.kernel.(kernelmat.Kernel[T]), p.objects.([]T)
	var r regressionOf[T]
	if o.Method == Ridge {
		r.ModelOf, err = gp.FitRidgeOf(ctx, kernel, objects, p.values, ridgeOptions(o))
	} else {
		r.ModelOf, err = gp.FitOf(ctx, kernel, objects, p.values, processOptions(o))
	}
	return r, err
}

func loadRegressionOf[T any](data []byte) (estimator, error) {
	r := regressionOf[T]{new(gp.ModelOf[T])}
	return r, r.UnmarshalBinary(data)
}

func (r regressionOf[T]) predict(ctx context.Context, s samples, spread Spread) (*Predictions, error) {
	return regressWith(ctx, r.ModelOf, s.objects.([]T), spread)
}

func (r regressionOf[T]) withBackend(be backend.Backend) estimator {
	return regressionOf[T]{r.WithBackend(be)}
}

func (r regressionOf[T]) shape() (int, []int) { return 0, nil }
func (r regressionOf[T]) unwrap() any         { return r.ModelOf }
func (r regressionOf[T]) describe(s *Summary) { describeRegression(s, r.Summary(), r.Kernel()) }

type regressionModel[X any] interface {
	Predict(ctx context.Context, x X) ([]float64, error)
	Posterior(ctx context.Context, x X) (*gp.Posterior, error)
}

func regressWith[X any](ctx context.Context, m regressionModel[X], x X, spread Spread) (*Predictions, error) {
	if spread == NoSpread {
		values, err := m.Predict(ctx, x)
		return &Predictions{Values: values}, err
	}
	posterior, err := m.Posterior(ctx, x)
	switch {
	case err != nil:
		return nil, err
	case spread == WithoutNoise:
		return &Predictions{Values: posterior.Mean, SD: posterior.SD}, nil
	}
	return &Predictions{Values: posterior.Mean, SD: posterior.NoisySD}, nil
}

func describeRegression(s *Summary, fit gp.Summary, kernel any) {
	s.Kernel = fmt.Sprint(kernel)
	if fit.Ridge {
		s.Values = map[string]float64{"lambda": fit.Noise}
	} else {
		s.Values = map[string]float64{"noise_variance": fit.Noise, "log_likelihood": fit.LogLikelihood}
	}
	addNonZero(s.Values, map[string]float64{"jitter": fit.Jitter, "landmarks": float64(fit.Landmarks), "leave_one_out_rmse": fit.LeaveOneOutRMSE})
	if fit.Jitter > 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("the kernel matrix was singular, so a jitter of %.2g was added to its diagonal", fit.Jitter))
	}
	if !fit.Converged {
		s.Notes = append(s.Notes, "the search for the kernel's parameters stopped at its iteration limit")
	}
}
