package kernelmat

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/onnx"
)

// ONNX serves the export of the package kernelnet. It returns k between each row of x and
// each of y or, if y has no rows, between each row of x and itself.
func ONNX(k Vector, x onnx.Value, y blas64.General) onnx.Value { return pairs{x, y}.under(k) }

// exported is a kernel that can describe itself to ONNX, as every kernel on rows should.
type exported interface{ graph(p pairs) onnx.Value }

// pairs are the arguments of [ONNX].
type pairs struct {
	x onnx.Value
	y blas64.General
}

func (p pairs) under(k any) onnx.Value {
	if own, ok := describe(k).Self.(exported); ok {
		return own.graph(p)
	}
	return onnx.Refuse(max(1, p.y.Rows), check.Inputf("the kernel %v cannot be exported to ONNX", k))
}

func (p pairs) zeros() onnx.Value { return p.x.Fill(make([]float64, max(1, p.y.Rows))) }

func (p pairs) dots() onnx.Value {
	if p.y.Rows == 0 {
		return p.x.Mul(p.x).RowSums()
	}
	return p.x.Times(dense.Transpose(p.y))
}

func (p pairs) squared() onnx.Value {
	if p.y.Rows == 0 {
		return p.zeros()
	}
	return p.x.SquaredDistances(p.y)
}

func (p pairs) manhattan() onnx.Value {
	sum := p.zeros()
	for j := 0; p.y.Rows > 0 && j < p.y.Cols; j++ {
		sum = sum.Add(p.x.Col(j).Sub(dense.Clone(dense.Slice(p.y, 0, p.y.Rows, j, j+1)).Data).Abs())
	}
	return sum
}

// embedded returns the pairs of x, which is a map of p's, and of the same map f of its y.
func (p pairs) embedded(x onnx.Value, f func(dst, row []float64)) pairs {
	return pairs{x, embed(dense.New(p.y.Rows, x.Cols), p.y, f)}
}

// decay returns −t and exp(−t), where t is the distance times a factor.
func (p pairs) decay(factor float64) (exponent, power onnx.Value) {
	exponent = p.squared().Sqrt().Mul(-factor).Max(-underflow)
	return exponent, exponent.Exp()
}

func (Linear) graph(p pairs) onnx.Value { return p.dots() }
func (Delta) graph(p pairs) onnx.Value  { return p.manhattan().Equal(0).As(onnx.Double) }

func (k Polynomial) graph(p pairs) onnx.Value {
	return p.dots().Mul(cmp.Or(k.Gamma, 1)).Add(k.Coef0).Pow(k.Degree)
}

func (k Sigmoid) graph(p pairs) onnx.Value {
	return p.dots().Mul(cmp.Or(k.Gamma, 1)).Add(k.Coef0).Tanh()
}

func (k Gaussian) graph(p pairs) onnx.Value { return p.squared().Mul(-0.5 / (k.Sigma * k.Sigma)).Exp() }

func (k Laplacian) graph(p pairs) onnx.Value { return p.manhattan().Mul(-1 / k.Sigma).Exp() }

func (k Matern12) graph(p pairs) onnx.Value {
	_, power := p.decay(1 / k.Sigma)
	return power
}

func (k Matern32) graph(p pairs) onnx.Value {
	exponent, power := p.decay(math.Sqrt(3) / k.Sigma)
	return power.Sub(power.Mul(exponent))
}

func (k Matern52) graph(p pairs) onnx.Value {
	exponent, power := p.decay(math.Sqrt(5) / k.Sigma)
	return exponent.Div(3).Sub(1).Mul(exponent).Add(1).Mul(power)
}

func (k RationalQuadratic) graph(p pairs) onnx.Value {
	// The second term restores the digits that 1 + u loses, which count when α is large.
	u := p.squared().Div(2 * k.Sigma * k.Sigma * k.Alpha)
	sum := u.Add(1)
	return sum.Log().Add(u.Sub(sum.Sub(1)).Div(sum)).Mul(-k.Alpha).Exp()
}

func (ThinPlate) graph(p pairs) onnx.Value {
	squared := p.squared()
	return squared.Mul(squared.Max(1e-300).Log()).Mul(0.5)
}

func (k Periodic) graph(p pairs) onnx.Value {
	angles := p.x.Mod(k.Period).Mul(2 * math.Pi / k.Period)
	return p.embedded(onnx.Join(angles.Sin(), angles.Add(math.Pi/2).Sin()), func(dst, row []float64) {
		for i, v := range row {
			dst[i], dst[len(row)+i] = math.Sincos(k.angle(v))
		}
	}).under(Gaussian{k.Sigma})
}

func (k ARD) graph(p pairs) onnx.Value {
	return p.embedded(p.x.Div(k.Scales), k.divide).under(k.Kernel)
}
func (k On) graph(p pairs) onnx.Value { return p.embedded(p.x.Pick(k.Columns), k.pick).under(k.Kernel) }

func (k Constant[T]) graph(p pairs) onnx.Value { return p.zeros().Add(k.Value) }
func (k Scaled[T]) graph(p pairs) onnx.Value   { return p.under(k.Kernel).Mul(k.Factor) }

func (k Sum[T]) graph(p pairs) onnx.Value {
	sum := p.under(k[0])
	for _, term := range k[1:] {
		sum = sum.Add(p.under(term))
	}
	return sum
}

func (k Product[T]) graph(p pairs) onnx.Value {
	product := p.under(k[0])
	for _, factor := range k[1:] {
		product = product.Mul(p.under(factor))
	}
	return product
}

func (k Normalized[T]) graph(p pairs) onnx.Value {
	self := pairs{x: p.x}.under(k.Kernel)
	if p.y.Rows == 0 {
		return self.Greater(0).As(onnx.Double)
	}
	norms := self.Sqrt().Unless(self.Greater(0).Not(), math.Inf(1))
	return p.under(k.Kernel).Div(norms).Mul(inverseNorms(selfOf(k.Kernel.(Vector), p.y), p.y.Rows))
}
