package score

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// Tally holds the scores that are means over rows, for rows that come in batches.
type Tally struct {
	Rows int
	// Counts and Weights are the confusion matrix.
	Counts  [][]int
	Weights [][]float64

	LogLoss, Brier             float64
	RMSE, MAE, Coverage, Width float64
	// Mean and SD are those of the true numbers, and Predicted is the mean of the predictions.
	Mean, SD, Predicted float64
	// Loss is the mean of the losses that were given.
	Loss float64

	weight float64
}

// admit counts a batch, and returns its share of the weight so far.
func (t *Tally) admit(rows int, w Weights) float64 {
	weight := float64(rows)
	if w != nil {
		weight = floats.Sum(w)
	}
	t.Rows, t.weight = t.Rows+rows, t.weight+weight
	return weight / t.weight
}

func blend(mean *float64, other, share float64) { *mean += share * (other - *mean) }

// blendRoots is blend for the roots of means of squares, which could overflow.
func blendRoots(root *float64, other, share float64) {
	*root = math.Hypot(math.Sqrt(1-share)**root, math.Sqrt(share)*other)
}

// AddClasses takes in rows of so many classes, which may grow from batch to batch. The probabilities may be nil.
func (t *Tally) AddClasses(actual, predicted []int, classes int, probabilities *mat.Dense, w Weights) {
	share := t.admit(len(actual), w)
	t.Counts, t.Weights = grown(t.Counts, classes), grown(t.Weights, classes)
	for row, class := range actual {
		t.Counts[class][predicted[row]]++
		t.Weights[class][predicted[row]] += w.At(row)
	}
	if probabilities != nil {
		blend(&t.LogLoss, stat.Mean(LogLosses(actual, probabilities), w), share)
		blend(&t.Brier, Brier(actual, probabilities, w), share)
	}
}

func grown[T int | float64](old [][]T, classes int) [][]T {
	if len(old) == classes {
		return old
	}
	counts := Confusion[T](nil, nil, classes, nil)
	for i, row := range old {
		copy(counts[i], row)
	}
	return counts
}

// Accuracy is the function [Accuracy] of the rows so far.
func (t *Tally) Accuracy() (plain, balanced float64) {
	var actual, predicted []int
	var w Weights
	for i, row := range t.Weights {
		actual, predicted, w = append(actual, i, i), append(predicted, i, -1), append(w, row[i], floats.Sum(row)-row[i])
	}
	return Accuracy(actual, predicted, len(t.Weights), w)
}

// AddNumbers takes in rows with a numeric target. The ends of their intervals, and their losses, may be nil.
func (t *Tally) AddNumbers(actual, predicted, lower, upper, losses []float64, w Weights) {
	share := t.admit(len(actual), w)
	rmse, mae, _ := Errors(actual, predicted, w)
	blendRoots(&t.RMSE, rmse, share)
	blend(&t.MAE, mae, share)
	mean, sd := stat.PopMeanStdDev(actual, w)
	blendRoots(&t.SD, sd, share)
	t.SD = math.Hypot(t.SD, math.Sqrt(share*(1-share))*(mean-t.Mean))
	blend(&t.Mean, mean, share)
	if blend(&t.Predicted, stat.Mean(predicted, w), share); losses != nil {
		blend(&t.Loss, stat.Mean(losses, w), share)
	}
	if lower != nil {
		coverage, width := Coverage(actual, lower, upper, w)
		blend(&t.Coverage, coverage, share)
		blend(&t.Width, width, share)
	}
}
