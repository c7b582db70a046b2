package bridge

import (
	"strconv"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
)

// These name the columns of row weights and of groups, which stand after and before the label.
const weightName, groupName = "sample_weight", "sample_group"

// target is a y, and what else is given for each row beside X.
type target struct {
	Name            string
	Labels          array // indices into Classes or, without those, numbers
	Classes         []string
	ClassWeights    []float64 `json:"class_weights"`
	Balanced        bool
	Weights, Groups *array
	NotMissing      []float64 `json:"not_missing"`
}

// labelled returns the request's table with the columns of its target, which it describes in opts.
// It also returns the table's name for each class.
func (r *request) labelled(opts *kernelnet.Options, reading dataset.Reading) (_ *dataset.Table, spellings []string, err error) {
	y := r.Target
	opts.Label, opts.Task, opts.Balanced = r.unusedName(y.Name), dataset.Regress, y.Balanced
	label := dataset.Column{Name: opts.Label}
	if y.Classes == nil {
		label.Numbers = view[float64](r.arrays[y.Labels])
	} else {
		classes, words, err := spell(y.Classes)
		if err != nil {
			return nil, nil, err
		}
		label, spellings = expand(opts.Label, classes, view[int32](r.arrays[y.Labels]), nil), classes.Texts
		opts.Task, opts.ClassWeights, reading.NotMissing = dataset.Classify, map[string]float64{}, append(reading.NotMissing, words...)
		for k, weight := range y.ClassWeights {
			opts.ClassWeights[spellings[k]] = weight
		}
	}
	for _, v := range y.NotMissing {
		reading.NotMissing = append(reading.NotMissing, cell.Format(v))
	}
	further := []dataset.Column{label}
	if y.Groups != nil {
		opts.Group = r.unusedName(groupName, opts.Label)
		opts.Ignore = append(opts.Ignore, opts.Group)
		further = []dataset.Column{{Name: opts.Group, Numbers: view[float64](r.arrays[*y.Groups])}, label}
	}
	if y.Weights != nil {
		opts.Weight = r.unusedName(weightName, opts.Label)
		further = append(further, dataset.Column{Name: opts.Weight, Numbers: view[float64](r.arrays[*y.Weights])})
	}
	t, err := r.table(r.Tables[0], reading, further...)
	return t, spellings, err
}

// guessedTarget returns the table and its target, whose numbers may be classes.
func (r *request) guessedTarget() (*dataset.Table, *dataset.Target, error) {
	var opts kernelnet.Options
	t, _, err := r.labelled(&opts, dataset.Reading{})
	if err != nil {
		return nil, nil, err
	}
	if opts.Task == dataset.Regress {
		opts.Task = dataset.Auto
	}
	y, err := t.Target(opts.Label, opts.Task)
	return t, y, err
}

// unusedName adds underscores to a name until no input, nor any of the others, has it.
func (r *request) unusedName(name string, others ...string) string {
	for _, b := range r.Tables[0].Blocks {
		others = append(others, b.Names...)
	}
	for cell.HasName(others, name) ||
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
