package kernelmat

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/engine/traits"
)

// Source is the matrix k(xᵢ, yⱼ), computed as it is read. It takes memory in
// proportion to the samples, which must not change while it is in use. It is
// safe for concurrent use.
type Source struct {
	rows, cols int
	symmetric  bool
	diagonal   []float64
	be         backend.Backend
	input      float64 // the bytes of the rows
	maxMemory  int64

	block  func(dst blas64.General, i, j int)
	gather func(dst blas64.General, rows []int, j int) // block for scattered rows
	at     func(i, j int) float64

	tileSide int
	bounded  bool // the diagonal bounds every value, so tiles need no check
	slow     bool // a tile may take long enough to delay cancellation
}

// NewSource returns the matrix of k between the rows of x and those of y. A nil
// y means x with itself, and a nil backend the default.
func NewSource(k Vector, x, y mat.Matrix, be backend.Backend) (*Source, error) {
	a, err := check.Matrix("the data", x)
	if err != nil {
		return nil, err
	}
	b := a
	if y != nil {
		if b, err = check.Matrix("the second set of rows", y); err != nil {
			return nil, err
		}
		if a.Cols != b.Cols {
			return nil, check.Inputf("one set of rows has %d columns and the other %d; a kernel compares rows of one width",
				a.Cols, b.Cols)
		}
	}
	if err := validate(k, a.Cols); err != nil {
		return nil, err
	}
	be = auto.Or(be)
	matrix, block := rowView(k, a, b, be.WithThreads(1))
	s := &Source{
		rows: a.Rows, cols: b.Rows, symmetric: y == nil, be: be,
		tileSide: narrowTile,
		bounded:  !traits.Any(k, func(t traits.Traits) bool { return t.Unbounded }),
		slow:     traits.Any(k, foreign),
		block:    matrix.block,
		gather:   func(dst blas64.General, rows []int, j int) { block(dst, dense.Gather(a, rows), j) },
		at:       func(i, j int) float64 { return k.Eval(dense.Row(a, i), dense.Row(b, j)) },
	}
	if s.input = memory.Floats(a.Rows, a.Cols); y != nil {
		s.input += memory.Floats(b.Rows, b.Cols)
	}
	if a.Cols >= wideRow {
		s.tileSide = wideTile
	}
	return s.withDiagonal(matrix.self, selfOf(k, b))
}

// NewSourceOf is [NewSource] for samples of any type.
func NewSourceOf[T any](k Kernel[T], x, y []T, be backend.Backend) (*Source, error) {
	symmetric := y == nil
	if symmetric {
		y = x
	}
	basis, err := NewBasisOf(k, y, be)
	if err != nil {
		return nil, err
	}
	return basis.source(x, symmetric)
}

// source returns the matrix between x and the samples of the basis.
func (b *BasisOf[T]) source(x []T, symmetric bool) (*Source, error) {
	if err := validateSamples(b.kernel, x); err != nil {
		return nil, err
	}
	if k, isRows := b.kernel.(Vector); isRows {
		var y mat.Matrix
		if !symmetric {
			y = dense.Mat(dense.Stack(any(b.samples).([][]float64)))
		}
		return NewSource(k, dense.Mat(dense.Stack(any(x).([][]float64))), y, b.be)
	}
	own := b.bound(nil)
	view := own
	if !symmetric {
		view = b.bound(x)
	}
	s := &Source{
		rows: len(x), cols: len(b.samples), symmetric: symmetric, be: b.be,
		tileSide: sampleTile,
		slow:     true,
		block:    view.block,
		at:       func(i, j int) float64 { return b.kernel.Eval(x[i], b.samples[j]) },
	}
	s.gather = func(dst blas64.General, rows []int, j int) {
		for r, i := range rows {
			s.block(dense.Rows(dst, r, r+1), i, j)
		}
	}
	return s.withDiagonal(view.self, own.self)
}

// withDiagonal records each sample's value with itself. By Cauchy-Schwarz, a
// Mercer kernel that is finite there is finite everywhere.
func (s *Source) withDiagonal(selfX, selfY func(int) float64) (*Source, error) {
	s.diagonal = make([]float64, s.rows)
	for i := range s.diagonal {
		if s.diagonal[i] = selfX(i); !usable(s.diagonal[i]) {
			return nil, badValue(s.diagonal[i], fmt.Sprintf("row %d and itself", i+1))
		}
	}
	for j := 0; j < s.cols && !s.symmetric; j++ {
		if v := selfY(j); !usable(v) {
			return nil, badValue(v, fmt.Sprintf("row %d of the second set and itself", j+1))
		}
	}
	return s, nil
}

func usable(v float64) bool { return math.Abs(v) <= check.MaxMagnitude }

func badValue(v float64, place string) error {
	return check.Inputf("the kernel is %v between %s; scale the data, "+
		"or choose parameters that keep it finite and below 1e150", v, place)
}

// WithMaxMemory returns a copy that holds [PivotedCholesky] and [Nystrom] to the
// given limit in bytes, its own rows included. Zero means the default limit.
func (s *Source) WithMaxMemory(maxMemory int64) *Source {
	limited := *s
	limited.maxMemory = maxMemory
	return &limited
}

// Dims returns the numbers of samples in x and in y.
func (s *Source) Dims() (rows, cols int) { return s.rows, s.cols }

// Diagonal returns a new slice of k(xᵢ, xᵢ).
func (s *Source) Diagonal() []float64 { return slices.Clone(s.diagonal) }

// Block fills dst with the part of the matrix whose top left corner is (i, j),
// on the calling goroutine. It does not check the values.
func (s *Source) Block(dst blas64.General, i, j int) {
	if dst.Rows > 0 && dst.Cols > 0 {
		s.block(dst, i, j)
	}
}

func (s *Source) requireSymmetric(what string) error {
	if s == nil || !s.symmetric {
		return check.Inputf("%s needs the kernel matrix of one set of samples; make the source with a nil y", what)
	}
	return nil
}

// Gram returns the matrix k(xᵢ, xⱼ), under the default memory limit.
func Gram(ctx context.Context, k Vector, x mat.Matrix, be backend.Backend) (*mat.Dense, error) {
	return CrossGram(ctx, k, x, nil, be)
}

// CrossGram returns the matrix k(xᵢ, yⱼ), under the default memory limit.
func CrossGram(ctx context.Context, k Vector, x, y mat.Matrix, be backend.Backend) (*mat.Dense, error) {
	src, err := NewSource(k, x, y, be)
	if err != nil {
		return nil, err
	}
	return src.Dense(ctx, 0)
}
