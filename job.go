package kernelnet

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/gp"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/engine/passes"
	"github.com/kernelnet/kernelnet/internal/engine/traits"
	"github.com/kernelnet/kernelnet/internal/front/estimator"
	"github.com/kernelnet/kernelnet/internal/front/folds"
	"github.com/kernelnet/kernelnet/internal/front/keys"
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
	j := &job{opts: o}
	if j.kernel, err = estimator.ParseKernel(o.Kernel, o.Sigma); err != nil {
		return nil, err
	}
	if o.Text != "" && o.Method != KNet && estimator.KindOf(j.kernel) == estimator.Rows {
		return nil, check.Optionf("%s needs a string kernel, such as normalized(spectrum(length=3)), "+
			"and the method svm or ridge; or else the method knet",
			check.Option("Text"))
	}
	o.Label = cmp.Or(o.Label, defaultLabel(t, o.Weight))
	if j.Rows, err = folds.Usable(t, o.Label, o.Weight, &j.notes); err != nil {
		return nil, err
	}
	if j.target, err = readTarget(j.Table, o); err != nil {
		return nil, err
	}
	if j.target.Message.Text != "" {
		j.notes.Add(j.target.Message)
	}
	if j.classWeights, err = classWeights(j.target, o); err != nil {
		return nil, err
	}
	if j.ownUnits = traits.NeedsOwnUnits(j.kernel) && !o.NoScale; j.ownUnits {
		j.notes.Addf("the columns are centred but not scaled, so that distances, periods and any σ are in their own units")
	}
	j.columns = dataset.EncoderOptions{
		Label: j.target.Name, Ignore: o.Ignore, Categorical: o.Categorical, Numeric: o.Numeric,
		NoScale: o.NoScale, MaxMemory: o.MaxMemory,
	}
	// A kernel that reads every column leaves the dates out, as it has no scale for them.
	if o.Method == GP && j.kernel == nil || len(o.Trend) > 0 || estimator.NamesColumns(j.kernel) {
		categorical := cell.IndexNames(slices.Concat(o.Categorical, o.Ignore))
		j.columns.Numeric = slices.Concat(o.Numeric, slices.DeleteFunc(j.Table.Dates(), func(name string) bool {
			_, ok := categorical.Find(name)
			return ok
		}))
	}
	if o.Weight != "" {
		j.columns.Ignore = append(slices.Clip(o.Ignore), o.Weight)
		j.notes.Addf("column %s weights the rows, and is not an input", check.Column(o.Weight))
	}
	if o.Method == KNet {
		if o.Text != "" {
			j.columns.Text = []string{o.Text}
		}
		// Only a column layer can use every kind of column, and these settings leave no room for one.
		if j.columns.EveryColumn = o.Sigma == 0 && o.Lambda == 0 && o.Width == 0 && o.Features == 0; !j.columns.EveryColumn {
			j.notes.Addf("with %s, %s, %s or %s set, the network has no column layer, which most tables gain from",
				check.Option("Sigma"), check.Option("Lambda"), check.Option("Width"), check.Option("Features"))
		}
	}
	j.keys, err = keys.Find(j.Table, j.target, keys.Options{
		Time: o.Time, Group: o.Group, Categorical: o.Categorical, Numeric: o.Numeric,
		Ignore: append(slices.Clip(j.columns.Ignore), o.Text),
	}, &j.notes)
	if err != nil {
		return nil, err
	}
	j.keys.Encode(j.Table, &j.columns)
	size := memory.Floats(t.Len(), len(t.Names()))
	j.budget = memory.NewBudget(o.MaxMemory, size)
	return j, j.budget.Check(size, "holding the table and its encoding", orMoreMemory("use fewer rows or columns"))
}

func orMoreMemory(remedy string) fault.Message {
	return check.Notef("%s, or raise %s", remedy, check.Option("MaxMemory"))
}

// defaultLabel returns the name of the last column that is not the weight.
func defaultLabel(t *dataset.Table, weight string) string {
	if t == nil || weight == "" {
		return ""
	}
	names := t.Names()
	if column, err := t.Column(weight); err == nil && len(names) > 1 && column.Name == names[len(names)-1] {
		return names[len(names)-2]
	}
	return ""
}

func readTarget(t *dataset.Table, o *Options) (*dataset.Target, error) {
	task, robust := o.Task, o.Loss == gp.Huber || o.Loss == gp.Quantile
	switch {
	case o.Method == KNetPaper && task == dataset.Regress:
		return nil, check.Optionf("the method %s only classifies; to predict a number choose the method %s", KNetPaper, KNet)
	case o.Loss == gp.Logistic && task == dataset.Regress, robust && task == dataset.Classify:
		return nil, check.Optionf("the loss %s does not suit that %s; "+
			"logistic is for classes, huber and quantile for numbers",
			o.Loss, check.Option("Task"))
	case o.Method == KNetPaper || o.Loss == gp.Logistic:
		task = dataset.Classify
	case robust:
		task = dataset.Regress
	case o.Method == GP && task == dataset.Auto:
		if numbers, err := t.Target(o.Label, dataset.Regress); err == nil {
			return numbers, nil
		}
	}
	target, err := t.Target(o.Label, task)
	if err != nil || len(target.Classes) != 1 {
		return target, err
	}
	if o.Method == Ridge && task == dataset.Auto {
		if constant, err := t.Target(o.Label, dataset.Regress); err == nil {
			return constant, nil
		}
	}
	return nil, check.Inputf("the label %s has only one class, %s; classification needs at least two, "+
		"so add rows of another or choose another label",
		check.Column(target.Name), cell.Quote(target.Classes[0]))
}

func classWeights(target *dataset.Target, o *Options) (map[string]float64, error) {
	if target.Task == dataset.Regress && (o.Balanced || o.Probability || len(o.ClassWeights) > 0) {
		return nil, check.Optionf("class weights and probabilities need classes, but the label %s is a number to predict; "+
			"leave them out",
			check.Column(target.Name))
	}
	weights := map[string]float64{}
	for _, name := range slices.Sorted(maps.Keys(o.ClassWeights)) {
		class, err := findClass(target.Classes, name, "ClassWeights")
		if err != nil {
			return nil, err
		}
		weight := o.ClassWeights[name]
		if !(weight > 0) || math.IsInf(weight, 0) {
			return nil, check.Optionf("the class %s has the weight %v; give a number above 0", cell.Quote(name), weight)
		}
		weights[target.Classes[class]] = weight
	}
	return weights, nil
}
