package tablestat

import (
	"github.com/kernelnet/kernelnet/hsic"
	"github.com/kernelnet/kernelnet/internal/base/check"
)

// Calibration says where a p-value came from.
type Calibration = hsic.Calibration

// arrangements counts the observed one too.
func arrangements(c Calibration) int {
	if c.Exhaustive {
		return c.Permutations
	}
	return c.Permutations + 1
}

// floor is the least p-value that so many hits can give. It is 0 without permutations.
func floor(c Calibration, hits int) float64 {
	if c.Permutations == 0 {
		return 0
	}
	return float64(hits) / float64(arrangements(c))
}

// noteFloor warns when no data could give a significant p-value.
func (o *Options) noteFloor(c Calibration, hits int) {
	remedy := check.Notef("raise %s", check.Option("Permutations"))
	if c.Exhaustive {
		remedy = check.Notef("more rows are needed")
	}
	if floor := floor(c, hits); floor > o.Alpha {
		o.notef("%d arrangements cannot give a p-value below %.3g here; %s", arrangements(c), min(floor, 1), remedy)
	}
}
