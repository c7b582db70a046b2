package spectral

import (
	"context"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/simd"
)

// BlockRows is how many rows a pass over the data handles at a time.
const BlockRows = 256

// Rows is a matrix that is read in blocks of rows, which are recomputed unless
// they have been kept. Reading is safe for concurrent use.
type Rows struct {
	N, Cols int

	kept blas64.General // the leading rows
	fill func(dst blas64.General, lo int)
}

// NewRows returns the n×cols matrix whose rows from lo on fill stores in dst.
func NewRows(n, cols int, fill func(dst blas64.General, lo int)) *Rows {
	return &Rows{N: n, Cols: cols, fill: fill}
}

// Held returns the rows of a, without copying them.
func Held(a blas64.General) *Rows { return &Rows{N: a.Rows, Cols: a.Cols, kept: a} }

func (r *Rows) whole() bool { return r.kept.Rows == r.N }

// Bytes returns the memory that keeping every row takes.
func (r *Rows) Bytes() float64 { return memory.Floats(r.N, r.Cols) }

// read lends rows lo to hi-1 to use, which must not change them.
func (r *Rows) read(lo, hi int, use func(block blas64.General)) {
	if hi <= r.kept.Rows {
		use(dense.Rows(r.kept, lo, hi))
		return
	}
	s := scratchPool.Get().(*scratch)
	defer scratchPool.Put(s)
	block := dense.Resize(&s.rows, hi-lo, r.Cols)
	r.fill(block, lo)
	use(block)
}

// Each lends every block, with the number of its first row, to use.
func (r *Rows) Each(ctx context.Context, threads int, use func(worker, lo int, block blas64.General)) error {
	return r.each(ctx, threads, 0, r.N, BlockRows, use)
}

func (r *Rows) each(ctx context.Context, threads, from, to, size int, use func(worker, lo int, block blas64.General)) error {
	return parallel.Blocks(ctx, threads, to-from, blockSize(threads, to-from, size), func(worker, lo, hi int) {
		r.read(from+lo, from+hi, func(block blas64.General) { use(worker, from+lo, block) })
	})
}

// workers returns how many threads are worth starting for n rows.
func workers(threads, n int) int { return parallel.Workers(threads, (n+BlockRows-1)/BlockRows) }

// blockSize cuts n rows into blocks of at most limit, which the workers share evenly.
func blockSize(threads, n, limit int) int {
	w := workers(threads, n)
	blocks := (n + w*limit - 1) / (w * limit) * w
	return (n + blocks - 1) / blocks
}

// Map returns the matrix that f makes of r, block by block.
func (r *Rows) Map(cols int, f func(dst, src blas64.General)) *Rows {
	return NewRows(r.N, cols, func(dst blas64.General, lo int) {
		r.read(lo, lo+dst.Rows, func(src blas64.General) { f(dst, src) })
	})
}

// Project returns the coordinates of r along the rows of directions.
func (r *Rows) Project(be backend.Backend, directions blas64.General) *Rows {
	serial := be.WithThreads(1)
	return r.Map(directions.Rows, func(dst, src blas64.General) {
		serial.Gemm(blas.NoTrans, blas.Trans, 1, src, directions, 0, dst)
	})
}

// Keep stores in *buf as many leading rows as fit in the given bytes. If that is
// all of them, r lets go of whatever it was computed from.
func (r *Rows) Keep(ctx context.Context, threads int, bytes float64, buf *[]float64) error {
	n := int(min(float64(r.N), bytes/memory.Floats(1, r.Cols)))
	if n <= r.kept.Rows {
		return nil
	}
	kept := dense.Resize(buf, n, r.Cols)
	err := parallel.Blocks(ctx, threads, n, blockSize(threads, n, BlockRows), func(_, lo, hi int) {
		r.fill(dense.Rows(kept, lo, hi), lo)
	})
	if err != nil {
		return err
	}
	if r.kept = kept; r.whole() {
		r.fill = nil
	}
	return nil
}

// Gather returns a copy of the given rows.
func (r *Rows) Gather(ctx context.Context, threads int, rows []int) (blas64.General, error) {
	if r.whole() {
		return dense.Gather(r.kept, rows), nil
	}
	out := dense.New(len(rows), r.Cols)
	return out, parallel.For(ctx, threads, len(rows), func(_, i int) {
		r.read(rows[i], rows[i]+1, func(row blas64.General) { copy(dense.Row(out, i), dense.Row(row, 0)) })
	})
}

// partials is one matrix of running sums per worker.
type partials []blas64.General

func newPartials(threads, n, rows, cols int) partials {
	p := make(partials, workers(threads, n))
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
