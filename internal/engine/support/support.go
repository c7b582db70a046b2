// Package support holds the samples that a fitted SVM, Gaussian process or ridge
// regression keeps, compares new samples with them, and saves them.
package support

import (
	"cmp"
	"encoding/json"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// Set is a kernel prepared against fixed samples, of which there may be none. The
// zero value is that of an empty model.
type Set[T any] struct {
	Kernel  kernelmat.Kernel[T]
	Samples []T
	// Sparse takes the place of Samples in a set from [NewSparse].
	Sparse *sparse.Matrix
	// Columns is the width of the samples if they came as a matrix, and otherwise 0.
	Columns int
	Backend backend.Backend

	rows       *kernelmat.Basis
	sparseRows *SparseBasis
	others     *kernelmat.BasisOf[T]
}

// New prepares k against the samples. If columns is not 0 they are rows of that
// width, and are copied.
func New[T any](k kernelmat.Kernel[T], samples []T, columns int, be backend.Backend) (s Set[T], err error) {
	s = Set[T]{Kernel: k, Samples: samples, Columns: columns, Backend: auto.Or(be)}
	switch {
	case len(samples) == 0:
	case columns == 0:
		s.others, err = kernelmat.NewBasisOf(k, samples, be)
	default:
		rows := s.matrix()
		s.Samples = any(dense.Split(rows)).([]T)
		s.rows, err = kernelmat.NewBasis(k.(kernelmat.Vector), dense.Mat(rows), be)
	}
	return s, err
}

func (s Set[T]) matrix() blas64.General {
	if s.Sparse != nil {
		return s.Sparse.Dense(new([]float64), 0, s.Len())
	}
	return dense.Of(len(s.Samples), s.Columns, slices.Concat(any(s.Samples).([][]float64)...))
}

// Len returns the number of samples.
func (s Set[T]) Len() int {
	if s.Sparse != nil {
		rows, _ := s.Sparse.Dims()
		return rows
	}
	return len(s.Samples)
}

// WithBackend returns a copy that runs on be.
func (s Set[T]) WithBackend(be backend.Backend) Set[T] {
	if s.Sparse != nil {
		s.Backend = auto.Or(be)
		return s
	}
	s, _ = New(s.Kernel, s.Samples, s.Columns, be) // these arguments have passed before
	return s
}

// Query is some samples to predict, or the reason why they cannot be.
type Query struct {
	Rows int
	// Block fills dst with the kernel between the samples from row on and those of
	// the set from column on.
	Block func(dst blas64.General, row, column int)
	// Self returns a sample's kernel value with itself.
	Self func(row int) float64
	// Row returns a sample that is a row of numbers, and otherwise nil.
	Row func(row int) []float64
	// Slow is set if a large block would delay cancellation.
	Slow    bool
	Backend backend.Backend
	Err     error
}

// Matrix returns the query of the rows of x, for a set that came as a matrix. A
// sparse x is never filled in as a whole.
func (s Set[T]) Matrix(x mat.Matrix) (q Query) {
	if !sparse.Is(x) {
		a, err := check.Rows("the data", x, s.Columns)
		q = Query{
			Rows: a.Rows, Backend: s.Backend, Err: cmp.Or(s.Filled(), err),
			Block: func(dst blas64.General, row, column int) { s.block(dst, dense.Rows(a, row, row+dst.Rows), column) },
			Row:   func(row int) []float64 { return dense.Row(a, row) },
		}
	} else if rows, err := sparse.From("the data", x); err != nil {
		q.Err = cmp.Or(s.Filled(), err)
	} else {
		q = s.sparseQuery(rows)
	}
	k, _ := s.Kernel.(kernelmat.Vector)
	q.Self = func(row int) float64 {
		values := q.Row(row)
		return k.Eval(values, values)
	}
	return q
}

func (s *Set[T]) block(dst, x blas64.General, from int) {
	if s.Sparse != nil {
		s.sparseRows.block(dst, x, from)
	} else {
		s.rows.Block(dst, x, from)
	}
}

// Query returns the query of samples, for a set that did not come as a matrix.
func (s Set[T]) Query(samples []T) Query {
	q := Query{Rows: len(samples), Backend: s.Backend, Slow: true, Err: cmp.Or(s.Filled(), some(samples))}
	q.Row = func(row int) []float64 { return AsRow(samples[row]) }
	if q.Err == nil && s.others != nil {
		var source *kernelmat.Source
		if source, q.Err = s.others.Source(samples); q.Err == nil {
			self := source.Diagonal()
			q.Block, q.Self = source.Block, func(row int) float64 { return self[row] }
		}
	}
	return q
}

// Copy returns the samples, with copies of those that came as a matrix.
func (s Set[T]) Copy() []T {
	if s.Columns > 0 {
		return any(dense.Split(s.matrix())).([]T)
	}
	return slices.Clone(s.Samples)
}

// AsRow returns a sample that is a row of numbers, and otherwise nil.
func AsRow[T any](sample T) []float64 {
	row, _ := any(sample).([]float64)
	return row
}

// Row stores the kernel between row and each sample in dst. It does not allocate.
func (s *Set[T]) Row(dst, row []float64) error {
	err := cmp.Or(check.Columns(len(row), s.Columns), check.Vector("the row", row))
	if err == nil && len(dst) > 0 {
		s.block(dense.Of(1, len(dst), dst), dense.Of(1, len(row), row), 0)
	}
	return err
}

// Filled refuses the set of an empty model.
func (s Set[T]) Filled() error {
	if s.Kernel == nil {
		return check.ErrEmptyModel
	}
	return nil
}

// Check validates the arguments of a fit to samples that do not come as a matrix.
func Check[T any](k kernelmat.Kernel[T], samples []T, kernelInOptions bool) error {
	if kernelInOptions {
		return check.Optionf("%s is for rows of numbers; leave it unset, and pass the kernel as the argument",
			check.Option("Kernel"))
	}
	return cmp.Or(some(samples), kernelmat.Validate(k))
}

func some[T any](samples []T) error {
	if len(samples) == 0 {
		return check.Inputf("there are no samples; pass at least one")
	}
	return nil
}

// Save appends the samples to w. It returns the kernel's expression and the
// samples' place, for the header. It leaves sparse rows to [sparse.Matrix.Save].
func (s Set[T]) Save(w *container.Writer) (kernel string, place json.RawMessage, err error) {
	kernel, err = kernelmat.Format(s.Kernel)
	if err = cmp.Or(s.Filled(), err); err != nil || s.Sparse != nil {
		return kernel, nil, err
	}
	var ref any
	if s.Columns > 0 {
		ref = w.Matrix(s.matrix())
	} else if ref, err = container.WriteSamples(w, s.Samples); err != nil {
		return "", nil, check.Inputf("the samples cannot be saved: %w", err)
	}
	place, err = json.Marshal(ref)
	return kernel, place, err
}

// Load undoes [Set.Save], on the default backend. It leaves any error in r.
func Load[T any](r *container.Reader, kernel string, place json.RawMessage, asMatrix bool) (s Set[T]) {
	var matrix container.Matrix
	var blob container.Blob
	if asMatrix {
		r.Require(json.Unmarshal(place, &matrix) == nil && matrix.Cols > 0, "it takes no columns")
		if matrix.Rows != 0 { // without samples, only the width is kept
			s.Samples = any(dense.Split(r.Matrix(matrix))).([]T)
		}
	} else {
		r.Require(json.Unmarshal(place, &blob) == nil, "its samples are missing")
		s.Samples = container.ReadSamples[T](r, blob)
	}
	if k := loadKernel[T](r, kernel); r.Err() == nil {
		var err error
		s, err = New(k, s.Samples, matrix.Cols, nil)
		r.Require(err == nil, "%v", err)
	}
	return s
}

func loadKernel[T any](r *container.Reader, expression string) kernelmat.Kernel[T] {
	k, err := kernelmat.ParseOf[T](expression)
	r.Require(err == nil, "its kernel is not understood for this type of sample (%v)", err)
	return k
}
