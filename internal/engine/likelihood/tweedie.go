package likelihood

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// Tweedie is like [Poisson] for a variance in proportion to the mean to the Power, which is
// above 1 and below 2. Such a target is a sum of gamma amounts, whose number may be 0.
type Tweedie struct {
	Poisson
	Power float64
}

func (t Tweedie) Expand(slope, curvature, scores []float64, y float64) float64 {
	p := t.Power
	pull, push := 0.0, math.Exp((2-p)*scores[0])
	loss := push / (2 - p)
	if y > 0 {
		pull = y * math.Exp((1-p)*scores[0])
		loss += (pull - math.Pow(y, 2-p)/(2-p)) / (p - 1)
	}
	slope[0], curvature[0] = pull-push, (p-1)*pull+(2-p)*push
	return max(loss, 0)
}

// Gamma is like [Poisson] for a target above 0 whose deviation is in proportion to its mean.
type Gamma struct{ Poisson }

func (Gamma) Expand(slope, curvature, scores []float64, y float64) float64 {
	excess := math.Log(y) - scores[0]
	slope[0], curvature[0] = math.Expm1(excess), math.Exp(excess)
	return slope[0] - excess
}

// OfPower returns the likelihood whose variance goes with that power of the mean, from 1 to 2.
func OfPower(power float64) Likelihood {
	switch power {
	case 1:
		return Poisson{}
	case 2:
		return Gamma{}
	}
	return Tweedie{Power: power}
}

// TweediePower returns the power under which the targets are likeliest, to two decimals,
// given the logarithms of their means. A weight divides its row's variance.
func TweediePower(y, weights, logMeans []float64) float64 {
	const (
		least, most = 1.05, 1.95 // nearer to 1 or 2, the density is a comb or has no zeros
		mostSeries  = 1000       // rows above 0 whose series are summed
		reach       = 4          // of the search for the log of the noise, about its mean deviance
	)
	var positive []int
	for row, v := range y {
		if v > 0 {
			positive = append(positive, row)
		}
	}
	stride := len(positive)/mostSeries + 1
	share := float64(len(positive)) / math.Ceil(float64(len(positive))/float64(stride))
	power, _ := goldenSection(least, most, func(power float64) float64 {
		var slope, curvature [1]float64
		var deviance float64 // halved
		for row, w := range weights {
			deviance += w * Tweedie{Power: power}.Expand(slope[:], curvature[:], logMeans[row:], y[row])
		}
		usual := math.Log(2*deviance/float64(len(positive)) + 1e-300)
		_, cost := goldenSection(usual-reach, usual+reach, func(logNoise float64) float64 {
			noise, saturated := math.Exp(logNoise), 0.0
			for k := 0; k < len(positive); k += stride {
				saturated += logPeak(y[positive[k]], noise/weights[positive[k]], power)
			}
			return deviance/noise - share*saturated
		})
		return cost
	})
	return math.Round(100*power) / 100
}

// logPeak returns the log of the Tweedie density at y, for a mean of y. It sums over the
// number of amounts, and takes the saddlepoint's value where those are many.
func logPeak(y, noise, power float64) float64 {
	const many, mostTerms = 8, 24
	count := math.Pow(y, 2-power) / (noise * (2 - power))
	if count > many {
		return -math.Log(2*math.Pi*noise*math.Pow(y, power)) / 2
	}
	shape := (2 - power) / (power - 1) // of each amount
	each := math.Log(count) + shape*math.Log(count*shape)
	var terms [mostTerms]float64
	for k := range terms {
		n := float64(k + 1)
		ofCount, _ := math.Lgamma(n + 1)
		ofSum, _ := math.Lgamma(n * shape)
		terms[k] = n*each - ofCount - ofSum
	}
	return floats.LogSumExp(terms[:]) - count*(1+shape) - math.Log(y)
}

// goldenSection returns where f is least between two bounds, to a hundredth of their distance, and its value there.
func goldenSection(low, high float64, f func(float64) float64) (at, value float64) {
	at = low + (high-low)/math.Phi
	value = f(at)
	for range 10 {
		other := low + high - at
		if v := f(other); v < value {
			at, value, other = other, v, at
		}
		if other < at {
			low = other
		} else {
			high = other
		}
	}
	return at, value
}
