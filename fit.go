package kernelnet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/memory"
)

// Fit trains a model that predicts one column of t from the others. Rows without
// a label are left out. [Model.Summary] says what was guessed about the columns.
func Fit(ctx context.Context, t *dataset.Table, opts *Options) (*Model, error) {
	j, err := newJob(t, opts)
	if err != nil {
		return nil, err
	}
	m, err := j.fit(ctx, j.table, j.target)
	if err != nil {
		return nil, err
	}
	j.note(m.input.notes(j.table)...)
	m.notes = j.notes
	return m, nil
}

// job is a table and options that have been checked against each other.
type job struct {
	opts     *Options
	table    *dataset.Table // the labelled rows
	target   *dataset.Target
	weights  map[string]float64 // by the target's spelling of each class
	kernel   any
	kind     sampleKind
	columns  dataset.EncoderOptions
	ownUnits bool // the columns are centred only
	notes    check.Notes
}

func newJob(t *dataset.Table, opts *Options) (*job, error) {
	o, err := opts.resolved()
	if err != nil {
		return nil, err
	}
	j := &job{opts: o}
	if j.kernel, j.kind, err = parseKernel(o); err != nil {
		return nil, err
	}
	var notes []string
	if j.table, notes, err = labelled(t, o.Label); err != nil {
		return nil, err
	}
	j.note(notes...)
	if j.target, err = readTarget(j.table, o); err != nil {
		return nil, err
	}
	if j.target.Note != "" {
		j.notes.Add(j.target.Message)
	}
	if j.weights, err = classWeights(j.target, o); err != nil {
		return nil, err
	}
	if j.ownUnits = strings.Contains(o.Kernel, "periodic") && !o.NoScale; j.ownUnits {
		j.note("the columns are centred but not scaled, so that the period, and any σ, are in their own units")
	}
	j.columns = dataset.EncoderOptions{
		Label: j.target.Name, Ignore: o.Ignore, Categorical: o.Categorical, Numeric: o.Numeric,
		NoScale: o.NoScale, MaxMemory: o.MaxMemory,
	}
	return j, j.setAsideMemory(t)
}

func (j *job) note(notes ...string) { j.notes.Add(check.SavedNotes{Notes: notes}.Load()...) }

// withNew appends those of the notes that the list lacks.
func withNew(list []string, notes ...string) []string {
	for _, note := range notes {
		if !slices.Contains(list, note) {
			list = append(list, note)
		}
	}
	return list
}

// labelled returns the rows of t that have a label, and a note of any others.
func labelled(t *dataset.Table, label string) (*dataset.Table, []string, error) {
	if t == nil || t.Len() == 0 {
		return nil, nil, errNoRows
	}
	kept, err := t.Labelled(label)
	if err != nil || kept.Len() == t.Len() {
		return kept, nil, err
	}
	return kept, []string{"left out " + cell.Count(t.Len()-kept.Len(), "row") + " without a label"}, nil
}

var errNoRows = check.Inputf("the table has no rows; give it at least one")

func readTarget(t *dataset.Table, o *Options) (*dataset.Target, error) {
	task := o.Task
	switch {
	case o.Method == KNetPaper && task == dataset.Regress:
		return nil, check.Optionf("the method %s only classifies; to predict a number choose the method %s", KNetPaper, KNet)
	case o.Method == GP && task == dataset.Classify:
		return nil, check.Optionf("the method %s only predicts numbers; to classify choose the method %s", GP, KNet)
	case o.Method == KNetPaper:
		task = dataset.Classify
	case o.Method == GP:
		task = dataset.Regress
	}
	target, err := t.Target(o.Label, task)
	if err != nil && o.Method == GP {
		if guess, guessErr := t.Target(o.Label, dataset.Auto); guessErr == nil && guess.Task == dataset.Classify {
			return nil, check.Inputf("the label %s holds classes, and the method %s only predicts numbers; choose the method %s", cell.Quote(guess.Name), GP, KNet)
		}
	}
	if err != nil || len(target.Classes) != 1 {
		return target, err
	}
	if o.Method == Ridge && task == dataset.Auto {
		if constant, err := t.Target(o.Label, dataset.Regress); err == nil {
			return constant, nil
		}
	}
	return nil, check.Inputf("the label %s has only one class, %s; classification needs at least two, so add rows of another or choose another label",
		cell.Quote(target.Name), cell.Quote(target.Classes[0]))
}

func classWeights(target *dataset.Target, o *Options) (map[string]float64, error) {
	if target.Task == dataset.Regress && (o.Balanced || o.Probability || len(o.ClassWeights) > 0) {
		return nil, check.Optionf("class weights and probabilities need classes, but the label %s is a number to predict; leave them out", cell.Quote(target.Name))
	}
	weights := map[string]float64{}
	for _, name := range slices.Sorted(maps.Keys(o.ClassWeights)) {
		named := dataset.Target{Classes: []string{name}, Labels: []int{0}}
		_, at := named.Match(target.Classes)
		weight := o.ClassWeights[name]
		switch {
		case at[0] >= len(target.Classes):
			return nil, check.Optionf("Options.ClassWeights names %s, which is not a class; the classes are %s", cell.Quote(name), cell.List(target.Classes))
		case !(weight > 0) || math.IsInf(weight, 0):
			return nil, check.Optionf("the class %s has the weight %v; give a number above 0", cell.Quote(name), weight)
		}
		weights[target.Classes[at[0]]] = weight
	}
	return weights, nil
}

// setAsideMemory takes a large table, which the caller still holds, out of the
// memory that the method may use.
func (j *job) setAsideMemory(t *dataset.Table) error {
	limit, size := memory.Limit(j.opts.MaxMemory), memory.Floats(t.Len(), len(t.Names()))
	if size < float64(limit)/32 {
		return nil
	}
	if err := memory.Check(2*size, limit, "holding the table and its encoding", "use fewer rows or columns, or raise Options.MaxMemory"); err != nil {
		return err
	}
	j.opts.MaxMemory = limit - int64(size)
	return nil
}

func (j *job) learnInput(t *dataset.Table) (in input, err error) {
	if in.kind = j.kind; in.kind == rowSamples {
		if in.encoder, err = dataset.NewEncoder(t, &j.columns); err == nil && j.ownUnits {
			in.encoder = in.encoder.Unscaled()
		}
	} else {
		in.column, err = textColumn(t, j.opts.Text, append([]string{j.target.Name}, j.columns.Ignore...))
	}
	return in, err
}

// fit trains on some of the job's rows, whose target must have no empty class.
func (j *job) fit(ctx context.Context, t *dataset.Table, target *dataset.Target) (*Model, error) {
	m := &Model{method: j.opts.Method, label: target.Name, classes: target.Classes, rows: t.Len()}
	p := &problem{kernel: j.kernel, labels: target.Labels, classes: len(target.Classes), values: target.Values}
	for label, class := range target.Classes {
		if weight, ok := j.weights[class]; ok {
			if p.classWeights == nil {
				p.classWeights = map[int]float64{}
			}
			p.classWeights[label] = weight
		}
	}
	j.opts.Progress("fitting", 0, 0)
	var err error
	if m.input, err = j.learnInput(t); err != nil {
		return nil, err
	}
	if p.samples, err = m.input.read(t, nil); err != nil {
		return nil, err
	}
	method, _ := m.find() // the options were checked
	m.estimator, err = method.fit(ctx, p, j.opts)
	if errors.Is(err, fault.ErrMemory) && (m.method == GP || m.method == Ridge && j.opts.Features == 0) {
		return nil, fmt.Errorf("%w (to give the method %s landmarks, set Options.Features)", err, Ridge)
	}
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	return m, nil
}
