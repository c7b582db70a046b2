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
	n, _ := b.Dims(tB)
	mustMatch(l.Rows == n && l.Cols == n)
	if !b.empty() {
		ks.solve(be.threads, side, t, l, b)
	}
}

func (ks *Kernels) solvePanels(parts int, side blas.Side, t blas.Transpose, l, b Dense) {
	if side == blas.Left {
		panels(parts, b.Cols, func(_, lo, hi int) { ks.solve(1, side, t, l, b.Slice(0, b.Rows, lo, hi)) })
		return
	}
	panels(parts, b.Rows, func(_, lo, hi int) { ks.solve(1, side, t, l, b.Slice(lo, hi, 0, b.Cols)) })
}

// solve gives each thread some of the systems, if there are enough. Otherwise it halves
// a large triangle, which leaves most of the work to a product.
func (ks *Kernels) solve(threads int, side blas.Side, t blas.Transpose, l, b Dense) {
	tB, forward := Orient(side, t)
	n, systems := b.Dims(tB)
	parts := workers(threads, n, n/2, max(systems, copyCost))
	switch {
	case parts > 1 && (systems >= 2*panelAlign*parts || n <= ks.SolveSize):
		ks.solvePanels(parts, side, t, l, b)
		return
	case n <= ks.SolveSize || systems <= ks.FewSystems && parts == 1:
		ks.Solve(side, t, l, b)
		return
	}
	h := half(n)
	firstL, first := l.Slice(0, h, 0, h), b.OpRows(tB, 0, h)
	secondL, second := l.Slice(h, n, h, n), b.OpRows(tB, h, n)
	if !forward {
		firstL, first, secondL, second = secondL, second, firstL, first
	}
	ks.solve(threads, side, t, firstL, first)
	tA, tB, left, right := t, blas.NoTrans, l.Slice(h, n, 0, h), first
	if side == blas.Right {
		tA, tB, left, right = tB, tA, right, left
	}
	if parts = workers(threads, h, n-h, max(systems, copyCost)); parts > 1 {
		gemmPanels(ks.Gemm, parts, tA, tB, -1, left, right, 1, second)
	} else {
		ks.Gemm(tA, tB, -1, left, right, 1, second)
	}
	ks.solve(threads, side, t, secondL, second)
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
	if parts := copiers(be.threads, a.Rows); parts > 1 {
		triangleBands(parts, a.Rows, func(lo, hi int) { clearUpper(a, lo, hi) })
	} else {
		clearUpper(a, 0, a.Rows)
	}
	return nil
}

func clearUpper(a Dense, lo, hi int) {
	for i := lo; i < hi; i++ {
		clear(a.Row(i)[i+1:])
	}
}

func (be Backend) factor(a Dense) bool {
	ks, n := be.kernels, a.Rows
	if n <= ks.FactorSize {
		return ks.Factor(a) && finiteDiagonal(a)
	}
	// A narrow panel leaves most of the work to the update, the faster kernel, and this one
	// is shallow enough for that to pass over the rest only once.
	const widestPanel = 10 * panelAlign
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
