package insight

import (
	"math"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// The time of an explanation grows with the background, and so does the model file.
const (
	mostBackground, leastBackground = 32, 8
	backgroundCells                 = 1 << 13
	candidates                      = 512
)

// chooseBackground takes rows in random order, and picks some by herding: each is the one that brings the first two
// moments of the picked rows closest to those of x. A random sample would have to be
// many times as large to match them as well.
func chooseBackground(x blas64.General) []int {
	size := min(mostBackground, max(leastBackground, backgroundCells/x.Cols))
	if x.Rows <= size {
		return dense.Span(0, x.Rows)
	}
	moments := centredMoments(x, min(x.Rows, candidates))
	cost := make([]float64, moments.Rows) // what each row would add to the squared norm of the picked rows' sum
	for i := range cost {
		cost[i] = floats.Dot(dense.Row(moments, i), dense.Row(moments, i))
	}
	picked := make([]int, size)
	for k := range picked {
		picked[k] = floats.MinIdx(cost)
		for i := range cost {
			cost[i] += 2 * floats.Dot(dense.Row(moments, i), dense.Row(moments, picked[k]))
		}
		cost[picked[k]] = math.Inf(1)
	}
	return picked
}

// centredMoments returns z and z²/2 in the first n rows, less their means over all the
// rows, for each standardised column z.
func centredMoments(x blas64.General, n int) blas64.General {
	const limit = 4 // so that a wild value is not worth matching
	moments := dense.New(n, 2*x.Cols)
	var z []float64
	for j := range x.Cols {
		z = column(z, x, j)
		centre, sd := stat.PopMeanStdDev(z, nil)
		if !(sd > 0) {
			continue
		}
		for i, v := range z {
			z[i] = max(-limit, min((v-centre)/sd, limit))
		}
		mean, meanSquare := stat.Mean(z, nil), floats.Dot(z, z)/float64(len(z))
		for i, v := range z[:n] {
			row := dense.Row(moments, i)
			row[2*j], row[2*j+1] = v-mean, (v*v-meanSquare)/2
		}
	}
	return moments
}
