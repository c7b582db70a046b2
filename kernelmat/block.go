package kernelmat

import (
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/pairwise"
)

// rowBlock fills dst with k(xᵢ, y_{from+j}), for a kernel k and rows y that it
// has prepared. It runs on the calling goroutine and does not allocate once warm.
type rowBlock func(dst, x blas64.General, from int)

// rowBinder is a kernel on rows with a block path of its own.
type rowBinder interface {
	bind(y blas64.General, be backend.Backend) rowBlock
}

// bindRows returns the block path of k against y, which it may keep. The
// backend must have one thread.
func bindRows(k Vector, y blas64.General, be backend.Backend) rowBlock {
	t := describe(k)
	if own, ok := t.Self.(rowBinder); ok {
		return own.bind(y, be)
	}
	if t.OfDots != nil {
		return mapped(dots(y, be), t.OfDots)
	}
	if t.Profile != nil {
		value, scale := t.Profile.Value, 1/(t.Sigma()*t.Sigma())
		return mapped(pairwise.NewSet(be, y).SquaredDistances, func(v []float64) { value(v, v, scale) })
	}
	return func(dst, x blas64.General, from int) {
		for i := range dst.Rows {
			a, out := dense.Row(x, i), dense.Row(dst, i)
			for j := range out {
				out[j] = k.Eval(a, dense.Row(y, from+j))
			}
		}
	}
}

// mapped applies transform to each row that block fills.
func mapped(block rowBlock, transform func([]float64)) rowBlock {
	return func(dst, x blas64.General, from int) {
		block(dst, x, from)
		for i := range dst.Rows {
			transform(dense.Row(dst, i))
		}
	}
}

// embedded binds k on rows that f has first mapped to the given width.
func embedded(k Vector, y blas64.General, be backend.Backend, width int, f func(dst, row []float64)) rowBlock {
	block := bindRows(k, embed(dense.New(y.Rows, width), y, f), be)
	return func(dst, x blas64.General, from int) {
		buf := dense.Borrow(dst.Rows, width)
		defer buf.Release()
		block(dst, embed(buf.General, x, f), from)
	}
}

// embed fills dst with f of each row of x, and returns it.
func embed(dst, x blas64.General, f func(dst, row []float64)) blas64.General {
	for i := range dst.Rows {
		f(dense.Row(dst, i), dense.Row(x, i))
	}
	return dst
}

// selfOf returns k(xᵢ, xᵢ) as a function of i.
func selfOf(k Vector, x blas64.General) func(i int) float64 {
	return func(i int) float64 { return k.Eval(dense.Row(x, i), dense.Row(x, i)) }
}

// rowView returns k between the rows of x and y.
func rowView(k Vector, x, y blas64.General, be backend.Backend) (view, rowBlock) {
	block := bindRows(k, y, be)
	return view{func(dst blas64.General, i, j int) { block(dst, dense.Rows(x, i, i+dst.Rows), j) }, selfOf(k, x)}, block
}
