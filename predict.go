package kernelnet

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/memory"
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
	// MaxMemory is the limit in bytes. The default is a share of the machine's memory.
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

// factorer is an estimator whose standard deviations need a large matrix.
type factorer interface {
	Factor(ctx context.Context, maxMemory int64) error
}

// blockCells bounds the encoded rows that Predict holds at once.
const blockCells = 1 << 21

// Predict predicts every row of t. Columns are matched by name, and others are
// ignored. A missing cell or an unseen category takes the training mean.
func (m *Model) Predict(ctx context.Context, t *dataset.Table, opts *PredictOptions) (*Predictions, error) {
	var o PredictOptions
	if opts != nil {
		o = *opts
	}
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
	if err := memory.Check(memory.Floats(n, len(m.classes)), o.MaxMemory, "holding the probabilities", "predict fewer rows at a time"); err != nil {
		return nil, err
	}
	if process, ok := m.estimator.(factorer); ok && o.Spread != NoSpread {
		if err := process.Factor(ctx, o.MaxMemory); err != nil {
			return nil, err
		}
	}
	all, size := &Predictions{Classes: m.Classes()}, max(64, blockCells/max(m.input.width(), len(m.classes), 1))
	for lo := 0; lo < n; lo += size {
		block := t
		if n > size {
			block = t.Rows(span(lo, min(n, lo+size)))
		}
		x, err := m.input.read(block, o.Warnings)
		if err != nil {
			return nil, err
		}
		p, err := m.estimator.predict(ctx, x, o.Spread)
		if err != nil {
			return nil, err
		}
		if err := p.checkFinite(block.Place); err != nil {
			return nil, err
		}
		all.extend(p, n)
	}
	all.Notes = o.Warnings.Notes()
	return all, nil
}

// checkFinite catches an overflow, from inputs or saved weights of a huge size.
func (p *Predictions) checkFinite(place func(row int) string) error {
	for row := range max(len(p.Labels), len(p.Values)) {
		if !p.row(row).isFinite() || p.SD != nil && !isFinite(p.SD[row]) {
			return errOverflow(place(row))
		}
	}
	return nil
}

func (p Prediction) isFinite() bool { return isFinite(p.Value + floats.Sum(p.Probabilities)) }
func isFinite(v float64) bool       { return !math.IsNaN(v) && !math.IsInf(v, 0) }

func errOverflow(place string) error {
	return check.Numericalf("%s: the prediction overflows; check that the values are in the units of the training rows", place)
}

// extend appends the next block of rows, out of n in all.
func (p *Predictions) extend(block *Predictions, n int) {
	if block.Probabilities != nil {
		if p.Probabilities == nil {
			p.Probabilities = mat.NewDense(n, len(p.Classes), nil)
		}
		for i := range block.Labels {
			p.Probabilities.SetRow(len(p.Labels)+i, block.Probabilities.RawRowView(i))
		}
	}
	p.Labels = append(p.Labels, block.Labels...)
	p.Values = append(p.Values, block.Values...)
	p.SD = append(p.SD, block.SD...)
}

// PredictRecord predicts one row of raw text, keyed by column name. Every input
// column must be present, though its cell may be empty.
func (m *Model) PredictRecord(record map[string]string) (Prediction, error) {
	if m.estimator == nil {
		return Prediction{}, errNotFitted
	}
	if m.input.encoder == nil {
		return m.predictCell(record)
	}
	var warnings dataset.Warnings
	row := make([]float64, m.input.width())
	if err := m.input.encoder.EncodeRecord(row, record, &warnings); err != nil {
		return Prediction{}, err
	}
	p, err := predictRow(m.estimator, row)
	if err != nil {
		return Prediction{}, err
	}
	if !p.isFinite() {
		return Prediction{}, errOverflow("the record")
	}
	p.Notes = warnings.Notes()
	return m.named(p), nil
}

// predictCell predicts from the one cell that a string or graph kernel reads.
func (m *Model) predictCell(record map[string]string) (Prediction, error) {
	text, ok := record[m.input.column]
	if !ok {
		return Prediction{}, check.Inputf("the record lacks column %s; give it", cell.Quote(m.input.column))
	}
	t, err := dataset.FromRecords([]string{m.input.column}, [][]string{{text}})
	if err != nil {
		return Prediction{}, err
	}
	all, err := m.Predict(context.Background(), t.WithSource("the record", nil), nil)
	if err != nil {
		return Prediction{}, err
	}
	return m.named(all.row(0)), nil
}

func predictRow(e estimator, row []float64) (Prediction, error) {
	if quick, ok := e.(rowEstimator); ok {
		return quick.predictRow(row)
	}
	all, err := e.predict(context.Background(), samples{rows: mat.NewDense(1, len(row), row)}, NoSpread)
	if err != nil {
		return Prediction{}, err
	}
	return all.row(0), nil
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

// span returns lo, lo+1, …, hi-1.
func span(lo, hi int) []int {
	s := make([]int, hi-lo)
	for i := range s {
		s[i] = lo + i
	}
	return s
}
