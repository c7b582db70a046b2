package sets

import (
	"context"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// Shells returns normal rows in three classes, by the radius of the first two columns.
func Shells(rows, columns int) (*mat.Dense, []int) {
	x, labels := testkit.Normal(1, rows, columns), make([]int, rows)
	for i := range labels {
		labels[i] = min(2, int(x.At(i, 0)*x.At(i, 0)+x.At(i, 1)*x.At(i, 1)))
	}
	return x, labels
}

// Definite returns a well-conditioned positive definite matrix of order n.
func Definite(ctx context.Context, n int) (blas64.General, error) {
	k, err := kernelmat.Gram(ctx, kernelmat.Gaussian{Sigma: 3}, testkit.Normal(1, n, 8), nil)
	if err != nil {
		return blas64.General{}, err
	}
	for i := range n {
		k.Set(i, i, 2)
	}
	return k.RawMatrix(), nil
}
