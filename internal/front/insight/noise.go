package insight

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/internal/engine/split"
)

const (
	mostKnots   = 12
	rowsPerKnot = 100  // fewer would fit the noise of the noise
	knotMargin  = 0.02 // of the rows, which lie beyond each end knot
	noiseSweeps = 4
	mostRatio   = 6  // of an error to its expected size, so that one wild row counts for little
	priorRows   = 10 // pull each knot's step towards none
)

// noiseModel gives the logarithm of the expected |error| of a row, up to a constant,
// as a sum of broken lines in the prediction and in the encoded columns.
type noiseModel []noiseTerm

// ofPrediction is the column of the term that reads the prediction.
const ofPrediction = -1

type noiseTerm struct {
	column        int
	knots, values []float64 // at least two; the line is level beyond its ends
}

func (t noiseTerm) input(row []float64, predicted float64) float64 {
	if t.column == ofPrediction {
		return predicted
	}
	return row[t.column]
}

// position is a point between knot k and the next, a share of the way along.
type position struct {
	k     int32
	share float32
}

func (t noiseTerm) locate(v float64) position {
	k, _ := slices.BinarySearch(t.knots, v)
	k = max(0, min(k-1, len(t.knots)-2))
	return position{int32(k), float32(max(0, min((v-t.knots[k])/(t.knots[k+1]-t.knots[k]), 1)))}
}

func (p position) in(values []float64) float64 {
	return values[p.k] + float64(p.share)*(values[p.k+1]-values[p.k])
}

func (m noiseModel) at(row []float64, predicted float64) (logNoise float64) {
	for _, t := range m {
		logNoise += t.locate(t.input(row, predicted)).in(t.values)
	}
	return logNoise
}

// noiseSample is held-out rows in random order, with their errors.
type noiseSample struct {
	rows               [][]float64
	targets, predicted []float64
	errors, weights    []float64
	clusters           []int       // equal for rows whose errors go together
	folds              split.Folds // which keep those whole
}

// crossFit fits a model without each fold of the rows. It returns their mean, and
// each row's noise by the model that did not see it, as calibration needs.
func (s *noiseSample) crossFit() (noise noiseModel, logNoise []float64) {
	logNoise = make([]float64, len(s.rows))
	noise, positions := s.candidates()
	for fold := range s.folds.Count {
		train, held := s.folds.Rows(fold)
		values := s.fit(noise, positions, train)
		for j, t := range noise {
			floats.AddScaled(t.values, 1/float64(s.folds.Count), values[j])
			for _, i := range held {
				logNoise[i] += positions[j][i].in(values[j])
			}
		}
	}
	return slices.DeleteFunc(noise, func(t noiseTerm) bool { return floats.Norm(t.values, 1) == 0 }), logNoise
}

// candidates returns a term of zeros for each input that varies, with knots at its
// quantiles, and the position of each row on each term.
func (s *noiseSample) candidates() (terms noiseModel, positions [][]position) {
	const knotRows = 512
	knots := max(2, min(len(s.rows)/rowsPerKnot, mostKnots))
	sorted := make([]float64, min(len(s.rows), knotRows))
	for j := ofPrediction; j < len(s.rows[0]); j++ {
		t := noiseTerm{column: j}
		for i := range sorted {
			sorted[i] = t.input(s.rows[i], s.predicted[i])
		}
		slices.Sort(sorted)
		for k := range knots {
			t.knots = append(t.knots, stat.Quantile(knotMargin+(1-2*knotMargin)*float64(k)/float64(knots-1), stat.Empirical, sorted, nil))
		}
		if t.knots = slices.Compact(t.knots); len(t.knots) < 2 {
			continue
		}
		t.values = make([]float64, len(t.knots))
		at := make([]position, len(s.rows))
		for i, row := range s.rows {
			at[i] = t.locate(t.input(row, s.predicted[i]))
		}
		terms, positions = append(terms, t), append(positions, at)
	}
	return terms, positions
}

// fit returns the values of each term, by backfitting on the given rows.
func (s *noiseSample) fit(terms noiseModel, positions [][]position, rows []int) (values [][]float64) {
	ratios := make([]float64, len(rows)) // of each error to its fitted size
	for i, row := range rows {
		ratios[i] = math.Abs(s.errors[row])
	}
	for _, t := range terms {
		values = append(values, make([]float64, len(t.knots)))
	}
	for range noiseSweeps {
		for j, at := range positions {
			step := noiseStep(ratios, rows, at, len(values[j]), len(terms))
			if step == nil {
				continue
			}
			floats.Add(values[j], step)
			for i, row := range rows {
				ratios[i] *= math.Exp(-at[row].in(step))
			}
		}
	}
	return values
}

// noiseStep returns the logarithm of the mean ratio near each knot, over the mean of all.
// It is shrunk by the share of its spread that chance explains in the best of so many
// terms, and is nil if that is all of it.
func noiseStep(ratios []float64, rows []int, at []position, knots, terms int) []float64 {
	scale := float64(len(ratios)) / floats.Sum(ratios)
	if !(scale > 0) || math.IsInf(scale, 0) {
		return nil
	}
	var sums, counts, squares [mostKnots]float64 // of the ratios, their shares in a knot, and those squared
	var total, totalSquares float64
	for i, row := range rows {
		ratio, k, upper := min(scale*ratios[i], mostRatio), at[row].k, float64(at[row].share)
		lower := 1 - upper
		sums[k], counts[k], squares[k] = sums[k]+lower*ratio, counts[k]+lower, squares[k]+lower*lower
		sums[k+1], counts[k+1], squares[k+1] = sums[k+1]+upper*ratio, counts[k+1]+upper, squares[k+1]+upper*upper
		total, totalSquares = total+ratio, totalSquares+ratio*ratio
	}
	mean := total / float64(len(rows))
	variance := totalSquares/float64(len(rows)) - mean*mean
	var chiSquare float64
	for k := range knots {
		if excess := sums[k] - mean*counts[k]; squares[k] > 0 {
			chiSquare += excess * excess / (variance * squares[k])
		}
	}
	freedom, surprise := float64(knots-1), math.Log(float64(terms+1))
	shrink := 1 - (freedom+2*math.Sqrt(freedom*surprise)+surprise)/chiSquare
	if !(shrink > 0) {
		return nil
	}
	step := make([]float64, knots)
	for k := range step {
		step[k] = shrink * math.Log((sums[k]/mean+priorRows)/(counts[k]+priorRows))
	}
	return step
}

// growth returns a term by which the noise goes on rising above the sample's predictions,
// as a forecast of a growing series needs. It follows the power of the prediction, from 0 to
// 1, that relates the upper half of the rows to the lower. There is none if that is 0.
func (s *noiseSample) growth() noiseModel {
	predicted, sizes := slices.Clone(s.predicted), make([]float64, len(s.errors))
	for i, miss := range s.errors {
		sizes[i] = math.Abs(miss)
	}
	stat.SortWeighted(predicted, sizes)
	half := len(sizes) / 2
	rise := func(v []float64) float64 { return math.Log(stat.Mean(v[half:], nil) / stat.Mean(v[:half], nil)) }
	return s.rising(ofPrediction, min(rise(sizes)/rise(predicted), 1), mostKnots)
}

// scaling returns the terms by which the noise of amounts keeps in proportion to them above the sample's.
// An exposure takes half of that power, so that it tells even where the rate is low.
func (s *noiseSample) scaling(a *Amounts) noiseModel {
	const knots = 32
	if a.Exposure < 0 {
		return s.rising(ofPrediction, 1, knots)
	}
	return append(s.rising(ofPrediction, 0.5, knots), s.rising(a.Exposure, 0.5, knots)...)
}

// rising returns a term by which the noise follows a power of a column, from where the learned terms go level.
func (s *noiseSample) rising(column int, power, knots float64) noiseModel {
	t, inputs := noiseTerm{column: column}, make([]float64, len(s.rows))
	for i, row := range s.rows {
		inputs[i] = t.input(row, s.predicted[i])
	}
	slices.Sort(inputs)
	top := stat.Quantile(1-knotMargin, stat.Empirical, inputs, nil)
	if !(power > 0 && top > 0) {
		return nil
	}
	for k := 0.0; k < knots; k++ {
		t.knots, t.values = append(t.knots, top*math.Exp(k/2)), append(t.values, power*k/2)
	}
	return noiseModel{t}
}
