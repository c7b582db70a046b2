package bridge

import (
	"context"
	"slices"
	"strconv"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
)

// These name the columns of row weights and of groups, which stand after and before the label.
const weightName, groupName = "sample_weight", "sample_group"

func fit(ctx context.Context, r *request) (reply, error) {
	opts, err := r.Parameters.options()
	if err != nil {
		return reply{}, err
	}
	s := &r.Settings
	opts.Label, opts.Task, opts.Balanced = r.unusedName(r.Label), dataset.Regress, r.Balanced
	opts.Seed, opts.MaxMemory, opts.Backend = s.Seed, int64(s.MaxMemory), s.backend()
	var (
		label   = dataset.Column{Name: opts.Label}
		classes dataset.Column
		reading dataset.Reading
	)
	if r.Classes == nil {
		label.Numbers = view[float64](r.arrays[r.Labels])
	} else {
		if classes, reading.NotMissing, err = spell(r.Classes); err != nil {
			return reply{}, err
		}
		label = expand(opts.Label, classes, view[int32](r.arrays[r.Labels]), nil)
		opts.Task, opts.ClassWeights = dataset.Classify, map[string]float64{}
		for k, weight := range r.ClassWeights {
			opts.ClassWeights[classes.Texts[k]] = weight
		}
	}
	for _, v := range r.NotMissing {
		reading.NotMissing = append(reading.NotMissing, cell.Format(v))
	}
	further := []dataset.Column{label}
	if r.RowGroups != nil {
		opts.Group = r.unusedName(groupName, opts.Label)
		opts.Ignore = append(opts.Ignore, opts.Group)
		further = []dataset.Column{{Name: opts.Group, Numbers: view[float64](r.arrays[*r.RowGroups])}, label}
	}
	if r.Weights != nil {
		opts.Weight = r.unusedName(weightName, opts.Label)
		further = append(further, dataset.Column{Name: opts.Weight, Numbers: view[float64](r.arrays[*r.Weights])})
	}
	t, err := r.table(r.Tables[0], reading, further...)
	if err != nil {
		return reply{}, err
	}
	if target, err := t.Target(opts.Label, opts.Task); err == nil && len(target.Classes) < len(r.Classes) {
		return reply{}, check.Inputf("y spells a class in several ways, among %s; spell each in one", cell.List(r.Classes))
	}
	m, err := kernelnet.Fit(ctx, t, opts)
	if err != nil {
		return reply{}, err
	}
	return r.present(m, classes.Texts), nil
}

// unusedName adds underscores to a name until no input, nor any of the others, has it.
func (r *request) unusedName(name string, others ...string) string {
	for _, b := range r.Tables[0].Blocks {
		others = append(others, b.Names...)
	}
	for slices.ContainsFunc(others, func(other string) bool { return cell.SameName(name, other) }) ||
		r.Tables[0].Sparse != nil && sparseNames.MatchString(name) {
		name += "_"
	}
	return name
}

// spell returns a cell for each class, and those that look like marks of a missing one.
// They are quoted if the library would otherwise join or refuse some, as "1" and "1.0".
func spell(classes []string) (cells dataset.Column, words []string, err error) {
	t, err := readTexts(classes, "")
	if err != nil {
		return cells, nil, err
	}
	if target, err := t.TargetAmong("", classes); err == nil && len(target.Classes) == len(classes) {
		return t.Columns()[0], t.Reading().NotMissing, nil
	}
	quoted := make([]string, len(classes))
	for k, class := range classes {
		quoted[k] = strconv.QuoteToASCII(class)
	}
	if t, err = readTexts(quoted, ""); err != nil {
		return cells, nil, err
	}
	return t.Columns()[0], nil, nil
}
