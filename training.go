package kernelnet

import (
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/front/folds"
	"github.com/kernelnet/kernelnet/internal/front/keys"
)

// training is rows to learn from.
type training struct {
	folds.Rows
	target *dataset.Target
	keys   keys.Keys
}

// subset returns some of the rows, without the classes that they lack.
func (t training) subset(rows []int) training {
	t.Rows = folds.Rows{Table: t.Table.Rows(rows), Weights: dense.Pick(t.Weights, rows)}
	t.target, t.keys.Keys = folds.WithoutEmptyClasses(folds.Subset(t.target, rows)), t.keys.Select(rows)
	return t
}

// validation sets the predictions of some of the rows beside what is known of them.
func (t training) validation(how Judging, rows []int, p *Predictions) *Validation {
	v := &Validation{
		Judging: how, Time: t.keys.Time, Group: t.keys.Group, Predictions: p,
		Truth: folds.Subset(t.target, rows), Weights: dense.Pick(t.Weights, rows), Times: dense.Pick(t.keys.Times, rows),
	}
	if t.keys.Group != "" {
		groups, _ := t.Table.Column(t.keys.Group) // the name comes from the table
		for _, row := range rows {
			v.GroupOf = append(v.GroupOf, groups.Text(row))
		}
	}
	return v
}
