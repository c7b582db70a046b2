package spectral

import (
	"context"
	"math/bits"
	"sync"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// pools[k] holds buffers of 2ᵏ elements. A small fit takes hundreds of steps of
// under a millisecond, and would otherwise spend a fifth of its time allocating.
var pools [21]sync.Pool

// borrow returns an r×c matrix of arbitrary contents, which may be given to release.
func borrow(r, c int) blas64.General {
	k := bits.Len(uint(r*c - 1))
	if k >= len(pools) {
		return dense.NewLarge(r, c)
	}
	if buf, ok := pools[k].Get().(*[]float64); ok {
		return dense.Of(r, c, *buf)
	}
	return dense.Of(r, c, make([]float64, 1<<k))
}

// zeros is like borrow for a matrix of zeros.
func zeros(r, c int) blas64.General {
	a := borrow(r, c)
	clear(a.Data)
	return a
}

// release gives up matrices that borrow returned.
func release(matrices ...blas64.General) {
	for _, a := range matrices {
		if k := bits.Len(uint(cap(a.Data) - 1)); k < len(pools) {
			buf := a.Data[:cap(a.Data)]
			pools[k].Put(&buf)
		}
	}
}

// scratch holds one task's buffers.
type scratch struct{ kernel, other []float64 }

var scratchPool = sync.Pool{New: func() any { return new(scratch) }}

// matrixSum is a sum over rows that is one matrix.
type matrixSum struct {
	total blas64.General
	add   func(total blas64.General, lo int, block blas64.General)
}

func (s matrixSum) Add(lo int, block blas64.General) { s.add(s.total, lo, block) }

func (s matrixSum) Merge(other matrixSum) {
	floats.Add(s.total.Data, other.total.Data)
	release(other.total)
}

// sumRows returns, borrowed, the r×c matrix to which add has added each block of at most size rows.
func sumRows(ctx context.Context, threads int, rows *blocks.Source, size, r, c int,
	add func(total blas64.General, lo int, block blas64.General),
) (blas64.General, error) {
	sum, err := blocks.Reduce(ctx, rows, threads, size, func() matrixSum { return matrixSum{zeros(r, c), add} })
	return sum.total, err
}
