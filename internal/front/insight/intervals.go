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

// Intervals are split conformal intervals, scaled by a model of the noise. A held-out
// row's score is |error/noise − shift|, and a new row's interval holds the targets
// that would score no more than a quantile of those.
type Intervals struct {
	noise  noiseModel
	shift  float64   // towards where skewed errors are densest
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
		s.errors, s.weights = append(s.errors, y[row]-predicted), append(s.weights, weight)
	}
	noise, logNoise := s.crossFit()

	// Under long tails, intervals in full proportion to the noise can be wider on
	// average than constant ones. Then a root of the noise is used.
	constant, constantWidth := s.calibrate(logNoise, 0)
	for _, power := range []float64{1, 0.75, 0.5, 0.25} {
		if v, width := s.calibrate(logNoise, power); width < constantWidth {
			for _, term := range noise {
				floats.Scale(power, term.values)
			}
			v.noise = noise
			return v
		}
	}
	return constant
}

// calibrate returns intervals in proportion to noise^power, without their model of the
// noise, and their mean half-width at the usual level.
func (s *noiseSample) calibrate(logNoise []float64, power float64) (v *Intervals, width float64) {
	scales, ratios, weights := make([]float64, len(logNoise)), slices.Clone(s.errors), slices.Clone(s.weights)
	for i := range scales {
		scales[i] = math.Exp(power * logNoise[i])
	}
	floats.Div(ratios, scales)
	v = &Intervals{shift: bestShift(slices.Sorted(slices.Values(ratios)))}
	for i, ratio := range ratios {
		ratios[i] = math.Abs(ratio - v.shift)
	}
	stat.SortWeighted(ratios, weights)
	floats.Scale(1/floats.Max(weights), weights)
	total := floats.Sum(weights)
	effective := total * total / floats.Dot(weights, weights)
	floats.CumSum(weights, weights)
	scores := make([]float64, min(mostScores, int(effective+1e-6)))
	for k := range scores {
		// The new row counts as one more, whose score may be the highest.
		share := float64(k+1) / float64(len(scores)+1) * (effective + 1) / effective
		at, _ := slices.BinarySearch(weights, (share-1e-9)*total)
		scores[k] = ratios[min(at, len(ratios)-1)]
	}
	v.scores = scores
	return v, scores[min(rank(usualLevel, len(scores)), len(scores))-1] * stat.Mean(scales, s.weights)
}

// bestShift returns the middle of the shortest range that holds the usual share of the
// sorted errors. It is 0 unless that range is clearly shorter than one around 0, since
// choosing it by chance would cost coverage.
func bestShift(errors []float64) float64 {
	const leastRows, leastGain = 1000, 0.03
	if len(errors) < leastRows {
		return 0
	}
	span := int(usualLevel * float64(len(errors)))
	shortest, centred, shift := math.Inf(1), math.Inf(1), 0.0
	for i, high := range errors[span:] {
		low := errors[i]
		if centred = min(centred, 2*max(-low, high)); high-low < shortest {
			shortest, shift = high-low, (low+high)/2
		}
	}
	if shortest > (1-leastGain)*centred {
		return 0
	}
	return shift
}

// rank says which of n scores, counted from 1, gives the level.
func rank(level float64, n int) int { return max(1, int(math.Ceil(level*float64(n+1)-1e-9))) }

// Highest returns the highest level that the held-out rows can support.
func (v *Intervals) Highest() float64 { return float64(len(v.scores)) / float64(len(v.scores)+1) }

// Bounds returns the interval of an encoded row, at a level up to [Intervals.Highest].
// It always holds the prediction.
func (v *Intervals) Bounds(row []float64, predicted, level float64) (lower, upper float64) {
	reach, noise := v.scores[rank(level, len(v.scores))-1], math.Exp(v.noise.at(row, predicted))
	return predicted + noise*min(0, v.shift-reach), predicted + noise*max(0, v.shift+reach)
}
