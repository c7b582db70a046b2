package kernelnet

import (
	"context"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/gp"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/front/estimator"
	"github.com/kernelnet/kernelnet/internal/front/folds"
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
	// Interval, such as 0.9, asks for bounds that hold that share of new targets. The
	// methods KNet and GP have them.
	Interval float64
	// Threshold, if it names a class, replaces the choice of the most probable one.
	Threshold Threshold
	// Novelty asks how like the training rows each row is.
	Novelty bool
	// Warnings, if set, counts filled cells over a series of calls.
	Warnings *dataset.Warnings
	// MaxMemory is the limit in bytes, the table included. The default is a share
	// of the machine's memory.
	MaxMemory int64
}

// A Threshold predicts Class for each row that has at least this Probability of it, and
// the most probable of the other classes for the rest.
type Threshold struct {
	Class       string
	Probability float64
}

// blockCells and blockMostRows bound the encoded rows that Predict holds at once.
const blockCells, blockMostRows = 1 << 19, 1 << 14

// blockStorage lends them their memory, since a new matrix would cost more than encoding does.
var blockStorage = sync.Pool{New: func() any { return new([]float64) }}

func (m *Model) blockRows() int {
	return max(64, min(blockMostRows, blockCells/max(m.input.Cells(), len(m.classes), 1)))
}

// Predict predicts every row of t. Columns are matched by name, and others are
// ignored. The method KNet learns what a missing cell means in each column that had
// some in training. Any other missing cell, or an unseen category, counts as average.
func (m *Model) Predict(ctx context.Context, t *dataset.Table, opts *PredictOptions) (*Predictions, error) {
	r, err := m.newRequest(opts)
	if err != nil {
		return nil, err
	}
	if t == nil || t.Len() == 0 {
		return nil, folds.ErrNoRows
	}
	n := t.Len()
	need := memory.Floats(n, len(t.Names())+len(m.classes))
	if err := memory.Check(need, r.MaxMemory, "holding the probabilities", "predict fewer rows at a time"); err != nil {
		return nil, err
	}
	all, size := &Predictions{Classes: m.Classes()}, m.blockRows()
	storage, threads := blockStorage.Get().(*[]float64), auto.Or(m.backend).Threads()
	for lo := 0; lo < n; lo += size {
		block := t
		if n > size {
			block = t.Rows(dense.Span(lo, min(n, lo+size)))
		}
		p, err := r.predict(ctx, block.Locate, func() (any, error) { return m.input.ReadIn(storage, block, threads, r.Warnings) })
		if err != nil {
			return nil, err
		}
		all.extend(p, n)
	}
	blockStorage.Put(storage) // not after a failure, when abandoned work may still read it
	all.Notes = r.notes(r.Warnings)
	return all, nil
}

// PredictRecord predicts one row of raw text, keyed by column name. Every input
// column must be present, though its cell may be empty.
func (m *Model) PredictRecord(record map[string]string) (Prediction, error) {
	return m.PredictOne(context.Background(), record, nil)
}

// PredictOne is like [Model.PredictRecord], with options. The record is a struct as
// [dataset.FromStructs] takes them, a map[string]string, or a map[string]any as encoding/json
// decodes an object, in which null is a missing cell.
func (m *Model) PredictOne(ctx context.Context, record any, opts *PredictOptions) (Prediction, error) {
	r, err := m.newRequest(opts)
	if err != nil {
		return Prediction{}, err
	}
	read := func() (any, error) { return m.input.ReadRecord(record, r.Warnings) }
	var p Prediction
	if opts == nil && m.Encoder() != nil && !m.input.IsSparse() && m.severalQuantiles() == nil && m.Components() == nil { // the quick path
		samples, err := read()
		if err != nil {
			return Prediction{}, err
		}
		if p.Value, p.Probabilities, err = m.estimator.PredictRow(samples.(*mat.Dense).RawRowView(0)); err != nil {
			return Prediction{}, err
		}
		if !p.isFinite() {
			return Prediction{}, errOverflow(estimator.Record)
		}
	} else {
		all, err := r.predict(ctx, inRecord, read)
		if err != nil {
			return Prediction{}, err
		}
		p = all.row(0)
	}
	p.Notes, p.Blank, p.Unseen = r.notes(r.Warnings), r.Warnings.Blank(), r.Warnings.Unseen()
	return m.named(p), nil
}

// PredictMany is like [Model.PredictOne] for each of a list of records, and several times as
// fast. Each prediction has its own notes, so the Warnings of opts are not used. The error
// for a bad record has its position, from 1, as the Row of its [fault.Place].
func (m *Model) PredictMany(ctx context.Context, records []map[string]any, opts *PredictOptions) ([]Prediction, error) {
	r, err := m.newRequest(opts)
	if err != nil {
		return nil, err
	}
	r.Warnings = &dataset.Warnings{FromNearest: r.Warnings.FromNearest}
	all := make([]Prediction, 0, len(records))
	for block := range slices.Chunk(records, m.blockRows()) {
		first, warnings := len(all), make([]dataset.Warnings, len(block))
		locate := func(row int) fault.Place { return fault.Place{Row: first + row + 1} }
		p, err := r.predict(ctx, locate, func() (any, error) {
			return m.input.ReadRecords(block, locate, warnings, r.Warnings.Filled)
		})
		if err != nil {
			return nil, err
		}
		for row := range block {
			one := m.named(p.row(row))
			warnings[row].FromNearest = r.Warnings.FromNearest
			one.Probabilities, one.Notes = slices.Clip(one.Probabilities), r.notes(&warnings[row])
			one.Blank, one.Unseen = warnings[row].Blank(), warnings[row].Unseen()
			all = append(all, one)
		}
	}
	return all, nil
}

// Joint returns the posterior of the method GP at all rows of t together: the covariance
// of the underlying function, and draws of it. It uses the Warnings and MaxMemory of opts.
// What a row's missing inputs leave unknown adds to its own variance alone.
func (m *Model) Joint(ctx context.Context, t *dataset.Table, opts *PredictOptions) (*gp.Joint, error) {
	r, err := m.newRequest(opts)
	switch {
	case err != nil:
		return nil, err
	case m.method != GP || m.classes != nil:
		return nil, check.Optionf("a covariance and draws need the method %s, and a number to predict", GP)
	case t == nil || t.Len() == 0:
		return nil, folds.ErrNoRows
	}
	samples, err := m.input.Read(t, r.Warnings)
	if err != nil {
		return nil, err
	}
	joint, err := m.estimator.(estimator.Process).Joint(ctx, samples, r.MaxMemory)
	if err != nil || r.Warnings.Notes() == nil {
		return joint, err
	}
	p, err := m.Predict(ctx, t, &PredictOptions{Spread: WithoutNoise, MaxMemory: r.MaxMemory})
	if err != nil {
		return nil, err
	}
	for i, sd := range p.SD {
		joint.Covariance.SetSym(i, i, max(joint.Covariance.At(i, i), sd*sd))
	}
	return joint, nil
}

func inRecord(int) fault.Place { return estimator.Record }

// named spells out the class whose index p has.
func (m *Model) named(p Prediction) Prediction {
	if m.classes != nil {
		p.Class = m.classes[int(p.Value)]
	}
	return p
}
