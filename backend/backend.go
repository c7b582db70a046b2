// Package backend defines the linear algebra on which all of kernelnet runs.
package backend

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/blas/blas64"
)

// Backend is dense linear algebra on row-major matrices, with a thread count.
//
// A Backend is immutable and safe for concurrent use. As in gonum, operands of
// mismatched shapes are a programming error and panic. Outputs must not overlap
// inputs. Where beta is zero the output is overwritten, even if it holds NaN.
// Errors are [github.com/kernelnet/kernelnet/fault.ErrNumerical].
type Backend interface {
	// Name identifies the implementation, such as "pure" or "netlib".
	Name() string

	// Threads is the number of goroutines that one call may keep busy. Methods
	// built on the backend take their own parallelism from it too.
	Threads() int

	// WithThreads returns the same implementation with another thread count.
	// A count below 1 means GOMAXPROCS.
	WithThreads(n int) Backend

	// Gemm computes C = alpha·op(A)·op(B) + beta·C.
	Gemm(tA, tB blas.Transpose, alpha float64, a, b blas64.General, beta float64, c blas64.General)

	// Gram computes C = alpha·op(A)·op(A)ᵀ + beta·C. It reads the lower triangle
	// of C and writes both, exactly symmetric.
	Gram(t blas.Transpose, alpha float64, a blas64.General, beta float64, c blas64.General)

	// EigenSym decomposes the symmetric matrix in the lower triangle of A. It
	// stores the eigenvalues in descending order, and overwrites row i of A with
	// the unit eigenvector of values[i], whose largest element is positive.
	EigenSym(a blas64.General, values []float64) error

	// Cholesky overwrites the symmetric positive definite matrix in the lower
	// triangle of A with L, where A = L·Lᵀ, and zeroes the upper triangle.
	Cholesky(a blas64.General) error

	// SolveTriangular overwrites B with the X for which op(L)·X = B (side Left)
	// or X·op(L) = B (side Right). It reads only the lower triangle of L.
	SolveTriangular(side blas.Side, t blas.Transpose, l, b blas64.General)
}

// Float32 is the optional ability of a Backend to multiply in single precision.
type Float32 interface {
	// Gemm32 is [Backend.Gemm] in single precision.
	Gemm32(tA, tB blas.Transpose, alpha float32, a, b blas32.General, beta float32, c blas32.General)
}

// Gemm32 multiplies in single precision on be if it is a [Float32], and with
// gonum otherwise.
func Gemm32(be Backend, tA, tB blas.Transpose, alpha float32, a, b blas32.General, beta float32, c blas32.General) {
	if single, ok := be.(Float32); ok {
		single.Gemm32(tA, tB, alpha, a, b, beta, c)
		return
	}
	blas32.Gemm(tA, tB, alpha, a, b, beta, c)
}

// TopEigen is the optional ability of a Backend to find only the leading eigenvectors.
type TopEigen interface {
	// EigenTop is [Backend.EigenSym] for the first k eigenvectors. It stores all the
	// eigenvalues, and calls count once with them to learn k, which lies from 0 to their
	// number. It returns a view of the first k rows of A, and leaves the others arbitrary.
	EigenTop(a blas64.General, values []float64, count func(values []float64) int) (blas64.General, error)
}

// EigenTop finds the leading eigenvectors with be if it is a [TopEigen], and
// otherwise takes them from a full decomposition.
func EigenTop(be Backend, a blas64.General, values []float64, count func(values []float64) int) (blas64.General, error) {
	if top, ok := be.(TopEigen); ok {
		return top.EigenTop(a, values, count)
	}
	if err := be.EigenSym(a, values); err != nil {
		return blas64.General{}, err
	}
	if a.Rows = count(values); a.Rows < 0 || a.Rows > len(values) {
		panic("backend: mismatched shapes")
	}
	return a, nil
}
