// Package estimator shows every method through one interface, whether it takes
// rows of numbers, strings or graphs.
package estimator

import (
	"context"
	"encoding"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/gp"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/engine/heldout"
	"github.com/kernelnet/kernelnet/internal/engine/passes"
	"github.com/kernelnet/kernelnet/internal/front/score"
	"github.com/kernelnet/kernelnet/kernelmat"
	"github.com/kernelnet/kernelnet/knet"
	"github.com/kernelnet/kernelnet/svm"
)

// An Estimator is a fitted method. Its classes are numbered from 0 without gaps.
type Estimator interface {
	encoding.BinaryMarshaler
	// Predict takes the samples that an [Input] gives.
	Predict(ctx context.Context, samples any) (*Output, error)
	// PredictRow is a quicker path for one row of numbers. The value is a number or
	// a class's index. The probabilities are nil if the method has none.
	PredictRow(row []float64) (value float64, probabilities []float64, err error)
	// Shape returns the width of a row, and the labels, which are nil for numbers.
	Shape() (columns int, classes []int)
	Describe() Description
	WithBackend(be backend.Backend) Estimator
	// Unwrap returns the method's own model.
	Unwrap() any
}

// A Process is an estimator that can give the standard deviations of a Gaussian process.
type Process interface {
	Posterior(ctx context.Context, samples any, maxMemory int64) (*gp.Posterior, error)
	Joint(ctx context.Context, samples any, maxMemory int64) (*gp.Joint, error)
}

// Output holds Labels and perhaps Probabilities, or else Values.
type Output struct {
	Labels        []int
	Probabilities *mat.Dense
	Values        []float64

	oddness []float64 // the scores behind values that are p-values
}

// A Description is a method's part of a model's summary.
type Description struct {
	Probabilities bool
	Layers        []knet.Layer
	Easier        []knet.Network
	Stop          knet.Stop
	ColumnWeights func(visit func(column int, weight float64)) // of the encoded columns, which may be millions
	Kernel        string
	Loss          score.Loss // if it is one by which numbers are scored
	Values        map[string]float64
	Notes         check.Notes
}

// addNonZero adds the values that apply.
func (d *Description) addNonZero(values map[string]float64) {
	for name, v := range values {
		if v != 0 {
			d.Values[name] = v
		}
	}
}

// A Problem is what a method learns from, with the settings of every method.
type Problem struct {
	Samples any
	Kernel  any // a kernelmat.Kernel of the samples, or nil for the method's default
	// Labels hold every class from 0 up. For numbers they are nil, and Values is set.
	Labels []int
	Values []float64
	// Roles locates the encoded columns that come from the rows' time and group.
	Roles knet.Roles
	// Table is set if the samples were drawn from a larger one.
	Table *passes.Table

	Network knet.Options
	SVM     svm.Options
	Ridge   gp.RidgeOptions
	GP      gp.Options
}

// SetKeys gives every method the time and the group of each row. Either may be nil.
func (p *Problem) SetKeys(times []float64, groups []int) {
	p.Network.Times, p.SVM.Times, p.Ridge.Times, p.GP.Times = times, times, times, times
	p.Network.Groups, p.SVM.Groups, p.Ridge.Groups, p.GP.Groups = groups, groups, groups, groups
}

// Fitted is what a fit gives. HeldOut has no rows unless the method set some aside.
type Fitted struct {
	Estimator
	HeldOut heldout.Predictions
}

// A Method fits and loads one kind of estimator.
type Method struct {
	Fit  func(ctx context.Context, p *Problem) (Fitted, error)
	Load func(data []byte) (Estimator, error)
}

var methods = map[string]map[Kind]Method{
	"knet":       {Rows: network},
	"knet-paper": {Rows: network},
	"svm":        {Rows: svmOnRows, Strings: svmOn[string](), Graphs: svmOn[kernelmat.Graph]()},
	"ridge":      {Rows: ridgeOnRows, Strings: ridgeOn[string](), Graphs: ridgeOn[kernelmat.Graph]()},
	"gp":         {Rows: processOnRows, Strings: processOn[string](), Graphs: processOn[kernelmat.Graph]()},
}

// Find returns the named method for a kind of sample, if there is one.
func Find(name string, kind Kind, classify bool) (Method, bool) {
	found, ok := methods[name][kind]
	if (name == "ridge" || name == "gp") && classify {
		found = forClasses(found)
	}
	return found, ok
}

func errDenseOnly(method string) error {
	return check.Optionf("the method %s cannot keep a table sparse; choose the method knet or svm, "+
		"or give the table a column for each feature", method)
}

// Score returns a row's predicted number or, if it has a class, the log odds of the given one.
// For a p-value, which has a floor, it returns the score behind that.
func (out *Output) Score(row, class int) float64 {
	if out.oddness != nil {
		return out.oddness[row]
	}
	if out.Labels == nil {
		return out.Values[row]
	}
	return LogOdds(out.Probabilities.RawRowView(row), class)
}

// LogOdds returns those of a class, given the probabilities of all.
func LogOdds(p []float64, class int) float64 {
	const least = 1e-300                                      // keeps the odds finite
	others := floats.Sum(p[:class]) + floats.Sum(p[class+1:]) // 1 − p would lose the digits of a sure class
	return math.Log(max(p[class], least) / max(others, least))
}

// Score returns a function that appends the [Output.Score] of each row to dst.
func Score(e Estimator, class int) func(ctx context.Context, dst []float64, x mat.Matrix) ([]float64, error) {
	return func(ctx context.Context, dst []float64, x mat.Matrix) ([]float64, error) {
		out, err := e.Predict(ctx, x)
		if err != nil {
			return dst, err
		}
		for row := range max(len(out.Labels), len(out.Values)) {
			dst = append(dst, out.Score(row, class))
		}
		return dst, nil
	}
}
