// Package ism reduces dimension with the help of class labels, by the iterative
// spectral method (ISM) of Wu et al. It finds the matrix W with orthonormal
// columns for which the rows of X·W, under a Gaussian kernel, depend most on the
// labels as measured by HSIC. Unlike linear discriminant analysis it finds
// directions in which the classes differ in shape and not in mean.
//
// Columns are centred but not scaled, so standardise those whose units differ.
package ism

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/engine/spectral"
)

// WidthRule is a way of choosing how many directions to keep.
type WidthRule string

const (
	// BySpectrum keeps the eigenvalues of Q above a thousandth of the largest,
	// which is often one fewer than there are classes. It is the default.
	BySpectrum WidthRule = "spectrum"
	// ByVariance keeps as many directions as X has singular values in 90% of their
	// sum, at least two per class and at most the rank of X.
	ByVariance WidthRule = "variance"
)

// Options are the settings of a fit. A field left zero is chosen from the data.
type Options struct {
	// Width is the number of directions to keep, at most the number of columns.
	Width int
	// Rule chooses the width if Width is not set.
	Rule WidthRule
	// Sigma is the kernel's bandwidth. The default maximises the HSIC between the
	// labels and the rows before projection.
	Sigma float64
	// Tolerance is the relative change in the spectrum of Q that ends the
	// iteration. The default is 0.01.
	Tolerance float64
	// MaxIterations bounds the steps. The default is 50.
	MaxIterations int
	// Exact visits every pair of rows at every step. By default the kernel matrix
	// is approximated wherever that is cheaper, and always beyond 8,192 rows.
	Exact bool

	// Seed fixes every random choice.
	Seed uint64
	// MaxMemory is the limit in bytes, the input included. The default is a share
	// of the machine's memory.
	MaxMemory int64
	// Backend does the linear algebra and sets the number of threads.
	Backend backend.Backend
	// Progress is told of each finished step; total is 0, as it is not known.
	Progress func(stage string, done, total int)
}

// Fit finds the projection of the rows of x that depends most on the labels,
// which may be any integers.
func Fit(ctx context.Context, x mat.Matrix, labels []int, opts *Options) (*Model, error) {
	o, err := check.Options(opts)
	if err != nil {
		return nil, err
	}
	if o.Rule != "" && o.Rule != BySpectrum && o.Rule != ByVariance {
		return nil, check.Optionf("unknown width rule %q; use %q or %q", o.Rule, BySpectrum, ByVariance)
	}
	in, err := spectral.NewInput(ctx, x, labels)
	if err != nil {
		return nil, err
	}
	solver, err := o.solver(in)
	if err != nil {
		return nil, err
	}
	moments, err := spectral.Measure(ctx, solver.Backend, in.Rows, in.Classes)
	if err != nil {
		return nil, err
	}
	found, err := solver.Solve(ctx, moments)
	if err != nil {
		return nil, err
	}
	pairs := float64(in.Rows.Rows-1) * float64(in.Rows.Rows-1)
	floats.Scale(1/(pairs*found.Sigma*found.Sigma), found.Spectrum)
	m := Model{mean: in.Mean, w: dense.Transpose(found.Directions), summary: Summary{
		Sigma:       found.Sigma * in.Unit,
		Width:       found.Directions.Rows,
		HSIC:        found.Objective / pairs,
		Iterations:  found.Steps,
		Stop:        Stop(found.Stop),
		KernelError: found.Residual,
		Spectrum:    found.Spectrum,
	}}
	return m.WithBackend(solver.Backend), nil
}

// solver checks the settings against the data.
func (o *Options) solver(in *spectral.Input) (*spectral.Solver, error) {
	n, cols := in.Rows.Rows, in.Rows.Cols
	switch {
	case in.Constant:
		return nil, check.Inputf("every column is constant, so no direction tells the classes apart; " +
			"pass columns that vary")
	case o.Width > cols:
		return nil, check.Optionf("the width is %d but there are only %d columns; ask for at most that many",
			o.Width, cols)
	case o.Sigma != 0 && math.Abs(math.Log10(o.Sigma/in.Unit)) > 50:
		return nil, check.Optionf("%s is %v but the rows are about %.1g apart; "+
			"give a value of that order, or leave it unset", check.Option("Sigma"), o.Sigma, in.Unit)
	}
	s := &spectral.Solver{
		Backend:    auto.Or(o.Backend),
		Sigma:      o.Sigma / in.Unit,
		Width:      o.Width,
		BySpectrum: o.Rule != ByVariance,
		Discard:    spectral.ExactRank,
		Tolerance:  cmp.Or(o.Tolerance, spectral.DefaultTolerance),
		MaxSteps:   cmp.Or(o.MaxIterations, spectral.DefaultSteps),
		Seed:       o.Seed,
	}
	if o.Progress != nil {
		s.Stepped = func(steps int) { o.Progress("spectral steps", steps, 0) }
	}
	need := spectral.Workspace(n, cols, in.Classes.Count(), s.Backend.Threads())
	if o.Exact {
		s.Route = spectral.Exact
		need += spectral.ExactCopies * memory.Floats(n, min(n, cols))
	}
	budget := memory.NewBudget(o.MaxMemory, in.Rows.Bytes())
	err := budget.Reserve(need, "the spectral method", "raise the limit, or use fewer columns")
	s.Spare = spectral.Spare(budget)
	return s, err
}
