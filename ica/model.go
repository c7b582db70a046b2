package ica

import (
	"context"
	"fmt"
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
	"github.com/kernelnet/kernelnet/internal/engine/spectral"
)

// Summary is the record of a fit.
type Summary struct {
	// Estimator names the estimator of HSIC: "normalized".
	Estimator string `json:"estimator"`
	// Kernel names the kernel on each source: "gaussian".
	Kernel string `json:"kernel"`
	// Sigma, Lags and Seed are the settings that were used.
	Sigma float64 `json:"sigma"`
	Lags  int     `json:"lags"`
	// Structure is "grid" or "edges" if that option gave the neighbours, and otherwise empty.
	Structure string `json:"structure,omitempty"`
	Seed      uint64 `json:"seed"`

	// Rank is the number of linearly independent columns.
	Rank int `json:"rank"`
	// Components is the number of sources.
	Components int `json:"components"`
	// NearGaussian counts the sources that pass a test of normality. If there are
	// several, only neighbours can separate them from each other.
	NearGaussian int `json:"near_gaussian"`
	// Contrast is the sum of the normalised HSIC over all pairs of sources and all
	// kinds of neighbour. Near independence each term is about twice the mutual information.
	Contrast float64 `json:"contrast"`
	// Iterations counts the steps of the final descent.
	Iterations int `json:"iterations"`
	// Converged is false if that descent ran out of steps.
	Converged bool `json:"converged"`
}

// Meaning says in one sentence what the fit found.
func (s Summary) Meaning() string {
	switch {
	case s.Components == 1:
		return "There is one source, so there was nothing to unmix."
	case !s.Converged:
		return fmt.Sprintf("The search stopped at its limit, so the %d sources may still be partly mixed.", s.Components)
	case s.NearGaussian > 1 && s.Lags == 0 && s.Structure == "":
		return fmt.Sprintf("Of the %d sources, %d look Gaussian and may still be mixed with each other; "+
			"if the rows are in time order, try lags, or give their grid or edges.", s.Components, s.NearGaussian)
	}
	return fmt.Sprintf("The %d sources are the least dependent combinations of the columns that were found, "+
		"each with mean 0 and variance 1.", s.Components)
}

// Model relates a row x to its sources s by s = Unmixing·(x − Mean) and
// x = Mixing·s + Mean. It is immutable and safe for concurrent use.
//
// On the training rows each source has mean 0 and variance 1. The sources are in
// order of the variance that they explain in the standardised columns, and each
// one's strongest correlation with a column is positive.
type Model struct {
	mean             []float64
	unmixing, mixing blas64.General
	summary          Summary
	be               backend.Backend
}

// WithBackend returns a copy of m that runs on be, or on the default if be is nil.
func (m *Model) WithBackend(be backend.Backend) *Model {
	c := *m
	c.be = auto.Or(be)
	return &c
}

// Summary returns the record of the fit.
func (m *Model) Summary() Summary { return m.summary }

// Columns returns the width of the rows that m takes.
func (m *Model) Columns() int { return len(m.mean) }

// Mean returns the mean of each training column.
func (m *Model) Mean() []float64 { return slices.Clone(m.mean) }

// Mixing returns a copy of the mixing matrix, which has a column per source.
func (m *Model) Mixing() *mat.Dense { return dense.Mat(dense.Clone(m.mixing)) }

// Unmixing returns a copy of the unmixing matrix, which has a row per source.
func (m *Model) Unmixing() *mat.Dense { return dense.Mat(dense.Clone(m.unmixing)) }

// Transform returns the sources of each row of x.
func (m *Model) Transform(ctx context.Context, x mat.Matrix) (*mat.Dense, error) {
	return m.apply(ctx, "x", x, m.mean, m.unmixing, make([]float64, m.unmixing.Rows))
}

// TransformRow stores the sources of one row in dst. It does not allocate.
func (m *Model) TransformRow(dst, row []float64) error {
	if err := check.Row(dst, row, m.Columns(), m.unmixing.Rows); err != nil {
		return err
	}
	for k := range dst {
		dst[k] = 0
		for j, weight := range dense.Row(m.unmixing, k) {
			dst[k] += weight * (row[j] - m.mean[j])
		}
	}
	return requireFinite("the row", dst)
}

// Mix returns the rows that have the given sources. It undoes [Model.Transform]
// unless the model has fewer components than the data's rank.
func (m *Model) Mix(ctx context.Context, sources mat.Matrix) (*mat.Dense, error) {
	return m.apply(ctx, "sources", sources, make([]float64, m.mixing.Cols), m.mixing, m.mean)
}

// apply returns (x − before)·aᵀ + after.
func (m *Model) apply(ctx context.Context, name string, x mat.Matrix, before []float64, a blas64.General,
	after []float64) (*mat.Dense, error) {
	if m.Columns() == 0 {
		return nil, check.ErrEmptyModel
	}
	rows, err := check.Matrix(name, x)
	if err != nil {
		return nil, err
	}
	if rows.Cols != a.Cols {
		return nil, check.Inputf("%s has %d columns but the model takes %d; pass that many, in the model's order", name,
			rows.Cols, a.Cols)
	}
	out, err := spectral.Transform(ctx, m.be, rows, before, blas.Trans, a)
	if err != nil {
		return nil, err
	}
	for i := range out.Rows {
		floats.Add(dense.Row(out, i), after)
	}
	if err := requireFinite(name, out.Data); err != nil {
		return nil, err
	}
	return dense.Mat(out), nil
}

func requireFinite(name string, result []float64) error {
	if slices.ContainsFunc(result, func(v float64) bool { return !check.IsFinite(v) }) {
		return check.Inputf("the result overflows; pass %s in the units of the training rows", name)
	}
	return nil
}

const kind = "ica"

type header struct {
	Summary  Summary          `json:"summary"`
	Mean     container.Matrix `json:"mean"`
	Unmixing container.Matrix `json:"unmixing"`
	Mixing   container.Matrix `json:"mixing"`
}

// MarshalBinary implements [encoding.BinaryMarshaler].
func (m *Model) MarshalBinary() ([]byte, error) {
	if m.Columns() == 0 {
		return nil, check.ErrEmptyModel
	}
	var w container.Writer
	return w.Finish(kind, header{m.summary, w.Vector(m.mean), w.Matrix(m.unmixing), w.Matrix(m.mixing)})
}

// UnmarshalBinary implements [encoding.BinaryUnmarshaler]. The model then runs
// on the default backend.
func (m *Model) UnmarshalBinary(data []byte) error {
	var h header
	r, err := container.Open(data, kind, &h)
	if err != nil {
		return err
	}
	mean, unmixing, mixing := r.Vector(h.Mean), r.Matrix(h.Unmixing), r.Matrix(h.Mixing)
	shape := [2]int{h.Summary.Components, len(mean)}
	r.Require(len(mixing.Data) > 0 && shape == [2]int{unmixing.Rows, unmixing.Cols} &&
		shape == [2]int{mixing.Cols, mixing.Rows}, "its arrays do not agree")
	if err := r.Err(); err != nil {
		return err
	}
	*m = Model{mean, unmixing, mixing, h.Summary, auto.Default()}
	return nil
}
