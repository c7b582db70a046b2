package tablestat

import (
	"github.com/kernelnet/kernelnet/hsic"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/mmd"
)

// Calibration says where a p-value came from: how the test found what its statistic would
// be if there were no effect.
type Calibration struct {
	// Null is "permutation", "gamma", "linear" or "bootstrap". See [hsic.Null].
	Null string `json:"null"`
	// Permutations counts the random arrangements or, if Exhaustive, all of them.
	Permutations int  `json:"permutations"`
	Exhaustive   bool `json:"exhaustive"`
	// Approximate tells that the statistic, too, is that of a kernel of low rank.
	Approximate bool `json:"approximate"`
	// Robust tells that the p-value joins tests on ranks at several bandwidths.
	Robust bool `json:"robust"`
	// Block is the number of rows that stayed together under [Options.Serial].
	Block int `json:"block,omitempty"`
	// Seed is that of the options.
	Seed uint64 `json:"seed"`
}

func hsicCalibration(r *hsic.Result) Calibration {
	return Calibration{
		Null: string(r.Null), Permutations: r.Permutations, Exhaustive: r.Exhaustive,
		Approximate: r.Approximate, Robust: r.Robust, Block: r.Block, Seed: r.Seed,
	}
}

func mmdCalibration(r *mmd.Result) Calibration {
	return Calibration{
		Null: string(r.Null), Permutations: r.Permutations, Exhaustive: r.Exhaustive,
		Approximate: r.Approximate, Robust: r.Robust, Block: r.Block, Seed: r.Seed,
	}
}

// arrangements counts the observed one too.
func (c Calibration) arrangements() int {
	if c.Exhaustive {
		return c.Permutations
	}
	return c.Permutations + 1
}

// floor is the least p-value that so many hits can give. It is 0 without permutations.
func (c Calibration) floor(hits int) float64 {
	if c.Permutations == 0 {
		return 0
	}
	return float64(hits) / float64(c.arrangements())
}

// noteFloor warns when no data could give a significant p-value.
func (o *Options) noteFloor(c Calibration, hits int) {
	remedy := check.Notef("raise %s", check.Option("Permutations"))
	if c.Exhaustive {
		remedy = check.Notef("more rows are needed")
	}
	if floor := c.floor(hits); floor > o.Alpha {
		o.notef("%d arrangements cannot give a p-value below %.3g here; %s", c.arrangements(), min(floor, 1), remedy)
	}
}
