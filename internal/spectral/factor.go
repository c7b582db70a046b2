package spectral

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/dense"
	"github.com/kernelnet/kernelnet/internal/simd"
)

// Factor is a partial Cholesky factorisation A ≈ ZᵀZ whose caller picks each
// pivot and decides when to stop.
type Factor struct {
	// Row stores row i of A in dst.
	Row func(dst []float64, i int)
	// Residual is the diagonal of A − ZᵀZ. The caller starts it as that of A.
	Residual []float64
	// Pivots lists the rows added so far.
	Pivots []int

	z []float64
}

// Trace returns the trace of A − ZᵀZ.
func (f *Factor) Trace() float64 { return simd.Sum(f.Residual) }

// Z returns the factor, which has a row per pivot.
func (f *Factor) Z() blas64.General { return dense.Of(len(f.Pivots), len(f.Residual), f.z) }

// Add extends Z by the pivot i, whose residual must be positive.
func (f *Factor) Add(i int) {
	n := len(f.Residual)
	if cap(f.z) < len(f.z)+n {
		f.z = slices.Grow(f.z, max(16*n, len(f.z)))
	}
	row := f.z[len(f.z):][:n]
	f.Row(row, i)
	for earlier := range slices.Chunk(f.z, n) {
		simd.Axpy(-earlier[i], earlier, row)
	}
	root := math.Sqrt(f.Residual[i])
	floats.Scale(1/root, row)
	row[i] = root
	for j, v := range row {
		f.Residual[j] -= v * v
	}
	f.Residual[i] = 0
	f.z, f.Pivots = f.z[:len(f.z)+n], append(f.Pivots, i)
}

// draw picks a row with probability in proportion to its residual. Unlike the
// largest residual, the choice ignores outliers and the last bits of ties.
func (f *Factor) draw(rng *rand.Rand) int {
	left := rng.Float64() * f.Trace()
	for i, r := range f.Residual {
		if left -= r; left < 0 && r > 1e-10 {
			return i
		}
	}
	return floats.MaxIdx(f.Residual)
}

// Triangle returns the Cholesky factor of A's pivot rows and columns.
func (f *Factor) Triangle() blas64.General {
	z, l := f.Z(), dense.New(len(f.Pivots), len(f.Pivots))
	for i, pivot := range f.Pivots {
		for j := range i + 1 {
			l.Data[i*l.Stride+j] = z.Data[j*z.Stride+pivot]
		}
	}
	return l
}
