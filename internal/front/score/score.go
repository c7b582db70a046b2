// Package score measures predictions against the truth, as scikit-learn's metrics do.
//
// The weights of the rows may be nil. A class past the last column of a matrix of
// probabilities, which the model does not know, has the probability 0.
package score

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

const leastProbability = 1e-15

// Weights has one for each row, or is nil if all are 1.
type Weights []float64

// At returns the weight of a row.
func (w Weights) At(row int) float64 {
	if w == nil {
		return 1
	}
	return w[row]
}

// Confusion sums, at [i][j], the rows of class i that were predicted as class j.
func Confusion[T int | float64](actual, predicted []int, classes int, w Weights) [][]T {
	counts := make([][]T, classes)
	for i := range counts {
		counts[i] = make([]T, classes)
	}
	for row, class := range actual {
		counts[class][predicted[row]] += T(w.At(row))
	}
	return counts
}

// Rates returns each class's share of the rows.
func Rates(actual []int, classes int, w Weights) []float64 {
	rates := make([]float64, classes)
	for row, class := range actual {
		rates[class] += w.At(row)
	}
	total := floats.Sum(rates)
	for class := range rates {
		rates[class] /= total
	}
	return rates
}

// Accuracy returns the share of right labels, and the mean of that share over the
// classes that occur.
func Accuracy(actual, predicted []int, classes int, w Weights) (plain, balanced float64) {
	sizes, hits := make([]float64, classes), make([]float64, classes)
	for row, class := range actual {
		if sizes[class] += w.At(row); predicted[row] == class {
			hits[class] += w.At(row)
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

func probability(probabilities *mat.Dense, row, class int) float64 {
	if class >= probabilities.RawMatrix().Cols {
		return 0
	}
	return probabilities.At(row, class)
}

// LogLosses returns −ln p for the true class of each row.
func LogLosses(actual []int, probabilities *mat.Dense) []float64 {
	losses := make([]float64, len(actual))
	for row, class := range actual {
		losses[row] -= math.Log(max(leastProbability, probability(probabilities, row, class)))
	}
	return losses
}

// Brier is the mean squared distance of a row's probabilities from its true class,
// halved if they are of two classes.
func Brier(actual []int, probabilities *mat.Dense, w Weights) float64 {
	losses := make([]float64, len(actual))
	for row, class := range actual {
		p := probabilities.RawRowView(row)
		losses[row] = max(0, floats.Dot(p, p)-2*probability(probabilities, row, class)+1)
	}
	if probabilities.RawMatrix().Cols == 2 {
		return stat.Mean(losses, w) / 2
	}
	return stat.Mean(losses, w)
}

// Errors returns the root mean squared error, the mean absolute error and R².
func Errors(actual, predicted []float64, w Weights) (rmse, mae, r2 float64) {
	sizes := make([]float64, len(actual))
	for row, v := range actual {
		sizes[row] = math.Abs(predicted[row] - v)
	}
	mae = stat.Mean(sizes, w)
	if largest := floats.Max(sizes); largest > 0 { // the unit in which squares cannot overflow
		for row, size := range sizes {
			sizes[row] = (size / largest) * (size / largest)
		}
		rmse = largest * math.Sqrt(stat.Mean(sizes, w))
	}
	switch sd := stat.PopStdDev(actual, w); {
	case floats.Min(actual) < floats.Max(actual) && sd > 0:
		r2 = max(1-(rmse/sd)*(rmse/sd), -math.MaxFloat64)
	case rmse <= 1e-12*math.Abs(actual[0]):
		r2 = 1
	}
	return rmse, mae, r2
}

// Coverage returns the share of the values that lie in their intervals, and the mean width.
func Coverage(actual, lower, upper []float64, w Weights) (coverage, width float64) {
	inside, widths := make([]float64, len(actual)), make([]float64, len(actual))
	for row, v := range actual {
		if widths[row] = upper[row] - lower[row]; lower[row] <= v && v <= upper[row] {
			inside[row] = 1
		}
	}
	return stat.Mean(inside, w), stat.Mean(widths, w)
}
