package estimator

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/engine/traits"
	"github.com/kernelnet/kernelnet/kernelmat"
	"github.com/kernelnet/kernelnet/svm"
)

var svmOnRows = newMethod(fitSVM, describeSVM)

func fitSVM(ctx context.Context, x mat.Matrix, p *Problem) (*svm.Model, error) {
	p.SVM.Kernel, _ = p.Kernel.(kernelmat.Vector)
	if p.Labels == nil {
		return svm.FitRegression(ctx, x, p.Values, &p.SVM)
	}
	return svm.Fit(ctx, x, p.Labels, &p.SVM)
}

func svmOn[T any]() Method {
	return newMethod(func(ctx context.Context, x []T, p *Problem) (*svm.ModelOf[T], error) {
		kernel := p.Kernel.(kernelmat.Kernel[T])
		if p.Labels == nil {
			return svm.FitRegressionOf(ctx, kernel, x, p.Values, &p.SVM)
		}
		return svm.FitOf(ctx, kernel, x, p.Labels, &p.SVM)
	}, describeSVM)
}

// OfSVM returns the estimator of an SVM that was trained elsewhere.
func OfSVM(m *svm.Model) Estimator {
	return adapter[mat.Matrix, *svm.Model]{m, m.Classes(), describeSVM[*svm.Model], m.HasProbabilities()}
}

func describeSVM[M interface {
	Summary() svm.Summary
	HasProbabilities() bool
	Kernel() K
}, K any](m M) Description {
	fit := m.Summary()
	d := Description{Kernel: fmt.Sprint(m.Kernel()), Probabilities: m.HasProbabilities()}
	d.Values = map[string]float64{"support_vectors": float64(fit.SupportVectors)}
	d.addNonZero(map[string]float64{
		"c": fit.C, "epsilon": fit.Epsilon, "iterations": float64(fit.Iterations), "objective": fit.Objective,
		"kkt_gap": fit.Gap,
	})
	if t := traits.Of(m.Kernel()); t.Name == "gaussian" {
		d.Values["sigma"], d.Values["gamma"] = t.Sigma(), 1/(2*t.Sigma()*t.Sigma())
	}
	if !fit.Converged {
		d.Notes.Addf("the solver stopped at its iteration limit before converging; standardise the columns, or lower %s",
			check.Option("C"))
	}
	if fit.Indefinite {
		d.Notes.Addf("the kernel is not positive semidefinite on this data, so the solution may be only a local one")
	}
	return d
}
