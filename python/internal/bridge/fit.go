package bridge

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/gp"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// training returns the labelled table of a fit, its options, and the table's name for each class.
func (r *request) training() (*dataset.Table, *kernelnet.Options, []string, error) {
	opts, err := bind[kernelnet.Options](r.Parameters, &r.Settings)
	if err != nil {
		return nil, nil, nil, err
	}
	t, spellings, err := r.labelled(opts, dataset.Reading{})
	if err == nil {
		err = r.Target.checkSpellings(t, opts.Label)
	}
	return t, opts, spellings, err
}

// checkSpellings fails if t has fewer classes under that name than y has.
func (y *target) checkSpellings(t *dataset.Table, name string) error {
	if y.Classes == nil {
		return nil
	}
	t, err := t.Labelled(name)
	if err != nil {
		return err
	}
	if read, err := t.Target(name, dataset.Classify); err == nil && len(read.Classes) < len(y.Classes) {
		return check.Inputf("y spells a class in several ways, among %s; spell each in one", cell.List(y.Classes))
	}
	return nil
}

// fitLabels holds a model of all the targets, whose parts the operation part hands over.
func fitLabels(ctx context.Context, r *request) (reply, error) {
	opts, err := bind[kernelnet.Options](r.Parameters, &r.Settings)
	if err != nil {
		return reply{}, err
	}
	t, labels, err := r.labelledBy(r.Targets, opts, dataset.Reading{})
	if err != nil {
		return reply{}, err
	}
	var names []string
	for k, label := range labels {
		if err := r.Targets[k].checkSpellings(t, label.Name); err != nil {
			return reply{}, err
		}
		names = append(names, label.Name)
	}
	m, err := kernelnet.FitLabels(ctx, t, names, opts)
	return reply{Result: labels, held: &held{model: m}}, err
}

func fit(ctx context.Context, r *request) (reply, error) {
	t, opts, spellings, err := r.training()
	if err != nil {
		return reply{}, err
	}
	m, err := kernelnet.Fit(ctx, t, opts)
	if err != nil {
		return reply{}, err
	}
	return r.present(m, spellings), nil
}

// unlabelled returns the request's table and its options.
func unlabelled[Options any](r *request) (*dataset.Table, *Options, error) {
	opts, err := bind[Options](r.Parameters, &r.Settings)
	if err != nil {
		return nil, nil, err
	}
	t, err := r.table(r.Tables[0], dataset.Reading{})
	return t, opts, err
}

// learning returns the operation that fits a model without a label.
func learning[Options any](learn func(context.Context, *dataset.Table, *Options) (*kernelnet.Model, error)) operation {
	return func(ctx context.Context, r *request) (reply, error) {
		t, opts, err := unlabelled[Options](r)
		if err != nil {
			return reply{}, err
		}
		m, err := learn(ctx, t, opts)
		if err != nil {
			return reply{}, err
		}
		return r.present(m, nil), nil
	}
}

func detect(ctx context.Context, t *dataset.Table, opts *kernelnet.Options) (*kernelnet.Model, error) {
	opts.Task = dataset.Novelty
	return kernelnet.Fit(ctx, t, opts)
}

type correlation struct {
	kernelnet.ReduceOptions
	Second []string
}

func correlate(ctx context.Context, t *dataset.Table, opts *correlation) (*kernelnet.Model, error) {
	return kernelnet.KernelCCA(ctx, t, nil, opts.Second, &opts.ReduceOptions)
}

func cluster(ctx context.Context, r *request) (reply, error) {
	t, opts, err := unlabelled[kernelnet.ClusterOptions](r)
	if err != nil {
		return reply{}, err
	}
	found, err := kernelnet.Cluster(ctx, t, opts)
	if err != nil {
		return reply{}, err
	}
	answer := r.present(found.Model, nil)
	answer.Result.(*description).Details = found.Clusters
	answer.Arrays = append(answer.Arrays, indices("labels", found.Labels))
	return answer, nil
}

func project(ctx context.Context, r *request) (reply, error) {
	opts, err := bind[kernelnet.ReduceOptions](r.Parameters, &r.Settings)
	if err != nil {
		return reply{}, err
	}
	t, y, err := r.guessedTarget()
	if err != nil {
		return reply{}, err
	}
	m, err := kernelnet.ISM(ctx, t, y, opts)
	if err != nil {
		return reply{}, err
	}
	return r.present(m, nil), nil
}

// likelihood returns the log marginal likelihood of a process's own samples under another kernel
// and noise, and then its slopes. It adds those of the rows of Data, each of which is a y.
func likelihood(ctx context.Context, r *request) (reply, error) {
	opts, err := bind[gp.Options](r.Parameters, &r.Settings)
	if err != nil {
		return reply{}, err
	}
	own := r.held().model.Estimator()
	if each, ok := own.([]any); ok {
		own = each[0]
	}
	if own.(*gp.Model).Summary().Landmarks > 0 {
		return reply{}, check.Memoryf("tuning a kernel of scikit-learn's needs an exact process, which would pass the memory limit; "+
			"give the kernel as an expression, or raise %s", check.Option("MaxMemory"))
	}
	samples, _ := own.(*gp.Model).Expansion()
	var sums []float64
	for y := range slices.Chunk(view[float64](r.arrays[r.Data]), len(samples)) {
		value, slopes, err := gp.LogLikelihood(ctx, dense.Mat(dense.Stack(samples)), y, opts)
		if errors.Is(err, fault.ErrNumerical) {
			return reply{Arrays: []ndarray{vector("values", []float64{math.Inf(-1)})}}, nil
		} else if err != nil {
			return reply{}, err
		}
		if sums == nil {
			sums = make([]float64, 1+len(slopes))
		}
		floats.Add(sums, append([]float64{value}, slopes...))
	}
	return reply{Arrays: []ndarray{vector("values", sums)}}, nil
}
