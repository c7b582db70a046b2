package blocks

import (
	"context"
	"math"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// Sum is a sum over rows that can be taken in parts.
type Sum[T any] interface {
	// Add takes in a block whose first row has the number lo.
	Add(lo int, block blas64.General)
	// Merge takes in the sum over other rows, which it may use up.
	Merge(other T)
}

// Reduce sums over s in blocks of at most size rows. Each worker adds to a sum
// of its own, from zero, and these are merged in a fixed order.
func Reduce[T Sum[T]](ctx context.Context, s *Source, threads, size int, zero func() T) (T, error) {
	parts := make([]T, Workers(threads, s.Rows))
	for worker := range parts {
		parts[worker] = zero()
	}
	err := s.Each(ctx, threads, size, func(worker, lo int, block blas64.General) { parts[worker].Add(lo, block) })
	for _, part := range parts[1:] {
		parts[0].Merge(part)
	}
	return parts[0], err
}

// Total is [Reduce] for a sum that is one r×c matrix, to which add adds each block.
func Total(ctx context.Context, s *Source, threads, size, r, c int,
	add func(total blas64.General, lo int, block blas64.General),
) (blas64.General, error) {
	sum, err := Reduce(ctx, s, threads, size, func() matrixSum { return matrixSum{dense.New(r, c), add} })
	return sum.total, err
}

type matrixSum struct {
	total blas64.General
	add   func(total blas64.General, lo int, block blas64.General)
}

func (s matrixSum) Add(lo int, block blas64.General) { s.add(s.total, lo, block) }
func (s matrixSum) Merge(other matrixSum)            { floats.Add(s.total.Data, other.total.Data) }

// Scales returns each column's mean and standard deviation, in two passes over
// at least one row. A constant column has its exact mean and a deviation of 0. It
// uses one thread, so that the bits do not depend on the thread count.
func Scales(ctx context.Context, s *Source) (mean, deviation []float64, err error) {
	first := dense.New(1, s.Cols)
	s.Read(first, 0)
	n, mean, deviation := float64(s.Rows), make([]float64, s.Cols), make([]float64, s.Cols)
	reach := make([]float64, s.Cols) // from the first row: a unit that keeps the squares from underflowing
	eachRow := func(use func(row []float64)) error {
		return s.Each(ctx, 1, Size, func(_, _ int, block blas64.General) {
			for i := range block.Rows {
				use(dense.Row(block, i))
			}
		})
	}
	err = eachRow(func(row []float64) {
		for j, v := range row {
			mean[j] += v
			if d := math.Abs(v - first.Data[j]); d > reach[j] {
				reach[j] = d
			}
		}
	})
	if err != nil {
		return nil, nil, err
	}
	for j := range mean {
		mean[j] /= n
	}
	err = eachRow(func(row []float64) {
		for j, v := range row {
			d := (v - mean[j]) / reach[j]
			deviation[j] += d * d
		}
	})
	for j, unit := range reach {
		if deviation[j] = unit * math.Sqrt(deviation[j]/n); unit <= 1e-290 {
			mean[j], deviation[j] = first.Data[j], 0
		}
	}
	return mean, deviation, err
}
