package svm

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/kernelmat"
	"github.com/kernelnet/kernelnet/svm/internal/smo"
)

// FitOneClass fits the one-class SVM of Schölkopf and others (2001), scaled as LIBSVM's is.
// [Model.Predict] gives its decision value, which is negative outside the region of the rows.
//
// At most the share nu of the rows lie outside, and at least that share are support vectors.
// Zero means 0.5. A bandwidth that is left open is LIBSVM's, γ = 1/columns.
func FitOneClass(ctx context.Context, data mat.Matrix, nu float64, opts *Options) (*Model, error) {
	opts, err := opts.withDefaults()
	switch nu = cmp.Or(nu, 0.5); {
	case err != nil:
		return nil, err
	case !(nu > 0 && nu < 1):
		return nil, check.Optionf("%s is %v; give a share between 0 and 1", check.Option("Nu"), nu)
	case opts.C != 0 || opts.Epsilon != 0 || opts.Probability || opts.Balanced || len(opts.ClassWeights)+len(opts.Weights) > 0:
		return nil, check.Optionf("a one-class SVM has no cost, epsilon, probabilities or weights; leave them unset")
	}
	x, err := readNumbers(data, opts.Kernel, opts.MaxMemory)
	if err != nil {
		return nil, err
	}
	n, columns := data.Dims()
	t, err := newTask(opts, n, x.bytes(), func(t *task, rows int) error {
		t.starts = []int{0, rows}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if kernelmat.NeedsBandwidth(t.Kernel) {
		t.Kernel = kernelmat.WithBandwidth(t.Kernel, math.Sqrt(float64(columns)/2))
	}
	if _, err := t.chooseKernel(x.matrix()); err != nil {
		return nil, err
	}
	k, err := x.gram(ctx, t.Kernel, t.order, t.Backend, t.budget)
	if err != nil {
		return nil, err
	}
	newSolver := smo.New
	if k.subset != nil && n > 3*smo.SubsetSize { // most rows move only once, so keeping them would not pay
		newSolver = smo.NewNested
	}
	solutions := make([]solution, 1)
	err = t.share(ctx, 1, k.bytes, newSolver, func(w *worker, _ int) (err error) {
		w.use(k, t.parts()[0])
		solutions[0], err = t.solveOneClass(ctx, w, nu)
		return err
	})
	if err != nil {
		return nil, err
	}
	m, rows, err := t.assemble(t.parts(), solutions)
	if err != nil {
		return nil, err
	}
	m.summary.Nu = nu
	vectors, err := x.support(t.Kernel, rows, t.Backend)
	if err != nil {
		return nil, err
	}
	return newModel(fitted[[]float64]{*m, vectors}), nil
}

// solveOneClass minimises ½αᵀKα subject to Σα = νn and 0 ≤ α ≤ 1. With α = start + β for any
// start that meets those, this is the solver's problem with y = −K·start.
func (t *task) solveOneClass(ctx context.Context, w *worker, nu float64) (s solution, err error) {
	dual := t.problem(t.parts()[0])
	start, total := make([]float64, len(dual.Y)), nu*float64(len(dual.Y))
	for i := range start {
		start[i] = max(0, min(total-float64(i), 1))
		dual.Lower[i], dual.Upper[i] = -start[i], 1-start[i]
	}
	used := int(math.Ceil(total))
	if err := w.matrix.AddRows(ctx, dual.Y, dense.Span(0, used), start[:used]); err != nil {
		return s, err
	}
	floats.Scale(-1, dual.Y)
	if s.Result, err = w.solver.Solve(ctx, dual); err != nil {
		return s, err
	}
	s.Objective -= floats.Dot(start, dual.Y) / 2
	for i, beta := range w.solver.Beta() {
		if alpha := start[i] + beta; alpha > 0 {
			s.positions, s.beta = append(s.positions, i), append(s.beta, alpha)
		}
	}
	return s, nil
}
