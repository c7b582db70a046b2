package backend_pure

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/blocked"
)

const (
	// solveSize is the largest triangle that is solved without splitting it.
	solveSize = 192
	// solveWidth is how many systems are solved at once.
	solveWidth = 120
	// fewSystems is the most that are faster solved one by one.
	fewSystems = 2
)

// factor is the Cholesky–Crout algorithm, for small blocks.
func factor(a blocked.Dense) bool {
	for j := range a.Rows {
		pivotRow := a.Row(j)[:j]
		var inverse float64
		for i := j; i < a.Rows; i++ {
			row := a.Data[i*a.Stride:][:j+1]
			rest := row[j]
			for k, v := range pivotRow {
				rest -= v * row[k]
			}
			if i > j {
				row[j] = rest * inverse
				continue
			}
			if !(rest > 0) {
				return false
			}
			row[j] = math.Sqrt(rest)
			inverse = 1 / row[j]
		}
	}
	return true
}

// solve overwrites B with op(L)⁻¹·B or B·op(L)⁻¹.
func solve(side blas.Side, t blas.Transpose, l, b blocked.Dense) {
	tB, forward := blocked.Orient(side, t)
	switch _, systems := b.Dims(tB); {
	case systems <= fewSystems:
		solveEach(forward, l, tB, b)
	case simd.Current() == simd.Portable:
		gonum.Implementation{}.Dtrsm(side, blas.Lower, t, blas.NonUnit, b.Rows, b.Cols, 1, l.Data, l.Stride, b.Data, b.Stride)
	default:
		for j := 0; j < systems; j += solveWidth {
			solvePanel(forward, l, tB, b.OpCols(tB, j, min(j+solveWidth, systems)))
		}
	}
}

// solveEach solves for the columns of op(B) with vector operations on the rows of L.
func solveEach(forward bool, l blocked.Dense, tB blas.Transpose, b blocked.Dense) {
	p := packers64.Get().(*packer[float64])
	defer packers64.Put(p)
	xs := rowsOf(&p.b, blocked.Flip(tB), b)
	for step := range l.Rows {
		for s := range xs.Rows {
			if i, x := step, xs.Row(s); forward {
				x[i] = (x[i] - simd.Dot(x[:i], l.Row(i))) / l.Row(i)[i]
			} else {
				i = l.Rows - 1 - step
				x[i] /= l.Row(i)[i]
				simd.Axpy(-x[i], l.Row(i)[:i], x)
			}
		}
	}
	if tB == blas.NoTrans {
		blocked.Transpose(b, xs)
	}
}

// solvePanel substitutes through the rows of op(B), a strip at a time.
func solvePanel(forward bool, l blocked.Dense, tB blas.Transpose, b blocked.Dense) {
	p := packers64.Get().(*packer[float64])
	defer packers64.Put(p)
	n, systems := b.Dims(tB)
	x := p.b.matrix(n, solveWidth).Slice(0, n, 0, systems)
	blocked.Copy(x, tB, b)

	block := simd.Block[float64]{Level: simd.Current(), N: systems, ARow: l.Stride, AStep: 1, BStep: x.Stride, CRow: x.Stride}
	block.BPanel = simd.PanelWidth[float64](block.Level)
	if !forward {
		block.ARow, block.AStep = 1, l.Stride
	}
	// eliminate takes the solved rows from to to-1 out of rows lo to hi-1, and scales those.
	eliminate := func(lo, hi, from, to int, scale float64) {
		if from == to {
			x.Slice(lo, hi, 0, systems).Scale(scale)
			return
		}
		block.M, block.K = hi-lo, to-from
		block.A, block.B, block.C = l.Data[lo*block.ARow+from*block.AStep:], x.Data[from*x.Stride:], x.Data[lo*x.Stride:]
		block.Product(-scale, scale)
	}
	for done := 0; done < n; done += simd.StripHeight {
		if forward {
			lo, hi := done, min(done+simd.StripHeight, n)
			eliminate(lo, hi, 0, lo, 1)
			for i := lo; i < hi; i++ {
				eliminate(i, i+1, lo, i, 1/l.Row(i)[i])
			}
		} else {
			lo, hi := max(n-done-simd.StripHeight, 0), n-done
			eliminate(lo, hi, hi, n, 1)
			for i := hi - 1; i >= lo; i-- {
				eliminate(i, i+1, i+1, hi, 1/l.Row(i)[i])
			}
		}
	}
	blocked.Copy(b, tB, x)
}
