package ism

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/spectral"
)

// Stop is the reason why the iteration ended. A step can lower the objective, so
// the best iterate is kept in every case.
type Stop string

const (
	// Converged means that the spectrum of Q stopped moving.
	Converged Stop = "converged"
	// NoGain means that further steps did not raise the objective.
	NoGain Stop = "no gain"
	// AtLimit means that the iteration ran out of steps.
	AtLimit Stop = "limit"
)

// Summary is the record of a fit.
type Summary struct {
	// Sigma is the kernel's bandwidth.
	Sigma float64 `json:"sigma"`
	// Width is the number of directions kept.
	Width int `json:"width"`
	// HSIC is the objective, tr(KHLH)/(n−1)² for the delta kernel L of the labels.
	HSIC float64 `json:"hsic"`
	// Iterations counts the steps.
	Iterations int `json:"iterations"`
	// Stop says why they ended.
	Stop Stop `json:"stop"`
	// KernelError is the mean error on the diagonal of the approximate kernel
	// matrix, or 0 if it was exact. It passes 1e-4 only where 512 landmarks fell short.
	KernelError float64 `json:"kernel_error"`
	// Spectrum holds the eigenvalues of Q/(σ²(n−1)²) within the span of the rows,
	// largest first. A direction with a positive one raises the objective.
	Spectrum []float64 `json:"spectrum"`
}

// Model is a fitted projection. It is immutable and safe for concurrent use.
type Model struct {
	mean    []float64
	w       blas64.General // columns × width
	summary Summary
	be      backend.Backend
}

// WithBackend returns a copy of m that runs on be, or on the default if be is nil.
func (m *Model) WithBackend(be backend.Backend) *Model {
	c := *m
	c.be = auto.Or(be)
	return &c
}

// Summary returns the record of the fit.
func (m *Model) Summary() Summary {
	s := m.summary
	s.Spectrum = slices.Clone(s.Spectrum)
	return s
}

// Columns returns the width of the rows that m takes.
func (m *Model) Columns() int { return len(m.mean) }

// Projection returns a copy of W, which has a row per input column.
func (m *Model) Projection() *mat.Dense { return dense.Mat(dense.Clone(m.w)) }

// Transform returns the rows of x, less the training mean, times W.
func (m *Model) Transform(ctx context.Context, x mat.Matrix) (*mat.Dense, error) {
	rows, err := check.Rows("x", x, m.Columns())
	if err != nil {
		return nil, err
	}
	out, err := spectral.Transform(ctx, m.be, rows, m.mean, blas.NoTrans, m.w)
	if err != nil {
		return nil, err
	}
	return dense.Mat(out), nil
}

// TransformRow stores the projection of one row in dst. It does not allocate.
func (m *Model) TransformRow(dst, row []float64) error {
	if err := check.Row(dst, row, m.Columns(), m.w.Cols); err != nil {
		return err
	}
	clear(dst)
	for j, v := range row {
		simd.Axpy(v-m.mean[j], dense.Row(m.w, j), dst)
	}
	return nil
}

const kind = "ism"

type header struct {
	Summary    Summary          `json:"summary"`
	Mean       container.Matrix `json:"mean"`
	Projection container.Matrix `json:"projection"`
}

// MarshalBinary implements [encoding.BinaryMarshaler].
func (m *Model) MarshalBinary() ([]byte, error) {
	if m.Columns() == 0 {
		return nil, check.ErrEmptyModel
	}
	var w container.Writer
	return w.Finish(kind, header{m.summary, w.Vector(m.mean), w.Matrix(m.w)})
}

// UnmarshalBinary implements [encoding.BinaryUnmarshaler]. The model then runs
// on the default backend.
func (m *Model) UnmarshalBinary(data []byte) error {
	var h header
	r, err := container.Open(data, kind, &h)
	if err != nil {
		return err
	}
	loaded := Model{mean: r.Vector(h.Mean), w: r.Matrix(h.Projection), summary: h.Summary, be: auto.Default()}
	r.Require(len(loaded.w.Data) > 0 && loaded.w.Rows == len(loaded.mean) && loaded.w.Cols == h.Summary.Width,
		"its arrays do not agree")
	r.Require(floats.Norm(loaded.w.Data, math.Inf(1)) < 2 && check.Vector("", loaded.mean) == nil,
		"its numbers are too large")
	if err := r.Err(); err != nil {
		return err
	}
	*m = loaded
	return nil
}
