package insight

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/heldout"
)

const (
	// If an input is blank in commonBlanks of the training rows, the held-out rows show what that costs.
	commonBlanks = 0.02
	// The intervals of those rows are widened if they miss more often than they should by so many deviations.
	clearMisses = 2.5
)

// unknown says how much a prediction may be off for what held-out rows cannot show of one
// input: that it is missing, an unseen level, or beyond its training range.
type unknown struct {
	// Swing is the deviation of the predictions that the input causes.
	Swing float64 `json:"swing,omitempty"`
	// Slope is about how far they move with each unit of a number, which lay from Low to High.
	Slope float64 `json:"slope,omitempty"`
	Low   float64 `json:"low,omitempty"`
	High  float64 `json:"high,omitempty"`
	// Blanks says that they were common, and Excess is the deviation that one then adds.
	Blanks bool    `json:"blanks,omitempty"`
	Excess float64 `json:"excess,omitempty"`
}

// unknowns are those of each input of a view.
type unknowns struct {
	inputs []dataset.Input
	each   []unknown
}

// AllowFor widens the intervals of rows with unknown inputs. The training rows x are a
// view of those that e encoded. The swings are the deviations of the predictions that
// each input causes. The input named time is left to the rows' stretches.
func (v *Intervals) AllowFor(e *dataset.Encoder, x blas64.General, swings []float64, time string) {
	v.unknowns = unknowns{viewInputs(e), make([]unknown, len(swings))}
	for j, in := range v.inputs {
		if isWide(in) || swings[j] == 0 {
			continue
		}
		u := unknown{Swing: swings[j], Low: math.Inf(1), High: math.Inf(-1)}
		var blanks, mean, squares float64
		for i := range x.Rows {
			row := dense.Row(x, i)
			if isUnstated(in, row) {
				blanks++
			}
			value := row[in.Offset]
			step := value - mean // Welford's update
			mean += step / float64(i+1)
			u.Low, u.High, squares = min(u.Low, value), max(u.High, value), squares+step*(value-mean)
		}
		u.Blanks = blanks >= commonBlanks*float64(x.Rows)
		if (in.Kind == dataset.Number || in.Kind == dataset.Date) && in.Name != time && squares > 0 {
			u.Slope = u.Swing / math.Sqrt(squares/float64(x.Rows))
		}
		v.each[j] = u
	}
}

// AllowForBlanks widens the intervals of rows with a common blank, until they hold on such
// held-out rows. One calibration for all rows may spend all its misses on those. It follows
// [Intervals.AllowFor], and y holds the targets of x.
func (v *Intervals) AllowForBlanks(x blas64.General, y []float64, held heldout.Predictions) {
	for held.Easier != nil {
		held = *held.Easier
	}
	// A row's shortfall is the variance that its interval lacks to reach its target.
	var shortfalls []float64
	z, c := math.Sqrt2*math.Erfinv(usualLevel), cmp.Or(v.easier[held.Kind], v.hardest)
	for j, in := range v.inputs {
		if !v.each[j].Blanks || rank(usualLevel, len(c.scores)) > len(c.scores) {
			continue
		}
		for i := len(shortfalls); i < len(held.Rows); i++ {
			predicted := dense.Row(held.Values, i)[0]
			miss := y[held.Rows[i]] - predicted
			below, reach := c.reach(dense.Row(x, held.Rows[i]), predicted, usualLevel)
			if miss < 0 {
				reach = below
			}
			reach *= held.Stretch(i)
			shortfalls = append(shortfalls, (miss*miss-reach*reach)/(z*z))
		}
		blank := dense.Where(len(held.Rows), func(i int) bool { return isUnstated(in, dense.Row(x, held.Rows[i])) })
		own := slices.Sorted(slices.Values(dense.Pick(shortfalls, blank)))
		covered, due := sort.Search(len(own), func(k int) bool { return own[k] > 0 }), usualLevel*float64(len(own))
		if due-float64(covered) <= max(1, clearMisses*math.Sqrt(due*(1-usualLevel))) {
			continue
		}
		excess := stat.Quantile(usualLevel, stat.Empirical, own, nil)
		v.each[j].Excess = math.Sqrt(excess)
		for _, i := range blank {
			shortfalls[i] -= excess
		}
	}
}

// isUnstated is like isBlank, but also takes a wild number for a placeholder.
func isUnstated(in dataset.Input, row []float64) bool {
	const wild = 15 // deviations of the other numbers
	return isBlank(in, row) || (in.Kind == dataset.Number || in.Kind == dataset.Date) && math.Abs(row[in.Offset]) > wild
}

// isBlank reports whether a row's input is marked as missing.
func isBlank(in dataset.Input, row []float64) bool {
	if in.Kind == dataset.Code {
		return row[in.Offset] == float64(len(in.Categories))
	}
	return in.Width > max(1, len(in.Categories)) && row[in.Offset+in.Width-1] == 1
}

// deviation returns that which a row's unknown inputs add to its error.
func (u *unknowns) deviation(r Row) (sum float64) {
	for j, own := range u.each {
		in := u.inputs[j]
		if own.Excess > 0 && isUnstated(in, r.X) {
			sum = math.Hypot(sum, own.Excess)
		}
		if slices.Contains(r.Filled, j) && (!own.Blanks || !isBlank(in, r.X)) {
			sum = math.Hypot(sum, own.Swing)
		} else if beyond := max(own.Low-r.X[in.Offset], r.X[in.Offset]-own.High); beyond > 0 {
			sum = math.Hypot(sum, own.Slope*beyond)
		}
	}
	return sum
}
