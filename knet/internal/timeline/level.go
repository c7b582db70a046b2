package timeline

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// Level is the effect of time on every row: a broken line, and seasons that recur.
type Level struct {
	Period
	knots  []float64      // places in the period, ascending; the line is flat beyond them
	values blas64.General // a row for each knot
	doubts []float64      // the variance at each knot, over that of a row's own noise

	cycles  []float64      // the lengths of the seasons
	seasons blas64.General // a row for each wave of each cycle
}

// A season is the sines and cosines of so many multiples of its frequency.
const (
	harmonics = 12
	waves     = 2 * harmonics
)

// wavesAt returns them at a phase, in whole cycles.
func wavesAt(phase float64) (w [waves]float64) {
	sin, cos := math.Sincos(2 * math.Pi * math.Mod(phase, 1))
	w[0], w[1] = sin, cos
	for k := 2; k < waves; k += 2 {
		w[k], w[k+1] = w[k-2]*cos+w[k-1]*sin, w[k-1]*cos-w[k-2]*sin
	}
	return w
}

// Add adds the effect at the time t to a row's scores.
func (l *Level) Add(scores []float64, t float64) {
	k, share := l.locate(t)
	floats.AddScaled(scores, 1-share, dense.Row(l.values, k))
	floats.AddScaled(scores, share, dense.Row(l.values, k+1))
	for c, cycle := range l.cycles {
		for k, wave := range wavesAt(t / cycle) {
			floats.AddScaled(scores, wave, dense.Row(l.seasons, c*waves+k))
		}
	}
}

// Stretch returns how many times a row's own noise its error at the time t is expected to be.
// Beside the doubt about the level, all other effects are taken to drift by as much as
// that noise in the length of the period.
func (l *Level) Stretch(t float64) float64 {
	k, share := l.locate(t)
	return math.Sqrt(1 + l.Beyond(t) + l.doubts[k] + share*(l.doubts[k+1]-l.doubts[k]))
}

// locate returns the knot before t, and how far t is on the way to the next.
func (l *Level) locate(t float64) (k int, share float64) {
	u := l.Place(t)
	k, _ = slices.BinarySearch(l.knots, u)
	k = max(0, min(k-1, len(l.knots)-2))
	return k, max(0, min((u-l.knots[k])/(l.knots[k+1]-l.knots[k]), 1))
}
