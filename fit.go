package kernelnet

import (
	"cmp"
	"context"
	"errors"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/front/cluster"
	"github.com/kernelnet/kernelnet/internal/front/estimator"
	"github.com/kernelnet/kernelnet/internal/front/option"
	"github.com/kernelnet/kernelnet/internal/front/stream"
)

// Fit trains a model that predicts one column of t from the others. Rows without
// a label are left out. [Model.Summary] says what was guessed about the columns.
// With the task [dataset.Novelty] there is no label, and the model predicts a p-value that is small for an odd row.
//
// On a large table, or one whose encoding would pass MaxMemory, the method KNet, or Ridge
// with Features, fits a random sample and improves that fit in passes over all the rows.
func Fit(ctx context.Context, t *dataset.Table, opts *Options) (*Model, error) {
	o, err := opts.withDefaults()
	if err != nil {
		return nil, err
	}
	if o.Task == dataset.Novelty {
		return fitNovelty(ctx, t, o)
	}
	sampled := o.Checkpoint == "" && o.prefersSample(t) // newJob refuses a checkpoint
	m, err := fitTable(ctx, t, o, sampled)
	if errors.Is(err, fault.ErrMemory) && !sampled && o.canSample(t) {
		return fitTable(ctx, t, o, true)
	}
	return m, err
}

// fitTable fits rows in memory, by a sample and passes or else at once.
func fitTable(ctx context.Context, t *dataset.Table, o *Options, sampled bool) (*Model, error) {
	if sampled {
		rows, err := stream.Over(ctx, t, o.source(cluster.Alone{}))
		if err != nil {
			return nil, err
		}
		return fitInPasses(ctx, rows, *o)
	}
	j, err := newJob(t, o)
	if err != nil {
		return nil, err
	}
	m, err := j.fit(ctx, j.training)
	if err != nil {
		return nil, err
	}
	m.notes = j.notes
	return m, nil
}

func (j *job) learnInput(t *dataset.Table) (estimator.Input, error) {
	if j.input != nil {
		return *j.input, nil
	}
	in, err := estimator.NewInput(t, estimator.KindOf(j.kernel), j.opts.Text, &j.columns)
	switch {
	case err != nil:
	case j.ownUnits:
		in.Encoder = in.Encoder.Unscaled()
	case in.Encoder == nil && len(t.Names()) > 2:
		j.notes.Add(in.Notes()...)
	}
	return in, err
}

// describeColumns gives p what the options say of columns by name, and their units.
func (j *job) describeColumns(p *estimator.Problem, in *estimator.Input) (err error) {
	if p.Kernel, err = in.Bind(j.kernel); err != nil {
		return err
	}
	p.Roles = in.Roles(j.keys.Time, j.keys.Group, j.opts.Exposure, j.keys.Alongside)
	if err := j.constrain(p, in); err != nil {
		return err
	}
	p.GP.Trend, err = in.Trend(j.opts.Trend)
	p.Ridge.Trend, p.GP.Units, p.GP.Classify = p.GP.Trend, in.Units(), j.opts.Method == GP && p.Labels != nil
	return err
}

// fit trains on some of the job's rows, whose target must have no empty class.
func (j *job) fit(ctx context.Context, rows training) (m *Model, err error) {
	target := rows.target
	m = &Model{method: j.opts.Method, label: target.Name, classes: target.Classes, rows: rows.Table.Len(), backend: j.opts.Backend}
	m.time, m.group, m.exposure = rows.keys.Time, rows.keys.Group, j.opts.Exposure
	m.options = option.Save(j.opts)
	ofClasses := map[int]float64{}
	for label, class := range target.Classes {
		if weight, ok := j.classWeights[class]; ok {
			ofClasses[label] = weight
		}
	}
	j.opts.Progress("fitting", 0, 0)
	if m.input, err = j.learnInput(rows.Table); err != nil {
		return nil, err
	}
	rows = j.writtenOut(rows, m.input.Columns())
	p := j.opts.problem(ofClasses, rows.Weights, j.budget.MaxMemory())
	p.Labels, p.Values = rows.target.Labels, rows.target.Values
	p.SetKeys(rows.keys.Times, rows.keys.Groups)
	if err := j.describeColumns(p, &m.input); err != nil {
		return nil, err
	}
	if p.Samples, err = m.input.ReadIn(new([]float64), rows.Table, j.opts.Backend.Threads(), nil); err != nil {
		return nil, err
	}
	if j.columns.EveryColumn {
		p.Network.Categories = m.input.Categories()
	}
	if m.input.IsSparse() {
		p.Network.Texts = m.input.Texts()
	}
	method, _ := m.findMethod() // the options were checked
	x, isMatrix := p.Samples.(mat.Matrix)
	p.Table = j.whole
	fitted, err := method.Fit(ctx, p)
	m.estimator = fitted.Estimator
	if errors.Is(err, fault.ErrMemory) && m.method == Ridge && j.opts.Features == 0 {
		return nil, check.Memoryf("%w (to give the method %s landmarks, set %s)", err, Ridge, check.Option("Features"))
	}
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	if m.method == GP {
		j.notes.Add(m.input.ProcessNotes(m.estimator, j.opts.Features)...)
	}
	if isMatrix {
		view := m.learnKit(x, rows.Weights, j.opts)
		if len(fitted.HeldOut.Rows) > 0 {
			m.useHeldOut(fitted.HeldOut, view, m.exposures(x), rows, j.opts.Seed)
		} else if m.method == GP && m.classes == nil {
			if err := m.learnProcessIntervals(ctx, view, rows, method, *p); err != nil {
				return nil, err
			}
		}
	}
	return m, nil
}
