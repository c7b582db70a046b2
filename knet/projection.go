package knet

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/algebra"
)

// projection is a layer's matrix W. A diagonal one is kept as its diagonal, so
// that wide tables stay cheap; a zero there drops the column.
type projection struct {
	w        blas64.General // inputs × width
	diagonal []float64
}

func identity(columns int) projection {
	return projection{diagonal: slices.Repeat([]float64{1}, columns)}
}

func (p projection) isDiagonal() bool { return len(p.diagonal) > 0 }

func (p projection) width() int {
	if p.isDiagonal() {
		return floats.Count(func(v float64) bool { return v != 0 }, p.diagonal)
	}
	return p.w.Cols
}

// reads reports whether p is a usable W, of one form only, for so many inputs.
func (p projection) reads(inputs int) bool {
	return p.width() > 0 && p.w.Rows+len(p.diagonal) == inputs && min(p.w.Rows, len(p.diagonal)) == 0
}

// apply returns r·W, held in *buf.
func (p projection) apply(be backend.Backend, r blas64.General, buf *[]float64) blas64.General {
	out := dense.Resize(buf, r.Rows, p.width())
	p.applyTo(be, out, r)
	return out
}

func (p projection) applyTo(be backend.Backend, out, r blas64.General) {
	if !p.isDiagonal() {
		be.Gemm(blas.NoTrans, blas.NoTrans, 1, r, p.w, 0, out)
		return
	}
	for i := range r.Rows {
		row, to := dense.Row(r, i), dense.Row(out, i)[:0]
		for j, factor := range p.diagonal {
			if factor != 0 {
				to = append(to, factor*row[j])
			}
		}
	}
}

// matrix returns a copy of W.
func (p projection) matrix() blas64.General {
	if !p.isDiagonal() {
		return dense.Clone(p.w)
	}
	w := dense.New(len(p.diagonal), p.width())
	for k, j := range p.kept() {
		dense.Row(w, j)[k] = p.diagonal[j]
	}
	return w
}

// kept lists the columns that a diagonal projection keeps.
func (p projection) kept() (columns []int) {
	for j, factor := range p.diagonal {
		if factor != 0 {
			columns = append(columns, j)
		}
	}
	return columns
}

func (p projection) times(factor float64) projection {
	if p.isDiagonal() {
		return projection{diagonal: floats.ScaleTo(make([]float64, len(p.diagonal)), factor, p.diagonal)}
	}
	w := dense.Clone(p.w)
	floats.Scale(factor, w.Data)
	return projection{w: w}
}

// stretched returns a diagonal p with its k-th direction times factors[k].
func (p projection) stretched(factors []float64) projection {
	diagonal := slices.Clone(p.diagonal)
	for k, j := range p.kept() {
		diagonal[j] *= factors[k]
	}
	return projection{diagonal: diagonal}
}

// then returns p followed by the map whose outputs are the rows of directions.
func (p projection) then(be backend.Backend, directions blas64.General) projection {
	if !p.isDiagonal() {
		return projection{w: algebra.Product(be, blas.NoTrans, blas.Trans, p.w, directions)}
	}
	w, byInput := dense.New(len(p.diagonal), directions.Rows), dense.Transpose(directions)
	for k, j := range p.kept() {
		floats.ScaleTo(dense.Row(w, j), p.diagonal[j], dense.Row(byInput, k))
	}
	return projection{w: w}
}

// normalised scales p so that the mean squared distance between the first n
// projected rows of r is 1. If those are all but equal beside the rest, all the
// rows set the scale, lest the rest be thrown so far that they overflow.
func (p projection) normalised(be backend.Backend, r blas64.General, n int) projection {
	projected := p.apply(be, r, new([]float64))
	total := floats.Sum(algebra.ColumnVariances(dense.Rows(projected, 0, n)))
	if all := floats.Sum(algebra.ColumnVariances(projected)); total < 1e-30*all {
		total = all
	}
	if total < 1e-200 {
		return p
	}
	return p.times(1 / math.Sqrt(2*total))
}

// gains returns the squared length of each row of W.
func (p projection) gains() []float64 {
	if p.isDiagonal() {
		return floats.MulTo(make([]float64, len(p.diagonal)), p.diagonal, p.diagonal)
	}
	gains := make([]float64, p.w.Rows)
	for j := range gains {
		gains[j] = simd.Dot(dense.Row(p.w, j), dense.Row(p.w, j))
	}
	return gains
}

// meanProjection returns a W whose metric W·Wᵀ is the mean of theirs. They are
// all diagonal or all full.
func meanProjection(be backend.Backend, all []projection) (projection, error) {
	share := 1 / float64(len(all))
	if all[0].isDiagonal() {
		diagonal := make([]float64, len(all[0].diagonal))
		for _, p := range all {
			simd.Axpy(share, p.gains(), diagonal)
		}
		simd.Sqrt(diagonal)
		return projection{diagonal: diagonal}, nil
	}
	var width int
	for _, p := range all {
		width += p.w.Cols
	}
	joined := dense.New(all[0].w.Rows, width)
	for _, p := range all {
		dense.Copy(dense.Slice(joined, 0, joined.Rows, width-p.w.Cols, width), p.w)
		width -= p.w.Cols
	}
	axes, _, err := algebra.PrincipalAxes(be, joined)
	if err != nil {
		return projection{}, err
	}
	return projection{w: joined}.then(be, axes).times(math.Sqrt(share)), nil
}

// narrowed returns p without its weakest directions on the rows r, and the
// variance along every direction, largest first. keep picks the width from those.
// The result is full if p is, or if rotate is set.
func (p projection) narrowed(be backend.Backend, r blas64.General, rotate bool,
	keep func(variances []float64) int,
) (projection, []float64, error) {
	projected := p.apply(be, r, new([]float64))
	if p.isDiagonal() && !rotate {
		variances := algebra.ColumnVariances(projected)
		order, mask := make([]int, len(variances)), make([]float64, len(variances))
		floats.ArgsortStable(variances, order)
		slices.Reverse(variances)
		for _, k := range order[len(order)-keep(variances):] {
			mask[k] = 1
		}
		return p.stretched(mask), variances, nil
	}
	algebra.CentreColumns(projected)
	axes, variances, err := algebra.PrincipalAxes(be, projected)
	if err != nil {
		return projection{}, nil, err
	}
	floats.Scale(1/float64(r.Rows), variances)
	return p.then(be, dense.Rows(axes, 0, keep(variances))), variances, nil
}
