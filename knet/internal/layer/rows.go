package layer

import (
	"context"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
	"github.com/kernelnet/kernelnet/internal/engine/heldout"
)

// Rows is a matrix to be predicted: either dense or sparse is set.
type Rows struct {
	Count  int
	dense  blas64.General
	sparse *sparse.Matrix
}

// Check returns x, if the network can read it.
func (n *Network) Check(x mat.Matrix) (r Rows, err error) {
	if sparse.Is(x) {
		r.sparse, err = sparse.From("x", x)
	} else {
		r.dense, err = check.Matrix("x", x)
	}
	if err != nil {
		return r, err
	}
	count, width := x.Dims()
	r.Count = count
	return r, check.Columns(width, n.Columns())
}

// Open is like [Network.Check], but leaves the elements of a dense matrix to [Rows.Check].
func (n *Network) Open(x mat.Matrix) (Rows, error) {
	if d, ok := x.(*mat.Dense); ok && d != nil && !d.IsEmpty() && d.RawMatrix().Cols == n.Columns() {
		return Rows{Count: d.RawMatrix().Rows, dense: d.RawMatrix()}, nil
	}
	return n.Check(x)
}

// Check checks the rows from lo to hi-1. Done just before they are read, it brings them into the
// cache in order, which is several times as fast as the layers' reading by column would.
func (r Rows) Check(lo, hi int) error {
	for i := lo; i < hi && r.sparse == nil; i++ {
		if check.Vector("x", dense.Row(r.dense, i)) != nil {
			_, err := check.Matrix("x", dense.Mat(r.dense)) // which names the place
			return err
		}
	}
	return nil
}

// Bytes returns the memory that the rows take.
func (r Rows) Bytes() float64 {
	if r.sparse != nil {
		return float64(r.sparse.Bytes())
	}
	return memory.Floats(r.dense.Rows, r.dense.Cols)
}

// Read returns the rows from lo to hi-1 as the layers read them, perhaps held in s.
func (n *Network) Read(r Rows, lo, hi int, s *Signals) blas64.General {
	return n.read(r, lo, hi, s, (*Front).apply)
}

// Cases returns the [Network.Case] of each row. No bag has a say in that, so none is scored.
func (n *Network) Cases(r Rows) []heldout.Case {
	s, cases := Borrow(), make([]heldout.Case, 0, r.Count)
	defer s.Release()
	for lo := 0; lo < r.Count; lo += BlockRows {
		x := n.read(r, lo, min(r.Count, lo+BlockRows), s, (*Front).keep)
		for i := range x.Rows {
			cases = append(cases, n.Case(dense.Row(x, i)))
		}
	}
	return cases
}

func (n *Network) read(r Rows, lo, hi int, s *Signals, front func(*Front, []float64, sparse.Row, *frontScratch)) blas64.General {
	switch {
	case n.Front == nil && r.sparse == nil:
		return dense.Rows(r.dense, lo, hi)
	case n.Front == nil:
		return r.sparse.Dense(&s.fronted, lo, hi)
	}
	out := dense.Resize(&s.fronted, hi-lo, len(n.scaling.mean))
	for i := lo; i < hi; i++ {
		if r.sparse != nil {
			front(n.Front, dense.Row(out, i-lo), r.sparse.Row(i), &s.front)
			continue
		}
		s.entries.Reset()
		for column, v := range dense.Row(r.dense, i) {
			if v != 0 {
				s.entries.Add(column, v)
			}
		}
		front(n.Front, dense.Row(out, i-lo), s.entries, &s.front)
	}
	return out
}

// OneRow views a row that has been checked.
func OneRow(row []float64) Rows { return Rows{Count: 1, dense: dense.Of(1, len(row), row)} }

// Raw returns all the rows of x as the layers read them.
func (n *Network) Raw(ctx context.Context, threads int, x mat.Matrix) (blas64.General, error) {
	r, err := n.Check(x)
	if err != nil || n.Front == nil && r.sparse == nil {
		return r.dense, err
	}
	return blocks.New(r.Count, len(n.scaling.mean), func(dst blas64.General, lo int) {
		s := Borrow()
		defer s.Release()
		dense.Copy(dst, n.Read(r, lo, lo+dst.Rows, s))
	}).Collect(ctx, threads)
}
