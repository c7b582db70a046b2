package kernelnet

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/estimator"
)

// Spread chooses which standard deviation a Gaussian process predicts.
type Spread int

const (
	// NoSpread predicts the mean alone, which is much quicker.
	NoSpread Spread = iota
	// WithNoise is the standard deviation of a new observation.
	WithNoise
	// WithoutNoise is that of the underlying function.
	WithoutNoise
)

// PredictOptions are the settings of [Model.Predict]. Nil options work.
type PredictOptions struct {
	// Spread asks the method GP for standard deviations.
	Spread Spread
	// Warnings, if set, counts filled cells over a series of calls.
	Warnings *dataset.Warnings
	// MaxMemory is the limit in bytes, the table included. The default is a share
	// of the machine's memory.
	MaxMemory int64
}

// Predictions hold one prediction for each row of a table.
type Predictions struct {
	// Labels holds each row's index into Classes. Probabilities has a column for
	// each class, and is nil if the model has none.
	Classes       []string
	Labels        []int
	Probabilities *mat.Dense

	// Values holds each row's number. SD is nil unless it was asked for.
	Values, SD []float64

	// Notes tell of missing cells and unseen categories.
	Notes []string
}

// A Prediction is the answer for one record.
type Prediction struct {
	// Class is the predicted class, and Probabilities, if the model has them,
	// follow the order of [Model.Classes].
	Class         string
	Probabilities []float64
	// Value is the predicted number, or the index of Class in [Model.Classes].
	Value float64
	// Notes tell of missing cells and unseen categories.
	Notes []string
}

// blockCells bounds the encoded rows that Predict holds at once.
const blockCells = 1 << 21

// Predict predicts every row of t. Columns are matched by name, and others are
// ignored. A missing cell or an unseen category takes the training mean.
func (m *Model) Predict(ctx context.Context, t *dataset.Table, opts *PredictOptions) (*Predictions, error) {
	o := *cmp.Or(opts, new(PredictOptions))
	switch {
	case m.estimator == nil:
		return nil, errNotFitted
	case t == nil || t.Len() == 0:
		return nil, errNoRows
	case o.Spread != NoSpread && m.method != GP:
		return nil, check.Optionf("only the method %s predicts a standard deviation, and this model is %s", GP, m.method)
	case o.Warnings == nil:
		o.Warnings = new(dataset.Warnings)
	}
	n := t.Len()
	need := memory.Floats(n, len(t.Names())+len(m.classes))
	if err := memory.Check(need, o.MaxMemory, "holding the probabilities", "predict fewer rows at a time"); err != nil {
		return nil, err
	}
	all, size := &Predictions{Classes: m.Classes()}, max(64, blockCells/max(m.input.Width(), len(m.classes), 1))
	for lo := 0; lo < n; lo += size {
		block := t
		if n > size {
			block = t.Rows(dense.Span(lo, min(n, lo+size)))
		}
		if err := m.predictBlock(ctx, block, &o, all, n); err != nil {
			return nil, err
		}
	}
	// Inputs or saved weights of a huge size can overflow.
	for row := range n {
		if !all.row(row).isFinite() || all.SD != nil && !isFinite(all.SD[row]) {
			return nil, errOverflow(t.Locate(row))
		}
	}
	all.Notes = o.Warnings.Notes()
	return all, nil
}

// predictBlock appends the predictions of t to all, which will have n rows.
func (m *Model) predictBlock(ctx context.Context, t *dataset.Table, o *PredictOptions, all *Predictions, n int) error {
	x, err := m.input.Read(t, o.Warnings)
	if err != nil {
		return err
	}
	if o.Spread != NoSpread {
		posterior, err := m.estimator.(estimator.Process).Posterior(ctx, x, o.MaxMemory)
		if err != nil {
			return err
		}
		sd := posterior.NoisySD
		if o.Spread == WithoutNoise {
			sd = posterior.SD
		}
		all.Values, all.SD = append(all.Values, posterior.Mean...), append(all.SD, sd...)
		return nil
	}
	out, err := m.estimator.Predict(ctx, x)
	if err != nil {
		return err
	}
	if out.Probabilities != nil {
		if all.Probabilities == nil {
			all.Probabilities = mat.NewDense(n, len(m.classes), nil)
		}
		dense.Copy(dense.Rows(all.Probabilities.RawMatrix(), len(all.Labels), len(all.Labels)+t.Len()), out.Probabilities.RawMatrix())
	}
	all.Labels, all.Values = append(all.Labels, out.Labels...), append(all.Values, out.Values...)
	return nil
}

func (p Prediction) isFinite() bool { return isFinite(p.Value + floats.Sum(p.Probabilities)) }
func isFinite(v float64) bool       { return !math.IsNaN(v) && !math.IsInf(v, 0) }

func errOverflow(place fault.Place) error {
	return check.Numericalf("%s: the prediction overflows; check that the values are in the units of the training rows", place)
}

// PredictRecord predicts one row of raw text, keyed by column name. Every input
// column must be present, though its cell may be empty.
func (m *Model) PredictRecord(record map[string]string) (Prediction, error) {
	if m.estimator == nil {
		return Prediction{}, errNotFitted
	}
	if m.input.Encoder == nil {
		return m.predictCell(record)
	}
	var warnings dataset.Warnings
	row := make([]float64, m.input.Width())
	if err := m.input.Encoder.EncodeRecord(row, record, &warnings); err != nil {
		return Prediction{}, err
	}
	value, probabilities, err := m.estimator.PredictRow(row)
	if err != nil {
		return Prediction{}, err
	}
	p := Prediction{Value: value, Probabilities: probabilities, Notes: warnings.Notes()}
	if !p.isFinite() {
		return Prediction{}, errOverflow(fault.Place{File: "the record"})
	}
	return m.named(p), nil
}

// predictCell predicts from the one cell that a string or graph kernel reads.
func (m *Model) predictCell(record map[string]string) (Prediction, error) {
	text, ok := record[m.input.Column]
	if !ok {
		return Prediction{}, check.Inputf("the record lacks column %s; give it", check.Column(m.input.Column))
	}
	t, err := dataset.FromRecords([]string{m.input.Column}, [][]string{{text}})
	if err != nil {
		return Prediction{}, err
	}
	all, err := m.Predict(context.Background(), t.WithSource("the record", nil), nil)
	if err != nil {
		return Prediction{}, err
	}
	return m.named(all.row(0)), nil
}

func (p *Predictions) row(i int) Prediction {
	switch {
	case p.Labels == nil:
		return Prediction{Value: p.Values[i]}
	case p.Probabilities == nil:
		return Prediction{Value: float64(p.Labels[i])}
	}
	return Prediction{Value: float64(p.Labels[i]), Probabilities: p.Probabilities.RawRowView(i)}
}

// named spells out the class whose index p has.
func (m *Model) named(p Prediction) Prediction {
	if m.classes != nil {
		p.Class = m.classes[int(p.Value)]
	}
	return p
}
