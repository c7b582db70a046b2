package kernelnet

import (
	"cmp"
	"errors"
	"slices"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/front/estimator"
	"github.com/kernelnet/kernelnet/internal/front/score"
)

// constrained returns the columns that may move the prediction one way only.
func (o *Options) constrained() []string { return slices.Concat(o.Increasing, o.Decreasing) }

// settleConstraints spells the constrained columns as the table does, and settles the class that they move.
func (j *job) settleConstraints() (err error) {
	o, classes := j.opts, j.target.Classes
	if len(o.constrained()) == 0 {
		if o.Positive != "" {
			err = check.Optionf("%s needs %s or %s", check.Option("Positive"), check.Option("Increasing"), check.Option("Decreasing"))
		}
		return err
	}
	taken := slices.Concat(o.Ignore, o.Categorical, []string{j.target.Name, o.Weight, o.Exposure, o.Text})
	for _, names := range []*[]string{&o.Increasing, &o.Decreasing} {
		*names = slices.Clone(*names)
		for k, name := range *names {
			column, err := j.Table.Rows(nil).Column(name)
			if err != nil {
				return err
			}
			if cell.HasName(taken, column.Name) {
				return check.Optionf("column %s has another part in the fit, or is named twice; name it once in %s or %s, and nowhere else",
					check.Column(column.Name), check.Option("Increasing"), check.Option("Decreasing"))
			}
			if alone := []string{column.Name}; onlyWords(column) {
				if _, err := dataset.NewEncoder(j.Table, &dataset.EncoderOptions{Use: alone, Numeric: alone}); errors.Is(err, fault.ErrInput) {
					return check.Inputf("%s, column %s has neither a number nor a date, and so no order; write it as one, or leave the column out of %s and %s",
						check.MessageOf(err).Place, check.Column(column.Name), check.Option("Increasing"), check.Option("Decreasing"))
				}
			}
			(*names)[k], taken = column.Name, append(taken, column.Name)
		}
	}
	if o.Positive, err = positiveClass(classes, o.Positive); err == nil && len(classes) == 2 {
		o.Positive = cmp.Or(o.Positive, classes[score.Positive(classes, score.Rates(j.target.Labels, 2, j.Weights))])
		j.notes.Addf("the increasing and decreasing columns move the chance of the class %s (%s names the other)",
			cell.Quote(o.Positive), check.Option("Positive"))
	}
	return err
}

// constrain gives p the encoded columns of the constraints, for the second of two classes.
func (j *job) constrain(p *estimator.Problem, in *estimator.Input) error {
	up, upCycles, err := in.Ordered(j.opts.Increasing, "Increasing")
	down, downCycles, other := in.Ordered(j.opts.Decreasing, "Decreasing")
	if classes := j.target.Classes; classes != nil && j.opts.Positive == classes[0] {
		up, down = down, up
	}
	p.Roles.Increasing, p.Roles.Decreasing, p.Roles.Derived = up, down, slices.Concat(upCycles, downCycles)
	return cmp.Or(err, other)
}
