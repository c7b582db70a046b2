package kernelnet

import (
	"context"
	"encoding"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// estimator is a fitted method, seen the same way whichever it is. Its classes
// are numbered from 0 without gaps.
type estimator interface {
	encoding.BinaryMarshaler
	// predict sets Labels and perhaps Probabilities, or Values and perhaps SD.
	predict(ctx context.Context, s samples, sd Spread) (*Predictions, error)
	// shape returns the width of a row, and the labels, which are nil for numbers.
	shape() (columns int, classes []int)
	describe(s *Summary)
	withBackend(be backend.Backend) estimator
	unwrap() any
}

// rowEstimator is an estimator with a quicker path for one row.
type rowEstimator interface {
	// predictRow gives a class's index as the Value.
	predictRow(row []float64) (Prediction, error)
}

// problem is what a method learns from: labels below classes, or else values.
type problem struct {
	samples
	kernel       any // a kernelmat.Kernel of the samples
	labels       []int
	classes      int
	classWeights map[int]float64
	values       []float64
}

type method struct {
	fit  func(ctx context.Context, p *problem, o *Options) (estimator, error)
	load func(data []byte) (estimator, error)
}

var methods = map[Method]map[sampleKind]method{
	KNet:      {rowSamples: {fitNetwork, loadNetwork}},
	KNetPaper: {rowSamples: {fitNetwork, loadNetwork}},
	SVM: {
		rowSamples:    {fitMachine, loadMachine},
		stringSamples: {fitMachineOf[string], loadMachineOf[string]},
		graphSamples:  {fitMachineOf[kernelmat.Graph], loadMachineOf[kernelmat.Graph]},
	},
	Ridge: regressions,
	GP:    regressions,
}

var regressions = map[sampleKind]method{
	rowSamples:    {fitRegression, loadRegression},
	stringSamples: {fitRegressionOf[string], loadRegressionOf[string]},
	graphSamples:  {fitRegressionOf[kernelmat.Graph], loadRegressionOf[kernelmat.Graph]},
}

// find returns how to fit and load m's estimator, if there is a way.
func (m *Model) find() (method, bool) {
	found, ok := methods[m.method][m.input.kind]
	if ok && m.method == Ridge && m.classes != nil {
		return forClasses(found), true
	}
	return found, ok
}

// batchModel and rowModel are what the models of packages knet and svm have in common.
type batchModel[X any] interface {
	Classes() []int
	Classify(ctx context.Context, x X) ([]int, error)
	Probabilities(ctx context.Context, x X) (*mat.Dense, error)
	Predict(ctx context.Context, x X) ([]float64, error)
}

type rowModel interface {
	Classes() []int
	ClassifyRow(row []float64) (int, error)
	ProbabilitiesRow(dst, row []float64) error
	PredictRow(row []float64) (float64, error)
}

func predictWith[X any](ctx context.Context, m batchModel[X], x X, probabilities bool) (p *Predictions, err error) {
	p = new(Predictions)
	switch {
	case m.Classes() == nil:
		p.Values, err = m.Predict(ctx, x)
	case !probabilities:
		p.Labels, err = m.Classify(ctx, x)
	default:
		if p.Probabilities, err = m.Probabilities(ctx, x); err == nil {
			p.Labels = argMax(p.Probabilities)
		}
	}
	return p, err
}

func predictRowWith(m rowModel, row []float64, probabilities bool) (p Prediction, err error) {
	var label int
	switch classes := len(m.Classes()); {
	case classes == 0:
		p.Value, err = m.PredictRow(row)
		return p, err
	case !probabilities:
		label, err = m.ClassifyRow(row)
	default:
		p.Probabilities = make([]float64, classes)
		err = m.ProbabilitiesRow(p.Probabilities, row)
		label = floats.MaxIdx(p.Probabilities)
	}
	p.Value = float64(label)
	return p, err
}

func argMax(scores *mat.Dense) []int {
	labels := make([]int, scores.RawMatrix().Rows)
	for i := range labels {
		labels[i] = floats.MaxIdx(scores.RawRowView(i))
	}
	return labels
}
