package novelty

import (
	"slices"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// A Calibration is the sorted scores of training points, each by a fit that had not seen it.
type Calibration []float64

// Calibrate takes points in random order. It holds out fold after fold of the given size, until it
// has the scores that are wanted or those of all points. Score must fit the others, and score the fold.
func Calibrate(points blas64.General, size, wanted int, score func(others, fold blas64.General) ([]float64, error)) (Calibration, error) {
	var c Calibration
	for lo, n := 0, points.Rows; lo < min(n, wanted) && size < n; lo += size {
		hi := min(lo+size, n)
		scores, err := score(dense.Gather(points, append(dense.Span(hi, n), dense.Span(0, lo)...)), dense.Rows(points, lo, hi))
		if err != nil {
			return nil, err
		}
		c = append(c, scores...)
	}
	slices.Sort(c)
	return c, nil
}

// P returns the conformal p-value of a score: the share of the scores, itself included, that are
// as high. Beyond the highest it goes on falling, slowly, so that such points keep their order.
func (c Calibration) P(score float64) float64 {
	const tie = 1e-9 // rounding must not separate equal scores
	n := len(c)
	below, _ := slices.BinarySearch(c, score-tie)
	p := float64(1+n-below) / float64(1+n)
	if below == n && n > 0 {
		p /= 1 + min((score-c[n-1])/max(c[n-1]-c[n/2], 1e-3), 1e100)
	}
	return p
}
