package kernelmat

import (
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// Basis is the functions k(·, yⱼ) of fixed rows y, such as a model's training
// rows, prepared for repeated use. Its methods run on the calling goroutine,
// are safe for concurrent use, and do not allocate once warm. They check
// nothing: rows must be finite and as wide as y, and a kernel such as
// [Polynomial] can overflow on large ones.
type Basis struct{ block rowBlock }

// NewBasis prepares k against the rows of y, which must not change while the
// Basis is in use. A nil backend means the default.
func NewBasis(k Vector, y mat.Matrix, be backend.Backend) (*Basis, error) {
	rows, err := check.Matrix("the data", y)
	if err != nil {
		return nil, err
	}
	if err := validate(k, rows.Cols); err != nil {
		return nil, err
	}
	return &Basis{bindRows(k, rows, auto.Or(be).WithThreads(1))}, nil
}

// Block fills dst with k(xᵢ, y_{from+j}). It has a row for each row of x.
func (b *Basis) Block(dst, x blas64.General, from int) { b.block(dst, x, from) }

// Row fills dst with k(row, yⱼ).
func (b *Basis) Row(dst, row []float64) {
	b.block(dense.Of(1, len(dst), dst), dense.Of(1, len(row), row), 0)
}

// BasisOf is a [Basis] for samples of any type. It extracts the features of
// strings and graphs once, and is safe for concurrent use.
type BasisOf[T any] struct {
	kernel  Kernel[T]
	samples []T
	bound   boundSamples[T]
	be      backend.Backend
}

// NewBasisOf prepares k against y, which must not change while the result is in
// use. A nil backend means the default.
func NewBasisOf[T any](k Kernel[T], y []T, be backend.Backend) (*BasisOf[T], error) {
	if err := Validate(k); err != nil {
		return nil, err
	}
	if err := validateSamples(k, y); err != nil {
		return nil, err
	}
	b := &BasisOf[T]{kernel: k, samples: y, be: auto.Or(be)}
	if _, isRows := any(k).(Vector); !isRows {
		b.bound = bindSamples(k, y)
	}
	return b, nil
}

// Source returns the matrix k(xᵢ, yⱼ).
func (b *BasisOf[T]) Source(x []T) (*Source, error) { return b.source(x, false) }
