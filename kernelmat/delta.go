package kernelmat

import (
	"slices"

	"github.com/kernelnet/kernelnet/internal/engine/traits"
)

// Delta is 1 between equal rows and 0 otherwise: the kernel for class labels.
type Delta struct{}

// Eval implements [Kernel].
func (Delta) Eval(a, b []float64) float64 {
	if slices.Equal(a, b) {
		return 1
	}
	return 0
}

func (k Delta) String() string { return format(k) }

func init() { register(Delta{}) }

func (k Delta) describe() traits.Traits {
	return traits.Traits{Self: &k, Name: "delta", Derive: traits.Flat, Definite: true}
}
