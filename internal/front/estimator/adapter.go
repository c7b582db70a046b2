package estimator

import (
	"context"
	"encoding"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/gp"
)

// model is what the models of all methods have in common. M is the model's own
// type, and X that of its samples.
type model[X, M any] interface {
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
	Predict(ctx context.Context, x X) ([]float64, error)
	WithBackend(be backend.Backend) M
}

// classifier is a model that may predict classes.
type classifier[X any] interface {
	Classes() []int
	Classify(ctx context.Context, x X) ([]int, error)
	Probabilities(ctx context.Context, x X) (*mat.Dense, error)
}

// rowModel is a model on rows of numbers, and rowClassifier such a classifier.
type rowModel interface {
	Columns() int
	PredictRow(row []float64) (float64, error)
}

type rowClassifier interface {
	ClassifyRow(row []float64) (int, error)
	ProbabilitiesRow(dst, row []float64) error
}

// adapter makes an Estimator of a model.
type adapter[X any, M model[X, M]] struct {
	model       M
	classes     []int
	description func(M) Description
	// probabilities is kept since a description is too slow to make for each row.
	probabilities bool
}

// newMethod returns the method whose models fit makes.
func newMethod[X, T any, M interface {
	*T
	model[X, M]
}](fit func(context.Context, X, *Problem) (M, error), describe func(M) Description) Method {
	return Method{
		Fit: func(ctx context.Context, p *Problem) (Fitted, error) {
			m, err := fit(ctx, p.Samples.(X), p)
			if err != nil {
				return Fitted{}, err
			}
			return Fitted{Estimator: adapt[X](m, describe)}, nil
		},
		Load: loader[X](describe),
	}
}

func loader[X, T any, M interface {
	*T
	model[X, M]
}](describe func(M) Description) func([]byte) (Estimator, error) {
	return func(data []byte) (Estimator, error) {
		m := M(new(T))
		if err := m.UnmarshalBinary(data); err != nil {
			return nil, err
		}
		return adapt[X](m, describe), nil
	}
}

func adapt[X any, M model[X, M]](m M, describe func(M) Description) Estimator {
	a := adapter[X, M]{model: m, description: describe, probabilities: describe(m).Probabilities}
	if c, ok := any(m).(classifier[X]); ok {
		a.classes = c.Classes()
	}
	return a
}

func (a adapter[X, M]) MarshalBinary() ([]byte, error) { return a.model.MarshalBinary() }
func (a adapter[X, M]) Describe() Description          { return a.description(a.model) }
func (a adapter[X, M]) Unwrap() any                    { return a.model }

func (a adapter[X, M]) WithBackend(be backend.Backend) Estimator {
	a.model = a.model.WithBackend(be)
	return a
}

func (a adapter[X, M]) Shape() (columns int, classes []int) {
	if m, ok := a.Unwrap().(rowModel); ok {
		columns = m.Columns()
	}
	return columns, a.classes
}

func (a adapter[X, M]) Predict(ctx context.Context, samples any) (out *Output, err error) {
	out, x := new(Output), samples.(X)
	switch c, _ := a.Unwrap().(classifier[X]); {
	case a.classes == nil:
		out.Values, err = a.model.Predict(ctx, x)
	case !a.probabilities:
		out.Labels, err = c.Classify(ctx, x)
	default:
		if out.Probabilities, err = c.Probabilities(ctx, x); err == nil {
			out.Labels = ArgMax(out.Probabilities)
		}
	}
	return out, err
}

func (a adapter[X, M]) PredictRow(row []float64) (value float64, probabilities []float64, err error) {
	var label int
	switch c, _ := a.Unwrap().(rowClassifier); {
	case a.classes == nil:
		value, err = a.Unwrap().(rowModel).PredictRow(row)
		return value, nil, err
	case !a.probabilities:
		label, err = c.ClassifyRow(row)
	default:
		probabilities = make([]float64, len(a.classes))
		err = c.ProbabilitiesRow(probabilities, row)
		label = floats.MaxIdx(probabilities)
	}
	return float64(label), probabilities, err
}

func (a adapter[X, M]) Posterior(ctx context.Context, samples any, maxMemory int64) (*gp.Posterior, error) {
	m := a.Unwrap().(interface {
		Factor(context.Context, int64) error
		Posterior(context.Context, X) (*gp.Posterior, error)
	})
	if err := m.Factor(ctx, maxMemory); err != nil {
		return nil, err
	}
	return m.Posterior(ctx, samples.(X))
}

func (a adapter[X, M]) Joint(ctx context.Context, samples any, maxMemory int64) (*gp.Joint, error) {
	return a.Unwrap().(interface {
		Joint(context.Context, X, int64) (*gp.Joint, error)
	}).Joint(ctx, samples.(X), maxMemory)
}

// ArgMax returns the column of the largest score in each row.
func ArgMax(scores *mat.Dense) []int {
	labels := make([]int, scores.RawMatrix().Rows)
	for i := range labels {
		labels[i] = floats.MaxIdx(scores.RawRowView(i))
	}
	return labels
}
