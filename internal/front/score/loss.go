package score

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
)

// Loss is what a model of numbers minimised. It is zero for the squared error.
type Loss struct {
	Name string
	// Power is set for a deviance, and Threshold for Huber's loss.
	Power, Threshold float64
	// Levels are those of the quantiles, whose pinball losses are averaged.
	Levels []float64
}

// Key names the mean of the loss among other scores.
func (l Loss) Key() string {
	switch l.Name {
	case "huber":
		return "huber_loss"
	case "quantile":
		return "pinball_loss"
	}
	return "deviance"
}

// Pinball is the loss of the quantile q at a level, for the target y.
func Pinball(level, y, q float64) float64 { return max(level*(y-q), (1-level)*(q-y)) }

// Each returns the loss of each row. The quantiles are nil unless there are several levels.
func (l Loss) Each(actual, predicted []float64, quantiles [][]float64) []float64 {
	const least = 1e-150 // keeps a deviance finite
	var slope, curvature, at [1]float64
	losses := make([]float64, len(actual))
	for row, y := range actual {
		switch at[0] = predicted[row]; {
		case quantiles != nil:
			for k, level := range l.Levels {
				losses[row] += Pinball(level, y, quantiles[row][k]) / float64(len(l.Levels))
			}
		case l.Levels != nil:
			losses[row] = Pinball(l.Levels[0], y, at[0])
		case l.Power == 0:
			losses[row] = likelihood.Huber{Threshold: l.Threshold}.Expand(slope[:], curvature[:], at[:], y)
		default:
			at[0] = math.Log(max(at[0], least))
			losses[row] = 2 * likelihood.OfPower(l.Power).Expand(slope[:], curvature[:], at[:], y)
		}
	}
	return losses
}

// Baseline returns the predictions that ignore the inputs: the quantiles, the median under
// Huber's loss, or else the mean. With exposures, which may be nil, they are one rate times each row's.
func (l Loss) Baseline(actual, exposures []float64, w Weights) (values []float64, quantiles [][]float64) {
	if exposures == nil {
		exposures = slices.Repeat([]float64{1}, len(actual))
	}
	rates, weights := floats.DivTo(make([]float64, len(actual)), actual, exposures), slices.Clone(exposures)
	if w != nil {
		floats.Mul(weights, w)
	}
	rate := stat.Mean(rates, weights)
	if l.Threshold != 0 {
		rate = likelihood.Huber{}.Start(rates, weights)[0]
	}
	var each []float64
	for _, level := range l.Levels {
		each = append(each, likelihood.Pinball{Quantile: level}.Start(rates, weights)[0])
	}
	if each != nil {
		rate = each[likelihood.NearestMedian(l.Levels)]
	}
	if len(each) > 1 {
		quantiles = slices.Repeat([][]float64{each}, len(actual))
	}
	return floats.ScaleTo(rates, rate, exposures), quantiles
}

// BeatsLosses compares the losses of each row with those of a baseline, as [BeatsMean] does.
func BeatsLosses(losses, baseline []float64, w Weights, groups []string) bool {
	gains := floats.SubTo(make([]float64, len(losses)), baseline, losses)
	floats.Scale(1/stat.Mean(baseline, w), gains)
	return stat.Mean(gains, w) > plainGain || clearlyPositive(gains, w, groups)
}
