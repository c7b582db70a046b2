package gp

import (
	"encoding/json"
	"slices"

	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/support"
)

const (
	kindRows    = "gp"
	kindSamples = "gp-samples"
)

// saved is the header of a model.
type saved struct {
	Kernel  string           `json:"kernel"`
	Samples json.RawMessage  `json:"samples"`
	Coef    container.Matrix `json:"coef"`
	Summary Summary          `json:"summary"`

	// A reader that does not know one of these refuses the file.
	Trend      *trend           `json:"trend,omitempty"`
	TrendCoef  []float64        `json:"trend_coef,omitempty"`
	Curvatures container.Matrix `json:"curvatures,omitzero"`
	Precision  container.Matrix `json:"precision,omitzero"` // its lower triangle, by rows
}

func (e *expansion[T]) save(kind string) ([]byte, error) {
	var w container.Writer
	kernel, samples, err := e.support.Save(&w)
	if err != nil {
		return nil, err
	}
	s := saved{
		Kernel: kernel, Samples: samples, Coef: w.Vector(e.coef), Summary: e.summary,
		Trend: e.trend, TrendCoef: e.trendCoef,
	}
	if e.curvatures != nil {
		s.Curvatures = w.Vector(e.curvatures)
	}
	var triangle []float64
	for i := range e.precision.Rows {
		triangle = append(triangle, dense.Row(e.precision, i)[:i+1]...)
	}
	if triangle != nil {
		s.Precision = w.Vector(triangle)
	}
	return w.Finish(kind, s)
}

func (e *expansion[T]) load(data []byte, kind string) error {
	var s saved
	r, err := container.Open(data, kind, &s)
	if err != nil {
		return err
	}
	loaded := expansion[T]{
		support: support.Load[T](r, s.Kernel, s.Samples, kind == kindRows),
		coef:    r.Vector(s.Coef), summary: s.Summary, trend: s.Trend, trendCoef: s.TrendCoef, factored: new(lazySystem),
	}
	n := len(loaded.support.Samples)
	r.Require(n > 0 && len(loaded.coef) == n, "it has %d coefficients for %d samples", len(loaded.coef), n)
	r.Require(s.Summary.Noise >= 0 && s.Summary.Jitter >= 0, "its noise is negative")
	r.Require(slices.Contains([]Loss{"", Logistic, Huber, Quantile}, s.Summary.Loss) && s.Summary.Power == 0 ||
		s.Summary.Loss.multiplies() && s.Summary.Power >= 1 && s.Summary.Power <= 2, "its loss is unknown")
	if r.Err() == nil {
		loaded.checkTrend(r)
		loaded.loadSpread(r, &s)
	}
	if r.Err() == nil {
		*e = loaded
	}
	return r.Err()
}

func (e *expansion[T]) checkTrend(r *container.Reader) {
	t := e.trend
	r.Require(len(e.trendCoef) == t.size() && (t != nil || !needsTrend(e.support.Kernel)), "its trend is incomplete")
	if t == nil || len(t.Columns) == 0 {
		return
	}
	width := len(support.AsRow(e.support.Samples[0]))
	r.Require(len(t.Centres) == len(t.Columns) && len(t.Scales) == len(t.Columns) && slices.Min(t.Scales) > 0 &&
		slices.Min(t.Columns) >= 0 && slices.Max(t.Columns) < width, "its trend does not fit its columns")
}

// loadSpread reads what a sparse process or one under a loss needs for its standard deviations.
func (e *expansion[T]) loadSpread(r *container.Reader, s *saved) {
	switch size := len(e.coef) + e.trend.size(); {
	case e.summary.Ridge:
	case e.summary.Landmarks > 0:
		triangle := r.Vector(s.Precision)
		if r.Require(len(triangle) == size*(size+1)/2, "its precision has the wrong shape"); r.Err() != nil {
			return
		}
		e.precision = dense.New(size, size)
		for i := range size {
			triangle = triangle[copy(dense.Row(e.precision, i)[:i+1], triangle):]
		}
		r.Require(slices.Min(dense.Diagonal(e.precision)) > 0, "its precision is singular")
	case e.summary.Loss != "":
		e.curvatures = r.Vector(s.Curvatures)
		r.Require(len(e.curvatures) == len(e.coef) && slices.Min(e.curvatures) > 0, "its curvatures do not fit its samples")
	}
}

// MarshalBinary returns m in the kernelnet model format. It fails if the kernel
// is not one of package kernelmat's.
func (m *Model) MarshalBinary() ([]byte, error) { return m.save(kindRows) }

// UnmarshalBinary replaces m with a saved model, which runs on the default backend.
func (m *Model) UnmarshalBinary(data []byte) error { return m.load(data, kindRows) }

// MarshalBinary returns m in the kernelnet model format. It fails if the kernel
// is precomputed, or is not one of package kernelmat's.
func (m *ModelOf[T]) MarshalBinary() ([]byte, error) { return m.save(kindSamples) }

// UnmarshalBinary replaces m with a saved model on samples of the same type,
// which runs on the default backend.
func (m *ModelOf[T]) UnmarshalBinary(data []byte) error { return m.load(data, kindSamples) }
