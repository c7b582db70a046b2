package kernelmat

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/traits"
)

// Linear is a·b.
type Linear struct{}

// Eval implements [Kernel].
func (Linear) Eval(a, b []float64) float64 { return simd.Dot(a, b) }

// Polynomial is (Gamma·a·b + Coef0)^Degree. A Gamma of zero means 1. It is
// positive semidefinite unless Coef0 is negative.
type Polynomial struct {
	Degree       int
	Gamma, Coef0 float64
}

// Eval implements [Kernel].
func (k Polynomial) Eval(a, b []float64) float64 {
	return power(cmp.Or(k.Gamma, 1)*simd.Dot(a, b)+k.Coef0, k.Degree)
}

func power(base float64, exponent int) float64 {
	result := 1.0
	for ; exponent > 0; exponent >>= 1 {
		if exponent&1 == 1 {
			result *= base
		}
		base *= base
	}
	return result
}

// Sigmoid is tanh(Gamma·a·b + Coef0). A Gamma of zero means 1. It is not
// positive semidefinite in general: see [CheckMercer].
type Sigmoid struct{ Gamma, Coef0 float64 }

// Eval implements [Kernel].
func (k Sigmoid) Eval(a, b []float64) float64 {
	return math.Tanh(cmp.Or(k.Gamma, 1)*simd.Dot(a, b) + k.Coef0)
}

func (k Linear) String() string     { return format(k) }
func (k Polynomial) String() string { return format(k) }
func (k Sigmoid) String() string    { return format(k) }

func init() {
	register(Linear{})
	register(Polynomial{Degree: 3, Gamma: 1, Coef0: 1})
	register(Sigmoid{Gamma: 1})
}

func (k Linear) describe() traits.Traits {
	return traits.Traits{
		Self: &k, Name: "linear", OfDots: func([]float64) {}, Derive: Polynomial{Degree: 1}.derive, Definite: true,
	}
}

func (k Polynomial) describe() traits.Traits {
	t := affine(&k, "polynomial", &k.Gamma, &k.Coef0, k.ofDots)
	t.Count, t.Derive = traits.Count{Name: "degree", Value: &k.Degree, Least: 1}, k.derive
	if k.Coef0 > 0 { // fitting Gamma too would add only a second variance
		t.Settings[1].Role = traits.Shape
	}
	return t
}

func (k Sigmoid) describe() traits.Traits {
	return affine(&k, "sigmoid", &k.Gamma, &k.Coef0, k.ofDots)
}

// affine describes a function of gamma·a·b + coef0.
func affine(self any, name string, gamma, coef0 *float64, ofDots func([]float64)) traits.Traits {
	return traits.Traits{Self: self, Name: name, OfDots: ofDots, Unbounded: true, Settings: []traits.Setting{
		{Name: "gamma", Value: gamma, Zero: 1},
		{Name: "coef0", Value: coef0, Signed: true},
	}}
}

func (k Polynomial) ofDots(v []float64) {
	gamma := cmp.Or(k.Gamma, 1)
	for i, dot := range v {
		v[i] = power(gamma*dot+k.Coef0, k.Degree)
	}
}

// ofDots uses tanh t = (1 − e)/(1 + e) with e = exp(−2|t|), except near zero,
// where that cancels.
func (k Sigmoid) ofDots(v []float64) {
	buf := dense.Borrow(1, len(v))
	defer buf.Release()
	decay, gamma := buf.Data, cmp.Or(k.Gamma, 1)
	for i, dot := range v {
		v[i] = gamma*dot + k.Coef0
		decay[i] = math.Abs(v[i])
	}
	simd.ExpScaled(decay, decay, -2)
	for i, e := range decay {
		if e > 0.99 {
			v[i] = math.Tanh(v[i])
		} else {
			v[i] = math.Copysign((1-e)/(1+e), v[i])
		}
	}
}

// dots is the block path of a·b.
func dots(y blas64.General, be backend.Backend) rowBlock {
	const fewRows = 4 // below this, packing for a matrix product costs more than it saves
	columns := dense.Transpose(y)
	return func(dst, x blas64.General, from int) {
		if dst.Rows >= fewRows {
			right := dense.Slice(columns, 0, y.Cols, from, from+dst.Cols)
			be.Gemm(blas.NoTrans, blas.NoTrans, 1, dense.Rows(x, 0, dst.Rows), right, 0, dst)
			return
		}
		for i := range dst.Rows {
			out := dense.Row(dst, i)
			clear(out)
			for c, v := range dense.Row(x, i) {
				if v != 0 {
					simd.Axpy(v, dense.Row(columns, c)[from:from+len(out)], out)
				}
			}
		}
	}
}

func (k Polynomial) derive(d traits.Derivation) traits.Pullback {
	rows, byColumn := d.Rows(), d.ByColumn(-2*cmp.Or(k.Gamma, 1))
	lower := Polynomial{k.Degree - 1, k.Gamma, k.Coef0}
	return func(gradient []float64, t traits.Tile) {
		for r := 0; k.Degree > 1 && r < t.Weights.Rows; r++ {
			weights := dense.Row(t.Weights, r)
			for c := range weights {
				weights[c] *= float64(k.Degree) * lower.Eval(dense.Row(rows, t.I+r), dense.Row(rows, t.J+c))
			}
		}
		if k.Coef0 > 0 {
			gradient[d.At] += k.Coef0 * simd.Sum(t.Weights.Data)
		}
		if d.ScaledBy != nil {
			byColumn(gradient, t, func(weights []float64, a float64, b []float64) float64 {
				return a * simd.Dot(weights, b)
			})
		}
	}
}
