// Package rff makes random Fourier features (Rahimi and Recht, 2007): a map
//
//	z(x) = √(2/m)·cos(x·Ω + b)
//
// to m numbers whose inner products estimate a shift-invariant kernel, without
// bias and with an error of about 1/√m.
package rff

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/traits"
	"github.com/kernelnet/kernelnet/kernelmat"
)

const defaultFeatures = 300

// blockRows is how many rows are mapped at a time, so that they are still in
// cache for the cosine.
const blockRows = 128

// Options are the settings of a [Map]. The zero value gives the defaults.
type Options struct {
	// Features is the number of features, m. The default is 300.
	Features int
	// Orthogonal draws the frequencies in orthogonal groups (Yu et al., 2016),
	// which lowers the variance of the estimate and leaves it unbiased. It
	// does not apply to the Laplacian and periodic kernels.
	Orthogonal bool
	// Seed fixes the draw.
	Seed uint64
	// MaxMemory is the limit, in bytes, on the map, and on a Transform's input and result.
	MaxMemory int64
	// Backend does the linear algebra and sets the number of threads.
	Backend backend.Backend
}

// Map is one draw of random features. It is immutable and safe for concurrent use.
type Map struct {
	omega blas64.General // columns × features
	phase []float64

	maxMemory  int64
	be, serial backend.Backend
}

// New draws the features of a kernel on rows with the given number of columns.
// The kernel is package kernelmat's Gaussian, Laplacian, Matern12, Matern32,
// Matern52, RationalQuadratic or Periodic, or an ARD or Product of those.
func New(kernel kernelmat.Vector, columns int, opts *Options) (*Map, error) {
	if columns < 1 {
		return nil, check.Inputf("the rows have %d columns; they need at least one", columns)
	}
	o, err := check.Options(opts)
	if err := cmp.Or(kernelmat.Validate(kernel), err); err != nil {
		return nil, err
	}
	features := cmp.Or(o.Features, defaultFeatures)
	need := 2 * memory.Floats(columns, features)
	if err := memory.Check(need, o.MaxMemory, "drawing the frequencies", "use fewer features"); err != nil {
		return nil, err
	}
	rng := seed.Stream(o.Seed)
	spectrum := traits.Spectrum{Rand: rng, Features: features, Columns: columns, Orthogonal: o.Orthogonal}
	frequencies, err := spectrum.Of(kernel)
	if err != nil {
		return nil, err
	}
	if check.Vector("", frequencies.Data) != nil {
		return nil, check.Optionf("the frequencies of the kernel %v overflow; give it a larger bandwidth", kernel)
	}
	m := Map{omega: dense.Transpose(frequencies), phase: make([]float64, features), maxMemory: o.MaxMemory}
	for j := range m.phase {
		m.phase[j] = 2 * math.Pi * rng.Float64()
	}
	return m.WithBackend(o.Backend), nil
}

// WithBackend returns a copy of m that runs on be, or on the default if be is nil.
func (m *Map) WithBackend(be backend.Backend) *Map {
	c := *m
	c.be = auto.Or(be)
	c.serial = c.be.WithThreads(1)
	return &c
}

// Columns returns the width of the rows that m takes.
func (m *Map) Columns() int { return m.omega.Rows }

// Frequencies returns a copy of Ω, which has a column per feature.
func (m *Map) Frequencies() *mat.Dense { return dense.Mat(dense.Clone(m.omega)) }

// Phases returns a copy of b.
func (m *Map) Phases() []float64 { return slices.Clone(m.phase) }

// Transform returns the features of each row of x.
func (m *Map) Transform(ctx context.Context, x mat.Matrix) (*mat.Dense, error) {
	rows, err := check.Rows("x", x, m.Columns())
	if err != nil {
		return nil, err
	}
	need := memory.Floats(rows.Rows, rows.Cols+len(m.phase))
	if err := memory.Check(need, m.maxMemory, "the matrix of features", "transform the rows in batches"); err != nil {
		return nil, err
	}
	out := dense.New(rows.Rows, len(m.phase))
	err = parallel.Blocks(ctx, m.be.Threads(), rows.Rows, blockRows, func(_, lo, hi int) {
		m.apply(dense.Rows(out, lo, hi), dense.Rows(rows, lo, hi))
	})
	if err != nil {
		return nil, err
	}
	return dense.Mat(out), nil
}

// TransformRow stores the features of one row in dst. It does not allocate.
func (m *Map) TransformRow(dst, row []float64) error {
	if err := check.Row(dst, row, m.Columns(), len(m.phase)); err != nil {
		return err
	}
	m.apply(dense.Of(1, len(dst), dst), dense.Of(1, len(row), row))
	return nil
}

func (m *Map) apply(dst, x blas64.General) {
	m.serial.Gemm(blas.NoTrans, blas.NoTrans, 1, x, m.omega, 0, dst)
	scale := math.Sqrt(2 / float64(dst.Cols))
	for i := range dst.Rows {
		simd.CosShifted(dense.Row(dst, i), m.phase, scale)
	}
}
