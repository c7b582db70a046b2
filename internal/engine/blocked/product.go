// Package blocked turns single-threaded kernels into the operations of a
// backend. It checks the operands, settles empty cases and cuts large problems
// into one panel for each thread.
package blocked

import (
	"context"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/simd"
)

// GemmFunc computes C = alpha·op(A)·op(B) + beta·C on the calling goroutine.
type GemmFunc[T simd.Float] func(tA, tB blas.Transpose, alpha T, a, b Matrix[T], beta T, c Matrix[T])

// Kernels are the single-threaded routines of a backend. Their operands have
// matching shapes and are not empty.
type Kernels struct {
	Name string
	// Library is set if the routines are those of a BLAS library.
	Library bool

	Gemm   GemmFunc[float64]
	Gemm32 GemmFunc[float32]
	// Syrk computes the lower triangle of C = alpha·op(A)·op(A)ᵀ + beta·C, and
	// may leave anything in the upper one.
	Syrk func(t blas.Transpose, alpha float64, a Dense, beta float64, c Dense)
	// Solve overwrites B with op(L)⁻¹·B or B·op(L)⁻¹. L has at most SolveSize
	// rows, unless there are no more than FewSystems systems.
	Solve                 func(side blas.Side, t blas.Transpose, l, b Dense)
	SolveSize, FewSystems int
	// Factor overwrites the lower triangle of A, of at most FactorSize rows,
	// with its Cholesky factor, and reports whether there is one.
	Factor     func(a Dense) bool
	FactorSize int
	// EigenSym and EigenTop are those of package backend for a finite A,
	// with any signs. They report whether they converged, and may use several threads.
	EigenSym func(threads int, a Dense, values []float64) bool
	EigenTop func(threads int, a Dense, values []float64, count func([]float64) int) bool
	// EigenSize, if set, is the most rows that those can take.
	EigenSize int
}

const (
	// minWork is the number of multiply-adds that repays waking a thread.
	minWork = 1 << 21
	// panelAlign keeps panel edges off the middle of micro-kernel tiles.
	panelAlign = 24
	// deepRatio is how much longer than the output's sides the inner dimension
	// must be before threads share it instead.
	deepRatio = 32
	// copyCost is the time that an element takes to come from memory, in multiply-adds.
	copyCost = 16
)

// workers returns how many threads a product of the given shape can use.
func workers(threads, m, n, k int) int {
	return int(max(1, min(float64(threads), float64(m)*float64(n)*float64(k)/minWork)))
}

// cut returns the aligned position that lies the given fraction along n.
func cut(n int, fraction float64) int {
	if fraction >= 1 {
		return n
	}
	return min(n, int(math.Round(float64(n)*fraction/panelAlign))*panelAlign)
}

// each runs the tasks at once.
func each(tasks int, task func(i int)) {
	_ = parallel.Striped(context.Background(), tasks, tasks, func(_, i int) { task(i) }) // never cancelled
}

// panel returns the ends of one of the even parts of n.
func panel(parts, n, i int) (lo, hi int) {
	return cut(n, float64(i)/float64(parts)), cut(n, float64(i+1)/float64(parts))
}

// panels cuts n into even parts, and runs those that are not empty at once.
func panels(parts, n int, task func(part, lo, hi int)) {
	each(parts, func(i int) {
		if lo, hi := panel(parts, n, i); lo < hi {
			task(i, lo, hi)
		}
	})
}

// Gemm computes C = alpha·op(A)·op(B) + beta·C.
func Gemm[T simd.Float](kernel GemmFunc[T], threads int,
	tA, tB blas.Transpose, alpha T, a, b Matrix[T], beta T, c Matrix[T]) {
	a.mustFit()
	b.mustFit()
	c.mustFit()
	m, k := a.Dims(tA)
	kb, n := b.Dims(tB)
	mustMatch(m == c.Rows && n == c.Cols && k == kb)
	switch parts := workers(threads, m, n, k); {
	case c.empty() || k == 0 || alpha == 0:
		c.Scale(beta)
	case parts == 1:
		kernel(tA, tB, alpha, a, b, beta, c)
	default:
		gemmPanels(kernel, parts, tA, tB, alpha, a, b, beta, c)
	}
}

// gemmPanels stands apart from Gemm so that the serial path builds no closure.
func gemmPanels[T simd.Float](kernel GemmFunc[T], parts int,
	tA, tB blas.Transpose, alpha T, a, b Matrix[T], beta T, c Matrix[T]) {
	m, k := a.Dims(tA)
	n := c.Cols
	if k > deepRatio*max(m, n) {
		sumPanels(parts, k, beta, c, func(lo, hi int, beta T, c Matrix[T]) {
			kernel(tA, tB, alpha, a.OpCols(tA, lo, hi), b.OpRows(tB, lo, hi), beta, c)
		})
		return
	}
	down, across := grid(parts, m, n)
	each(parts, func(i int) {
		top, bottom := panel(down, m, i/across)
		if left, right := panel(across, n, i%across); top < bottom && left < right {
			kernel(tA, tB, alpha, a.OpRows(tA, top, bottom), b.OpCols(tB, left, right), beta, c.Slice(top, bottom, left, right))
		}
	})
}

// grid cuts an m×n output into parts that are as square as can be, since each packs its own operands.
func grid(parts, m, n int) (down, across int) {
	down, across = parts, 1
	for columns := 2; columns <= parts; columns++ {
		if rows := parts / columns; rows*columns == parts && rows*n+columns*m < down*n+across*m {
			down, across = rows, columns
		}
	}
	return down, across
}

// sumPanels shares the inner dimension k among threads, and adds their partial
// products to beta·C in a fixed order.
func sumPanels[T simd.Float](parts, k int, beta T, c Matrix[T], product func(lo, hi int, beta T, c Matrix[T])) {
	partial := Matrix[T]{Rows: parts * c.Rows, Cols: c.Cols, Stride: c.Cols, Data: make([]T, parts*c.Rows*c.Cols)}
	panels(parts, k, func(part, lo, hi int) {
		product(lo, hi, 0, partial.Slice(part*c.Rows, (part+1)*c.Rows, 0, c.Cols))
	})
	c.Scale(beta)
	for i := range partial.Rows {
		sum := c.Row(i % c.Rows)
		for j, v := range partial.Row(i) {
			sum[j] += v
		}
	}
}

// Gram computes C = alpha·op(A)·op(A)ᵀ + beta·C from the lower triangle of C.
func (be Backend) Gram(t blas.Transpose, alpha float64, factor blas64.General, beta float64, sum blas64.General) {
	a, c := Dense(factor), Dense(sum)
	a.mustFit()
	c.mustFit()
	n, k := a.Dims(t)
	mustMatch(n == c.Rows && n == c.Cols)
	if n == 0 || k == 0 || alpha == 0 {
		c.Scale(beta)
	} else {
		be.kernels.syrk(be.threads, t, alpha, a, beta, c)
	}
	mirror(be.threads, c)
}

func (ks *Kernels) syrk(threads int, t blas.Transpose, alpha float64, a Dense, beta float64, c Dense) {
	n, k := a.Dims(t)
	if parts := workers(threads, n, n/2, k); parts > 1 {
		ks.syrkPanels(parts, t, alpha, a, beta, c)
		return
	}
	ks.Syrk(t, alpha, a, beta, c)
}

func (ks *Kernels) syrkPanels(parts int, t blas.Transpose, alpha float64, a Dense, beta float64, c Dense) {
	n, k := a.Dims(t)
	if k > deepRatio*n {
		sumPanels(parts, k, beta, c, func(lo, hi int, beta float64, c Dense) {
			ks.Syrk(t, alpha, a.OpCols(t, lo, hi), beta, c)
		})
		return
	}
	triangleBands(parts, n, func(lo, hi int) {
		band := a.OpRows(t, lo, hi)
		ks.Syrk(t, alpha, band, beta, c.Slice(lo, hi, lo, hi))
		if hi < n {
			ks.Gemm(t, Flip(t), alpha, a.OpRows(t, hi, n), band, beta, c.Slice(hi, n, lo, hi))
		}
	})
}

// triangleBands cuts a lower triangle into bands of columns of equal area, and runs those
// that are not empty at once. Bands of rows would each pack most of the other operand.
func triangleBands(parts, n int, task func(lo, hi int)) {
	edge := func(i int) int { return cut(n, 1-math.Sqrt(1-float64(i)/float64(parts))) }
	each(parts, func(i int) {
		if lo, hi := edge(i), edge(i+1); lo < hi {
			task(lo, hi)
		}
	})
}

// copiers returns how many threads can copy or clear a triangle of n rows.
func copiers(threads, n int) int { return workers(threads, n, n/2, copyCost) }

// mirror copies the lower triangle to the upper.
func mirror(threads int, c Dense) {
	n := c.Rows
	if copiers(threads, n) == 1 {
		mirrorSquare(c)
		return
	}
	triangleBands(copiers(threads, n), n, func(lo, hi int) {
		mirrorSquare(c.Slice(lo, hi, lo, hi))
		Transpose(c.Slice(lo, hi, hi, n), c.Slice(hi, n, lo, hi))
	})
}

func mirrorSquare(c Dense) {
	if n := c.Rows; n > 8 {
		h := (n + 7) / 16 * 8
		mirrorSquare(c.Slice(0, h, 0, h))
		Transpose(c.Slice(0, h, h, n), c.Slice(h, n, 0, h))
		mirrorSquare(c.Slice(h, n, h, n))
		return
	}
	for i := range c.Rows {
		for j, v := range c.Row(i)[:i] {
			c.Data[j*c.Stride+i] = v
		}
	}
}
