package knet

import (
	"context"
	"errors"

	"gonum.org/v1/gonum/blas/blas64"
)

func (m *Model) fitClasses(ctx context.Context, x blas64.General, class []int, o *Options) error {
	return errors.ErrUnsupported
}

func (m *Model) fitNumbers(ctx context.Context, x blas64.General, y []float64, o *Options) error {
	return errors.ErrUnsupported
}
