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
