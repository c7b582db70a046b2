package svm

import (
	"slices"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/kernelmat"
)

const (
	kindRows    = "svm"
	kindSamples = "svm-samples"
)

// saved is the header of a model whose support vectors are found at an S.
type saved[S any] struct {
	Kernel     string           `json:"kernel"`
	Classes    []int            `json:"classes,omitempty"`
	Starts     []int            `json:"starts"`
	Support    S                `json:"support"`
	Coef       container.Matrix `json:"coef"`
	Intercepts container.Matrix `json:"intercepts"`
	Sigmoids   container.Matrix `json:"sigmoids"` // a and b of each pair in turn
	Precedence []int            `json:"precedence,omitempty"`
	Summary    Summary          `json:"summary"`
}

func save[T, S any](w *container.Writer, kind string, m *machine, k kernelmat.Kernel[T], support S) ([]byte, error) {
	if err := m.gives(wantDecisions); err != nil {
		return nil, err
	}
	kernel, err := kernelmat.Format(k)
	if err != nil {
		return nil, err
	}
	var sigmoids []float64
	for _, s := range m.sigmoids {
		sigmoids = append(sigmoids, s.a, s.b)
	}
	return w.Finish(kind, saved[S]{
		Kernel: kernel, Classes: m.classes, Starts: m.starts, Support: support,
		Coef: w.Matrix(m.coef), Intercepts: w.Vector(m.intercepts), Sigmoids: w.Vector(sigmoids),
		Precedence: m.precedence, Summary: m.summary,
	})
}

// load returns the machine of a header and its kernel, checked against the
// number of support vectors.
func load[T, S any](r *container.Reader, s *saved[S], support int) (*machine, kernelmat.Kernel[T], error) {
	m := &machine{starts: s.Starts, coef: r.Matrix(s.Coef), intercepts: r.Vector(s.Intercepts), summary: s.Summary}
	k := len(s.Classes)
	if k > 0 {
		m.classes = s.Classes
		r.Require(k > 1 && isRising(s.Classes), "its classes are not sorted and distinct")
	}
	r.Require(len(m.starts) == max(k, 1)+1 && m.starts[0] == 0 && slices.IsSorted(m.starts) && m.starts[len(m.starts)-1] == support,
		"its classes do not divide the support vectors")
	r.Require(m.coef.Rows == m.rivals() && m.coef.Cols == support && len(m.intercepts) == m.pairs(), "its coefficients have the wrong shape")

	if sigmoids := r.Vector(s.Sigmoids); len(sigmoids) > 0 {
		r.Require(k > 0 && len(sigmoids) == 2*m.pairs(), "its calibration has the wrong shape")
		for i := 1; i < len(sigmoids); i += 2 {
			m.sigmoids = append(m.sigmoids, sigmoid{sigmoids[i-1], sigmoids[i]})
		}
	}
	if len(s.Precedence) > 0 {
		m.precedence = s.Precedence
		for rank, c := range slices.Sorted(slices.Values(s.Precedence)) {
			r.Require(len(s.Precedence) == k && c == rank, "its order of classes is no permutation")
		}
	}

	kernel, err := kernelmat.ParseOf[T](s.Kernel)
	r.Require(err == nil, "its kernel is not understood for this type of sample (%v)", err)
	return m, kernel, r.Err()
}

// MarshalBinary returns m in the kernelnet model format. It fails if the kernel
// is not one of package kernelmat's.
func (m *Model) MarshalBinary() ([]byte, error) {
	var w container.Writer
	return save(&w, kindRows, &m.machine, m.kernel, w.Matrix(m.support))
}

// UnmarshalBinary replaces m with a saved model, which runs on the default backend.
func (m *Model) UnmarshalBinary(data []byte) error {
	var s saved[container.Matrix]
	r, err := container.Open(data, kindRows, &s)
	if err != nil {
		return err
	}
	support := dense.New(0, max(s.Support.Cols, 0)) // without support vectors, only the width is kept
	if s.Support.Rows != 0 {
		support = r.Matrix(s.Support)
	}
	r.Require(support.Cols > 0, "it takes no columns")
	machine, kernel, err := load[[]float64](r, &s, support.Rows)
	if err != nil {
		return err
	}
	loaded, err := newModel(machine, kernel, support, nil)
	if r.Require(err == nil, "%v", err); err != nil {
		return r.Err()
	}
	*m = *loaded
	return nil
}

// MarshalBinary returns m in the kernelnet model format. It fails if the kernel
// is precomputed, or is not one of package kernelmat's.
func (m *ModelOf[T]) MarshalBinary() ([]byte, error) {
	var w container.Writer
	support, err := container.WriteSamples(&w, m.support)
	if err != nil {
		return nil, check.Inputf("the samples cannot be saved: %w", err)
	}
	return save(&w, kindSamples, &m.machine, m.kernel, support)
}

// UnmarshalBinary replaces m with a saved model on samples of the same type,
// which runs on the default backend.
func (m *ModelOf[T]) UnmarshalBinary(data []byte) error {
	var s saved[container.Blob]
	r, err := container.Open(data, kindSamples, &s)
	if err != nil {
		return err
	}
	support := container.ReadSamples[T](r, s.Support)
	machine, kernel, err := load[T](r, &s, len(support))
	if err != nil {
		return err
	}
	loaded, err := newModelOf(machine, kernel, support, nil)
	if r.Require(err == nil, "%v", err); err != nil {
		return r.Err()
	}
	*m = *loaded
	return nil
}
