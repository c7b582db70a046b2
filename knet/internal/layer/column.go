package layer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/knet/internal/columns"
)

// Column is a layer that sums the effects of single inputs, pairs and triples. Its W has
// a 1 for each column that it reads.
type Column struct {
	Head
	Model  *columns.Model
	Link   Link
	Gain   float64
	scores int
}

// NewColumn returns the layer of a model on the inputs of rows so wide. The terms, which
// it keeps, index those inputs.
func NewColumn(kind Kind, m *columns.Model, k Link, terms [][]int, inputs []columns.Input, width int) *Column {
	l := &Column{Model: m, Link: k}
	l.Diagonal = make([]float64, width)
	for _, term := range terms {
		for i, g := range term {
			term[i] = inputs[g].Column
			for j := range inputs[g].Width {
				l.Diagonal[term[i]+j] = 1
			}
		}
	}
	l.Record = Record{
		Kind: kind, Kernel: "matern12", Sigma: 1, Stop: Converged,
		Width: l.Width(), Features: max(1, m.Cells()), Terms: terms,
	}
	return l
}

// Link turns the sums of effects into scores. Unless Unit is set, the score is the sum s.
// Otherwise the effects multiply: the target is exp(s) times its mean.
type Link struct {
	// Unit is the target's mean over its standard deviation.
	Unit float64 `json:"unit,omitempty"`
	// Limit, if set, keeps an odd row's effects from adding up without bound. With a
	// Unit it is the highest sum, and otherwise the longest lead of one class over another.
	Limit float64 `json:"limit,omitempty"`
}

func (k Link) limit(sums []float64) {
	switch {
	case k.Limit == 0:
	case k.Unit != 0:
		sums[0] = min(sums[0], k.Limit)
	case len(sums) == 1:
		sums[0] = max(-k.Limit, min(sums[0], k.Limit))
	default:
		floor := floats.Max(sums) - k.Limit
		for c, sum := range sums {
			sums[c] = max(sum, floor)
		}
		floats.AddConst(-floats.Sum(sums)/float64(len(sums)), sums)
	}
}

// Slope returns the derivative of one row's scores in its sums.
func (k Link) Slope(sums []float64) float64 {
	if k.Unit == 0 {
		return 1
	}
	return k.Unit * math.Exp(sums[0])
}

// Score stores the free scores of one row, from the sums that begin what was learned of it.
func (k Link) Score(dst, sums []float64) {
	if copy(dst, sums); k.Unit != 0 {
		dst[0] = k.Slope(sums) - k.Unit
	}
}

// Answer turns one row's sums into its free scores, within the limit.
func (k Link) Answer(sums []float64) {
	k.limit(sums)
	k.Score(sums, sums)
}

// LearnRows stores what a model makes of each raw row: its sums and then, if dst has room, each input's own effect on each.
func (k Link) LearnRows(m *columns.Model, dst, x blas64.General, s *columns.Scratch) {
	m.Eval(dst, x, s)
	for i := 0; k.Limit != 0 && i < x.Rows; i++ {
		k.limit(dense.Row(dst, i)[:m.Outputs()])
	}
}

// Learn is [Link.LearnRows] for one row.
func (k Link) Learn(m *columns.Model, dst, row []float64, s *columns.Scratch) {
	k.LearnRows(m, dense.Of(1, len(dst), dst), dense.Of(1, len(row), row), s)
}

// Learned returns the number of those values.
func (l *Column) Learned() int { return (1 + l.Model.Inputs()) * l.Model.Outputs() }

func (l *Column) forward(_ backend.Backend, s *Signals) {
	kept := l.Model.Outputs()
	if s.keepLearned {
		kept = l.Learned()
	}
	s.learned = dense.Resize(&s.learned.Data, s.raw.Rows, kept)
	l.Link.LearnRows(l.Model, s.learned, s.raw, &s.columns)
	own := dense.Resize(&s.steps, 1, l.Model.Outputs()).Data
	floats.Scale(l.Carry, s.scores.Data)
	for i := range s.raw.Rows {
		l.Link.Score(own, dense.Row(s.learned, i))
		addFree(dense.Row(s.scores, i), l.Gain, own)
	}
	s.output = s.scores
}

func (l *Column) Join(carry, share float64, scores int) {
	l.Carry, l.Gain, l.scores = carry, share, scores
}
func (l *Column) Outputs() int             { return l.scores }
func (l *Column) on(backend.Backend) Layer { return l }

func (l *Column) save(w *container.Writer) savedLayer {
	return savedLayer{
		Record: l.Record, Diagonal: w.Vector(l.Diagonal), Carry: l.Carry,
		Columns: l.Model.Save(w), Link: l.Link, Gain: l.Gain,
	}
}

func loadColumn(saved savedLayer, r *container.Reader, scores int) Layer {
	l := &Column{Head: saved.head(r, Raw), Model: new(columns.Model), Link: saved.Link, Gain: saved.Gain, scores: scores}
	if saved.Columns != nil {
		l.Model = saved.Columns.Load(r)
	}
	if l.Record.Kind == CorrectionKind { // release 2 left this unsaid
		l.Carry = 1
	}
	return l
}

func (l *Column) fits(at place) bool {
	outside := func(column int) bool { return column < 0 || column >= at.columns }
	return !slices.ContainsFunc(slices.Concat(l.Record.Terms...), outside) &&
		l.reads(at.columns) && l.Model.Reads(at.columns) && l.Model.Outputs() == FreeScores(at.scores)
}
