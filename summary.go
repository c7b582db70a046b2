package kernelnet

import (
	"cmp"
	"maps"
	"slices"
	"sort"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/front/estimator"
	"github.com/kernelnet/kernelnet/knet"
)

// Summary describes a model. Fields that do not apply to its method are zero.
type Summary struct {
	Method Method `json:"method"`
	// Task is that of a model without a label. See [Model.Task].
	Task    string   `json:"task,omitempty"`
	Label   string   `json:"label"`
	Classes []string `json:"classes,omitempty"`
	// Probabilities reports whether predictions come with them.
	Probabilities bool `json:"probabilities"`
	// Rows counts the training rows, and Columns names the inputs.
	Rows    int      `json:"rows"`
	Columns []string `json:"columns"`
	// Time and Group name the columns that were taken for the rows' time and group, if any.
	Time  string `json:"time,omitempty"`
	Group string `json:"group,omitempty"`
	// Loss is empty for classes and for the squared error. Exposure names the one of Columns,
	// if any, that multiplies the predictions.
	Loss     string `json:"loss,omitempty"`
	Exposure string `json:"exposure,omitempty"`
	// Quantiles are the levels of the loss "quantile", ascending.
	Quantiles []float64 `json:"quantiles,omitempty"`
	// Increasing and Decreasing name the columns that move the prediction, or the chance of the class Positive, one way only.
	Increasing []string `json:"increasing,omitempty"`
	Decreasing []string `json:"decreasing,omitempty"`
	Positive   string   `json:"positive,omitempty"`
	// HeldOut scores the training rows that a network set aside. With groups, the new come
	// first and then the known. The layers' scores are of the same split as the first.
	HeldOut []HeldOutScores `json:"held_out,omitempty"`

	// Layers are a network's, and Stop says why it has no more.
	Layers []knet.Layer `json:"layers,omitempty"`
	Stop   knet.Stop    `json:"stop,omitempty"`
	// Easier are the networks for rows that are easier than those of the first HeldOut.
	Easier []knet.Network `json:"easier,omitempty"`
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

// HeldOutScores are of rows that the fit predicted without having learned from them.
type HeldOutScores struct {
	Judging
	Rows int `json:"rows"`
	// Scores has "accuracy" and "log_loss", or "rmse", "r2" and any other loss. See [Metrics].
	Scores map[string]float64 `json:"scores"`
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
		Method: m.method, Task: m.task, Label: m.label, Classes: m.Classes(), Probabilities: d.Probabilities,
		Rows: m.rows, Columns: m.input.Columns(), Layers: d.Layers, Stop: d.Stop, Kernel: d.Kernel, Values: d.Values,
		Notes: notes.Texts(), Messages: notes, Time: m.time, Group: m.group, Loss: d.Loss.Name, Quantiles: d.Loss.Levels, Exposure: m.exposure,
	}
	o := m.Options()
	s.Increasing, s.Decreasing, s.Positive = o.Increasing, o.Decreasing, o.Positive
	for _, held := range m.scores {
		held.Scores = maps.Clone(held.Scores)
		s.HeldOut = append(s.HeldOut, held)
	}
	if d.Layers != nil {
		s.Easier = d.Easier
		s.Weights = slices.DeleteFunc(inputWeights(m.Encoder().Inputs(), d), func(w Weight) bool { return m.exposure != "" && w.Column == m.exposure })
		s.Terms = m.input.NameTerms(d.Layers[0].Terms)
	}
	return s
}

// inputShares returns the importance of each input, in order.
func inputShares(inputs []dataset.Input, d estimator.Description) []float64 {
	shares := make([]float64, len(inputs))
	d.ColumnWeights(func(column int, share float64) {
		shares[sort.Search(len(inputs), func(i int) bool { return inputs[i].Offset > column })-1] += share
	})
	return shares
}

func inputWeights(inputs []dataset.Input, d estimator.Description) (weights []Weight) {
	for i, share := range inputShares(inputs, d) {
		weights = append(weights, Weight{inputs[i].Name, share})
	}
	slices.SortStableFunc(weights, func(a, b Weight) int { return cmp.Compare(b.Share, a.Share) })
	return weights
}
