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
)

// chooseBackground picks rows by herding: each is the one that brings the first two
// moments of the picked rows closest to those of x. A random sample would have to be
// many times as large to match them as well.
func chooseBackground(x blas64.General) blas64.General {
	size := min(mostBackground, max(leastBackground, backgroundCells/x.Cols))
	if x.Rows <= size {
		return x
	}
	moments := centredMoments(x)
	cost := make([]float64, x.Rows) // what each row would add to the squared norm of the picked rows' sum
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
	return dense.Gather(x, picked)
}

// centredMoments returns z and z²/2, less their means, for each standardised column z.
func centredMoments(x blas64.General) blas64.General {
	const limit = 4 // so that a wild value is not worth matching
	moments := dense.New(x.Rows, 2*x.Cols)
	var values []float64
	for j := range x.Cols {
		values = column(values, x, j)
		mean, sd := stat.PopMeanStdDev(values, nil)
		for i := 0; sd > 0 && i < x.Rows; i++ {
			z := max(-limit, min((values[i]-mean)/sd, limit))
			row := dense.Row(moments, i)
			row[2*j], row[2*j+1] = z, z*z/2
		}
	}
	mean := dense.ColumnMeans(moments)
	for i := range x.Rows {
		floats.Sub(dense.Row(moments, i), mean)
	}
	return moments
}
