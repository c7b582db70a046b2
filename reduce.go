package kernelnet

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/traits"
	"github.com/kernelnet/kernelnet/internal/front/estimator"
	"github.com/kernelnet/kernelnet/internal/front/folds"
	"github.com/kernelnet/kernelnet/ism"
	"github.com/kernelnet/kernelnet/kernelmat"
	"github.com/kernelnet/kernelnet/reduce"
)

// ReduceOptions are the settings of [KernelPCA], [KernelCCA] and [ISM]. Nil options work.
type ReduceOptions struct {
	// Components is the number of coordinates. By default ISM chooses, and the others give 2.
	Components int
	// Kernel is Gaussian by default, and must be for ISM. A bandwidth of zero is chosen.
	Kernel kernelmat.Vector
	// Exact keeps kernel PCA from taking landmarks, as in [reduce.Options].
	Exact bool
	// Rule is how ISM chooses the number of coordinates.
	Rule ism.WidthRule
	// NoScale leaves numbers in their own units.
	NoScale bool
	// Ignore, Categorical, Numeric, Seed, MaxMemory, Backend and Progress are as in [Options].
	Ignore, Categorical, Numeric []string
	Seed                         uint64
	MaxMemory                    int64
	Backend                      backend.Backend
	Progress                     func(stage string, done, total int)
}

func (o *ReduceOptions) columns() *dataset.EncoderOptions {
	return &dataset.EncoderOptions{
		Ignore: o.Ignore, Categorical: o.Categorical, Numeric: o.Numeric, MaxMemory: o.MaxMemory,
		NoScale: o.NoScale || traits.NeedsOwnUnits(o.Kernel), KeepConstant: o.NoScale,
	}
}

// settings returns those of package reduce, with the kernel's columns found by name.
func (o *ReduceOptions) settings(s *unlabelledSample) (*reduce.Options, error) {
	bound, err := (&estimator.Input{Kind: estimator.Rows, Encoder: s.encoder}).Bind(o.Kernel)
	kernel, _ := bound.(kernelmat.Vector)
	return &reduce.Options{Components: o.Components, Kernel: kernel, Exact: o.Exact, Seed: o.Seed, MaxMemory: o.MaxMemory, Backend: o.Backend}, err
}

// model returns that of a fitted reduction, with notes of what was changed or dropped.
func (o *ReduceOptions) model(s *unlabelledSample, method Method, fitted *reduce.Model) *Model {
	m := s.model(method, estimator.ReduceTask, estimator.OfReduction(fitted), o.Backend)
	if !o.NoScale && o.columns().NoScale {
		m.notes.Addf("the columns keep their units, in which the kernel measures them")
	}
	if n := fitted.Components(); n < o.Components || o.Components == 0 && n < 2 {
		m.notes.Addf("there is nothing left to find after component %d, so there are no more", n)
	}
	return m
}

// KernelPCA learns the principal components of the rows of t in a kernel's feature space,
// as [reduce.PCA] does. [Model.Transform] gives them, as the columns z1, z2, ….
func KernelPCA(ctx context.Context, t *dataset.Table, opts *ReduceOptions) (*Model, error) {
	o, err := check.Options(opts)
	if err != nil {
		return nil, err
	}
	s, err := drawUnlabelled(t, o.columns(), reduce.SampleRows, o.Seed)
	if err != nil {
		return nil, err
	}
	settings, err := o.settings(&s)
	if err != nil {
		return nil, err
	}
	fitted, err := reduce.PCA(ctx, s.x, settings)
	if err != nil {
		return nil, err
	}
	m, summary := o.model(&s, "kpca", fitted), fitted.Summary()
	m.notes.Addf("kpca with %v: the eigenvalues %.4g hold %.1f%% of the variance in feature space",
		fitted.Kernels()[0], summary.Eigenvalues, 100*floats.Sum(summary.Explained))
	if len(s.rows) < s.whole {
		m.notes.Addf("the components and their eigenvalues are those of a sample of %d rows", len(s.rows))
	}
	if summary.Unconverged {
		m.notes.Addf("the eigensolver stopped at its limit, so the components are approximate; a wider kernel separates them better")
	}
	return m, nil
}

// KernelCCA learns the most correlated functions of two sets of columns, as [reduce.CCA] does. A nil first
// set is all the other columns. [Model.Transform] gives z1, z2, … of the first, and v1, v2, … of the second.
func KernelCCA(ctx context.Context, t *dataset.Table, first, second []string, opts *ReduceOptions) (*Model, error) {
	o, err := check.Options(opts)
	if err != nil {
		return nil, err
	}
	if t == nil {
		return nil, folds.ErrNoRows
	}
	side := map[string]int{}
	for i, names := range [2][]string{first, second} {
		for _, name := range names {
			column, err := t.Column(name)
			if err != nil {
				return nil, err
			}
			if other, twice := side[column.Name]; twice && other != i {
				return nil, check.Optionf("column %s is in both sets; keep it in one", check.Column(column.Name))
			}
			side[column.Name] = i
		}
	}
	columns := o.columns()
	if first != nil {
		columns.Use = slices.Concat(first, second)
	}
	s, err := drawUnlabelled(t, columns, reduce.SampleRows, o.Seed)
	if err != nil {
		return nil, err
	}
	var sets [2][]int
	for _, in := range s.encoder.Inputs() {
		sets[side[in.Name]] = append(sets[side[in.Name]], dense.Span(in.Offset, in.Offset+in.Width)...)
	}
	if sets[0] == nil || sets[1] == nil {
		return nil, check.Optionf("kernel CCA needs two sets of columns, and one has none that can be used")
	}
	// The kernel sees one set at a time, so it cannot name the table's columns.
	settings := &reduce.Options{Components: o.Components, Kernel: o.Kernel, Seed: o.Seed, MaxMemory: o.MaxMemory, Backend: o.Backend}
	fitted, err := reduce.CCA(ctx, s.x, sets[0], sets[1], settings)
	if err != nil {
		return nil, err
	}
	m := o.model(&s, "kcca", fitted)
	m.notes.Addf("kcca: on held-out rows the pairs of coordinates have the correlations %.3f", fitted.Summary().Correlations)
	return m, nil
}

// ISM learns the linear projection that depends most on a label, as package ism does. The label has a cell
// for each row of t, and numbers are cut at their quantiles. [Model.Transform] gives z1, z2, …, and needs no label.
func ISM(ctx context.Context, t *dataset.Table, label *dataset.Target, opts *ReduceOptions) (*Model, error) {
	o, err := check.Options(opts)
	if err != nil {
		return nil, err
	}
	gaussian, ok := o.Kernel.(kernelmat.Gaussian)
	switch {
	case o.Kernel != nil && !ok:
		return nil, check.Optionf("the method ism uses the Gaussian kernel, not %v", o.Kernel)
	case t == nil || label == nil:
		return nil, check.Inputf("the method ism needs a table and its label")
	}
	columns := o.columns()
	columns.Label = label.Name
	encoder, err := dataset.NewEncoder(t, columns)
	if err != nil {
		return nil, err
	}
	x, err := encoder.Encode(t, nil)
	if err != nil {
		return nil, err
	}
	var notes check.Notes
	classes := label.Labels
	if classes == nil {
		classes = folds.QuantileClasses(label.Values)
		notes.Addf("the method ism needs classes, so the label is cut at its quantiles into %d", slices.Max(classes)+1)
	}
	if o.Components > encoder.Width() {
		return nil, check.Optionf("%s is %d, but there are only %d input columns", check.Option("ReduceOptions.Components"), o.Components, encoder.Width())
	}
	fitted, err := ism.Fit(ctx, x, classes, &ism.Options{
		Width: o.Components, Rule: o.Rule, Sigma: gaussian.Sigma,
		Seed: o.Seed, MaxMemory: o.MaxMemory, Backend: o.Backend, Progress: o.Progress,
	})
	if err != nil {
		return nil, err
	}
	s := fitted.Summary()
	notes.Addf("ism: width %d, σ = %.3g, HSIC = %.3g, %d iterations (stopped by: %s)", s.Width, s.Sigma, s.HSIC, s.Iterations, s.Stop)
	m := (&unlabelledSample{encoder: encoder, whole: t.Len()}).model("ism", estimator.ReduceTask, estimator.OfISM(fitted), o.Backend)
	m.notes = notes
	return m, nil
}
