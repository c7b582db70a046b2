package layer

import (
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
)

// Output turns a network's scores into answers. Gain·score + Offset is a class's logit,
// or a number in its own units, and the likelihood's inverse link does the rest.
type Output struct {
	Gain       float64
	Offset     []float64
	Likelihood likelihood.Likelihood
	// NeverNegative raises an answer below 0 to 0, which is nearer to any target that training saw.
	NeverNegative bool
	// Under a log link, the answer is held to Most, and then multiplied by Unit. Otherwise both are 0.
	Unit, Most float64
}

// Loss records what a network of numbers minimised, if that was not the squared error.
type Loss struct {
	Name string `json:"name"`
	// Power is that of the mean with which the variance goes, under a log link.
	Power float64 `json:"power,omitempty"`
	// Threshold is Huber's, in the target's units.
	Threshold float64 `json:"threshold,omitempty"`
}

// Answer turns rows of scores into probabilities or into the target, in place.
func (o Output) Answer(scores blas64.General) {
	_, together := o.Likelihood.(likelihood.Multinomial)
	together = together && scores.Stride == scores.Cols
	for i := range scores.Rows {
		row := dense.Row(scores, i)
		for j, s := range row {
			row[j] = o.Gain*s + o.Offset[j]
		}
		if together {
			continue
		}
		if o.Likelihood.Answer(row); o.NeverNegative {
			row[0] = max(row[0], 0)
		}
		if o.Unit != 0 {
			row[0] = o.Unit * min(row[0], o.Most)
		}
	}
	if together {
		likelihood.SoftmaxRows(scores.Data[:scores.Rows*scores.Cols], scores.Cols)
	}
}

// FreeScores returns how many of a network's scores need to be learned. Of two classes'
// only the difference matters, which is the log odds. All training is in free scores.
func FreeScores(scores int) int {
	if scores == 2 {
		return 1
	}
	return scores
}

// Narrow stores the free scores of one row.
func Narrow(free, scores []float64) {
	if copy(free, scores); len(free) < len(scores) {
		free[0] = scores[1] - scores[0]
	}
}

// addFree adds gain times some free scores to one row's scores.
func addFree(scores []float64, gain float64, free []float64) {
	if len(free) < len(scores) {
		scores[0], scores[1] = scores[0]-gain*free[0]/2, scores[1]+gain*free[0]/2
	} else if len(free) == 1 {
		scores[0] += gain * free[0]
	} else {
		floats.AddScaled(scores, gain, free)
	}
}

// narrowed returns the free scores of each row of a matrix with a column for each score.
func narrowed(all blas64.General) blas64.General {
	free := dense.New(all.Rows, FreeScores(all.Cols))
	for i := range all.Rows {
		Narrow(dense.Row(free, i), dense.Row(all, i))
	}
	return free
}

// Widened returns gain times a matrix with a column for each free score, as one with a
// column for each of so many scores.
func Widened(gain float64, free blas64.General, scores int) blas64.General {
	all := dense.New(free.Rows, scores)
	for i := range free.Rows {
		addFree(dense.Row(all, i), gain, dense.Row(free, i))
	}
	return all
}
