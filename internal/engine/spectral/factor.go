package spectral

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
)

// factor is a partial Cholesky factorisation A ≈ ZᵀZ whose caller picks each
// pivot and decides when to stop. kernelmat's takes the largest pivots in batches,
// and cannot draw them at random or quit early.
type factor struct {
	// row stores in dst row i of A, less the part of ZᵀZ that the first folded pivots make.
	// The caller may take those out many rows at a time, which is much faster.
	row    func(dst []float64, i int)
	folded int
	// residual is the diagonal of A − ZᵀZ. The caller starts it as that of A.
	residual []float64
	// pivots lists the rows added so far.
	pivots []int

	serial backend.Backend

	z, squares []float64
}

// trace returns the trace of A − ZᵀZ.
func (f *factor) trace() float64 { return simd.Sum(f.residual) }

// matrix returns Z, which has a row per pivot.
func (f *factor) matrix() blas64.General { return dense.Of(len(f.pivots), len(f.residual), f.z) }

// unfolded returns the rows of Z that the caller has not taken out.
func (f *factor) unfolded() blas64.General { return dense.Rows(f.matrix(), f.folded, len(f.pivots)) }

// release gives up Z.
func (f *factor) release() { release(f.matrix()) }

// add extends Z by the pivot i, whose residual must be positive.
func (f *factor) add(i int) {
	n := len(f.residual)
	if cap(f.z) < len(f.z)+n {
		full := f.matrix()
		f.z = append(borrow(min(max(32, 2*full.Rows), n), n).Data[:0], f.z...)
		release(full)
	}
	row := f.z[len(f.z):][:n]
	f.row(row, i)
	if z := f.unfolded(); z.Rows > 0 {
		f.serial.Gemm(blas.Trans, blas.NoTrans, -1, dense.Slice(z, 0, z.Rows, i, i+1), z, 1, dense.Of(1, n, row))
	}
	root := math.Sqrt(f.residual[i])
	floats.Scale(1/root, row)
	row[i] = root
	f.squares = append(f.squares[:0], row...)
	simd.Mul(f.squares, row)
	simd.Axpy(-1, f.squares, f.residual)
	f.residual[i] = 0
	f.z, f.pivots = f.z[:len(f.z)+n], append(f.pivots, i)
}

// leastResidual is the residual below which a row is explained but for rounding.
const leastResidual = 1e-10

// draw picks a row with probability in proportion to its residual. Unlike the
// largest residual, the choice ignores outliers and the last bits of ties.
func (f *factor) draw(rng *rand.Rand) int {
	left := rng.Float64() * f.trace()
	for i, r := range f.residual {
		if left -= r; left < 0 && r > leastResidual {
			return i
		}
	}
	return floats.MaxIdx(f.residual)
}

// triangle returns, borrowed, a matrix whose lower triangle is the Cholesky factor of A's pivot rows and columns.
func (f *factor) triangle() blas64.General {
	z, l := f.matrix(), borrow(len(f.pivots), len(f.pivots))
	for i, pivot := range f.pivots {
		for j := range i + 1 {
			l.Data[i*l.Stride+j] = z.Data[j*z.Stride+pivot]
		}
	}
	return l
}
