package estimator

import (
	"context"
	"encoding"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/ica"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/ism"
	"github.com/kernelnet/kernelnet/reduce"
)

// ReduceTask names the task of a projection.
const ReduceTask = "reduce"

func init() {
	unlabelled[ReduceTask] = func(data []byte) (Estimator, error) {
		if container.Holds("ism")(data) {
			m := new(ism.Model)
			err := m.UnmarshalBinary(data)
			return OfISM(m), err
		}
		if container.Holds("ica")(data) {
			m := new(ica.Model)
			err := m.UnmarshalBinary(data)
			return OfICA(m), err
		}
		m := new(reduce.Model)
		if err := m.UnmarshalBinary(data); err != nil {
			return nil, err
		}
		return OfReduction(m), nil
	}
}

// OfISM returns the [Projection] of m.
func OfISM(m *ism.Model) Estimator {
	s := m.Summary()
	return projection[*ism.Model]{m, cell.Numbered("z", s.Width), func() Description {
		return Description{Values: map[string]float64{"sigma": s.Sigma, "hsic": s.HSIC}}
	}}
}

// OfICA returns the [Projection] of m.
func OfICA(m *ica.Model) Estimator {
	s := m.Summary()
	return projection[*ica.Model]{m, cell.Numbered("s", s.Components), func() Description {
		return Description{Values: map[string]float64{"sigma": s.Sigma, "contrast": s.Contrast}}
	}}
}

// OfReduction returns the [Projection] of m. The coordinates of a second set of columns are v1, v2, ….
func OfReduction(m *reduce.Model) Estimator {
	names, kernels, s := cell.Numbered("z", m.Components()), m.Kernels(), m.Summary()
	if len(kernels) > 1 {
		names = append(names, cell.Numbered("v", m.Components())...)
	}
	return projection[*reduce.Model]{m, names, func() Description {
		d := Description{Kernel: fmt.Sprint(kernels[0]), Values: map[string]float64{}}
		for prefix, values := range map[string][]float64{"eigenvalue": s.Eigenvalues, "correlation": s.Correlations} {
			for c, name := range cell.Numbered(prefix, len(values)) {
				d.Values[name] = values[c]
			}
		}
		return d
	}}
}

type transformer[M any] interface {
	encoding.BinaryMarshaler
	Columns() int
	Transform(ctx context.Context, x mat.Matrix) (*mat.Dense, error)
	WithBackend(be backend.Backend) M
}

type projection[M transformer[M]] struct {
	model    M
	names    []string
	describe func() Description
}

func (p projection[M]) MarshalBinary() ([]byte, error) { return p.model.MarshalBinary() }
func (p projection[M]) Describe() Description          { return p.describe() }
func (p projection[M]) Unwrap() any                    { return p.model }
func (p projection[M]) Shape() (int, []int)            { return p.model.Columns(), nil }
func (p projection[M]) Components() []string           { return append([]string(nil), p.names...) }

func (p projection[M]) WithBackend(be backend.Backend) Estimator {
	p.model = p.model.WithBackend(be)
	return p
}

func (p projection[M]) Transform(ctx context.Context, x mat.Matrix) (*mat.Dense, error) {
	return p.model.Transform(ctx, x)
}

func (p projection[M]) Predict(ctx context.Context, samples any) (*Output, error) {
	z, err := p.Transform(ctx, samples.(mat.Matrix))
	if err != nil {
		return nil, err
	}
	return &Output{Values: mat.Col(nil, 0, z)}, nil
}

func (p projection[M]) PredictRow(row []float64) (float64, []float64, error) {
	z, err := p.Transform(context.Background(), mat.NewDense(1, len(row), row))
	if err != nil {
		return 0, nil, err
	}
	return z.At(0, 0), nil, nil
}
