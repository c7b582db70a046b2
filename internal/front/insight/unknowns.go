package insight

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// An input that is blank in commonBlanks of the training rows needs no allowance when it
// is blank again, since the held-out rows have shown what that costs.
const commonBlanks = 0.02

// unknown says how much a prediction may be off for what held-out rows cannot show of one
// input: that it is missing, an unseen level, or beyond its training range.
type unknown struct {
	// Swing is the deviation of the predictions that the input causes.
	Swing float64 `json:"swing,omitempty"`
	// Slope is about how far they move with each unit of a number, which lay from Low to High.
	Slope float64 `json:"slope,omitempty"`
	Low   float64 `json:"low,omitempty"`
	High  float64 `json:"high,omitempty"`
	// Blanks says that they were common.
	Blanks bool `json:"blanks,omitempty"`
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
			if isBlank(in, row) {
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
		if slices.Contains(r.Filled, j) && (!own.Blanks || !isBlank(in, r.X)) {
			sum = math.Hypot(sum, own.Swing)
		} else if beyond := max(own.Low-r.X[in.Offset], r.X[in.Offset]-own.High); beyond > 0 {
			sum = math.Hypot(sum, own.Slope*beyond)
		}
	}
	return sum
}
