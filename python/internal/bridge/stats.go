package bridge

import (
	"context"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/front/estimator"
	"github.com/kernelnet/kernelnet/tablestat"
)

// outcome is a test's result, as the commands' JSON has it, and its notes.
type outcome struct {
	Test  any      `json:"test"`
	Notes []string `json:"notes"`
}

// prepareTest returns the tables and the options, whose notes go to out.
func (r *request) prepareTest(out *outcome) (samples []tablestat.Sample, _ *tablestat.Options, err error) {
	for _, given := range r.Tables {
		t, err := r.table(given, dataset.Reading{})
		if err != nil {
			return nil, nil, err
		}
		samples = append(samples, tablestat.Sample{Name: given.Name, Table: t})
	}
	s := &r.Settings
	kernel, err := estimator.ParseKernel(s.Kernel, s.Sigma)
	return samples, &tablestat.Options{
		Categorical: s.Categorical, Numeric: s.Numeric, NoScale: !s.Scale, Given: r.Given,
		Kernel: kernel, Null: s.Null, Permutations: s.Permutations, Serial: s.Serial, Independent: s.Independent,
		Seed: s.Seed, MaxMemory: int64(s.MaxMemory), Backend: s.backend(),
		Note: func(m fault.Message) { out.Notes = append(out.Notes, r.word(m)) },
	}, err
}

func testIndependence(ctx context.Context, r *request) (reply, error) {
	out := new(outcome)
	samples, opts, err := r.prepareTest(out)
	if err != nil {
		return reply{}, err
	}
	groups := make([]tablestat.Group, len(r.Groups))
	for i, columns := range r.Groups {
		groups[i].Columns = columns
	}
	out.Test, err = tablestat.Independence(ctx, samples[0].Table, groups, opts)
	return reply{result: out}, err
}

func compareSamples(ctx context.Context, r *request) (reply, error) {
	out := new(outcome)
	samples, opts, err := r.prepareTest(out)
	if err != nil {
		return reply{}, err
	}
	all, err := tablestat.Compare(ctx, samples, opts)
	if err != nil {
		return reply{}, err
	}
	out.Test = all.Batches[0]
	return reply{result: out}, nil
}
