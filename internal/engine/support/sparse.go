package support

import (
	"cmp"
	"sync"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
	"github.com/kernelnet/kernelnet/internal/engine/traits"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// IsPlain reports whether k depends on a·b alone, or on ‖a−b‖ alone. Such a kernel
// runs on sparse rows.
func IsPlain(k kernelmat.Vector) bool {
	t := traits.Of(k)
	return t.OfDots != nil || t.Profile != nil
}

// SparseBasis is a [kernelmat.Basis] for sparse rows.
type SparseBasis struct {
	*sparse.Index
	kernel traits.Traits
	eval   func(a, b []float64) float64
}

// NewSparseBasis prepares k against y, which must not change while the result is in use.
func NewSparseBasis(k kernelmat.Vector, y *sparse.Matrix) (*SparseBasis, error) {
	if err := kernelmat.Validate(k); err != nil {
		return nil, err
	}
	if !IsPlain(k) {
		return nil, check.Optionf("the kernel %v does not run on sparse rows; use a linear or Gaussian one", k)
	}
	return &SparseBasis{sparse.NewIndex(y), traits.Of(k), k.Eval}, nil
}

// Row fills dst with k(r, y_{from+j}).
func (b *SparseBasis) Row(dst []float64, r sparse.Row, from int) {
	if b.kernel.OfDots != nil {
		b.Dots(dst, r, from)
		b.kernel.OfDots(dst)
		return
	}
	b.SquaredDistances(dst, r, from)
	sigma := b.kernel.Sigma()
	b.kernel.Profile.Value(dst, dst, 1/(sigma*sigma))
}

// Self returns k(r, r), which no column of zeros changes.
func (b *SparseBasis) Self(r sparse.Row) float64 { return b.eval(r.Value, r.Value) }

var sparseRows = sync.Pool{New: func() any { return new(sparse.Row) }}

// block is [kernelmat.Basis.Block].
func (b *SparseBasis) block(dst, x blas64.General, from int) {
	r := sparseRows.Get().(*sparse.Row)
	defer sparseRows.Put(r)
	for i := range dst.Rows {
		r.Index, r.Value = r.Index[:0], r.Value[:0]
		for j, v := range dense.Row(x, i) {
			if v != 0 {
				r.Index, r.Value = append(r.Index, int32(j)), append(r.Value, v)
			}
		}
		b.Row(dense.Row(dst, i), *r, from)
	}
}

// NewSparse is [New] for sparse rows, which it keeps.
func NewSparse(k kernelmat.Vector, rows *sparse.Matrix, be backend.Backend) (s Set[[]float64], err error) {
	s = Set[[]float64]{Kernel: k, Sparse: rows, Backend: auto.Or(be)}
	_, s.Columns = rows.Dims()
	s.sparseRows, err = NewSparseBasis(k, rows)
	return s, err
}

// LoadSparse is [Load] for a set of sparse rows.
func LoadSparse(r *container.Reader, kernel string, place *sparse.Saved) (s Set[[]float64]) {
	rows := place.Load(r)
	if k := loadKernel[[]float64](r, kernel); r.Err() == nil {
		var err error
		s, err = NewSparse(k, rows, nil)
		r.Require(err == nil, "%v", err)
	}
	return s
}

// sparseQuery is [Set.Matrix] for sparse rows.
func (s Set[T]) sparseQuery(x *sparse.Matrix) Query {
	rows, columns := x.Dims()
	q := Query{Rows: rows, Backend: s.Backend, Err: cmp.Or(s.Filled(), check.Columns(columns, s.Columns))}
	q.Row = func(row int) []float64 { return x.Dense(new([]float64), row, row+1).Data }
	q.Block = func(dst blas64.General, row, column int) {
		if s.Sparse != nil {
			for i := range dst.Rows {
				s.sparseRows.Row(dense.Row(dst, i), x.Row(row+i), column)
			}
			return
		}
		const filledValues = 1 << 18 // the rows are filled in a few at a time
		height := min(dst.Rows, max(1, filledValues/columns))
		buf := dense.Borrow(height, columns)
		defer buf.Release()
		for lo := 0; lo < dst.Rows; lo += height {
			hi := min(lo+height, dst.Rows)
			s.rows.Block(dense.Rows(dst, lo, hi), x.Dense(&buf.Data, row+lo, row+hi), column)
		}
	}
	return q
}
