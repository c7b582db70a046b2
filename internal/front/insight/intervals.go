package insight

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/engine/heldout"
	"github.com/kernelnet/kernelnet/internal/engine/split"
)

const (
	mostHeldOut = 1 << 13 // rows; their coverage of 90% is then right to about 0.3%
	mostScores  = 999     // that are kept, so the highest level is 0.999
	noiseFolds  = 4
	usualLevel  = 0.9
)

// Intervals are split conformal intervals, with a calibration for each kind of row that
// the fit was judged on.
type Intervals struct {
	hardest *calibration // which also serves a kind that has none
	easier  map[heldout.Kind]*calibration
	unknowns
}

// calibration is scaled by a model of the noise. A held-out row's score is
// |error/(stretch·noise) − shift|, and a new row's interval holds the targets that would
// score no more than a quantile of those.
type calibration struct {
	noise  noiseModel
	shift  float64   // towards where skewed errors are densest
	scores []float64 // ascending; a new row's is below the k-th with probability k/(len+1)
	bulks  []bulk
}

// Row is what an interval needs to know of a row.
type Row struct {
	X []float64 // encoded, as in a view
	heldout.Case
	// Filled lists the inputs that are missing or unseen, and that its kind does not account for.
	Filled []int
}

// Amounts describes targets whose errors grow with them, as under a log link or an exposure.
type Amounts struct {
	Exposure int // its column in a view, or −1
}

// AmountsOf returns those of a model with the encoder e. The name of its exposure may be empty.
func AmountsOf(e *dataset.Encoder, exposure string) *Amounts {
	inputs := viewInputs(e)
	if k := slices.IndexFunc(inputs, func(in dataset.Input) bool { return in.Name == exposure }); k >= 0 {
		return &Amounts{inputs[k].Offset}
	}
	return &Amounts{-1}
}

// LearnIntervals calibrates intervals for the encoded rows x with the targets y. The
// weights of those rows may be nil, as is a unless the targets are amounts.
func LearnIntervals(x blas64.General, y, weights []float64, a *Amounts, held heldout.Predictions, from uint64) *Intervals {
	v := &Intervals{hardest: learnCalibration(x, y, weights, a, &held, from), easier: map[heldout.Kind]*calibration{}}
	for p := held.Easier; p != nil; p = p.Easier {
		v.easier[p.Kind] = learnCalibration(x, y, weights, a, p, from)
	}
	return v
}

func learnCalibration(x blas64.General, y, weights []float64, a *Amounts, held *heldout.Predictions, from uint64) *calibration {
	most := min(mostHeldOut, max(mostRows, mostCells/x.Cols))
	var s noiseSample
	for i, pick := range seed.Sample(seed.Stream(from, len(held.Rows)), len(held.Rows), most) {
		row, predicted, weight, cluster := held.Rows[pick], dense.Row(held.Values, pick)[0], 1.0, i
		if weights != nil {
			weight = weights[row]
		}
		if held.Clusters != nil {
			cluster = held.Clusters[pick]
		}
		s.rows, s.predicted = append(s.rows, dense.Row(x, row)), append(s.predicted, predicted)
		s.errors, s.weights = append(s.errors, (y[row]-predicted)/held.Stretch(pick)), append(s.weights, weight)
		s.targets, s.clusters = append(s.targets, y[row]), append(s.clusters, cluster)
	}
	s.folds = split.Keys{N: len(s.rows), Groups: s.clusters}.Deal(split.Grouped, noiseFolds, seed.Stream(from))
	var beyond noiseModel
	if a != nil {
		beyond = s.scaling(a)
		for i, row := range s.rows {
			s.errors[i] /= math.Exp(beyond.at(row, s.predicted[i]))
		}
	} else if held.Split == split.Forward {
		beyond = s.growth()
	}
	c := s.best()
	c.noise, c.bulks = append(c.noise, beyond...), s.bulks()
	return c
}

// best returns the calibration whose intervals are narrowest on average.
func (s *noiseSample) best() *calibration {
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
func (s *noiseSample) calibrate(logNoise []float64, power float64) (v *calibration, width float64) {
	scales, ratios, weights := make([]float64, len(logNoise)), slices.Clone(s.errors), slices.Clone(s.weights)
	for i := range scales {
		scales[i] = math.Exp(power * logNoise[i])
	}
	floats.Div(ratios, scales)
	// Rows whose errors go together count as fewer.
	company := s.inflation(ratios)
	v = &calibration{shift: bestShift(slices.Sorted(slices.Values(ratios)), company)}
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
		share := float64(k+1) / float64(len(scores)+1) * (effective + company) / effective
		at, _ := slices.BinarySearch(weights, (share-1e-9)*total)
		scores[k] = ratios[min(at, len(ratios)-1)]
	}
	v.scores = scores
	return v, scores[min(rank(usualLevel, len(scores)), len(scores))-1] * stat.Mean(scales, s.weights)
}

// inflation returns by how much the clusters raise the variance of the mean of the errors' signs.
func (s *noiseSample) inflation(errors []float64) float64 {
	sums := make([]float64, slices.Max(s.clusters)+1)
	for i, miss := range errors {
		sums[s.clusters[i]] += math.Copysign(1, miss)
	}
	return max(1, floats.Dot(sums, sums)/float64(len(errors)))
}

// bestShift returns the middle of the shortest range that holds the usual share of the
// sorted errors. It is 0 unless that range is clearly shorter than one around 0, since
// choosing it by chance would cost coverage.
func bestShift(errors []float64, company float64) float64 {
	const leastRows, leastGain = 1000, 0.03
	if float64(len(errors)) < leastRows*company {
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

// Highest returns the highest level that the held-out rows of every kind can support.
func (v *Intervals) Highest() float64 {
	count := len(v.hardest.scores)
	for _, c := range v.easier {
		count = min(count, len(c.scores))
	}
	return float64(count) / float64(count+1)
}

// Bounds returns the interval of a row, at a level up to [Intervals.Highest]. It always
// holds the prediction.
func (v *Intervals) Bounds(r Row, predicted, level float64) (lower, upper float64) {
	stretch, own := cmp.Or(r.Stretch, 1), cmp.Or(v.easier[r.Kind], v.hardest)
	below, above := own.reach(r.X, predicted, level)
	below, above = stretch*below, stretch*above
	// Few periods or groups may have been kind, but a harder row is no surer than a familiar one.
	if c := v.easier[heldout.Familiar]; c != nil && r.Kind != heldout.Familiar {
		leastBelow, leastAbove := c.reach(r.X, predicted, level)
		below, above = max(below, leastBelow), max(above, leastAbove)
	}
	if more := v.deviation(r); more != 0 {
		more *= math.Sqrt2 * math.Erfinv(level)
		below, above = math.Hypot(below, more), math.Hypot(above, more)
	}
	lower, upper = predicted-below, predicted+above
	for _, b := range own.bulks {
		lower, upper = b.hold(predicted, lower, upper)
	}
	return lower, upper
}

// reach returns how far an interval goes on each side of the prediction, before any stretch.
func (c *calibration) reach(row []float64, predicted, level float64) (below, above float64) {
	score, noise := c.scores[rank(level, len(c.scores))-1], math.Exp(c.noise.at(row, predicted))
	return noise * max(0, score-c.shift), noise * max(0, score+c.shift)
}
