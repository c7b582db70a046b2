package spectral

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
)

const (
	varianceShare = 0.9  // of the sum of the singular values, in the rule of the variance
	clearlyAbove  = 1e-3 // of the top eigenvalue, in the rule of the spectrum
	barelyAbove   = 1e-5 // of the top eigenvalue, to outrank a null direction
)

// widthRule keeps the eigenvalues above floor times the top one, within bounds.
type widthRule struct {
	least, most int
	floor       float64
}

func (s *Solver) widthRule(singular []float64, classes, cols int) widthRule {
	rank, width := len(singular), s.Width
	if width == 0 && s.BySpectrum {
		return widthRule{1, rank, clearlyAbove}
	}
	if width == 0 {
		for left := varianceShare * floats.Sum(singular); left > 0; width++ {
			left -= singular[width]
		}
		width = max(width, 2*classes)
	}
	width = min(width, cols)
	rule := widthRule{min(width, rank), min(width, rank), barelyAbove}
	if s.CountNull {
		rule.least = max(1, width-(cols-rank))
	}
	return rule
}

func (r widthRule) width(values []float64) int {
	width := r.least
	for width < r.most && values[width] > r.floor*math.Abs(values[0]) {
		width++
	}
	return width
}

// start returns the top eigenvectors of Q₀ = BᵀB, for B = YcᵀR. Its rank is below
// the number of classes, so further directions tie at 0: those of least variance,
// which are the last coordinates, are taken first.
func start(be backend.Backend, b blas64.General, rule widthRule) (blas64.General, error) {
	side, size := blas.NoTrans, b.Rows
	if b.Cols < b.Rows {
		side, size = blas.Trans, b.Cols
	}
	vectors, values := dense.New(size, size), make([]float64, size)
	be.Gram(side, 1, b, 0, vectors)
	if err := be.EigenSym(vectors, values); err != nil {
		return vectors, err
	}
	found := widthRule{0, min(rule.most, b.Rows-1), rule.floor}.width(values)
	w := dense.New(max(found, rule.least), b.Cols)
	top, vectors := dense.Rows(w, 0, found), dense.Rows(vectors, 0, found)
	if side == blas.Trans {
		dense.Copy(top, vectors)
	} else if found > 0 {
		be.Gemm(blas.NoTrans, blas.NoTrans, 1, vectors, b, 0, top)
		for i := range found {
			floats.Scale(1/math.Sqrt(values[i]), dense.Row(top, i))
		}
	}
	complete(dense.Rows(w, found, w.Rows), top)
	return w, nil
}

// complete fills dst with orthonormal rows that are orthogonal to the orthonormal
// rows of known, by Gram-Schmidt on the coordinate axes from the last one back.
func complete(dst, known blas64.General) {
	// Some axis always keeps twice this much of its squared length.
	enough := 0.5 / float64(dst.Cols)
	for i, axis := 0, dst.Cols-1; i < dst.Rows && axis >= 0; axis-- {
		row := dense.Row(dst, i)
		clear(row)
		row[axis] = 1
		for _, others := range []blas64.General{known, dense.Rows(dst, 0, i)} {
			for j := range others.Rows {
				other := dense.Row(others, j)
				simd.Axpy(-other[axis], other, row)
			}
		}
		if square := simd.Dot(row, row); square > enough {
			floats.Scale(1/math.Sqrt(square), row)
			i++
		}
	}
}

// normalise restores the orthonormality that the rows of w lost to rounding, and
// fixes their signs. Making the largest element positive would not do: two
// standardised columns have directions (1, ±1), where rounding would decide.
func normalise(be backend.Backend, w blas64.General) error {
	l := dense.New(w.Rows, w.Rows)
	be.Gram(blas.NoTrans, 1, w, 0, l)
	if err := be.Cholesky(l); err != nil {
		return err
	}
	be.SolveTriangular(blas.Left, blas.NoTrans, l, w)
	probe := make([]float64, w.Cols)
	for j := range probe {
		probe[j] = 1 / (math.Pi + float64(j))
	}
	for i := range w.Rows {
		if row := dense.Row(w, i); simd.Dot(row, probe) < 0 {
			floats.Scale(-1, row)
		}
	}
	return nil
}
