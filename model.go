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
	"maps"
	"slices"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/front/estimator"
	"github.com/kernelnet/kernelnet/internal/front/insight"
	"github.com/kernelnet/kernelnet/internal/front/option"
)

// A Model is a fitted method and the encoding of its columns. It comes from
// [Fit] or [Load], and is immutable and safe for concurrent use.
type Model struct {
	method      Method
	task        string // of a model without a label
	label       string
	classes     []string // nil for a numeric target
	rows        int
	options     option.Saved
	metadata    map[string]string
	time, group string // the columns by which it was judged
	exposure    string // the input that multiplies the predictions
	scores      []HeldOutScores
	notes       check.Notes
	input       estimator.Input
	estimator   estimator.Estimator
	kit         insight.Kit
	laterKit    func() insight.Kit // see learnKit
	backend     backend.Backend    // nil for the default
	parts       []*Model           // of several labels; then no other field is set
	heldOut     *Validation        // without its scores; never saved
}

func (m *Model) findMethod() (estimator.Method, bool) {
	if m.task == taskNovelty {
		return estimator.Method{Load: m.loadNovelty}, m.input.Kind == estimator.Rows
	} else if m.task != "" {
		return estimator.FindUnlabelled(m.task, m.input.Kind)
	}
	return estimator.Find(string(m.method), m.input.Kind, m.classes != nil)
}

var errNotFitted = check.Inputf("the model is empty; get one from Fit or Load")

// Classes returns the sorted classes as the training table spelled them, or nil
// if m predicts numbers.
func (m *Model) Classes() []string { return slices.Clone(m.classes) }

// Options returns the options that m was fitted with, less those of the run, such as Backend.
// Of a model from release 1 or 2, or from LIBSVM, it knows only Method, Label, Task and Probability.
func (m *Model) Options() *Options {
	o := &Options{Method: m.method, Label: m.label, Task: dataset.Regress}
	if m.task == taskNovelty {
		o.Task = dataset.Novelty
	} else if m.task != "" {
		o.Task = dataset.Auto
	} else if m.classes != nil {
		o.Task, o.Probability = dataset.Classify, m.method == SVM && m.hasProbabilities()
	}
	_ = m.options.Restore(o) // loading has tried it
	return o
}

// Metadata returns what [Model.WithMetadata] was given.
func (m *Model) Metadata() map[string]string { return maps.Clone(m.metadata) }

// WithMetadata returns a copy of m that keeps some texts of the caller's, in its file too.
// No prediction depends on them. Of several labels, each part has its own.
func (m *Model) WithMetadata(metadata map[string]string) *Model {
	c := *m
	c.metadata = maps.Clone(metadata)
	return &c
}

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
// models, one for each class against the rest. With an exposure, those two methods' own
// models predict the rate, from rows that have 0 in its column.
func (m *Model) Estimator() any {
	if m.estimator == nil {
		return nil
	}
	return m.estimator.Unwrap()
}

// WithBackend returns a copy of m that predicts on be, or on the default if be is nil.
func (m *Model) WithBackend(be backend.Backend) *Model {
	c := *m
	c.backend, c.parts = be, nil
	for _, part := range m.parts {
		c.parts = append(c.parts, part.WithBackend(be))
	}
	if m.estimator != nil {
		c.estimator = m.estimator.WithBackend(be)
	}
	return &c
}
