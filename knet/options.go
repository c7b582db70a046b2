package knet

import (
	"cmp"
	"math"
	"slices"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/engine/split"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
	"github.com/kernelnet/kernelnet/knet/internal/loop"
)

// Method is a way of training the layers.
type Method string

const (
	// RidgeWeighted has a column layer, and projections that are solved against
	// ridge-weighted labels. It is the default.
	RidgeWeighted Method = layer.DefaultMethod
	// Paper is the method as published by Wu, Masoomi, Gretton and Dy. It only classifies.
	Paper Method = layer.PaperMethod
)

const defaultEffort = 3

// Category locates a categorical input among the columns, which count from 0. With a
// Width of 1, the column holds a code for each level, in any order. With more, it is
// the first of so many columns, of which the level's own is 1. A code that training
// never saw, or a row without a 1, has no effect of its own.
type Category struct{ Column, Width int }

// Text locates the sparse columns that hold one text's words, such as TF-IDF weights.
// They count as one input, which is read through a linear model.
type Text struct{ Column, Width int }

// Options are the settings of a fit. A field left zero is chosen from the data.
//
// Sigma, Lambda, Width and Features describe a layer that projects the input. A network
// with any of them fixed has only such layers, which cannot read a category's codes.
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

	// Loss is that of a numeric target. Power fixes that of Tweedie, between 1 and 2.
	Loss  Loss
	Power float64
	// Quantiles, between 0 and 1, are those of the loss Quantile. The default is the median.
	Quantiles []float64

	// Categories lists the inputs that are categories; all other columns are numbers.
	// Categories, Texts, Weights, ClassWeights and Balanced apply to RidgeWeighted only.
	Categories []Category
	// Texts lists the inputs that are texts.
	Texts []Text
	// Weights holds the weight of each row, and 0 leaves a row out. Only their ratios matter,
	// unless the rows are the same inputs with each label: then the weights count cases.
	Weights []float64
	// ClassWeights multiplies the weight of the rows of each class named.
	ClassWeights map[int]float64
	// Balanced gives every class the same total weight.
	Balanced bool
	// NoScale keeps the columns in their own units instead of standardising them.
	NoScale bool

	// Times and Groups hold each row's time (NaN if unknown) and group (negative if it has
	// none). With them, what is chosen from the data is judged on later rows, or on whole groups.
	Times  []float64
	Groups []int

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
	case o.Effort < 0 || o.Effort > loop.MaxEffort:
		return check.Optionf("%s is %d; give 1 to %d", check.Option("Effort"), o.Effort, loop.MaxEffort)
	case o.Sigma != 0 && math.Abs(math.Log10(o.Sigma)) > 50:
		return check.Optionf("%s is %v; give a value between 1e-50 and 1e50", check.Option("Sigma"), o.Sigma)
	case o.Lambda > 1e50:
		return check.Optionf("%s is %v; give a value of at most 1e50", check.Option("Lambda"), o.Lambda)
	case o.Method == Paper && (o.Effort != 0 || o.Lambda != 0 || o.weighted()):
		return check.Optionf("%s has no effort, lambda or class weights; leave them unset, or use the method %s",
			Paper, RidgeWeighted)
	case o.Method == Paper && (o.Weights != nil || o.Categories != nil || o.Texts != nil):
		return check.Optionf("%s has no row weights, categories or texts; leave them unset, or use the method %s",
			Paper, RidgeWeighted)
	case o.settings().ProjectsOnly() && slices.ContainsFunc(o.Categories, func(c Category) bool { return c.Width == 1 }):
		return check.Optionf("only a column layer reads a category's codes, and there is none once sigma, lambda, " +
			"the width or the features are fixed; leave those unset, or give each level a column")
	}
	return nil
}

func (o *Options) weighted() bool { return o.Balanced || len(o.ClassWeights) > 0 }

// keys returns the times and groups of so many rows.
func (o *Options) keys(rows int) (split.Keys, error) {
	if o.Times != nil && len(o.Times) != rows || o.Groups != nil && len(o.Groups) != rows {
		return split.Keys{}, check.Inputf("there are %d times and %d groups for %d rows; give one for each row, or none",
			len(o.Times), len(o.Groups), rows)
	}
	return split.Keys{N: rows, Times: o.Times, Groups: o.Groups}, nil
}

func (o *Options) settings() loop.Settings {
	return loop.Settings{
		Effort: o.Effort, Depth: o.Depth, Width: o.Width, Features: o.Features, Sigma: o.Sigma, Lambda: o.Lambda,
		NoScale: o.NoScale, Seed: o.Seed, MaxMemory: o.MaxMemory, Backend: o.Backend, Progress: o.Progress,
	}
}

// weighClasses multiplies the weight of each row by that of its class. It returns the
// sorted labels, and the index of each row's.
func (o *Options) weighClasses(ofRows []int, weights []float64) (labels, class []int, err error) {
	if labels, class, err = check.Labels(ofRows, len(ofRows)); err != nil {
		return nil, nil, err
	}
	for label, w := range o.ClassWeights {
		if !slices.Contains(labels, label) {
			return nil, nil, check.Optionf("there is a weight for class %d, but no row has that label; remove it", label)
		}
		if !(w >= 1e-9 && w <= 1e9) {
			return nil, nil, check.Optionf("the weight of class %d is %v; give a number from 1e-9 to 1e9", label, w)
		}
	}
	totals := make([]float64, len(labels))
	for i, c := range class {
		totals[c] += weights[i]
	}
	for i, c := range class {
		weights[i] *= cmp.Or(o.ClassWeights[labels[c]], 1)
		if o.Balanced {
			weights[i] /= totals[c]
		}
	}
	return labels, class, nil
}
