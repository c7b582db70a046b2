// Package blocks reads a matrix a block of rows at a time, so that a pass over
// the rows need not hold them all, and takes sums over such passes.
package blocks

import (
	"context"
	"sync"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
)

// Size is the usual number of rows in a block.
const Size = 256

// Source is a matrix whose rows are computed as they are read, unless they have
// been kept. A pass reads them from first to last, each worker a block at a
// time. Reading is safe for concurrent use.
type Source struct {
	Rows, Cols int

	kept blas64.General // the leading rows
	fill func(dst blas64.General, lo int)
}

// New returns the matrix whose rows from lo on fill stores in dst. A fill that
// can fail, such as one from a file, ends the pass by cancelling its context.
func New(rows, cols int, fill func(dst blas64.General, lo int)) *Source {
	return &Source{Rows: rows, Cols: cols, fill: fill}
}

// Held returns the rows of a, without copying them.
func Held(a blas64.General) *Source { return &Source{Rows: a.Rows, Cols: a.Cols, kept: a} }

// Matrix returns the rows that are kept, and whether those are all.
func (s *Source) Matrix() (kept blas64.General, whole bool) { return s.kept, s.kept.Rows == s.Rows }

// Bytes returns the memory that keeping every row takes.
func (s *Source) Bytes() float64 { return memory.Floats(s.Rows, s.Cols) }

// Read stores the rows from lo on in dst.
func (s *Source) Read(dst blas64.General, lo int) {
	if hi := lo + dst.Rows; hi <= s.kept.Rows {
		dense.Copy(dst, dense.Rows(s.kept, lo, hi))
		return
	}
	s.fill(dst, lo)
}

var buffers = sync.Pool{New: func() any { return new([]float64) }}

// lend calls use with rows lo to hi-1, which it must neither change nor keep.
func (s *Source) lend(lo, hi int, use func(block blas64.General)) {
	if hi <= s.kept.Rows {
		use(dense.Rows(s.kept, lo, hi))
		return
	}
	buf := buffers.Get().(*[]float64)
	defer buffers.Put(buf)
	block := dense.Resize(buf, hi-lo, s.Cols)
	s.fill(block, lo)
	use(block)
}

// Each lends use every block of at most size rows, with the number of its first
// row. A worker gets the same blocks in every run.
func (s *Source) Each(ctx context.Context, threads, size int, use func(worker, lo int, block blas64.General)) error {
	return split(ctx, threads, s.Rows, size, func(worker, lo, hi int) {
		s.lend(lo, hi, func(block blas64.General) { use(worker, lo, block) })
	})
}

// Slice returns rows from to to-1 of s.
func (s *Source) Slice(from, to int) *Source {
	if to <= s.kept.Rows {
		return Held(dense.Rows(s.kept, from, to))
	}
	return New(to-from, s.Cols, func(dst blas64.General, lo int) { s.Read(dst, from+lo) })
}

// Workers returns how many workers a pass over n rows has.
func Workers(threads, n int) int { return parallel.Workers(threads, (n+Size-1)/Size) }

// split cuts n rows into blocks of at most size, which the workers share evenly.
func split(ctx context.Context, threads, n, size int, task func(worker, lo, hi int)) error {
	if n == 0 {
		return ctx.Err()
	}
	workers := Workers(threads, n)
	count := (n + workers*size - 1) / (workers * size) * workers
	return parallel.Blocks(ctx, workers, n, (n+count-1)/count, task)
}

// Map returns the matrix that f makes of s, block by block.
func (s *Source) Map(cols int, f func(dst, src blas64.General)) *Source {
	return New(s.Rows, cols, func(dst blas64.General, lo int) {
		s.lend(lo, lo+dst.Rows, func(src blas64.General) { f(dst, src) })
	})
}

// Join returns the matrix whose columns are those of the parts, in turn.
func Join(parts ...*Source) *Source {
	width := 0
	for _, part := range parts {
		width += part.Cols
	}
	return New(parts[0].Rows, width, func(dst blas64.General, lo int) {
		at := 0
		for _, part := range parts {
			part.Read(dense.Slice(dst, 0, dst.Rows, at, at+part.Cols), lo)
			at += part.Cols
		}
	})
}

// Select returns the matrix of the given rows of s, in that order.
func (s *Source) Select(rows []int) *Source {
	return New(len(rows), s.Cols, func(dst blas64.General, lo int) {
		for i, row := range rows[lo : lo+dst.Rows] {
			s.Read(dense.Rows(dst, i, i+1), row)
		}
	})
}

// Collect returns a copy of all the rows.
func (s *Source) Collect(ctx context.Context, threads int) (blas64.General, error) {
	all := dense.New(s.Rows, s.Cols)
	return all, s.readAll(ctx, threads, all)
}

func (s *Source) readAll(ctx context.Context, threads int, dst blas64.General) error {
	return split(ctx, threads, dst.Rows, Size, func(_, lo, hi int) { s.Read(dense.Rows(dst, lo, hi), lo) })
}

// Keep stores in *buf as many leading rows as fit in the given bytes. If that is
// all of them, s lets go of whatever it was computed from.
func (s *Source) Keep(ctx context.Context, threads int, bytes float64, buf *[]float64) error {
	n := int(min(float64(s.Rows), bytes/memory.Floats(1, s.Cols)))
	if n <= s.kept.Rows {
		return nil
	}
	kept := dense.Resize(buf, n, s.Cols)
	if err := s.readAll(ctx, threads, kept); err != nil {
		return err
	}
	if s.kept = kept; n == s.Rows {
		s.fill = nil
	}
	return nil
}
