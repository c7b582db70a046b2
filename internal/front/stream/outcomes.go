package stream

import (
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/front/score"
)

// Outcome is the truth about some rows, and what a model predicted for them. What does not apply is nil.
type Outcome struct {
	Truth                         *dataset.Target
	Labels                        []int
	Probabilities                 *mat.Dense
	Values, Lower, Upper, Weights []float64
	Exposures                     []float64
	Quantiles                     [][]float64
	Segments                      []string
	Losses                        []float64 // which are tallied, but not kept
}

// Outcomes tallies any number of rows, and keeps an even sample of them.
type Outcomes struct {
	score.Tally
	// Classes are the model's, and then any others that the rows have had.
	Classes []string

	kept          Outcome
	probabilities []float64
	most          int
	rng           *rand.Rand
}

// NewOutcomes keeps at most so many rows for a model of the given classes.
func NewOutcomes(classes []string, most int) *Outcomes {
	return &Outcomes{Classes: classes, kept: Outcome{Truth: new(dataset.Target)}, most: max(most, 1), rng: seed.Stream(0)}
}

// Add takes in more rows.
func (all *Outcomes) Add(o Outcome) {
	var actual []int
	before, kept := all.Rows, &all.kept
	if kept.Truth.Task = o.Truth.Task; o.Truth.Task == dataset.Regress {
		all.AddNumbers(o.Truth.Values, o.Values, o.Lower, o.Upper, o.Losses, o.Weights)
	} else {
		all.Classes, actual = o.Truth.Match(all.Classes)
		all.AddClasses(actual, o.Labels, len(all.Classes), o.Probabilities, o.Weights)
	}
	var probabilities []float64
	var width int
	if o.Probabilities != nil {
		probabilities, width = o.Probabilities.RawMatrix().Data, o.Probabilities.RawMatrix().Cols
	}
	for row := range all.Rows - before {
		at := before + row
		if at >= all.most { // reservoir sampling
			if at = all.rng.IntN(at + 1); at >= all.most {
				continue
			}
		}
		put(&kept.Truth.Labels, at, actual, row, 1)
		put(&kept.Truth.Values, at, o.Truth.Values, row, 1)
		put(&kept.Labels, at, o.Labels, row, 1)
		put(&all.probabilities, at, probabilities, row, width)
		put(&kept.Values, at, o.Values, row, 1)
		put(&kept.Lower, at, o.Lower, row, 1)
		put(&kept.Upper, at, o.Upper, row, 1)
		put(&kept.Exposures, at, o.Exposures, row, 1)
		put(&kept.Segments, at, o.Segments, row, 1)
		put(&kept.Quantiles, at, o.Quantiles, row, 1)
		put(&kept.Weights, at, o.Weights, row, 1)
	}
}

// put copies a row of the given width from src, if it has any, to a row of dst or to its end.
func put[T any](dst *[]T, at int, src []T, row, width int) {
	switch {
	case len(src) == 0:
	case at*width == len(*dst):
		*dst = append(*dst, src[row*width:][:width]...)
	default:
		copy((*dst)[at*width:][:width], src[row*width:])
	}
}

// Kept returns the sample.
func (all *Outcomes) Kept() Outcome {
	o, rows := all.kept, min(all.Rows, all.most)
	if o.Truth.Classes = all.Classes; all.probabilities != nil {
		o.Probabilities = mat.NewDense(rows, len(all.probabilities)/rows, all.probabilities)
	}
	return o
}

// Occurring returns the classes that some row has.
func (all *Outcomes) Occurring() (classes []string) {
	for k, counts := range all.Counts {
		if slices.Max(counts) > 0 {
			classes = append(classes, all.Classes[k])
		}
	}
	return classes
}
