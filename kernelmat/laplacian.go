package kernelmat

import (
	"math"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/traits"
)

// Laplacian is exp(−‖a−b‖₁/σ), scikit-learn's laplacian_kernel with γ = 1/σ.
// For the Euclidean distance, see [Matern12].
type Laplacian struct{ Sigma float64 }

// Eval implements [Kernel].
func (k Laplacian) Eval(a, b []float64) float64 {
	var sum float64
	for i, v := range a {
		sum += math.Abs(v - b[i])
	}
	return math.Exp(-sum / k.Sigma)
}

func (k Laplacian) String() string { return format(k) }

func init() { register(Laplacian{}) }

func (k Laplacian) describe() traits.Traits {
	t := withSigma(&k, "laplacian", &k.Sigma)
	t.Derive = k.derive
	t.Frequencies = func(s traits.Spectrum) (blas64.General, error) { // Cauchy's distribution
		return s.Separable(func() float64 { return math.Tan(math.Pi*(s.Float64()-0.5)) / k.Sigma })
	}
	return t
}

func (Laplacian) sigmaOf(gamma float64) float64 { return 1 / gamma }

func (Laplacian) choose(x blas64.General, from uint64, _ backend.Backend) Vector {
	lower, upper := middleDistances(x.Rows, from, denseMetric(x, manhattan))
	return Laplacian{traits.Clamp((lower + upper) / 2)}
}

func (k Laplacian) bind(y blas64.General, _ backend.Backend) rowBlock {
	return mapped(manhattan(y), func(r []float64) { simd.ExpScaled(r, r, -1/k.Sigma) })
}

func (k Laplacian) derive(d traits.Derivation) traits.Pullback {
	byColumn := d.ByColumn(1 / k.Sigma)
	return func(gradient []float64, t traits.Tile) {
		simd.Mul(t.Weights.Data, t.Values.Data)
		gradient[d.At] += byColumn(gradient, t, func(weights []float64, a float64, b []float64) (sum float64) {
			for j, w := range weights {
				sum += w * math.Abs(a-b[j])
			}
			return sum
		})
	}
}

// manhattan sums four distances at a time, to keep independent additions in flight.
func manhattan(y blas64.General) rowBlock {
	return func(dst, x blas64.General, from int) {
		for i := range dst.Rows {
			a, out := dense.Row(x, i), dense.Row(dst, i)
			j := 0
			for ; j+4 <= len(out); j += 4 {
				b0, b1 := dense.Row(y, from+j)[:len(a)], dense.Row(y, from+j+1)[:len(a)]
				b2, b3 := dense.Row(y, from+j+2)[:len(a)], dense.Row(y, from+j+3)[:len(a)]
				var s0, s1, s2, s3 float64
				for c, v := range a {
					s0 += math.Abs(v - b0[c])
					s1 += math.Abs(v - b1[c])
					s2 += math.Abs(v - b2[c])
					s3 += math.Abs(v - b3[c])
				}
				out[j], out[j+1], out[j+2], out[j+3] = s0, s1, s2, s3
			}
			for ; j < len(out); j++ {
				out[j] = floats.Distance(a, dense.Row(y, from+j), 1)
			}
		}
	}
}
