package knet

import (
	"cmp"
	"math"
	"slices"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/check"
)

// Method is a way of training the layers.
type Method string

const (
	// RidgeWeighted solves each projection against ridge-weighted labels. It is the default.
	RidgeWeighted Method = "knet"
	// Paper is the method as published by Wu, Masoomi, Gretton and Dy. It only classifies.
	Paper Method = "knet-paper"
)

const defaultEffort, maxEffort = 3, 5

// Options are the settings of a fit. A field left zero is chosen from the data.
type Options struct {
	// Method is RidgeWeighted unless set.
	Method Method

	// Effort, from 1 to 5, trades time for accuracy; the default is 3.
	// It applies to RidgeWeighted only.
	Effort int
	// Sigma fixes the bandwidth of every layer, in standardised units.
	Sigma float64
	// Lambda fixes the ridge penalty. It applies to RidgeWeighted only.
	Lambda float64
	// Width fixes the number of directions that a projection keeps, up to the
	// number of its inputs.
	Width int
	// Depth fixes the number of layers. Paper stops sooner if H* stops rising.
	Depth int
	// Features fixes the size of each layer's feature map: its landmarks for
	// RidgeWeighted, its random Fourier features (default 300) for Paper.
	Features int

	// ClassWeights multiplies the weight of the rows of each class named. It and
	// Balanced apply to RidgeWeighted only.
	ClassWeights map[int]float64
	// Balanced gives every class the same total weight.
	Balanced bool
	// NoScale keeps the columns in their own units instead of standardising them.
	NoScale bool

	// Seed fixes every random choice.
	Seed uint64
	// MaxMemory is the limit in bytes, the input included, on the fit and on
	// the fitted model's calls that return a matrix. The default is a share of
	// the machine's memory.
	MaxMemory int64
	// Backend does the linear algebra and sets the number of threads.
	Backend backend.Backend
	// Progress is told of each finished step; total is 0 where it is not known.
	Progress func(stage string, done, total int)
}

// withDefaults returns a copy of o with Method, Effort, Backend and Progress set,
// and the first fault in o.
func (o *Options) withDefaults() (*Options, error) {
	r := *cmp.Or(o, &Options{})
	r.Method = cmp.Or(r.Method, RidgeWeighted)
	err := r.check()
	r.Effort, r.Backend = cmp.Or(r.Effort, defaultEffort), auto.Or(r.Backend)
	if r.Progress == nil {
		r.Progress = func(string, int, int) {}
	}
	return &r, err
}

func (o *Options) check() error {
	err := cmp.Or(
		check.NonNegative(check.Option("Sigma"), o.Sigma),
		check.NonNegative(check.Option("Lambda"), o.Lambda),
		check.NonNegative(check.Option("Width"), o.Width),
		check.NonNegative(check.Option("Depth"), o.Depth),
		check.NonNegative(check.Option("Features"), o.Features),
		check.NonNegative(check.Option("MaxMemory"), o.MaxMemory),
	)
	switch {
	case err != nil:
		return err
	case o.Method != RidgeWeighted && o.Method != Paper:
		return check.Optionf("unknown method %q; use %q or %q", o.Method, RidgeWeighted, Paper)
	case o.Effort < 0 || o.Effort > maxEffort:
		return check.Optionf("%s is %d; give 1 to %d", check.Option("Effort"), o.Effort, maxEffort)
	case o.Sigma != 0 && math.Abs(math.Log10(o.Sigma)) > 50:
		return check.Optionf("%s is %v; give a value between 1e-50 and 1e50", check.Option("Sigma"), o.Sigma)
	case o.Lambda > 1e50:
		return check.Optionf("%s is %v; give a value of at most 1e50", check.Option("Lambda"), o.Lambda)
	case o.Method == Paper && (o.Effort != 0 || o.Lambda != 0 || o.weighted()):
		return check.Optionf("%s has no effort, lambda or class weights; leave them unset, or use the method %s",
			Paper, RidgeWeighted)
	}
	return nil
}

func (o *Options) weighted() bool { return o.Balanced || len(o.ClassWeights) > 0 }

// rowWeights turns the weights of the classes into a weight for each row, whose
// class is an index into labels.
func (o *Options) rowWeights(labels, class []int) ([]float64, error) {
	for label, w := range o.ClassWeights {
		if !slices.Contains(labels, label) {
			return nil, check.Optionf("there is a weight for class %d, but no row has that label; remove it", label)
		}
		if !(w >= 1e-9 && w <= 1e9) {
			return nil, check.Optionf("the weight of class %d is %v; give a number from 1e-9 to 1e9", label, w)
		}
	}
	weights, counts := make([]float64, len(class)), classCounts(class, len(labels))
	for i, c := range class {
		weights[i] = cmp.Or(o.ClassWeights[labels[c]], 1)
		if o.Balanced {
			weights[i] /= counts[c]
		}
	}
	return weights, nil
}
