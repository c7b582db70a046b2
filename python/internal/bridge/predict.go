package bridge

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/front/estimator"
	"github.com/kernelnet/kernelnet/svm"
)

// The result of each operation in this file is its notes on the rows.

func predict(ctx context.Context, r *request) (reply, error) {
	m, t, err := r.modelAndRows()
	if err != nil {
		return reply{}, err
	}
	opts := &kernelnet.PredictOptions{MaxMemory: int64(r.Settings.MaxMemory)}
	if len(r.Parameters) > 0 {
		if opts, err = bind[kernelnet.PredictOptions](r.Parameters, &r.Settings); err != nil {
			return reply{}, err
		}
	}
	p, err := m.Predict(ctx, t, opts)
	if err != nil {
		return reply{}, err
	}
	return reply{Result: p.Notes, Arrays: []ndarray{
		indices("labels", p.Labels), matrix("probabilities", p.Probabilities), vector("values", p.Values), vector("sd", p.SD),
		vector("lower", p.Lower), vector("upper", p.Upper), vector("novelty", p.Novelty), stacked("quantiles", p.Quantiles),
	}}, nil
}

func transform(ctx context.Context, r *request) (reply, error) {
	m, t, err := r.modelAndRows()
	if err != nil {
		return reply{}, err
	}
	warnings := new(dataset.Warnings)
	z, err := m.Transform(ctx, t, &kernelnet.PredictOptions{Warnings: warnings})
	return reply{Result: warnings.Notes(), Arrays: []ndarray{matrix("values", z)}}, err
}

// decide returns an SVM's decision value for each pair of classes.
func decide(ctx context.Context, r *request) (reply, error) {
	m, t, err := r.modelAndRows()
	if err != nil {
		return reply{}, err
	}
	machine, ok := m.Estimator().(*svm.Model)
	if !ok {
		return reply{}, check.Optionf("decision values need a kernel on columns, not on strings or graphs")
	}
	warnings := new(dataset.Warnings)
	x, err := (&estimator.Input{Kind: estimator.Rows, Encoder: m.Encoder()}).Read(t, warnings)
	if err != nil {
		return reply{}, err
	}
	decisions, err := machine.Decisions(ctx, x.(mat.Matrix))
	return reply{Result: warnings.Notes(), Arrays: []ndarray{matrix("values", decisions)}}, err
}

// joint returns the mean and the covariance of a Gaussian process.
func joint(ctx context.Context, r *request) (reply, error) {
	m, t, err := r.modelAndRows()
	if err != nil {
		return reply{}, err
	}
	warnings := new(dataset.Warnings)
	j, err := m.Joint(ctx, t, &kernelnet.PredictOptions{Warnings: warnings, MaxMemory: int64(r.Settings.MaxMemory)})
	if err != nil {
		return reply{}, err
	}
	return reply{Result: warnings.Notes(), Arrays: []ndarray{vector("values", j.Mean), matrix("covariance", mat.DenseCopyOf(j.Covariance))}}, nil
}

func explain(ctx context.Context, r *request) (reply, error) {
	m, t, err := r.modelAndRows()
	if err != nil {
		return reply{}, err
	}
	opts, err := bind[kernelnet.ExplainOptions](r.Parameters, &r.Settings)
	if err != nil {
		return reply{}, err
	}
	opts.Warnings = new(dataset.Warnings)
	all, err := m.Explain(ctx, t, opts)
	if err != nil {
		return reply{}, err
	}
	var shares, bases, values []float64
	for _, e := range all {
		shares, bases, values = append(shares, e.Shares...), append(bases, e.Base), append(values, e.Value)
	}
	arrays := []ndarray{vector("shares", shares), vector("bases", bases), vector("values", values)}
	return reply{Result: append(opts.Warnings.Notes(), all[0].Notes...), Arrays: arrays}, nil
}
