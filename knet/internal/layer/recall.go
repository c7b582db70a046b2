package layer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// Recall is a layer that adds an effect to a row that training saw. Its W has a 1 for each column that it reads.
type Recall struct {
	Head
	Keys    []float64 // sorted
	Effects blas64.General
}

// Key returns a hash of a raw row, which is a whole number below 2⁵³.
func (l *Recall) Key(row []float64) float64 {
	var h uint64
	for j, read := range l.Diagonal {
		if read != 0 {
			h = (h + 1 + uint64(math.Float32bits(float32(row[j])+0))) * 0x9e3779b97f4a7c15 // −0 + 0 is 0
			h ^= h >> 32
		}
	}
	return float64(h >> 11)
}

// effect returns that of a raw row, or nil if training did not see it.
func (l *Recall) effect(row []float64) []float64 {
	if k, seen := slices.BinarySearch(l.Keys, l.Key(row)); seen {
		return dense.Row(l.Effects, k)
	}
	return nil
}

func (l *Recall) forward(_ backend.Backend, s *Signals) {
	floats.Scale(l.Carry, s.scores.Data)
	for i := range s.raw.Rows {
		if effect := l.effect(dense.Row(s.raw, i)); effect != nil {
			floats.Add(dense.Row(s.scores, i), effect)
		}
	}
	s.output = s.scores
}

func (l *Recall) Join(carry, share float64, scores int) {
	l.Carry, l.Effects = carry, Widened(share, l.Effects, scores)
}
func (l *Recall) Outputs() int             { return l.Effects.Cols }
func (l *Recall) on(backend.Backend) Layer { return l }

func (l *Recall) fits(at place) bool {
	return l.IsDiagonal() && l.reads(at.columns) && hasShape(l.Effects, len(l.Keys), at.scores)
}

func (l *Recall) save(w *container.Writer) savedLayer {
	return savedLayer{Record: l.Record, Diagonal: w.Vector(l.Diagonal), Carry: l.Carry, Keys: w.Vector(l.Keys), Coef: w.Matrix(l.Effects)}
}

func loadRecall(saved savedLayer, r *container.Reader, _ int) Layer {
	return &Recall{saved.head(r, Raw), r.Vector(saved.Keys), r.Matrix(saved.Coef)}
}
