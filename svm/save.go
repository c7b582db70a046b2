package svm

import (
	"encoding/json"
	"slices"

	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
	"github.com/kernelnet/kernelnet/internal/engine/support"
)

const (
	kindRows    = "svm"
	kindSamples = "svm-samples"
)

// saved is the header of a model.
type saved struct {
	Kernel     string           `json:"kernel"`
	Classes    []int            `json:"classes,omitempty"`
	Starts     []int            `json:"starts"`
	Support    json.RawMessage  `json:"support,omitempty"`
	Sparse     *sparse.Saved    `json:"sparse_support,omitempty"` // in place of Support
	Coef       container.Matrix `json:"coef"`
	Intercepts container.Matrix `json:"intercepts"`
	Sigmoids   container.Matrix `json:"sigmoids"` // a and b of each pair in turn
	Precedence []int            `json:"precedence,omitempty"`
	Summary    Summary          `json:"summary"`
}

func (m *fitted[T]) save(kind string) ([]byte, error) {
	var w container.Writer
	kernel, samples, err := m.support.Save(&w)
	if err != nil {
		return nil, err
	}
	var sparseSamples *sparse.Saved
	if m.support.Sparse != nil {
		sparseSamples = m.support.Sparse.Save(&w)
	}
	var sigmoids []float64
	for _, s := range m.sigmoids {
		sigmoids = append(sigmoids, s.a, s.b)
	}
	return w.Finish(kind, saved{
		Kernel: kernel, Classes: m.classes, Starts: m.starts, Support: samples, Sparse: sparseSamples,
		Coef: w.Matrix(m.coef), Intercepts: w.Vector(m.intercepts), Sigmoids: w.Vector(sigmoids),
		Precedence: m.precedence, Summary: m.summary,
	})
}

func (m *fitted[T]) load(data []byte, kind string) error {
	var s saved
	r, err := container.Open(data, kind, &s)
	if err != nil {
		return err
	}
	var samples support.Set[T]
	if s.Sparse == nil {
		samples = support.Load[T](r, s.Kernel, s.Support, kind == kindRows)
	} else {
		r.Require(kind == kindRows && s.Support == nil, "it has two kinds of support vector")
		samples, _ = any(support.LoadSparse(r, s.Kernel, s.Sparse)).(support.Set[T])
	}
	if d := s.decider(r, samples.Len()); r.Err() == nil {
		*m = fitted[T]{d, samples}
	}
	return r.Err()
}

// decider reads the coefficients, and checks them against the count of support vectors.
func (s *saved) decider(r *container.Reader, count int) decider {
	m := decider{starts: s.Starts, coef: r.Matrix(s.Coef), intercepts: r.Vector(s.Intercepts), summary: s.Summary}
	k := len(s.Classes)
	if k > 0 {
		m.classes = s.Classes
		r.Require(k > 1 && isRising(s.Classes), "its classes are not sorted and distinct")
	}
	r.Require(len(m.starts) == max(k, 1)+1 && m.starts[0] == 0 && slices.IsSorted(m.starts) &&
		m.starts[len(m.starts)-1] == count, "its classes do not divide the support vectors")
	r.Require(m.coef.Rows == m.rivals() && m.coef.Cols == count && len(m.intercepts) == m.pairs(),
		"its coefficients have the wrong shape")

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
	return m
}

// MarshalBinary returns m in the kernelnet model format. It fails if the kernel
// is not one of package kernelmat's. A linear model is saved as its weights, if
// they are smaller than its support vectors.
func (m *Model) MarshalBinary() ([]byte, error) { return m.shortest().save(kindRows) }

// UnmarshalBinary replaces m with a saved model, which runs on the default backend.
func (m *Model) UnmarshalBinary(data []byte) error {
	var loaded fitted[[]float64]
	if err := loaded.load(data, kindRows); err != nil {
		return err
	}
	*m = *newModel(loaded)
	return nil
}

// MarshalBinary returns m in the kernelnet model format. It fails if the kernel
// is precomputed, or is not one of package kernelmat's.
func (m *ModelOf[T]) MarshalBinary() ([]byte, error) { return m.save(kindSamples) }

// UnmarshalBinary replaces m with a saved model on samples of the same type,
// which runs on the default backend.
func (m *ModelOf[T]) UnmarshalBinary(data []byte) error { return m.load(data, kindSamples) }
