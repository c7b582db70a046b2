//go:build unix

package main

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/bench/internal/trial"
)

// The mean over the seeds may be worse than recorded by so many standard errors.
const standardErrors = 3

// A few seeds can agree by luck, so their standard deviation has a floor, near that of the steadiest tables.
const leastLossSpread, leastCoverageSpread = 0.01, 0.01

// allowance is how far chance may part the two means, if one fit has the given standard deviation.
func allowance(spread float64) float64 {
	return standardErrors * spread * math.Sqrt(1.0/recordedSeeds+1.0/checkedSeeds)
}

// fits are a table's figures for each seed.
type fits struct{ losses, coverages, seconds []float64 }

func (f *fits) add(loss, coverage, seconds float64) {
	f.losses, f.coverages, f.seconds = append(f.losses, loss), append(f.coverages, coverage), append(f.seconds, seconds)
}

func mean(x []float64) float64 { return stat.Mean(x, nil) }

type outcome struct {
	name          string
	now, recorded fits
}

func (o outcome) ratio() float64 { return mean(o.now.losses) / mean(o.recorded.losses) }
func (o outcome) limit() float64 { return 1 + allowance(o.spread()) }

func (o outcome) spread() float64 {
	return max(stat.StdDev(o.recorded.losses, nil)/mean(o.recorded.losses), leastLossSpread)
}

// covers reports whether the coverage is as near its level as recorded. Too much is as wrong as too little.
func (o outcome) covers() bool {
	before, spread := stat.MeanStdDev(o.recorded.coverages, nil)
	allowed := math.Abs(before-trial.Level) + allowance(max(spread, leastCoverageSpread))
	return math.IsNaN(before) || math.Abs(mean(o.now.coverages)-trial.Level) <= allowed // classes have none
}

func (o outcome) String() string {
	return fmt.Sprintf("| %s | %.5g | %.3f | %.3f | %s | %s | %.1f | %.1f |", o.name, mean(o.now.losses), o.ratio(), o.limit(),
		trial.Cell("%.3f", mean(o.now.coverages)), trial.Cell("%.3f", mean(o.recorded.coverages)), mean(o.now.seconds), mean(o.recorded.seconds))
}

// overall returns the geometric mean of the ratios, each weighted by its precision, and its
// limit. Chance averages out in it, so it shows a small loss on every table that no one of them would.
func overall(all []outcome) (ratio, limit float64) {
	var ratios, precisions []float64
	for _, o := range all {
		ratios, precisions = append(ratios, o.ratio()), append(precisions, 1/(o.spread()*o.spread()))
	}
	return stat.GeometricMean(ratios, precisions), 1 + allowance(1/math.Sqrt(floats.Sum(precisions)))
}

// verdict is written so that a figure of NaN fails.
func verdict(all []outcome) error {
	var faults []error
	for _, o := range all {
		if !(o.ratio() <= o.limit()) {
			faults = append(faults, fmt.Errorf("%s: the loss is %.3f times the record, and may be %.3f", o.name, o.ratio(), o.limit()))
		}
		if !o.covers() {
			faults = append(faults, fmt.Errorf("%s: the intervals cover %.3f, and the record is %.3f", o.name, mean(o.now.coverages), mean(o.recorded.coverages)))
		}
	}
	if ratio, limit := overall(all); len(all) > 1 && !(ratio <= limit) {
		faults = append(faults, fmt.Errorf("the geometric mean of the losses is %.3f times the record, and may be %.3f", ratio, limit))
	}
	return errors.Join(faults...)
}
