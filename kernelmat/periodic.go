package kernelmat

import (
	"math"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/traits"
)

// Periodic is exp(−2·Σ sin²(π(aᵢ−bᵢ)/Period)/σ²). Here σ has no units: it is the
// smoothness within one period. Summing over the columns, rather than taking
// the sine of the distance, keeps the kernel positive semidefinite.
type Periodic struct{ Sigma, Period float64 }

// Eval implements [Kernel].
func (k Periodic) Eval(a, b []float64) float64 {
	var sum float64
	for i, v := range a {
		s := math.Sin(k.angle(v)/2 - k.angle(b[i])/2)
		sum += s * s
	}
	return math.Exp(-2 * sum / (k.Sigma * k.Sigma))
}

// angle reduces v first, which is exact, so that time stamps keep their phase.
func (k Periodic) angle(v float64) float64 { return 2 * math.Pi * math.Mod(v, k.Period) / k.Period }

func (k Periodic) String() string { return format(k) }

func init() { register(Periodic{Sigma: 1}) }

func (k Periodic) describe() traits.Traits {
	return traits.Traits{
		Self: &k, Name: "periodic", Derive: k.derive, Frequencies: k.frequencies, OwnUnits: true,
		Settings: []traits.Setting{
			setting("sigma", &k.Sigma, traits.Shape),
			setting("period", &k.Period, traits.Period),
		},
	}
}

// bind uses that 2·sin²(θ/2) is half the squared chord between two points of a circle.
func (k Periodic) bind(y blas64.General, be backend.Backend) rowBlock {
	return embedded(Gaussian{k.Sigma}, y, be, 2*y.Cols, func(dst, row []float64) {
		for i, v := range row {
			dst[2*i], dst[2*i+1] = math.Sincos(k.angle(v))
		}
	})
}

// frequencies draws harmonics, which are numbered by a difference of Poisson counts.
func (k Periodic) frequencies(s traits.Spectrum) (blas64.General, error) {
	if !(k.Sigma > 1e-6) {
		return blas64.General{}, check.Optionf("the periodic kernel's sigma is %v; give at least 1e-6", k.Sigma)
	}
	count := distuv.Poisson{Lambda: 0.5 / (k.Sigma * k.Sigma), Src: s.Rand}
	return s.Separable(func() float64 {
		up, down := count.Rand(), count.Rand()
		return 2 * math.Pi * (up - down) / k.Period
	})
}

// derive differentiates log k = Σ (cos φ − 1)/σ², where φ = 2π(a−b)/period.
func (k Periodic) derive(d traits.Derivation) traits.Pullback {
	inverse, frequency := 1/(k.Sigma*k.Sigma), 2*math.Pi/k.Period
	inPeriod := d.ByColumn(inverse * frequency)
	d.ScaledBy = nil // a column's scale acts as the period does, and not as σ
	inSigma := d.ByColumn(2 * inverse)
	return func(gradient []float64, t traits.Tile) {
		simd.Mul(t.Weights.Data, t.Values.Data)
		wave := t.Values.Data[:t.Values.Cols]
		cosines := func(a float64, b []float64, phase float64) {
			for j, v := range b {
				wave[j] = frequency*(a-v) + phase
			}
			simd.Cos(wave)
		}
		gradient[d.At] += inSigma(gradient, t, func(weights []float64, a float64, b []float64) float64 {
			cosines(a, b, 0)
			return simd.Sum(weights) - simd.Dot(weights, wave)
		})
		gradient[d.At+1] += inPeriod(gradient, t, func(weights []float64, a float64, b []float64) (sum float64) {
			cosines(a, b, -math.Pi/2)
			for j, w := range weights {
				sum += w * wave[j] * (a - b[j])
			}
			return sum
		})
	}
}
