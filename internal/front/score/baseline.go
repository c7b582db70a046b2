package score

import (
	"math"

	"gonum.org/v1/gonum/stat"
)

// The functions here ask whether predictions beat the best constant by more than
// chance: whether the rows' mean gain in some loss is over two standard errors.
// Rows of one group err together, so if there are groups, each is one observation.

// plainGain is a share of the baseline's loss that needs no test. In a long tail, a few rows
// hold so much of such a gain that its standard error is large too.
const plainGain = 0.25

// BeatsRates compares log losses with those of the rates of the classes.
func BeatsRates(actual []int, losses, rates []float64, w Weights, groups []string) bool {
	gains := make([]float64, len(actual))
	for row, class := range actual {
		gains[row] = -math.Log(rates[class]) - losses[row]
	}
	return clearlyPositive(gains, w, groups)
}

// BeatsGuessing compares balanced accuracy with that of any guess that ignores the row.
func BeatsGuessing(actual, predicted []int, rates []float64, w Weights, groups []string) bool {
	guessed, gains := Rates(predicted, len(rates), w), make([]float64, len(actual))
	for row, class := range actual {
		if gains[row] = -guessed[class] / rates[class]; predicted[row] == class {
			gains[row] += 1 / rates[class]
		}
	}
	return clearlyPositive(gains, w, groups)
}

// BeatsMean compares squared errors with those of the mean.
func BeatsMean(actual, predicted []float64, w Weights, groups []string) bool {
	mean, sd := stat.PopMeanStdDev(actual, w)
	gains := make([]float64, len(actual))
	for row, v := range actual {
		constant, model := (v-mean)/sd, (v-predicted[row])/sd
		gains[row] = constant*constant - model*model
	}
	return stat.Mean(gains, w) > plainGain || clearlyPositive(gains, w, groups)
}

func clearlyPositive(gains []float64, w Weights, groups []string) bool {
	const rounding = 1e-12
	mean := stat.Mean(gains, w)
	var total, squares float64
	sums := map[string]float64{}
	for row, gain := range gains {
		total += w.At(row)
		before, own := 0.0, w.At(row)*(gain-mean)
		if groups != nil && groups[row] != "" {
			before = sums[groups[row]]
			sums[groups[row]] += own
		}
		squares += own * (2*before + own) // by which the square of its group's sum grows
	}
	return mean > rounding+2*math.Sqrt(max(squares, 0))/total
}

// FallsShort reports whether the coverage of n rows is below its level by a margin
// that matters, and that chance does not explain.
func FallsShort(coverage, level float64, n int) bool {
	const margin = 0.02
	return coverage < level-margin-2*math.Sqrt(level*(1-level)/float64(n))
}
