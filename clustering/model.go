package clustering

import (
	"context"
	"math"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/pairwise"
)

// A partition gives a point the cluster for which its nearest landmarks vote.
type partition struct {
	projection blas64.General // of the points, or empty
	landmarks  blas64.General
	votes      blas64.General // landmarks × clusters
	neighbours int
}

// Model assigns rows to clusters. It is immutable and safe for concurrent use.
type Model struct {
	scale scale
	partition
	set *pairwise.Set // of the landmarks
	be  backend.Backend
}

// WithBackend returns a copy of m that runs on be, or on the default if be is nil.
func (m *Model) WithBackend(be backend.Backend) *Model {
	c := *m
	if c.be = auto.Or(be); c.landmarks.Rows > 0 {
		c.set = pairwise.NewSet(c.be, c.landmarks)
	}
	return &c
}

// Summary is the record of a fit.
type Summary struct {
	// Clusters is 1 if the rows have none.
	Clusters int
	// Each row is tied to its nearest Neighbours among the Landmarks.
	Landmarks, Neighbours int
	// Used lists the columns that count.
	Used []int
	// Projected reports whether the rows pass through a projection that ISM learned.
	Projected bool
}

// Summary returns the record of the fit.
func (m *Model) Summary() Summary {
	s := Summary{Clusters: m.votes.Cols, Landmarks: m.landmarks.Rows, Neighbours: m.neighbours, Projected: m.projection.Rows > 0}
	for _, c := range m.scale.columns {
		s.Used = append(s.Used, c.From)
	}
	return s
}

// Columns returns the width of the rows that m takes.
func (m *Model) Columns() int { return m.scale.width }

// points returns the rows in the landmarks' space. Each is computed alone, so that it has the same bits in any batch.
func (m *Model) points(rows blas64.General) blas64.General {
	points := m.scale.apply(rows)
	if m.projection.Rows == 0 {
		return points
	}
	projected := dense.New(points.Rows, m.projection.Cols)
	for i := range points.Rows {
		for j, v := range dense.Row(points, i) {
			simd.Axpy(v, dense.Row(m.projection, j), dense.Row(projected, i))
		}
	}
	return projected
}

// Transform returns the rows of x in the space in which they are clustered: scaled, filled and perhaps projected.
func (m *Model) Transform(x mat.Matrix) (*mat.Dense, error) {
	rows, err := check.Rows("x", x, m.Columns())
	if err != nil {
		return nil, err
	}
	return dense.Mat(m.points(rows)), nil
}

// Classify returns the cluster of each row of x. A row's cluster does not depend on the other rows.
func (m *Model) Classify(ctx context.Context, x mat.Matrix) ([]int, error) {
	rows, err := check.Rows("x", x, m.Columns())
	if err != nil {
		return nil, err
	}
	labels := make([]int, rows.Rows)
	err = parallel.Blocks(ctx, m.be.Threads(), rows.Rows, blocks.Size, func(_, lo, hi int) {
		ties, scores := make([]tie, 0, m.neighbours+1), make([]float64, m.votes.Cols)
		eachDistances(m.set, m.landmarks.Rows, m.points(dense.Rows(rows, lo, hi)), func(i int, distances []float64) {
			mix(scores, tiesOf(ties, distances, m.neighbours), m.votes)
			labels[lo+i] = floats.MaxIdx(scores)
		})
	})
	return labels, err
}

const kind = "clustering"

type header struct {
	Width      int              `json:"width"`
	Columns    []column         `json:"columns"`
	Donors     container.Matrix `json:"donors"`
	Projection container.Matrix `json:"projection,omitzero"`
	Landmarks  container.Matrix `json:"landmarks"`
	Votes      container.Matrix `json:"votes"`
	Neighbours int              `json:"neighbours"`
}

// MarshalBinary implements [encoding.BinaryMarshaler].
func (m *Model) MarshalBinary() ([]byte, error) {
	if m.Columns() == 0 {
		return nil, check.ErrEmptyModel
	}
	var w container.Writer
	h := header{
		Width: m.scale.width, Columns: m.scale.columns, Donors: w.Matrix(m.scale.donors),
		Landmarks: w.Matrix(m.landmarks), Votes: w.Matrix(m.votes), Neighbours: m.neighbours,
	}
	if m.projection.Rows > 0 {
		h.Projection = w.Matrix(m.projection)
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
	s := scale{h.Width, h.Columns, r.Matrix(h.Donors)}
	p := partition{r.Matrix(h.Projection), r.Matrix(h.Landmarks), r.Matrix(h.Votes), h.Neighbours}
	width := len(s.columns)
	r.Require(width > 0 && s.donors.Cols == width, "its donors do not match its columns")
	if p.projection.Rows > 0 {
		r.Require(p.projection.Rows == width, "its projection does not match its columns")
		width = p.projection.Cols
	}
	r.Require(width > 0 && p.landmarks.Cols == width && len(p.votes.Data) > 0 && p.votes.Rows == p.landmarks.Rows, "its arrays do not agree")
	r.Require(p.neighbours > 0 && p.neighbours <= mostLandmarks, "its count of neighbours is out of range")
	r.Require(floats.Norm(p.landmarks.Data, math.Inf(1)) < check.MaxMagnitude, "its numbers are too large")
	for _, c := range s.columns {
		r.Require(c.From >= 0 && c.From < s.width && c.Knee >= 0, "one of its columns is out of range")
	}
	if err := r.Err(); err != nil {
		return err
	}
	*m = *(&Model{scale: s, partition: p}).WithBackend(nil)
	return nil
}
