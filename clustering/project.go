package clustering

import (
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/algebra"
	"github.com/kernelnet/kernelnet/ism"
)

const (
	projectionRows  = 1000 // that ISM learns from
	projectionSteps = 5
	widestProjected = 400 // columns; ISM's time is cubic in them
)

// directions returns, as columns, those on which the classes depend most. There are none if nothing varies.
func (s *search) directions(classes []int) (blas64.General, error) {
	n := min(s.rows.Rows, projectionRows)
	rows, classes := dense.Rows(s.rows, 0, n), classes[:n]
	if rows.Cols > widestProjected || slices.Min(classes) == slices.Max(classes) || slices.Max(algebra.ColumnVariances(rows)) < 1e-20 {
		return blas64.General{}, nil
	}
	o := &ism.Options{MaxIterations: projectionSteps, Seed: s.seed, Backend: s.be}
	m, err := ism.Fit(s.ctx, dense.Mat(rows), classes, o)
	if err != nil {
		return blas64.General{}, err
	}
	return m.Projection().RawMatrix(), nil
}

// projected returns the search among the points times w.
func (s *search) projected(w blas64.General) *search {
	p := *s
	p.rows, p.projection = algebra.Product(s.be, blas.NoTrans, blas.NoTrans, s.rows, w), w
	if s.projection.Rows > 0 {
		p.projection = algebra.Product(s.be, blas.NoTrans, blas.NoTrans, s.projection, w)
	}
	return &p
}

// sharpen clusters again in the projection that depends most on the clusters, and keeps
// the result if its valleys are clear, and deeper.
func (s *search) sharpen(c *candidate) (*candidate, error) {
	k := c.count()
	if s.rows.Cols <= k {
		return c, nil
	}
	w, err := s.directions(c.labels)
	if err != nil || w.Cols == 0 {
		return c, err
	}
	p := s.projected(w)
	again, err := p.clumps(p.placeLandmarks(k), k)
	if err != nil {
		return nil, err
	}
	if again.count() == k && again.smallest() > 0 && p.shallowest(again) > max(clearValley, s.shallowest(c)) {
		return again, nil
	}
	return c, nil
}

// avoid removes from the points the directions that depend on the given classes, as ISM finds them.
// What dependence is left, the graph penalises.
func (s *search) avoid(given []int) error {
	const rounds = 3
	if slices.Min(given) == slices.Max(given) {
		return nil // nothing depends on a constant
	}
	_, classes, err := check.Labels(given, len(given))
	if err != nil {
		return err
	}
	s.unlike = classes
	removed := 0
	for range rounds {
		w, err := s.directions(classes)
		if err != nil || w.Cols == 0 {
			return err
		}
		rest, before := dense.Identity(s.rows.Cols), removed
		along := dense.Transpose(algebra.Product(s.be, blas.NoTrans, blas.NoTrans, s.rows, w))
		for c := 0; c < w.Cols && removed+1 < s.rows.Cols; c++ {
			if s.dependsOnGiven(quantileBins(dense.Row(along, c))) {
				s.be.Gram(blas.NoTrans, -1, dense.Slice(w, 0, w.Rows, c, c+1), 1, rest)
				removed++
			}
		}
		if removed == before {
			break
		}
		*s = *s.projected(rest)
	}
	return nil
}

// dependsOnGiven reports whether labels tell much of the classes to avoid.
func (s *search) dependsOnGiven(labels []int) bool {
	const much = 0.1
	fold := func(labels []int) []int {
		bins := make([]int, len(labels))
		for i, label := range labels {
			bins[i] = label % mostBins
		}
		return bins
	}
	return dependence(fold(labels), fold(s.unlike), falseAlarm) > much
}

func (s *search) repeatsGiven(c *candidate) bool {
	return s.unlike != nil && s.dependsOnGiven(c.labels)
}
