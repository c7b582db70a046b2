package knet

import (
	"math"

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
	// MaxMemory is the limit in bytes, the input included. The default is a
	// share of the machine's memory.
	MaxMemory int64
	// Backend does the linear algebra and sets the number of threads.
	Backend backend.Backend
	// Progress is told of each finished step; total is 0 where it is not known.
	Progress func(stage string, done, total int)
}

// resolved returns a checked copy of o with Method, Effort, Backend and Progress set.
func (o *Options) resolved() (*Options, error) {
	var r Options
	if o != nil {
		r = *o
	}
	if r.Method == "" {
		r.Method = RidgeWeighted
	}
	if err := r.check(); err != nil {
		return nil, err
	}
	if r.Effort == 0 {
		r.Effort = defaultEffort
	}
	r.Backend = auto.Or(r.Backend)
	if r.Progress == nil {
		r.Progress = func(string, int, int) {}
	}
	return &r, nil
}

func (o *Options) check() error {
	for _, err := range []error{
		check.NonNegative("sigma", o.Sigma),
		check.NonNegative("lambda", o.Lambda),
		check.NonNegative("the width", o.Width),
		check.NonNegative("the depth", o.Depth),
		check.NonNegative("the number of features", o.Features),
		check.NonNegative("the memory limit", o.MaxMemory),
	} {
		if err != nil {
			return err
		}
	}
	switch {
	case o.Method != RidgeWeighted && o.Method != Paper:
		return check.Optionf("unknown method %q; use %q or %q", o.Method, RidgeWeighted, Paper)
	case o.Effort < 0 || o.Effort > maxEffort:
		return check.Optionf("the effort is %d; give 1 to %d", o.Effort, maxEffort)
	case o.Sigma != 0 && math.Abs(math.Log10(o.Sigma)) > 50:
		return check.Optionf("sigma is %v; give a value between 1e-50 and 1e50", o.Sigma)
	case o.Lambda > 1e50:
		return check.Optionf("lambda is %v; give a value of at most 1e50", o.Lambda)
	case o.Method == Paper && (o.Effort != 0 || o.Lambda != 0 || o.weighted()):
		return check.Optionf("%s has no effort, lambda or class weights; leave them unset, or use the method %s", Paper, RidgeWeighted)
	}
	return nil
}

func (o *Options) weighted() bool { return o.Balanced || len(o.ClassWeights) > 0 }
