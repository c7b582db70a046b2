package gp

import (
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/kernelmat"
)

const (
	kindRows    = "gp"
	kindSamples = "gp-samples"
)

// saved is the header of a model whose samples are found at an S.
type saved[S any] struct {
	Kernel  string           `json:"kernel"`
	Samples S                `json:"samples"`
	Coef    container.Matrix `json:"coef"`
	Summary Summary          `json:"summary"`
}

func save[T, S any](w *container.Writer, kind string, e *expansion[T], samples S) ([]byte, error) {
	kernel, err := kernelmat.Format(e.kernel)
	if err != nil {
		return nil, err
	}
	return w.Finish(kind, saved[S]{kernel, samples, w.Vector(e.coef), e.summary})
}

func load[T, S any](r *container.Reader, s *saved[S], samples []T) (*expansion[T], error) {
	e := &expansion[T]{samples: samples, coef: r.Vector(s.Coef), summary: s.Summary, root: new(lazyRoot)}
	r.Require(len(samples) > 0 && len(e.coef) == len(samples), "it has %d coefficients for %d samples", len(e.coef), len(samples))
	r.Require(e.summary.Noise >= 0 && e.summary.Jitter >= 0, "its noise is negative")
	var err error
	e.kernel, err = kernelmat.ParseOf[T](s.Kernel)
	r.Require(err == nil, "its kernel is not understood for this type of sample (%v)", err)
	return e, r.Err()
}

// MarshalBinary returns m in the kernelnet model format. It fails if the kernel
// is not one of package kernelmat's.
func (m *Model) MarshalBinary() ([]byte, error) {
	if m.basis == nil {
		return nil, check.ErrEmptyModel
	}
	var w container.Writer
	return save(&w, kindRows, &m.expansion, w.Matrix(stack(m.samples)))
}

// UnmarshalBinary replaces m with a saved model, which runs on the default backend.
func (m *Model) UnmarshalBinary(data []byte) error {
	var s saved[container.Matrix]
	r, err := container.Open(data, kindRows, &s)
	if err != nil {
		return err
	}
	r.Require(s.Samples.Cols > 0, "it takes no columns")
	e, err := load(r, &s, split(r.Matrix(s.Samples)))
	if err != nil {
		return err
	}
	loaded, err := newModel(e, nil)
	if r.Require(err == nil, "%v", err); err != nil {
		return r.Err()
	}
	*m = *loaded
	return nil
}

// MarshalBinary returns m in the kernelnet model format. It fails if the kernel
// is precomputed, or is not one of package kernelmat's.
func (m *ModelOf[T]) MarshalBinary() ([]byte, error) {
	if m.basis == nil {
		return nil, check.ErrEmptyModel
	}
	var w container.Writer
	samples, err := container.WriteSamples(&w, m.samples)
	if err != nil {
		return nil, check.Inputf("the samples cannot be saved: %w", err)
	}
	return save(&w, kindSamples, &m.expansion, samples)
}

// UnmarshalBinary replaces m with a saved model on samples of the same type,
// which runs on the default backend.
func (m *ModelOf[T]) UnmarshalBinary(data []byte) error {
	var s saved[container.Blob]
	r, err := container.Open(data, kindSamples, &s)
	if err != nil {
		return err
	}
	e, err := load(r, &s, container.ReadSamples[T](r, s.Samples))
	if err != nil {
		return err
	}
	loaded, err := newModelOf(e, nil)
	if r.Require(err == nil, "%v", err); err != nil {
		return r.Err()
	}
	*m = *loaded
	return nil
}
