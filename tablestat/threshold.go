package tablestat

import (
	"cmp"
	"slices"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/mmd"
)

// sharpen changes the defaults if they are too coarse for a small threshold and
// some p-value may lie below it. It reports whether to test again.
func sharpen(o *mmd.Options, results []*mmd.Result, threshold float64) bool {
	const coarse, finest = 0.01, 1e-4
	small := func(r *mmd.Result) bool { return r.Permutations > 0 && !r.Exhaustive && r.PValue < coarse }
	if threshold == 0 || threshold >= coarse || o.Permutations > 0 || !slices.ContainsFunc(results, small) {
		return false
	}
	if threshold >= finest {
		o.Permutations = int(10/threshold) - 1
	} else {
		o.Null = cmp.Or(o.Null, mmd.Linear)
	}
	return true
}

// fewestHits is 2 when every split of equal samples is met with its mirror image.
func (c *Comparison) fewestHits() int {
	if c.Exhaustive && c.Rows[0] == c.Rows[1] {
		return 2
	}
	return 1
}

// FirstFailure returns the first batch whose p-value is below [Options.FailBelow], or nil.
// It is an error if a p-value is held above that only by the number of arrangements, since
// a check that cannot fire would pass for a healthy one.
func (all *Comparisons) FirstFailure() (*Comparison, error) {
	var err error
	threshold := all.failBelow
	for _, c := range all.Batches {
		if c.PValue < threshold {
			return c, nil
		}
		if floor := floor(c.Calibration, c.fewestHits()); threshold > 0 && floor >= threshold && c.PValue < 10*floor {
			err = check.Optionf("%s %v can never be met, as %d arrangements give no p-value below %.3g; "+
				"raise it or %s, or use %s", check.Option("FailBelow"), threshold, arrangements(c.Calibration), floor,
				check.Option("Permutations"), check.Worded("the linear null", "Null", "linear"))
		}
	}
	return nil, err
}
