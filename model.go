// Package kernelnet trains kernel models on tables, and saves and serves them.
//
// A [Model] joins a method (a Kernel Dependence Network, an SVM, kernel ridge or
// a Gaussian process) to the encoding of its columns, so it predicts from raw
// cells matched by name. It reads and writes the same files as the program knet.
//
// To work on gonum matrices directly, use the packages knet, svm and gp. The
// packages hsic, mmd and ica test and unmix data, and tablestat runs those tests
// on the named columns of a table.
//
// Errors are of the kinds in package fault, or the context's error.
package kernelnet

import (
	"cmp"
	"slices"
	"sort"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/front/estimator"
	"github.com/kernelnet/kernelnet/internal/front/insight"
	"github.com/kernelnet/kernelnet/knet"
)

// A Model is a fitted method and the encoding of its columns. It comes from
// [Fit] or [Load], and is immutable and safe for concurrent use.
type Model struct {
	method    Method
	label     string
	classes   []string // nil for a numeric target
	rows      int
	notes     check.Notes
	input     estimator.Input
	estimator estimator.Estimator
	kit       insight.Kit
	backend   backend.Backend // nil for the default
	heldOut   *Validation     // without its scores; never saved
}

func (m *Model) findMethod() (estimator.Method, bool) {
	return estimator.Find(string(m.method), m.input.Kind, m.classes != nil)
}

var errNotFitted = check.Inputf("the model is empty; get one from Fit or Load")

// Classes returns the sorted classes as the training table spelled them, or nil
// if m predicts numbers.
func (m *Model) Classes() []string { return slices.Clone(m.classes) }

// Encoder returns the encoding of the input columns, or nil if the kernel
// compares strings or graphs.
func (m *Model) Encoder() *dataset.Encoder { return m.input.Encoder }

// Reading returns how the text of the training table was read. Records are read the
// same way, and [dataset.Reading.FromRecords] makes a table so.
func (m *Model) Reading() dataset.Reading {
	if m.input.Encoder != nil {
		return m.input.Encoder.Reading()
	}
	r := m.input.Reading
	r.Missing, r.NotMissing = slices.Clone(r.Missing), slices.Clone(r.NotMissing)
	return r
}

// Estimator returns the method's own model, such as a *knet.Model or an
// *svm.Model. It takes the rows that [Model.Encoder] gives, and its labels are
// indices into [Model.Classes]. For Ridge and GP on classes it is a []any of
// models, one for each class against the rest.
func (m *Model) Estimator() any {
	if m.estimator == nil {
		return nil
	}
	return m.estimator.Unwrap()
}

// WithBackend returns a copy of m that predicts on be, or on the default if be is nil.
func (m *Model) WithBackend(be backend.Backend) *Model {
	c := *m
	c.backend = be
	if m.estimator != nil {
		c.estimator = m.estimator.WithBackend(be)
	}
	return &c
}

// HeldOut scores what the fit itself predicted for training rows that it had set aside.
// Of the result, only Predictions, Truth, Weights and Pooled are set. Those rows helped to
// choose the model and its intervals, so [CrossValidate] is stricter.
//
// It returns nil unless m comes straight from [Fit] with the method KNet.
func (m *Model) HeldOut() *Validation {
	if m.heldOut == nil {
		return nil
	}
	v := *m.heldOut
	v.Pooled = scoring{weights: v.Weights, interval: usualInterval}.score(v.Predictions, v.Truth)
	return &v
}

// Summary describes a model. Fields that do not apply to its method are zero.
type Summary struct {
	Method  Method   `json:"method"`
	Label   string   `json:"label"`
	Classes []string `json:"classes,omitempty"`
	// Probabilities reports whether predictions come with them.
	Probabilities bool `json:"probabilities"`
	// Rows counts the training rows, and Columns names the inputs.
	Rows    int      `json:"rows"`
	Columns []string `json:"columns"`

	// Layers are a network's, and Stop says why it has no more.
	Layers []knet.Layer `json:"layers,omitempty"`
	Stop   knet.Stop    `json:"stop,omitempty"`
	// Terms names the inputs of each term of a network's column layer, the most telling term first.
	Terms [][]string `json:"terms,omitempty"`
	// Weights gives each input's importance to a network, largest first. See [knet.Model.ColumnWeights].
	Weights []Weight `json:"weights,omitempty"`

	// Kernel is an expression with every parameter filled in.
	Kernel string `json:"kernel,omitempty"`
	// Values holds the method's other settings and results, such as "c" and "lambda".
	Values map[string]float64 `json:"values,omitempty"`

	// Notes say what was guessed, left out or filled in, and whether a solver
	// stopped at its limit.
	Notes []string `json:"notes,omitempty"`
	// Messages holds the same notes in a form that a program can reword. See [fault.Message].
	Messages []fault.Message `json:"-"`
}

// Weight is the share of one input column. It is the sum over the column's categories or words.
type Weight struct {
	Column string  `json:"column"`
	Share  float64 `json:"share"`
}

// Summary describes m.
func (m *Model) Summary() Summary {
	if m.estimator == nil {
		return Summary{}
	}
	notes, d := slices.Clone(m.notes), m.estimator.Describe()
	if m.Encoder() != nil {
		notes.Add(m.Encoder().Messages()...)
	}
	notes.Add(d.Notes...)
	s := Summary{
		Method: m.method, Label: m.label, Classes: m.Classes(), Probabilities: d.Probabilities,
		Rows: m.rows, Columns: m.input.Columns(), Layers: d.Layers, Stop: d.Stop, Kernel: d.Kernel, Values: d.Values,
		Notes: notes.Texts(), Messages: notes,
	}
	if d.Layers != nil {
		s.Weights = inputWeights(m.Encoder().Inputs(), d)
		s.Terms = m.input.NameTerms(d.Layers[0].Terms)
	}
	return s
}

func inputWeights(inputs []dataset.Input, d estimator.Description) []Weight {
	weights := make([]Weight, len(inputs))
	for i, in := range inputs {
		weights[i].Column = in.Name
	}
	d.ColumnWeights(func(column int, share float64) {
		next := sort.Search(len(inputs), func(i int) bool { return inputs[i].Offset > column })
		weights[next-1].Share += share
	})
	slices.SortStableFunc(weights, func(a, b Weight) int { return cmp.Compare(b.Share, a.Share) })
	return weights
}
