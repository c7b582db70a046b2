package bridge

import (
	"slices"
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
	Labels          array // indices into Classes or, without those, numbers; −1 or NaN for a blank
	Classes         []string
	ClassWeights    []float64 `json:"class_weights"`
	Balanced        bool
	Weights, Groups *array
	NotMissing      []float64 `json:"not_missing"`
}

// labelled returns the request's table with the columns of its target, which it describes in opts.
// It also returns the table's name for each class.
func (r *request) labelled(opts *kernelnet.Options, reading dataset.Reading) (_ *dataset.Table, spellings []string, err error) {
	t, labels, err := r.labelledBy([]*target{r.Target}, opts, reading)
	if err != nil {
		return nil, nil, err
	}
	return t, labels[0].Spellings, nil
}

// label is the table's name for a target, and for each of its classes.
type label struct {
	Name      string   `json:"name"`
	Spellings []string `json:"spellings"`
}

// labelledBy is [request.labelled] for several targets, of which the first has the weights and the groups.
func (r *request) labelledBy(targets []*target, opts *kernelnet.Options, reading dataset.Reading) (_ *dataset.Table, labels []label, err error) {
	var further []dataset.Column
	var names []string
	opts.ClassWeights = map[string]float64{}
	for _, y := range targets {
		own, task, ofTask := label{Name: r.unusedName(y.Name, names...)}, dataset.Regress, &opts.Numeric
		column := dataset.Column{Name: own.Name}
		if y.Classes == nil {
			column.Numbers = view[float64](r.arrays[y.Labels])
		} else {
			classes, words, err := spell(y.Classes)
			if err != nil {
				return nil, nil, err
			}
			column, own.Spellings = expand(own.Name, classes, view[int32](r.arrays[y.Labels]), nil), classes.Texts
			task, ofTask, reading.NotMissing = dataset.Classify, &opts.Categorical, append(reading.NotMissing, words...)
			for k, weight := range y.ClassWeights {
				if weight != 1 || len(targets) == 1 { // another label may have a class that is spelled nearly so
					opts.ClassWeights[own.Spellings[k]] = weight
				}
			}
		}
		if opts.Balanced = opts.Balanced || y.Balanced; len(targets) == 1 {
			opts.Label, opts.Task = own.Name, task
		} else {
			*ofTask = append(*ofTask, own.Name)
		}
		for _, v := range y.NotMissing {
			reading.NotMissing = append(reading.NotMissing, cell.Format(v))
		}
		further, names, labels = append(further, column), append(names, own.Name), append(labels, own)
	}
	if groups := targets[0].Groups; groups != nil {
		opts.Group = r.unusedName(groupName, names...)
		opts.Ignore = append(opts.Ignore, opts.Group)
		further = slices.Insert(further, 0, dataset.Column{Name: opts.Group, Numbers: view[float64](r.arrays[*groups])})
	}
	if weights := targets[0].Weights; weights != nil {
		opts.Weight = r.unusedName(weightName, names...)
		further = append(further, dataset.Column{Name: opts.Weight, Numbers: view[float64](r.arrays[*weights])})
	}
	t, err := r.table(r.Tables[0], reading, further...)
	return t, labels, err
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
