package layer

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

// Projection is a layer's matrix W. A diagonal one is kept as its diagonal, so
// that wide tables stay cheap; a zero there drops the column.
type Projection struct {
	W        blas64.General // inputs × width
	Diagonal []float64
}

func Identity(columns int) Projection {
	return Projection{Diagonal: slices.Repeat([]float64{1}, columns)}
}

func (p Projection) IsDiagonal() bool { return len(p.Diagonal) > 0 }

func (p Projection) Width() int {
	if p.IsDiagonal() {
		return floats.Count(func(v float64) bool { return v != 0 }, p.Diagonal)
	}
	return p.W.Cols
}

// reads reports whether p is a usable W, of one form only, for so many inputs.
func (p Projection) reads(inputs int) bool {
	return p.Width() > 0 && p.W.Rows+len(p.Diagonal) == inputs && min(p.W.Rows, len(p.Diagonal)) == 0
}

// Apply returns r·W, held in *buf.
func (p Projection) Apply(be backend.Backend, r blas64.General, buf *[]float64) blas64.General {
	out := dense.Resize(buf, r.Rows, p.Width())
	p.ApplyTo(be, out, r)
	return out
}

func (p Projection) ApplyTo(be backend.Backend, out, r blas64.General) {
	if !p.IsDiagonal() {
		be.Gemm(blas.NoTrans, blas.NoTrans, 1, r, p.W, 0, out)
		return
	}
	for i := range r.Rows {
		row, to := dense.Row(r, i), dense.Row(out, i)[:0]
		for j, factor := range p.Diagonal {
			if factor != 0 {
				to = append(to, factor*row[j])
			}
		}
	}
}

// Matrix returns a copy of W.
func (p Projection) Matrix() blas64.General {
	if !p.IsDiagonal() {
		return dense.Clone(p.W)
	}
	w := dense.New(len(p.Diagonal), p.Width())
	for k, j := range p.kept() {
		dense.Row(w, j)[k] = p.Diagonal[j]
	}
	return w
}

// kept lists the columns that a diagonal projection keeps.
func (p Projection) kept() (columns []int) {
	for j, factor := range p.Diagonal {
		if factor != 0 {
			columns = append(columns, j)
		}
	}
	return columns
}

func (p Projection) Times(factor float64) Projection {
	if p.IsDiagonal() {
		return Projection{Diagonal: floats.ScaleTo(make([]float64, len(p.Diagonal)), factor, p.Diagonal)}
	}
	w := dense.Clone(p.W)
	floats.Scale(factor, w.Data)
	return Projection{W: w}
}

// Stretched returns a diagonal p with its k-th direction times factors[k].
func (p Projection) Stretched(factors []float64) Projection {
	diagonal := slices.Clone(p.Diagonal)
	for k, j := range p.kept() {
		diagonal[j] *= factors[k]
	}
	return Projection{Diagonal: diagonal}
}

// Then returns p followed by the map whose outputs are the rows of directions.
func (p Projection) Then(be backend.Backend, directions blas64.General) Projection {
	if !p.IsDiagonal() {
		return Projection{W: algebra.Product(be, blas.NoTrans, blas.Trans, p.W, directions)}
	}
	w, byInput := dense.New(len(p.Diagonal), directions.Rows), dense.Transpose(directions)
	for k, j := range p.kept() {
		floats.ScaleTo(dense.Row(w, j), p.Diagonal[j], dense.Row(byInput, k))
	}
	return Projection{W: w}
}

// Normalised scales p so that the mean squared distance between the first n
// projected rows of r is 1. If those are all but equal beside the rest, all the
// rows set the scale, lest the rest be thrown so far that they overflow.
func (p Projection) Normalised(be backend.Backend, r blas64.General, n int) Projection {
	projected := p.Apply(be, r, new([]float64))
	total := floats.Sum(algebra.ColumnVariances(dense.Rows(projected, 0, n)))
	if all := floats.Sum(algebra.ColumnVariances(projected)); total < 1e-30*all {
		total = all
	}
	if total < 1e-200 {
		return p
	}
	return p.Times(1 / math.Sqrt(2*total))
}

// Gains returns the squared length of each row of W.
func (p Projection) Gains() []float64 {
	if p.IsDiagonal() {
		return floats.MulTo(make([]float64, len(p.Diagonal)), p.Diagonal, p.Diagonal)
	}
	gains := make([]float64, p.W.Rows)
	for j := range gains {
		gains[j] = simd.Dot(dense.Row(p.W, j), dense.Row(p.W, j))
	}
	return gains
}

// MeanProjection returns a W whose metric W·Wᵀ is the mean of theirs. They are
// all diagonal or all full.
func MeanProjection(be backend.Backend, all []Projection) (Projection, error) {
	share := 1 / float64(len(all))
	if all[0].IsDiagonal() {
		diagonal := make([]float64, len(all[0].Diagonal))
		for _, p := range all {
			simd.Axpy(share, p.Gains(), diagonal)
		}
		simd.Sqrt(diagonal)
		return Projection{Diagonal: diagonal}, nil
	}
	var width int
	for _, p := range all {
		width += p.W.Cols
	}
	joined := dense.New(all[0].W.Rows, width)
	for _, p := range all {
		dense.Copy(dense.Slice(joined, 0, joined.Rows, width-p.W.Cols, width), p.W)
		width -= p.W.Cols
	}
	axes, _, err := algebra.PrincipalAxes(be, joined)
	if err != nil {
		return Projection{}, err
	}
	return Projection{W: joined}.Then(be, axes).Times(math.Sqrt(share)), nil
}

// Narrowed returns p without its weakest directions on the rows r, and the
// variance along every direction, largest first. keep picks the width from those.
// The result is full if p is, or if rotate is set.
func (p Projection) Narrowed(be backend.Backend, r blas64.General, rotate bool,
	keep func(variances []float64) int,
) (Projection, []float64, error) {
	projected := p.Apply(be, r, new([]float64))
	if p.IsDiagonal() && !rotate {
		variances := algebra.ColumnVariances(projected)
		order, mask := make([]int, len(variances)), make([]float64, len(variances))
		floats.ArgsortStable(variances, order)
		slices.Reverse(variances)
		for _, k := range order[len(order)-keep(variances):] {
			mask[k] = 1
		}
		return p.Stretched(mask), variances, nil
	}
	algebra.CentreColumns(projected)
	axes, variances, err := algebra.PrincipalAxes(be, projected)
	if err != nil {
		return Projection{}, nil, err
	}
	floats.Scale(1/float64(r.Rows), variances)
	return p.Then(be, dense.Rows(axes, 0, keep(variances))), variances, nil
}
