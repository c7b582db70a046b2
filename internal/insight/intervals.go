package insight

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/engine/heldout"
)

const (
	mostHeldOut = 1 << 13 // rows; their coverage of 90% is then right to about 0.3%
	mostScores  = 999     // that are kept, so the highest level is 0.999
	noiseFolds  = 4
	usualLevel  = 0.9
)

// Intervals are split conformal intervals, scaled by a model of the noise: a row's is
// its prediction ± a quantile of the held-out rows' |error|/noise, times its own noise.
type Intervals struct {
	noise  noiseModel
	scores []float64 // ascending; a new row's is below the k-th with probability k/(len+1)
}

// LearnIntervals calibrates intervals for the encoded rows x with the targets y. The
// weights of those rows may be nil.
func LearnIntervals(x blas64.General, y, weights []float64, heldOut heldout.Predictions, from uint64) *Intervals {
	most := min(mostHeldOut, max(mostRows, mostCells/x.Cols))
	picks := seed.Sample(seed.Stream(from, len(heldOut.Rows)), len(heldOut.Rows), most)
	var s noiseSample
	for _, pick := range picks {
		row, predicted, weight := heldOut.Rows[pick], dense.Row(heldOut.Values, pick)[0], 1.0
		if weights != nil {
			weight = weights[row]
		}
		s.rows, s.predicted = append(s.rows, dense.Row(x, row)), append(s.predicted, predicted)
		s.errors, s.weights = append(s.errors, math.Abs(y[row]-predicted)), append(s.weights, weight)
	}
	noise, logNoise := s.crossFit()

	// Under long tails, intervals in full proportion to the noise can be wider on
	// average than constant ones. Then a root of the noise is used.
	constant, constantWidth := s.calibrate(logNoise, 0)
	for _, power := range []float64{1, 0.75, 0.5, 0.25} {
		if scores, width := s.calibrate(logNoise, power); width < constantWidth {
			for _, term := range noise {
				floats.Scale(power, term.values)
			}
			return &Intervals{noise, scores}
		}
	}
	return &Intervals{scores: constant}
}

// calibrate returns the quantiles of |error|/noise^power, and the mean half-width
// that they give at the usual level.
func (s *noiseSample) calibrate(logNoise []float64, power float64) (scores []float64, width float64) {
	scales, ratios, weights := make([]float64, len(logNoise)), slices.Clone(s.errors), slices.Clone(s.weights)
	for i, v := range logNoise {
		scales[i] = math.Exp(power * v)
	}
	floats.Div(ratios, scales)
	stat.SortWeighted(ratios, weights)
	floats.Scale(1/floats.Max(weights), weights)
	total := floats.Sum(weights)
	effective := total * total / floats.Dot(weights, weights)
	floats.CumSum(weights, weights)
	scores = make([]float64, min(mostScores, int(effective+1e-6)))
	for k := range scores {
		// The new row counts as one more, whose score may be the highest.
		share := float64(k+1) / float64(len(scores)+1) * (effective + 1) / effective
		at, _ := slices.BinarySearch(weights, (share-1e-9)*total)
		scores[k] = ratios[min(at, len(ratios)-1)]
	}
	return scores, scores[min(rank(usualLevel, len(scores)), len(scores))-1] * stat.Mean(scales, s.weights)
}

// rank says which of n scores, counted from 1, gives the level.
func rank(level float64, n int) int { return max(1, int(math.Ceil(level*float64(n+1)-1e-9))) }

// Highest returns the highest level that the held-out rows can support.
func (v *Intervals) Highest() float64 { return float64(len(v.scores)) / float64(len(v.scores)+1) }

// HalfWidth returns how far the interval of an encoded row reaches on each side of
// its prediction, at a level up to [Intervals.Highest].
func (v *Intervals) HalfWidth(row []float64, predicted, level float64) float64 {
	return v.scores[rank(level, len(v.scores))-1] * math.Exp(v.noise.at(row, predicted))
}
