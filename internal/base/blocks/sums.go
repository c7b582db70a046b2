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

// Scales returns each column's mean and standard deviation, in two passes over
// at least one row. A constant column has its exact mean and a deviation of 0. It
// uses one thread, so that the bits do not depend on the thread count.
func Scales(ctx context.Context, s *Source) (mean, deviation []float64, err error) {
	first := dense.New(1, s.Cols)
	s.Read(first, 0)
	totals, err := Reduce(ctx, s, 1, Size, func() *columnTotals {
		return &columnTotals{first.Data, make([]float64, s.Cols), make([]float64, s.Cols)}
	})
	if err != nil {
		return nil, nil, err
	}
	n, mean := float64(s.Rows), totals.sum
	for j := range mean {
		mean[j] /= n
	}
	squares, err := Reduce(ctx, s, 1, Size, func() *columnSquares {
		return &columnSquares{mean, totals.reach, make([]float64, s.Cols)}
	})
	deviation = make([]float64, s.Cols)
	for j, reach := range totals.reach {
		if reach > 1e-290 {
			deviation[j] = reach * math.Sqrt(squares.sum[j]/n)
		} else {
			mean[j] = first.Data[j]
		}
	}
	return mean, deviation, err
}

// columnTotals holds each column's sum, and its greatest distance from origin.
type columnTotals struct{ origin, sum, reach []float64 }

func (t *columnTotals) Add(_ int, block blas64.General) {
	for i := range block.Rows {
		for j, v := range dense.Row(block, i) {
			t.sum[j] += v
			if d := math.Abs(v - t.origin[j]); d > t.reach[j] {
				t.reach[j] = d
			}
		}
	}
}

func (t *columnTotals) Merge(other *columnTotals) {
	floats.Add(t.sum, other.sum)
	for j, reach := range other.reach {
		t.reach[j] = max(t.reach[j], reach)
	}
}

// columnSquares sums squared deviations, in a unit that keeps them from underflowing.
type columnSquares struct{ mean, unit, sum []float64 }

func (q *columnSquares) Add(_ int, block blas64.General) {
	for i := range block.Rows {
		for j, v := range dense.Row(block, i) {
			d := (v - q.mean[j]) / q.unit[j]
			q.sum[j] += d * d
		}
	}
}

func (q *columnSquares) Merge(other *columnSquares) { floats.Add(q.sum, other.sum) }
