// Package score measures predictions against the truth.
package score

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

const leastProbability = 1e-15

// Confusion counts, at [i][j], the rows of class i that were predicted as class j.
func Confusion(actual, predicted []int, classes int) [][]int {
	counts := make([][]int, classes)
	for i := range counts {
		counts[i] = make([]int, classes)
	}
	for row, class := range actual {
		counts[class][predicted[row]]++
	}
	return counts
}

// Accuracy returns the share of right labels, and the mean of that share over the
// classes that occur.
func Accuracy(actual, predicted []int, classes int) (plain, balanced float64) {
	sizes, hits := make([]float64, classes), make([]float64, classes)
	for row, class := range actual {
		if sizes[class]++; predicted[row] == class {
			hits[class]++
		}
	}
	var recalls []float64
	for class, size := range sizes {
		if size > 0 {
			recalls = append(recalls, hits[class]/size)
		}
	}
	return floats.Sum(hits) / floats.Sum(sizes), stat.Mean(recalls, nil)
}

// LogLoss is the mean of −ln p for the true class. A class past the last column has p = 0.
func LogLoss(actual []int, probabilities *mat.Dense) (loss float64) {
	for row, class := range actual {
		p := leastProbability
		if class < probabilities.RawMatrix().Cols {
			p = max(p, probabilities.At(row, class))
		}
		loss -= math.Log(p) / float64(len(actual))
	}
	return loss
}

// Errors returns the root mean squared error, the mean absolute error and R².
func Errors(actual, predicted []float64) (rmse, mae, r2 float64) {
	n := float64(len(actual))
	rmse, mae = floats.Distance(predicted, actual, 2)/math.Sqrt(n), floats.Distance(predicted, actual, 1)/n
	switch sd := stat.PopStdDev(actual, nil); {
	case floats.Min(actual) < floats.Max(actual) && sd > 0:
		r2 = max(1-(rmse/sd)*(rmse/sd), -math.MaxFloat64)
	case rmse <= 1e-12*math.Abs(actual[0]):
		r2 = 1
	}
	return rmse, mae, r2
}
