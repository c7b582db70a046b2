package spectral

import (
	"math/bits"
	"sync"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
)

// pools[k] holds buffers of 2ᵏ elements. A small fit takes hundreds of steps of
// under a millisecond, and would otherwise spend a fifth of its time allocating.
var pools [21]sync.Pool

// borrow returns a zeroed r×c matrix, which may be given to release.
func borrow(r, c int) blas64.General {
	k := bits.Len(uint(r*c - 1))
	if k >= len(pools) {
		return dense.New(r, c)
	}
	if buf, ok := pools[k].Get().(*[]float64); ok {
		clear((*buf)[:r*c])
		return dense.Of(r, c, *buf)
	}
	return dense.Of(r, c, make([]float64, 1<<k))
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

// partials is one matrix of running sums per worker.
type partials []blas64.General

func newPartials(threads, n, rows, cols int) partials {
	p := make(partials, blocks.Workers(threads, n))
	for worker := range p {
		p[worker] = borrow(rows, cols)
	}
	return p
}

// total moves every worker's sums into the first matrix, and returns it.
func (p partials) total() blas64.General {
	for _, part := range p[1:] {
		simd.Axpy(1, part.Data, p[0].Data)
		clear(part.Data)
	}
	return p[0]
}
