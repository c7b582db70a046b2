package svm

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// Options are the settings of a fit. Nil options work, and a zero field means
// automatic.
type Options struct {
	// Kernel is the kernel of [Fit] and [FitRegression]. Nil means a Gaussian.
	// A Sigma of zero is chosen by cross-validation.
	Kernel kernelmat.Vector

	// C is the cost of a unit of margin violation; in regression it is in the
	// target's units. Zero means chosen by cross-validation.
	C float64

	// Epsilon is the error that costs nothing in regression, in the target's
	// units. Zero means a tenth of the target's standard deviation.
	Epsilon float64

	// Probability fits a classifier that gives probabilities, calibrated by
	// cross-validation. Its label is then the most probable class, not the vote.
	Probability bool

	// ClassWeights multiplies C for the classes that it names, and Balanced does
	// so by n/(classes·rows of the class). Probabilities are weighted alike.
	ClassWeights map[int]float64
	Balanced     bool

	// Weights multiplies C for each row, as scikit-learn's sample_weight does. It
	// weighs the search, the probabilities and Balanced too. Zero leaves a row out.
	Weights []float64

	// Tolerance is the violation of optimality at which the solver stops; in
	// regression, in standard deviations of the target. Zero means 0.001.
	Tolerance float64

	// MaxIterations limits the steps on each pair of classes. Zero means ten
	// million, or 100 a row if that is more. See [Summary.Converged].
	MaxIterations int

	// Backend does the linear algebra and sets the number of threads.
	Backend backend.Backend

	// Times and Groups hold each row's time (NaN if unknown) and group (negative if it has
	// none). With them, what is chosen from the data is judged on later rows, or on whole groups.
	Times  []float64
	Groups []int

	// Seed fixes the folds of the search and of the calibration.
	Seed uint64

	// MaxMemory is the limit in bytes, on the input, its copy and the kernel cache.
	MaxMemory int64

	// Progress is told of the stages "search" and "fit". The total is 0 if it is
	// unknown. It is never called concurrently.
	Progress func(stage string, done, total int)
}

// withDefaults validates the options and returns a copy with the fixed defaults set.
func (o *Options) withDefaults() (*Options, error) {
	o, err := check.Options(o)
	o.Tolerance, o.Backend = cmp.Or(o.Tolerance, 1e-3), auto.Or(o.Backend)
	if o.Progress == nil {
		o.Progress = func(string, int, int) {}
	}
	return o, err
}

// classWeights returns the factor on C for each class, given the classes' total row weights.
func (o *Options) classWeights(classes []int, totals []float64) ([]float64, error) {
	weights := make([]float64, len(classes))
	for c := range weights {
		weights[c] = 1
		if o.Balanced {
			weights[c] = floats.Sum(totals) / float64(len(classes)) / totals[c]
		}
	}
	for _, label := range slices.Sorted(maps.Keys(o.ClassWeights)) {
		weight := o.ClassWeights[label]
		if !(weight > 0) || math.IsInf(weight, 0) {
			return nil, check.Optionf("class %d has weight %v; give a positive number", label, weight)
		}
		// A fold of a cross-validation may lack a rare class, so an absent one is no error.
		if c, present := slices.BinarySearch(classes, label); present {
			weights[c] *= weight
		}
	}
	return weights, nil
}
