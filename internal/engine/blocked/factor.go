package blocked

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/base/check"
)

// SolveTriangular overwrites B with op(L)⁻¹·B or B·op(L)⁻¹.
func (be Backend) SolveTriangular(side blas.Side, t blas.Transpose, triangle, sides blas64.General) {
	ks, l, b := be.kernels, Dense(triangle), Dense(sides)
	l.mustFit()
	b.mustFit()
	tB, _ := Orient(side, t)
	n, systems := b.Dims(tB)
	mustMatch(l.Rows == n && l.Cols == n)
	switch parts := workers(be.threads, n, n/2, systems); {
	case b.empty():
	case parts == 1:
		ks.solve(side, t, l, b)
	default:
		ks.solvePanels(parts, side, t, l, b)
	}
}

func (ks *Kernels) solvePanels(parts int, side blas.Side, t blas.Transpose, l, b Dense) {
	if side == blas.Left {
		panels(parts, b.Cols, func(_, lo, hi int) { ks.solve(side, t, l, b.Slice(0, b.Rows, lo, hi)) })
		return
	}
	panels(parts, b.Rows, func(_, lo, hi int) { ks.solve(side, t, l, b.Slice(lo, hi, 0, b.Cols)) })
}

// solve halves a large triangle, which leaves most of the work to a product.
func (ks *Kernels) solve(side blas.Side, t blas.Transpose, l, b Dense) {
	tB, forward := Orient(side, t)
	n, systems := b.Dims(tB)
	if n <= ks.SolveSize || systems <= ks.FewSystems {
		ks.Solve(side, t, l, b)
		return
	}
	h := half(n)
	firstL, first := l.Slice(0, h, 0, h), b.OpRows(tB, 0, h)
	secondL, second := l.Slice(h, n, h, n), b.OpRows(tB, h, n)
	if !forward {
		firstL, first, secondL, second = secondL, second, firstL, first
	}
	ks.solve(side, t, firstL, first)
	if coupling := l.Slice(h, n, 0, h); side == blas.Left {
		ks.Gemm(t, blas.NoTrans, -1, coupling, first, 1, second)
	} else {
		ks.Gemm(blas.NoTrans, t, -1, first, coupling, 1, second)
	}
	ks.solve(side, t, secondL, second)
}

// Orient restates a triangular solve so that its systems are the columns of
// op(B), and their matrix is L if forward and Lᵀ if not. On the right,
// X·op(L) = B is op(L)ᵀ·Xᵀ = Bᵀ.
func Orient(side blas.Side, t blas.Transpose) (tB blas.Transpose, forward bool) {
	if side == blas.Left {
		return blas.NoTrans, t == blas.NoTrans
	}
	return blas.Trans, t != blas.NoTrans
}

// half returns a place near the middle of n, aligned if n is large enough.
func half(n int) int { return max(cut(n, 0.5), min(n/2, panelAlign)) }

// Cholesky overwrites the matrix in the lower triangle of A with its factor,
// and zeroes the upper triangle.
func (be Backend) Cholesky(matrix blas64.General) error {
	a := Dense(matrix)
	a.mustFit()
	mustMatch(a.Rows == a.Cols)
	if !a.empty() && !be.factor(a) {
		return check.Numericalf("the matrix is not positive definite, or holds NaN or Inf")
	}
	for i := range a.Rows {
		clear(a.Row(i)[i+1:])
	}
	return nil
}

func (be Backend) factor(a Dense) bool {
	ks, n := be.kernels, a.Rows
	if n <= ks.FactorSize {
		return ks.Factor(a) && finiteDiagonal(a)
	}
	// A narrow panel leaves most of the work to the update, the faster kernel.
	const widestPanel = 16 * panelAlign
	h := min(half(n), widestPanel)
	corner, panel, rest := a.Slice(0, h, 0, h), a.Slice(h, n, 0, h), a.Slice(h, n, h, n)
	if !be.factor(corner) {
		return false
	}
	be.SolveTriangular(blas.Right, blas.Trans, blas64.General(corner), blas64.General(panel))
	ks.syrk(be.threads, blas.NoTrans, -1, panel, 1, rest)
	return be.factor(rest)
}

// finiteDiagonal catches what OpenBLAS reports as success. NaN or Inf anywhere
// in a row of the factor reaches that row's diagonal element.
func finiteDiagonal(a Dense) bool {
	for i := range a.Rows {
		if !(a.Row(i)[i] <= math.MaxFloat64) {
			return false
		}
	}
	return true
}

// EigenSym decomposes the matrix in the lower triangle of A with solve, which
// gets a finite, fully symmetric matrix and leaves ascending values with their
// vectors in the rows. The result is descending, with signs fixed.
func EigenSym(a Dense, values []float64, solve func(a Dense, values []float64) bool) error {
	a.mustFit()
	n := a.Rows
	mustMatch(a.Cols == n && len(values) == n)
	if n == 0 {
		return nil
	}
	for i := range n {
		for j, v := range a.Row(i)[:i+1] {
			if !(math.Abs(v) <= math.MaxFloat64) {
				return check.Numericalf("the matrix to decompose has %v in row %d, column %d", v, i+1, j+1)
			}
		}
	}
	mirror(1, a)
	if !solve(a, values) {
		return check.Numericalf("the eigendecomposition did not converge")
	}
	for i, k := 0, n-1; i < k; i, k = i+1, k-1 {
		values[i], values[k] = values[k], values[i]
		upper, lower := a.Row(i), a.Row(k)
		for j := range upper {
			upper[j], lower[j] = lower[j], upper[j]
		}
	}
	for i := range n {
		if largestElement(a.Row(i)) < 0 {
			a.Slice(i, i+1, 0, n).Scale(-1)
		}
	}
	return nil
}

// largestElement returns the element of a unit vector that is furthest from zero.
func largestElement(v []float64) float64 {
	var largest, square float64
	for _, x := range v {
		if x*x > square {
			largest, square = x, x*x
		}
	}
	return largest
}
