package parallel

import (
	"context"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/backend"
)

// EigenSym returns the eigenvalues of [backend.Backend.EigenSym], as an [Abandonable] call.
func EigenSym(ctx context.Context, be backend.Backend, a blas64.General) ([]float64, error) {
	values := make([]float64, a.Rows)
	return values, Abandonable(ctx, func() error { return be.EigenSym(a, values) })
}

// EigenTop is like [EigenSym], but only the first k rows of A become eigenvectors.
func EigenTop(ctx context.Context, be backend.Backend, a blas64.General, k int) ([]float64, error) {
	values := make([]float64, a.Rows)
	return values, Abandonable(ctx, func() error {
		_, err := backend.EigenTop(be, a, values, func([]float64) int { return k })
		return err
	})
}
