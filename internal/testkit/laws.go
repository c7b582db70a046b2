package testkit

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A Law draws n values, which are independent unless it says otherwise.
type Law func(r *rand.Rand, n int) []float64

// Each returns the law of independent values.
func Each(value func(r *rand.Rand) float64) Law {
	return func(r *rand.Rand, n int) []float64 {
		values := make([]float64, n)
		for i := range values {
			values[i] = value(r)
		}
		return values
	}
}

// The laws on which the tests' levels are studied.
var (
	Gaussian = Each((*rand.Rand).NormFloat64)
	Cauchy   = Each(func(r *rand.Rand) float64 { return r.NormFloat64() / r.NormFloat64() })
	Tied     = Each(func(r *rand.Rand) float64 { return float64(r.IntN(3)) })
	// Rare is 1 in 5% of the rows, and otherwise 0.
	Rare = Each(func(r *rand.Rand) float64 { return float64(r.IntN(20) / 19) })
	// Zipf has a few common values and many rare ones.
	Zipf = Each(func(r *rand.Rand) float64 { return math.Floor(1 / (0.01 + r.Float64())) })
)

// Series returns a stationary AR(1) process of normal values, passed through shape
// unless that is nil.
func Series(phi float64, shape func(float64) float64) Law {
	return func(r *rand.Rand, n int) []float64 {
		values := Gaussian(r, n)
		for i := 1; i < n; i++ {
			values[i] = phi*values[i-1] + math.Sqrt(1-phi*phi)*values[i]
		}
		for i := 0; i < n && shape != nil; i++ {
			values[i] = shape(values[i])
		}
		return values
	}
}

// Draw returns a matrix whose columns are independent draws.
func (law Law) Draw(r *rand.Rand, n, columns int) *mat.Dense {
	x := mat.NewDense(n, columns, nil)
	for j := range columns {
		x.SetCol(j, law(r, n))
	}
	return x
}

// Walk is a random walk, which never forgets its past.
func Walk(r *rand.Rand, n int) []float64 {
	steps := Gaussian(r, n)
	return floats.CumSum(steps, steps)
}

// Plus returns the law of the sum of two independent draws.
func (law Law) Plus(other Law) Law {
	return func(r *rand.Rand, n int) []float64 {
		values := law(r, n)
		floats.Add(values, other(r, n))
		return values
	}
}
