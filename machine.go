package kernelnet

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/kernelmat"
	"github.com/kernelnet/kernelnet/svm"
)

// machine is the estimator of SVM on rows.
type machine struct{ *svm.Model }

func machineOptions(p *problem, o *Options) *svm.Options {
	return &svm.Options{
		C: o.C, Epsilon: o.Epsilon, Probability: o.Probability, ClassWeights: p.classWeights, Balanced: o.Balanced,
		Seed: o.Seed, MaxMemory: o.MaxMemory, Backend: o.Backend, Progress: o.Progress,
	}
}

func fitMachine(ctx context.Context, p *problem, o *Options) (_ estimator, err error) {
	settings := machineOptions(p, o)
	settings.Kernel = p.kernel.(kernelmat.Vector)
	// The SVM's cache grows to its limit, which does not cover its input.
	settings.MaxMemory = max(1, memory.Limit(o.MaxMemory)-int64(memory.Floats(p.rows.Dims())))
	var m machine
	if p.labels != nil {
		m.Model, err = svm.Fit(ctx, p.rows, p.labels, settings)
	} else {
		m.Model, err = svm.FitRegression(ctx, p.rows, p.values, settings)
	}
	return m, err
}

func loadMachine(data []byte) (estimator, error) {
	m := machine{new(svm.Model)}
	return m, m.UnmarshalBinary(data)
}

func (m machine) predict(ctx context.Context, s samples, _ Spread) (*Predictions, error) {
	return predictWith[mat.Matrix](ctx, m.Model, s.rows, m.HasProbabilities())
}

func (m machine) predictRow(row []float64) (Prediction, error) {
	return predictRowWith(m.Model, row, m.HasProbabilities())
}

func (m machine) shape() (int, []int)                      { return m.Columns(), m.Classes() }
func (m machine) withBackend(be backend.Backend) estimator { return machine{m.WithBackend(be)} }
func (m machine) unwrap() any                              { return m.Model }
func (m machine) describe(s *Summary)                      { describeMachine(s, m.Model, m.Kernel()) }

// machineOf is the estimator of SVM on strings or graphs.
type machineOf[T any] struct{ *svm.ModelOf[T] }

func fitMachineOf[T any](ctx context.Context, p *problem, o *Options) (_ estimator, err error) {
	kernel, objects := p.kernel.(kernelmat.Kernel[T]), p.objects.([]T)
	var m machineOf[T]
	if p.labels != nil {
		m.ModelOf, err = svm.FitOf(ctx, kernel, objects, p.labels, machineOptions(p, o))
	} else {
		m.ModelOf, err = svm.FitRegressionOf(ctx, kernel, objects, p.values, machineOptions(p, o))
	}
	return m, err
}

func loadMachineOf[T any](data []byte) (estimator, error) {
	m := machineOf[T]{new(svm.ModelOf[T])}
	return m, m.UnmarshalBinary(data)
}

func (m machineOf[T]) predict(ctx context.Context, s samples, _ Spread) (*Predictions, error) {
	return predictWith(ctx, m.ModelOf, s.objects.([]T), m.HasProbabilities())
}

func (m machineOf[T]) withBackend(be backend.Backend) estimator {
	return machineOf[T]{m.WithBackend(be)}
}

func (m machineOf[T]) shape() (int, []int) { return 0, m.Classes() }
func (m machineOf[T]) unwrap() any         { return m.ModelOf }
func (m machineOf[T]) describe(s *Summary) { describeMachine(s, m.ModelOf, m.Kernel()) }

func describeMachine(s *Summary, m interface {
	Summary() svm.Summary
	HasProbabilities() bool
}, kernel any) {
	fit := m.Summary()
	s.Kernel, s.Probabilities = fmt.Sprint(kernel), m.HasProbabilities()
	s.Values = map[string]float64{"support_vectors": float64(fit.SupportVectors)}
	addNonZero(s.Values, map[string]float64{"c": fit.C, "epsilon": fit.Epsilon, "iterations": float64(fit.Iterations), "objective": fit.Objective})
	if !fit.Converged {
		s.Notes = append(s.Notes, "the solver stopped at its iteration limit before converging; standardise the columns, or lower Options.C")
	}
	if fit.Indefinite {
		s.Notes = append(s.Notes, "the kernel is not positive semidefinite on this data, so the solution may be only a local one")
	}
}
