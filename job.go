package kernelnet

import (
	"cmp"
	"slices"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/engine/passes"
	"github.com/kernelnet/kernelnet/internal/front/estimator"
	"github.com/kernelnet/kernelnet/internal/front/folds"
)

// job is a table and options that have been checked against each other.
type job struct {
	opts         *Options
	training                        // the rows that count
	classWeights map[string]float64 // by the target's spelling of each class
	kernel       any                // nil for the method's default
	columns      dataset.EncoderOptions
	ownUnits     bool          // the columns are centred only
	budget       memory.Budget // in which the caller's table is reserved
	notes        check.Notes
	// If the rows are a sample, whole is the table that they stand for, and input was learned from both.
	whole *passes.Table
	input *estimator.Input
}

func newJob(t *dataset.Table, opts *Options) (*job, error) {
	o, err := opts.withDefaults()
	if err != nil {
		return nil, err
	}
	if o.Checkpoint != "" {
		return nil, check.Optionf("%s applies to FitStream only; leave it out", check.Option("Checkpoint"))
	}
	j := &job{opts: o, notes: slices.Clone(o.notes)}
	if j.kernel, err = estimator.ParseKernel(o.Kernel, o.Sigma); err != nil {
		return nil, err
	}
	if o.Text != "" && o.Method != KNet && estimator.KindOf(j.kernel) == estimator.Rows {
		return nil, check.Optionf("%s needs a string kernel, such as normalized(spectrum(length=3)), "+
			"and the method svm or ridge; or else the method knet",
			check.Option("Text"))
	}
	if j.Rows, err = folds.Usable(t, o.Label, o.Weight, &j.notes); err != nil {
		return nil, err
	}
	o.Label = cmp.Or(o.Label, folds.DefaultLabel(t, o.Weight))
	if j.target, err = readTarget(j.Table, o); err != nil {
		return nil, err
	}
	if err := cmp.Or(checkLabels(string(o.Loss), j.Table, j.target), j.findExposure(), j.settleConstraints()); err != nil {
		return nil, err
	}
	if o.Method == KNet && o.Loss == "" && o.Exposure == "" && j.target.Task == dataset.Regress {
		if err := j.Table.CheckWild(j.target.Name); err != nil {
			return nil, err
		}
	}
	if j.target.Message.Text != "" {
		j.notes.Add(j.target.Message)
	}
	if j.classWeights, err = classWeights(j.target, o); err != nil {
		return nil, err
	}
	if err := j.chooseColumns(); err != nil {
		return nil, err
	}
	size := memory.Floats(t.Len(), len(t.Names()))
	j.budget = memory.NewBudget(o.MaxMemory, size)
	return j, j.budget.Check(size, "holding the table and its encoding", orMoreMemory("use fewer rows or columns"))
}

func orMoreMemory(remedy string) fault.Message {
	return check.Notef("%s, or raise %s", remedy, check.Option("MaxMemory"))
}
