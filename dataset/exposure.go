package dataset

import (
	"math"

	"github.com/kernelnet/kernelnet/internal/base/check"
)

// exposure encodes a cell as the number that it is, which must be above 0. There is nothing to learn.
type exposure struct{}

func (exposure) describe() (Input, []output) { return Input{Kind: Number}, []output{{"", 0, 1}} }

func (exposure) save(s *savedInput) []float64 {
	s.Kind = "exposure"
	return nil
}

func (exposure) put(dst []float64, v value) outcome {
	if dst[0] = v.number; math.IsNaN(v.number) {
		dst[0], _ = v.spelledNumber()
	}
	switch {
	case !(dst[0] >= 1/check.MaxMagnitude):
		return notExposure
	case dst[0] > check.MaxMagnitude:
		return tooLarge
	}
	return known
}
