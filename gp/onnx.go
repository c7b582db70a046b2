package gp

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/onnx"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// ONNX serves the export of the package kernelnet. It returns [Model.Predict] for the rows x.
func (m *Model) ONNX(ctx context.Context, x onnx.Value) onnx.Value {
	return x.Blocks(onnx.RowsFor(len(m.coef)), func(x onnx.Value) onnx.Value {
		features, coef := kernelmat.ONNX(m.Kernel(), x, dense.Stack(m.support.Samples)), m.coef
		if m.trend != nil {
			features, coef = onnx.Join(features, m.trend.graph(x)), slices.Concat(coef, m.trendCoef)
		}
		switch score := features.Dot(coef).Add(m.summary.Mean); {
		case m.classifies():
			variance := kernelmat.ONNX(m.Kernel(), x, blas64.General{}).Sub(m.graphExplained(ctx, features))
			return graphMeanSigmoid(score, variance.Max(0).Sqrt())
		case m.summary.Loss == Logistic:
			return score.Sigmoid()
		case m.summary.Power != 0:
			return score.Exp()
		default:
			return score
		}
	})
}

func (t *trend) graph(x onnx.Value) onnx.Value {
	if len(t.Columns) == 0 {
		return x.Fill(1)
	}
	return onnx.Join(x.Fill(1), x.Pick(t.Columns).Sub(t.Centres).Div(t.Scales))
}

// graphExplained returns what the data take from the prior variance, given the kernel's values and the trend's terms.
func (m *Model) graphExplained(ctx context.Context, features onnx.Value) onnx.Value {
	n, size := len(m.coef), features.Cols
	if memory.Floats(size, size) > onnx.MaxBytes {
		return onnx.Refuse(1, onnx.ErrTooLarge)
	}
	s, err := m.factorization(ctx, 0)
	if err != nil {
		return onnx.Refuse(1, err)
	}
	// Each factor is linear in the features, so its matrix is what it makes of the identity.
	x, h, be := explained{v: dense.New(size, n)}, dense.New(size, size-n), m.support.Backend
	for i := range size {
		if i < n {
			dense.Row(x.v, i)[i] = 1
		} else {
			dense.Row(h, i)[i-n] = 1
		}
	}
	if x.g, x.e = s.explain(be, x.v, h); m.precision.Rows > 0 {
		x.u = dense.Identity(size)
		dense.Copy(dense.Slice(x.u, 0, size, 0, n), x.v)
		be.SolveTriangular(blas.Right, blas.Trans, m.precision, x.u)
	}
	sum := features.Fill(0)
	x.terms(func(sign float64, a, b blas64.General) {
		left := features.Times(a)
		right := left
		if &a.Data[0] != &b.Data[0] {
			right = features.Times(b)
		}
		sum = sum.Add(left.Mul(right).RowSums().Mul(sign))
	})
	return sum
}

// graphMeanSigmoid is [meanSigmoid].
func graphMeanSigmoid(mean, sd onnx.Value) onnx.Value {
	rule := func(reach float64, density func(float64) float64) (points, weights []float64) {
		for t := -reach; t <= reach; t += 0.5 {
			points, weights = append(points, t), append(weights, density(t))
		}
		floats.Scale(1/floats.Sum(weights), weights)
		return points, weights
	}
	z, normal := rule(8, func(z float64) float64 { return math.Exp(-z * z / 2) })
	t, logistic := rule(30, func(t float64) float64 { return sigmoid(t) * sigmoid(-t) })
	narrow := sd.Mul(z).Add(mean).Sigmoid().Dot(normal)
	wide := mean.Sub(t).Div(sd.Max(1).Mul(math.Sqrt2)).Erf().Add(1).Dot(logistic).Mul(0.5)
	return wide.Unless(sd.Less(1), narrow)
}
