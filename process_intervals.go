package kernelnet

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/gp"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/repeats"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/engine/heldout"
	"github.com/kernelnet/kernelnet/internal/engine/split"
	"github.com/kernelnet/kernelnet/internal/front/estimator"
	"github.com/kernelnet/kernelnet/internal/front/insight"
)

// A Gaussian process has one noise for all rows, and its sd is only as true as its kernel. So its
// intervals are that sd times a factor, which held-out rows show to vary with the prediction and the inputs.
const (
	// With fewer rows than leastCalibrated, the normal distribution is the better guess.
	leastCalibrated = 100
	// At most mostCalibrated rows are held out in turn, from refits to at most mostRefitted.
	mostCalibrated, mostRefitted = 4000, 2000
)

// learnProcessIntervals calibrates the intervals of a process that chose its own kernel and
// noise. The rows x are encoded. Copies count once, as they did in the fit.
func (m *Model) learnProcessIntervals(ctx context.Context, x *mat.Dense, rows training, method estimator.Method, p estimator.Problem) error {
	o := &p.GP
	fitted, ok := m.estimator.Unwrap().(*gp.Model)
	if !ok || o.FixKernel || o.Noise > 0 || o.Noiseless {
		return nil
	}
	y, rng := rows.target.Values, seed.Stream(o.Seed, rows.keys.N)
	copies := repeats.InMatrix(x.RawMatrix(), y)
	used := slices.DeleteFunc(rows.keys.Pool(mostCalibrated, rng), func(row int) bool { return copies != nil && copies[row] != row })
	if len(used) < leastCalibrated {
		return nil
	}
	some := func(rows []int, most int) []int { return dense.Pick(rows, seed.Sample(rng, len(rows), most)) }
	used = some(used, mostCalibrated)

	if o.Loss == gp.Tweedie {
		o.Power = fitted.Summary().Power
	}
	p.Kernel, o.FixKernel, o.Noise = fitted.Kernel(), true, fitted.Summary().Noise+fitted.Summary().Jitter
	o.Times, o.Groups, o.Progress = nil, nil, nil
	if o.Landmarks = fitted.Summary().Landmarks; o.Landmarks > mostRefitted/4 { // an exact refit is as near, and quicker
		o.Landmarks = 0
	}
	count := 3
	if len(used) < 1000 {
		count = 5
	}
	folds := rows.keys.Select(used).Tuning(count, rng)
	var held heldout.Predictions
	for fold := range folds.Count {
		train, judged := folds.Rows(fold)
		train, judged = some(dense.Pick(used, train), mostRefitted), dense.Pick(used, judged)
		p.Samples, p.Values = dense.Mat(dense.Gather(x.RawMatrix(), train)), dense.Pick(y, train)
		refit, err := method.Fit(ctx, &p)
		if errors.Is(err, fault.ErrInput) { // the first period has too few rows for the trend, or only zeros
			continue
		} else if err != nil {
			return err
		}
		at, err := refit.Estimator.(estimator.Process).Posterior(ctx, dense.Mat(dense.Gather(x.RawMatrix(), judged)), 0)
		if err != nil {
			return err
		}
		held.Rows, held.Stretches = append(held.Rows, judged...), append(held.Stretches, at.NoisySD...)
		held.Values.Data = append(held.Values.Data, at.Mean...)
	}
	if held.Values = dense.Of(len(held.Rows), 1, held.Values.Data); folds.Kind == split.Grouped {
		held.Clusters = dense.Pick(rows.keys.Groups, held.Rows)
	}
	if 2*len(held.Rows) >= leastCalibrated {
		m.kit.Intervals = insight.LearnIntervals(x.RawMatrix(), y, nil, nil, held, o.Seed)
	}
	return nil
}

// processBounds returns the interval of an encoded row, which is nil for a string or a graph. Beyond
// the highest level that the held-out rows support, it grows as the normal distribution's does.
func (m *Model) processBounds(row []float64, mean, sd, level float64) (lower, upper float64) {
	v := m.kit.Intervals
	if v == nil {
		reach := math.Sqrt2 * math.Erfinv(level) * sd
		return mean - reach, mean + reach
	}
	supported := min(level, v.Highest())
	lower, upper = v.Bounds(insight.Row{X: row, Case: heldout.Case{Stretch: sd}}, mean, supported)
	growth := math.Erfinv(level)/math.Erfinv(supported) - 1
	return lower + growth*(lower-mean), upper + growth*(upper-mean)
}
