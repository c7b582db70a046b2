package blocked

import (
	"math"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/simd"
)

// EigenSym decomposes the matrix in the lower triangle of A.
func (be Backend) EigenSym(matrix blas64.General, values []float64) error {
	a := Dense(matrix)
	if err := be.checkSymmetric(a, values); err != nil || a.empty() {
		return err
	}
	return fixSigns(a, be.kernels.EigenSym(be.threads, a, values))
}

// EigenTop finds all the eigenvalues, and as many leading vectors as count asks for.
func (be Backend) EigenTop(matrix blas64.General, values []float64, count func([]float64) int) (blas64.General, error) {
	const fewRows = 24 // up to which a full decomposition is as fast
	a, top := Dense(matrix), Dense(matrix)
	if err := be.checkSymmetric(a, values); err != nil {
		return blas64.General{}, err
	}
	choose := func(values []float64) int {
		top.Rows = count(values)
		mustMatch(0 <= top.Rows && top.Rows <= a.Rows)
		return top.Rows
	}
	var converged bool
	if a.Rows > fewRows {
		converged = be.kernels.EigenTop(be.threads, a, values, choose)
	} else if converged = a.empty() || be.kernels.EigenSym(1, a, values); converged {
		choose(values)
	}
	return blas64.General(top), fixSigns(top, converged)
}

// checkSymmetric checks the lower triangle of A.
func (be Backend) checkSymmetric(a Dense, values []float64) error {
	a.mustFit()
	mustMatch(a.Cols == a.Rows && len(values) == a.Rows)
	if most := be.kernels.EigenSize; most > 0 && a.Rows > most {
		return check.Numericalf("the %s backend cannot decompose a matrix of %d rows, only up to %d; use the pure backend",
			be.Name(), a.Rows, most)
	}
	for i := range a.Rows {
		row := a.Row(i)[:i+1]
		if math.Abs(simd.Sum(row)) <= math.MaxFloat64 {
			continue
		}
		for j, v := range row {
			if !(math.Abs(v) <= math.MaxFloat64) {
				return check.Numericalf("the matrix to decompose has %v in row %d, column %d", v, i+1, j+1)
			}
		}
	}
	return nil
}

// fixSigns makes the largest element of each unit vector positive.
func fixSigns(vectors Dense, converged bool) error {
	if !converged {
		return check.Numericalf("the eigendecomposition did not converge")
	}
	for i := range vectors.Rows {
		var largest, square float64
		for _, x := range vectors.Row(i) {
			if x*x > square {
				largest, square = x, x*x
			}
		}
		if largest < 0 {
			floats.Scale(-1, vectors.Row(i))
		}
	}
	return nil
}

// Exponent returns the power of two that the symmetric A must be divided by for its
// largest element to be near 1.
func Exponent(a Dense) int {
	var largest uint64 // the bits of magnitudes are in the same order as they
	for i := range a.Rows {
		for _, v := range a.Row(i)[:i+1] {
			largest = max(largest, math.Float64bits(v)&^(1<<63))
		}
	}
	_, exponent := math.Frexp(math.Float64frombits(largest))
	return max(exponent, -1022) // or its reciprocal would overflow
}

// FewVectors reports whether inverse iteration is the faster way to k of n eigenvectors.
func FewVectors(k, n int) bool { return 4*k <= n }

// Tridiagonal is a symmetric matrix whose largest eigenvalue has the magnitude Norm.
type Tridiagonal struct {
	Diagonal, Off []float64 // Off[i] joins i and i+1
	Norm          float64
}

// Settle makes row i of Z a unit vector that is orthogonal to the rows before it, and
// reports whether it is then an eigenvector for the value, to within rounding. Among
// tied values inverse iteration may not give one.
func (t Tridiagonal) Settle(z Dense, i int, value float64) bool {
	x := z.Row(i)
	floats.Scale(1/math.Sqrt(simd.Dot(x, x)), x)
	var kept float64
	for pass := 0; pass < 3 && !(kept > 0.7); pass++ { // cancellation calls for another pass
		for j := range i {
			simd.Axpy(-simd.Dot(x, z.Row(j)), z.Row(j), x)
		}
		kept = math.Sqrt(simd.Dot(x, x))
		floats.Scale(1/kept, x)
	}
	var squares, before float64
	for j, v := range x {
		residual := before + (t.Diagonal[j]-value)*v
		if j < len(t.Off) {
			residual, before = residual+t.Off[j]*x[j+1], t.Off[j]*v
		}
		squares += residual * residual
	}
	return kept > 0.7 && math.Sqrt(squares) <= 0x1p-52*float64(len(x))*t.Norm
}
