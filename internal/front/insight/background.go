package insight

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// The time of an explanation grows with the background, and so does the model file.
const (
	mostBackground, leastBackground = 32, 8
	backgroundCells                 = 1 << 13
	candidates, candidateCells      = 512, 1 << 14
	leastCandidates                 = 256
)

// weightedSample draws up to n rows, the heavy ones first, with weights that make them stand
// for all. This is priority sampling (Duffield, Lund and Thorup, 2007).
func weightedSample(weights []float64, n int, rng *rand.Rand) (rows []int, standFor []float64) {
	priority := make([]float64, len(weights))
	for i, w := range weights {
		priority[i] = w / (1 - rng.Float64())
	}
	rows = smallest(floats.ScaleTo(make([]float64, len(priority)), -1, priority), min(n+1, len(priority)))
	least := 0.0
	if len(rows) > n {
		rows, least = rows[:n], priority[rows[n]]
	}
	for _, row := range rows {
		standFor = append(standFor, max(weights[row], least))
	}
	return rows, standFor
}

// chooseBackground picks some of the rows that may be kept, which are like the first of x, by
// herding: each is the one that brings the first two moments of the picked rows closest to
// those of x. A random sample would have to be many times as large to match them as well.
// The weights of x may be nil, and those of the picked rows add up to 1.
func chooseBackground(x, kept blas64.General, weights []float64) (picked []int, shares []float64) {
	size := min(mostBackground, max(leastBackground, backgroundCells/x.Cols))
	if x.Rows <= size {
		if shares = equalShares(x.Rows); weights != nil {
			floats.ScaleTo(shares, 1/floats.Sum(weights), weights)
		}
		return dense.Span(0, x.Rows), shares
	}
	moments := centredMoments(x, kept, weights)
	cost := make([]float64, moments.Rows) // what each row would add to the squared norm of the picked rows' sum
	for i := range cost {
		cost[i] = floats.Dot(dense.Row(moments, i), dense.Row(moments, i))
	}
	picked = make([]int, size)
	for k := range picked {
		picked[k] = floats.MinIdx(cost)
		for i := range cost {
			cost[i] += 2 * floats.Dot(dense.Row(moments, i), dense.Row(moments, picked[k]))
		}
		cost[picked[k]] = math.Inf(1)
	}
	return picked, balance(dense.Gather(moments, picked))
}

func equalShares(n int) []float64 { return slices.Repeat([]float64{1 / float64(n)}, n) }

// balance returns weights under which the rows' mean is nearer to 0 than under equal ones, since
// a group with 2% of the weight is neither 0 nor 1 of 32 rows. It takes steps of exponentiated
// gradient descent, few enough that the weights stay spread.
func balance(moments blas64.General) []float64 {
	const steps = 100
	rows, shares, miss := dense.Split(moments), equalShares(moments.Rows), make([]float64, moments.Cols)
	largest := 0.0
	for _, row := range rows {
		largest = max(largest, floats.Dot(row, row))
	}
	for step := 0; step < steps && largest > 0; step++ {
		clear(miss)
		for i, row := range rows {
			floats.AddScaled(miss, shares[i], row)
		}
		for i, row := range rows {
			shares[i] *= math.Exp(-floats.Dot(row, miss) / largest)
		}
		floats.Scale(1/floats.Sum(shares), shares)
	}
	return shares
}

// centredMoments returns z and z²/2 in the kept rows, less their means over x, for each
// standardised column z.
func centredMoments(x, kept blas64.General, weights []float64) blas64.General {
	const limit = 4 // so that a wild value is not worth matching
	moments := dense.New(kept.Rows, 2*x.Cols)
	var z []float64
	for j := range x.Cols {
		z = column(z, x, j)
		centre, sd := stat.PopMeanStdDev(z, weights)
		if !(sd > 0) {
			continue
		}
		standard := func(v float64) float64 { return max(-limit, min((v-centre)/sd, limit)) }
		for i, v := range z {
			z[i] = standard(v)
		}
		mean, variance := stat.PopMeanVariance(z, weights)
		for i, v := range column(z, kept, j) {
			row, v := dense.Row(moments, i), standard(v)
			row[2*j], row[2*j+1] = v-mean, (v*v-variance-mean*mean)/2
		}
	}
	return moments
}
