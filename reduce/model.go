package reduce

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// Summary is the record of a fit. Fields of the other method are zero.
type Summary struct {
	// Eigenvalues are PCA's, of the centred kernel matrix, and Explained gives each one's share of its trace.
	Eigenvalues []float64 `json:"eigenvalues,omitempty"`
	Explained   []float64 `json:"explained,omitempty"`
	// Unconverged reports that PCA's eigensolver stopped at its limit.
	Unconverged bool `json:"unconverged,omitempty"`
	// Correlations are CCA's, on rows that were held out.
	Correlations []float64 `json:"correlations,omitempty"`
	// Penalty is the ridge that CCA chose, as a share of the variance in feature space.
	Penalty float64 `json:"penalty,omitempty"`
}

// A part maps some columns of a row to weights·k(landmarks, row) − offsets.
type part struct {
	columns   []int
	kernel    kernelmat.Vector
	landmarks blas64.General
	weights   blas64.General // components × landmarks
	offsets   []float64
	basis     *kernelmat.Basis
}

func (p *part) prepare(be backend.Backend) (err error) {
	p.basis, err = kernelmat.NewBasis(p.kernel, dense.Mat(p.landmarks), be)
	return err
}

// gather copies the part's columns of the rows into dst, which it returns.
func (p *part) gather(dst, rows blas64.General) blas64.General {
	for i := range rows.Rows {
		to, from := dense.Row(dst, i), dense.Row(rows, i)
		for j, column := range p.columns {
			to[j] = from[column]
		}
	}
	return dst
}

func (p *part) transform(ctx context.Context, be backend.Backend, dst, rows blas64.General) error {
	const blockRows = 64
	serial := be.WithThreads(1)
	return parallel.Blocks(ctx, be.Threads(), rows.Rows, blockRows, func(_, lo, hi int) {
		own, k := dense.Borrow(hi-lo, len(p.columns)), dense.Borrow(hi-lo, p.landmarks.Rows)
		defer own.Release()
		defer k.Release()
		p.basis.Block(k.General, p.gather(own.General, dense.Rows(rows, lo, hi)), 0)
		for i := lo; i < hi; i++ {
			copy(dense.Row(dst, i), p.offsets)
		}
		serial.Gemm(blas.NoTrans, blas.Trans, 1, k.General, p.weights, -1, dense.Rows(dst, lo, hi))
	})
}

// Model is a fitted projection. It is immutable and safe for concurrent use.
type Model struct {
	columns int
	parts   []part // one for PCA, and two for CCA
	summary Summary
	be      backend.Backend
}

// WithBackend returns a copy of m that runs on be, or on the default if be is nil.
func (m *Model) WithBackend(be backend.Backend) *Model {
	c := *m
	c.be, c.parts = auto.Or(be), slices.Clone(m.parts)
	for i := range c.parts {
		_ = c.parts[i].prepare(c.be) // it has succeeded on another backend
	}
	return &c
}

// Summary returns the record of the fit.
func (m *Model) Summary() Summary {
	s := m.summary
	s.Eigenvalues, s.Explained, s.Correlations = slices.Clone(s.Eigenvalues), slices.Clone(s.Explained), slices.Clone(s.Correlations)
	return s
}

// Columns returns the width of the rows that m takes.
func (m *Model) Columns() int { return m.columns }

// Components returns the number of coordinates, of each set if there are two.
func (m *Model) Components() int { return len(m.summary.Eigenvalues) + len(m.summary.Correlations) }

// Kernels returns the kernel of each set of columns, with its bandwidth filled in.
func (m *Model) Kernels() (kernels []kernelmat.Vector) {
	for _, p := range m.parts {
		kernels = append(kernels, p.kernel)
	}
	return kernels
}

// Expansion returns the landmarks of the first set of columns, and their weights with a row for each
// component. A coordinate is the weighted sum of a row's kernel values with them, less a constant.
func (m *Model) Expansion() (landmarks, weights *mat.Dense) {
	if m.parts == nil {
		return nil, nil
	}
	return dense.Mat(dense.Clone(m.parts[0].landmarks)), dense.Mat(dense.Clone(m.parts[0].weights))
}

// Transform returns the coordinates of the rows of x.
func (m *Model) Transform(ctx context.Context, x mat.Matrix) (*mat.Dense, error) {
	rows, err := check.Rows("x", x, m.columns)
	if err != nil {
		return nil, err
	}
	count := m.Components()
	z := dense.New(rows.Rows, count*len(m.parts))
	for i := range m.parts {
		if err := m.parts[i].transform(ctx, m.be, dense.Slice(z, 0, z.Rows, i*count, (i+1)*count), rows); err != nil {
			return nil, err
		}
	}
	if slices.ContainsFunc(z.Data, func(v float64) bool { return !check.IsFinite(v) }) {
		return nil, check.Numericalf("the coordinates overflow; check that the values are in the units of the training rows")
	}
	return dense.Mat(z), nil
}

const kind = "reduce"

type header struct {
	Width   int         `json:"width"`
	Summary Summary     `json:"summary"`
	Parts   []savedPart `json:"parts"`
}

type savedPart struct {
	Columns   []int            `json:"columns"`
	Kernel    string           `json:"kernel"`
	Landmarks container.Matrix `json:"landmarks"`
	Weights   container.Matrix `json:"weights"`
	Offsets   container.Matrix `json:"offsets"`
}

// MarshalBinary implements [encoding.BinaryMarshaler].
func (m *Model) MarshalBinary() ([]byte, error) {
	if m.columns == 0 {
		return nil, check.ErrEmptyModel
	}
	var w container.Writer
	h := header{Width: m.columns, Summary: m.summary}
	for _, p := range m.parts {
		kernel, err := kernelmat.Format(p.kernel)
		if err != nil {
			return nil, err
		}
		h.Parts = append(h.Parts, savedPart{p.columns, kernel, w.Matrix(p.landmarks), w.Matrix(p.weights), w.Vector(p.offsets)})
	}
	return w.Finish(kind, h)
}

// UnmarshalBinary implements [encoding.BinaryUnmarshaler]. The model then runs on the default backend.
func (m *Model) UnmarshalBinary(data []byte) error {
	var h header
	r, err := container.Open(data, kind, &h)
	if err != nil {
		return err
	}
	loaded := Model{columns: h.Width, summary: h.Summary, be: auto.Default()}
	count := loaded.Components()
	r.Require(count > 0 && (len(h.Parts) == 1 && count == len(h.Summary.Eigenvalues) && count == len(h.Summary.Explained) ||
		len(h.Parts) == 2 && count == len(h.Summary.Correlations)), "its summary does not match its parts")
	for _, saved := range h.Parts {
		p := part{columns: saved.Columns, landmarks: r.Matrix(saved.Landmarks), weights: r.Matrix(saved.Weights), offsets: r.Vector(saved.Offsets)}
		r.Require(len(p.landmarks.Data) > 0 && p.landmarks.Cols == len(p.columns) && p.weights.Cols == p.landmarks.Rows &&
			p.weights.Rows == count && len(p.offsets) == count, "its arrays do not agree")
		r.Require(!slices.ContainsFunc(p.columns, func(j int) bool { return j < 0 || j >= h.Width }), "one of its columns is out of range")
		if p.kernel, err = kernelmat.Parse(saved.Kernel); err == nil && r.Err() == nil {
			err = p.prepare(loaded.be)
		}
		r.Require(err == nil, "%v", err)
		loaded.parts = append(loaded.parts, p)
	}
	if err := r.Err(); err != nil {
		return err
	}
	*m = loaded
	return nil
}
