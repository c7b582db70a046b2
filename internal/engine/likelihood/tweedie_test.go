package likelihood

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernelnet/kernelnet/internal/base/seed"
)

func TestTweediePowerIsThatOfTheSumsDrawn(t *testing.T) {
	const rows = 3000
	for _, c := range []struct{ power, noise float64 }{{1.2, 3}, {1.5, 10}, {1.8, 1}, {1.4, 0.1}} {
		rng, p := seed.Stream(1), c.power
		y, weights, logMeans := make([]float64, rows), make([]float64, rows), make([]float64, rows)
		for i := range y {
			weights[i], logMeans[i] = 0.5+rng.Float64(), rng.NormFloat64()
			mean, noise := math.Exp(logMeans[i]), c.noise/weights[i]
			count := distuv.Poisson{Lambda: math.Pow(mean, 2-p) / (noise * (2 - p)), Src: rng}.Rand()
			if count > 0 {
				y[i] = distuv.Gamma{Alpha: count * (2 - p) / (p - 1), Beta: math.Pow(mean, 1-p) / (noise * (p - 1)), Src: rng}.Rand()
			}
		}
		if got := TweediePower(y, weights, logMeans); math.Abs(got-p) > 0.05 {
			t.Errorf("the power is %v, want %v", got, p)
		}
	}
}
