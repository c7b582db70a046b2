// Package sample lets the statistical tests treat samples of any type alike.
package sample

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/engine/algebra"
	"github.com/kernelnet/kernelnet/internal/engine/traits"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// Set is samples with the kernel that compares them. A method that takes another
// Set needs one of its own type and width, and ignores that one's kernel.
type Set interface {
	Len() int
	Kernel() any
	// Cost is the rough nanoseconds of one kernel value.
	Cost() float64
	// Bytes is about what the samples take, with what a kernel keeps of them.
	Bytes() float64
	Slice(lo, hi int) Set
	Pick(rows []int) Set
	Join(other Set) Set
	// Source is the kernel matrix against other, or if that is nil, against itself.
	Source(other Set, be backend.Backend) (*kernelmat.Source, error)
}

// Reserve counts the bytes that a test holds of so many rows. Like the tiles that
// every route needs, a few are not counted, so that any limit lets a small test run.
func Reserve(b *memory.Budget, rows int, bytes float64) error {
	if bytes < 16<<10 {
		return nil
	}
	remedy := check.Notef("use fewer rows or columns, or raise %s", check.Option("MaxMemory"))
	return b.Reserve(bytes, fmt.Sprintf("holding %d rows for the test", rows), remedy)
}

// Rows is a Set of rows of numbers.
type Rows struct {
	Data blas64.General
	K    kernelmat.Vector
}

func (s Rows) Len() int             { return s.Data.Rows }
func (s Rows) Kernel() any          { return s.K }
func (s Rows) Cost() float64        { return 2 + float64(s.Data.Cols)/15 }
func (s Rows) Bytes() float64       { return memory.Floats(s.Len(), 2*s.Data.Cols+1) }
func (s Rows) Slice(lo, hi int) Set { return Rows{dense.Rows(s.Data, lo, hi), s.K} }
func (s Rows) Pick(rows []int) Set  { return Rows{dense.Gather(s.Data, rows), s.K} }

// Join copies the rows, unless they are the two parts of one matrix.
func (s Rows) Join(other Set) Set {
	if a, b := s.Data, other.(Rows).Data; a.Stride == a.Cols && b.Stride == a.Cols && len(b.Data) > 0 {
		if end := a.Rows * a.Cols; cap(a.Data) >= end+b.Rows*b.Cols && &a.Data[:end+1][end] == &b.Data[0] {
			return Rows{dense.Of(a.Rows+b.Rows, a.Cols, a.Data[:cap(a.Data)]), s.K}
		}
	}
	both := dense.New(s.Len()+other.Len(), s.Data.Cols)
	dense.Copy(both, s.Data)
	dense.Copy(dense.Rows(both, s.Len(), both.Rows), other.(Rows).Data)
	return Rows{both, s.K}
}

func (s Rows) Source(other Set, be backend.Backend) (*kernelmat.Source, error) {
	var y mat.Matrix
	if other != nil {
		y = dense.Mat(other.(Rows).Data)
	}
	return kernelmat.NewSource(s.K, dense.Mat(s.Data), y, be)
}

// Centred removes the column means under the linear kernel. That changes neither
// HSIC nor MMD, and keeps the digits of data far from the origin.
func (s Rows) Centred() Rows {
	if _, linear := traits.Of(s.K).Self.(*kernelmat.Linear); linear && s.Len() > 0 {
		s.Data = dense.Clone(s.Data)
		algebra.CentreColumns(s.Data)
	}
	return s
}

// Of is a Set of samples of any type.
type Of[T any] struct {
	Data []T
	K    kernelmat.Kernel[T]
}

func (s Of[T]) Len() int             { return len(s.Data) }
func (s Of[T]) Kernel() any          { return s.K }
func (s Of[T]) Cost() float64        { return 200 }
func (s Of[T]) Bytes() float64       { return memory.Floats(s.Len(), 4) }
func (s Of[T]) Slice(lo, hi int) Set { return Of[T]{s.Data[lo:hi], s.K} }
func (s Of[T]) Join(other Set) Set   { return Of[T]{slices.Concat(s.Data, other.(Of[T]).Data), s.K} }

func (s Of[T]) Pick(rows []int) Set { return Of[T]{dense.Pick(s.Data, rows), s.K} }

func (s Of[T]) Source(other Set, be backend.Backend) (*kernelmat.Source, error) {
	var y []T
	if other != nil {
		y = other.(Of[T]).Data
	}
	return kernelmat.NewSourceOf(s.K, s.Data, y, be)
}

// mercerRows is how many samples are examined for a negative eigenvalue.
const mercerRows = 48

// Prepare fills in the unset bandwidths of a set's kernel, and refuses a kernel
// that is not positive semidefinite. The bandwidths, and so the statistics, do
// not depend on a test's seed.
func Prepare(ctx context.Context, s Set, be backend.Backend) (Set, *kernelmat.Source, error) {
	if rows, ok := s.(Rows); ok && kernelmat.NeedsBandwidth(rows.K) {
		k, err := kernelmat.ChooseBandwidth(rows.K, dense.Mat(rows.Data), 0, be)
		if err != nil {
			return nil, nil, err
		}
		s = Rows{rows.Data, k}
	}
	source, err := s.Source(nil, be)
	if err != nil {
		return nil, nil, err
	}
	if traits.Of(s.Kernel()).Definite {
		return s, source, ctx.Err()
	}
	few, err := thin(s, mercerRows).Source(nil, be)
	if err != nil {
		return nil, nil, err
	}
	mercer, err := kernelmat.CheckMercer(ctx, few, 0)
	if err != nil {
		return nil, nil, err
	}
	return s, source, mercer.Err()
}

// thin returns at most n evenly spaced samples.
func thin(s Set, n int) Set { return s.Pick(dense.Evenly(s.Len(), n)) }

// trialFirst returns s, after a part of it if it is large. What fails on the part then
// costs no time or memory in proportion to the whole.
func trialFirst(s Set) []Set {
	if s.Len() <= 4*PoolRows {
		return []Set{s}
	}
	return []Set{thin(s, PoolRows), s}
}

// IsConstant is [Constant] for a set.
func IsConstant(s Set, be backend.Backend) (bool, error) {
	for _, rows := range trialFirst(s) {
		if source, err := rows.Source(nil, be); err != nil || !Constant(source) {
			return false, err
		}
	}
	return true, nil
}

// Constant reports whether the kernel sees all the samples as one point.
func Constant(source *kernelmat.Source) bool {
	diagonal := source.Diagonal()
	differs := func(v float64) bool { return v != diagonal[0] }
	if slices.ContainsFunc(diagonal, differs) {
		return false
	}
	const step = 1024
	for from := 0; from < len(diagonal); from += step {
		row := dense.New(1, min(step, len(diagonal)-from))
		source.Block(row, 0, from)
		// Block and Eval may round differently.
		if slices.ContainsFunc(row.Data, func(v float64) bool { return diagonal[0]-v > 1e-15*diagonal[0] }) {
			return false
		}
	}
	return true
}

// Describe returns the name of a set's kernel, and its σ if it has one.
func Describe(s Set) (name string, sigma float64) {
	return traits.Label(s.Kernel()), traits.Of(s.Kernel()).Sigma()
}
