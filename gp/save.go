package gp

import (
	"encoding/json"

	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/engine/support"
)

const (
	kindRows    = "gp"
	kindSamples = "gp-samples"
)

// saved is the header of a model.
type saved struct {
	Kernel  string           `json:"kernel"`
	Samples json.RawMessage  `json:"samples"`
	Coef    container.Matrix `json:"coef"`
	Summary Summary          `json:"summary"`
}

func (e *expansion[T]) save(kind string) ([]byte, error) {
	var w container.Writer
	kernel, samples, err := e.support.Save(&w)
	if err != nil {
		return nil, err
	}
	return w.Finish(kind, saved{kernel, samples, w.Vector(e.coef), e.summary})
}

func (e *expansion[T]) load(data []byte, kind string) error {
	var s saved
	r, err := container.Open(data, kind, &s)
	if err != nil {
		return err
	}
	set, coef := support.Load[T](r, s.Kernel, s.Samples, kind == kindRows), r.Vector(s.Coef)
	n := len(set.Samples)
	r.Require(n > 0 && len(coef) == n, "it has %d coefficients for %d samples", len(coef), n)
	if r.Require(s.Summary.Noise >= 0 && s.Summary.Jitter >= 0, "its noise is negative"); r.Err() == nil {
		*e = expansion[T]{set, coef, s.Summary, new(lazyRoot)}
	}
	return r.Err()
}

// MarshalBinary returns m in the kernelnet model format. It fails if the kernel
// is not one of package kernelmat's.
func (m *Model) MarshalBinary() ([]byte, error) { return m.save(kindRows) }

// UnmarshalBinary replaces m with a saved model, which runs on the default backend.
func (m *Model) UnmarshalBinary(data []byte) error { return m.load(data, kindRows) }

// MarshalBinary returns m in the kernelnet model format. It fails if the kernel
// is precomputed, or is not one of package kernelmat's.
func (m *ModelOf[T]) MarshalBinary() ([]byte, error) { return m.save(kindSamples) }

// UnmarshalBinary replaces m with a saved model on samples of the same type,
// which runs on the default backend.
func (m *ModelOf[T]) UnmarshalBinary(data []byte) error { return m.load(data, kindSamples) }
