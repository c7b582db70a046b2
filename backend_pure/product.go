package backend_pure

import (
	"sync"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/blocked"
)

const (
	// blockDepth is the stretch of the inner dimension for which a strip of A
	// stays in the first-level cache.
	blockDepth = 256
	// blockRows is how many rows of a transposed A are straightened at once.
	blockRows = 64
	// keptRows is the most that are straightened only once for all the blocks of B.
	keptRows = 2048
	// fewRows is the most rows of A for which packing B does not pay.
	fewRows = 16
	// smallValues is the size of a B that stays in the first-level cache as it is.
	smallValues = 2048
	// streamDepth is how many rows of an unpacked B the prefetcher can follow.
	streamDepth = 16
	// longDot is the length from which a call for each dot product pays.
	longDot = 48
)

// blockBytes is the size of a block of B: about half the second-level cache of
// the processors of that level.
func blockBytes(l simd.Level) int {
	if l == simd.AVX512 {
		return 512 << 10
	}
	return 192 << 10
}

// buffer is scratch space that starts on a cache line.
type buffer[T simd.Float] struct{ data []T }

func (b *buffer[T]) matrix(rows, cols int) blocked.Matrix[T] {
	if n := rows * cols; len(b.data) < n {
		b.data = simd.Aligned[T](n)
	}
	return blocked.Matrix[T]{Rows: rows, Cols: cols, Stride: cols, Data: b.data[:rows*cols]}
}

// oddLines rounds a stride up to an odd multiple of 8, which keeps the rows of a
// matrix out of each other's cache sets.
func oddLines(n int) int { return ((n+7)/8 | 1) * 8 }

// packer holds the operands of a product in the order that the kernels read them.
type packer[T simd.Float] struct{ a, b buffer[T] }

var (
	packers64 = sync.Pool{New: func() any { return new(packer[float64]) }}
	packers32 = sync.Pool{New: func() any { return new(packer[float32]) }}
)

func gemm64(tA, tB blas.Transpose, alpha float64, a, b blocked.Dense, beta float64, c blocked.Dense) {
	_, k := a.Dims(tA)
	p := packers64.Get().(*packer[float64])
	defer packers64.Put(p)
	switch {
	case c.Rows <= 3 && tB != blas.NoTrans && k >= longDot*c.Rows/2:
		dots(alpha, rowsOf(&p.a, tA, a), b, beta, c)
	case c.Cols <= 2 && tA == blas.NoTrans && k >= longDot*c.Cols:
		dots(alpha, a, rowsOf(&p.b, blocked.Flip(tB), b), beta, c)
	case simd.Current() == simd.Portable:
		gonumGemm(gonum.Implementation{}.Dgemm, tA, tB, alpha, a, b, beta, c)
	case c.Cols <= 4 && c.Rows > fewRows && tA != blas.NoTrans:
		// Cᵀ = op(B)ᵀ·A fills the vectors, and reads A in order.
		narrow := packers64.Get().(*packer[float64])
		defer packers64.Put(narrow)
		ct := narrow.a.matrix(c.Cols, c.Rows)
		if beta != 0 {
			blocked.Transpose(ct, c)
		}
		p.multiply(blocked.Flip(tB), blas.NoTrans, alpha, b, a, beta, ct, false)
		blocked.Transpose(c, ct)
	default:
		p.multiply(tA, tB, alpha, a, b, beta, c, false)
	}
}

func gemm32(tA, tB blas.Transpose, alpha float32, a, b blocked.Single, beta float32, c blocked.Single) {
	if simd.Current() == simd.Portable {
		gonumGemm(gonum.Implementation{}.Sgemm, tA, tB, alpha, a, b, beta, c)
		return
	}
	p := packers32.Get().(*packer[float32])
	defer packers32.Put(p)
	p.multiply(tA, tB, alpha, a, b, beta, c, false)
}

func syrk(t blas.Transpose, alpha float64, a blocked.Dense, beta float64, c blocked.Dense) {
	if simd.Current() == simd.Portable {
		for lo := 0; lo < c.Rows; lo += gonumBlock {
			hi := min(lo+gonumBlock, c.Rows)
			gemm64(t, blocked.Flip(t), alpha, a.OpRows(t, lo, hi), a.OpRows(t, 0, hi), beta, c.Slice(lo, hi, 0, hi))
		}
		return
	}
	p := packers64.Get().(*packer[float64])
	defer packers64.Put(p)
	p.multiply(t, blocked.Flip(t), alpha, a, a, beta, c, true)
}

// gonumBlock is the side of a block of C in gonum's GEMM, which starts
// goroutines of its own if it is given several.
const gonumBlock = 64

func gonumGemm[T simd.Float](gemm func(tA, tB blas.Transpose, m, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int),
	tA, tB blas.Transpose, alpha T, a, b blocked.Matrix[T], beta T, c blocked.Matrix[T],
) {
	_, k := a.Dims(tA)
	c.Scale(beta)
	for p := 0; p < k; p += blockDepth {
		depth := min(blockDepth, k-p)
		for j := 0; j < c.Cols; j += 3 * gonumBlock {
			n := min(3*gonumBlock, c.Cols-j)
			right := b.OpRows(tB, p, p+depth).OpCols(tB, j, j+n)
			for i := 0; i < c.Rows; i += gonumBlock {
				m := min(gonumBlock, c.Rows-i)
				left := a.OpRows(tA, i, i+m).OpCols(tA, p, p+depth)
				gemm(tA, tB, m, n, depth, alpha, left.Data, left.Stride, right.Data, right.Stride, 1, c.Data[i*c.Stride+j:], c.Stride)
			}
		}
	}
}

// rowsOf returns op(A), in buf if it has to be transposed.
func rowsOf[T simd.Float](buf *buffer[T], t blas.Transpose, a blocked.Matrix[T]) blocked.Matrix[T] {
	if t == blas.NoTrans {
		return a
	}
	at := buf.matrix(a.Cols, oddLines(a.Rows))
	at.Cols = a.Rows
	blocked.Transpose(at, a)
	return at
}

// dots computes C = alpha·A·Bᵀ + beta·C, where one operand has very few rows,
// in one pass over the other.
func dots(alpha float64, a, b blocked.Dense, beta float64, c blocked.Dense) {
	c.Scale(beta)
	iStep, jStep := c.Stride, 1
	if a.Rows < b.Rows {
		a, b, iStep, jStep = b, a, jStep, iStep
	}
	for i := range a.Rows {
		for j := range b.Rows {
			c.Data[i*iStep+j*jStep] += alpha * simd.Dot(a.Row(i), b.Row(j))
		}
	}
}

// evenly returns the size, a multiple of unit, that cuts n into the fewest
// nearly equal parts of about limit at most.
func evenly(n, limit, unit int) int {
	if n <= limit {
		return n
	}
	parts := (n + limit - 1) / limit
	return ((n+parts-1)/parts + unit - 1) / unit * unit
}

// multiply computes C = alpha·op(A)·op(B) + beta·C, or only enough of it to
// cover the lower triangle. It keeps a block of B in the second-level cache
// while every strip of A passes over it.
func (p *packer[T]) multiply(tA, tB blas.Transpose, alpha T, a, b blocked.Matrix[T], beta T, c blocked.Matrix[T], lower bool) {
	level := simd.Current()
	width := simd.PanelWidth[T](level)
	values := blockBytes(level) / simd.SizeOf[T]()
	m, k := a.Dims(tA)
	small := k*b.Stride <= smallValues && m <= blockRows
	pack := tB != blas.NoTrans || m > fewRows && !small
	depth := evenly(k, blockDepth, 8)
	if !pack && k*b.Stride > values && c.Cols > width {
		depth = min(k, streamDepth)
	}
	span := c.Cols
	if span*depth > values {
		span = evenly(span, values/depth/width*width, width)
	}
	if tA != blas.NoTrans && pack && span < c.Cols && m <= keptRows {
		for q := 0; q < k; q, beta = q+depth, 1 {
			end := min(q+depth, k)
			p.multiply(blas.NoTrans, tB, alpha, rowsOf(&p.a, tA, a.OpCols(tA, q, end)), b.OpRows(tB, q, end), beta, c, lower)
		}
		return
	}

	for j := 0; j < c.Cols; j += span {
		for q := 0; q < k; q += depth {
			block := simd.Block[T]{Level: level, K: min(depth, k-q), CRow: c.Stride}
			n := min(span, c.Cols-j)
			right := b.OpRows(tB, q, q+block.K).OpCols(tB, j, j+n)
			block.B, block.BStep, block.BPanel = right.Data, right.Stride, width
			if pack {
				block.B, block.BStep, block.BPanel = p.b.matrix(block.K, n+width).Data, width, width*block.K
				simd.Pack(level, block.B, right.Data, right.Stride, tB != blas.NoTrans, block.K, n)
			}
			scale, first := beta, 0
			if q > 0 {
				scale = 1
			}
			if lower {
				first = j
			}
			for i := first; i < m; i += blockRows {
				rows := min(blockRows, m-i)
				left := a.OpRows(tA, i, i+rows).OpCols(tA, q, q+block.K)
				block.ARow, block.AStep = 1, left.Stride
				if tA == blas.NoTrans || n > width { // one panel would not repay a transposition
					left = rowsOf(&p.a, tA, left)
					block.ARow, block.AStep = left.Stride, 1
				}
				for top := 0; top < rows; top += simd.StripHeight {
					block.M, block.N = min(simd.StripHeight, rows-top), n
					if lower {
						block.N = min(n, i+top+block.M-j)
					}
					block.A, block.C = left.Data[top*block.ARow:], c.Data[(i+top)*c.Stride+j:]
					block.Product(alpha, scale)
				}
			}
		}
	}
}
