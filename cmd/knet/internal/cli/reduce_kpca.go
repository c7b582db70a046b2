package cli

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/front/estimator"
	"github.com/kernelnet/kernelnet/internal/front/structured"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// reduceByKPCA projects every row of t. The label only colours the plot.
func (a *app) reduceByKPCA(ctx context.Context, t *dataset.Table, f *reduceFlags) (r reduction, err error) {
	kernel, err := f.kernel.parse()
	if err != nil {
		return r, err
	}
	if int(f.dims) > t.Len() {
		return r, check.Optionf("--dims is %d, but there are only %d rows", f.dims, t.Len())
	}
	read := f.read
	var target *dataset.Target
	if names := t.Names(); !f.noLabel && (len(names) > 1 || read.label != "") {
		label, err := t.Column(cmp.Or(read.label, names[len(names)-1]))
		if err != nil {
			return r, err
		}
		read.ignore = append(slices.Clip(read.ignore), label.Name)
		a.notef("left out %s as the label; --no-label uses every column", cell.Quote(label.Name))
		if f.plot != "" {
			if _, target, err = a.labelled(t, &read); err != nil {
				return r, err
			}
		}
	}
	used, _, err := structured.Columns(t, read.ignore)
	if err != nil {
		return r, err
	}
	if kernel = impliedKernel(t, kernel, f.text, used, &read); estimator.KindOf(kernel) == estimator.Rows && f.text == "" && !t.IsSparse() {
		vector, _ := kernel.(kernelmat.Vector)
		a.progress("finding the components", 0, 0)
		m, err := kernelnet.KernelPCA(ctx, t, a.reduceOptions(f, &read, vector))
		if err != nil {
			return r, err
		}
		r, err = a.project(ctx, m, t)
		r.target = target
		return r, err
	}
	if f.save != "" {
		return r, check.Optionf("--save needs a kernel on a table's columns, not on strings, graphs or sparse rows")
	}
	src, kernel, err := a.kernelSource(t, kernel, f.text, &read)
	if err != nil {
		return r, err
	}
	a.progress("finding the components", 0, 0)
	pca, err := kernelmat.FitPCA(ctx, src, &kernelmat.PCAOptions{Components: int(f.dims), Seed: a.seed, MaxMemory: a.maxMemory})
	if err != nil {
		return r, err
	}
	a.notef("kpca with %v: the eigenvalues %.4g hold %.1f%% of the variance in feature space",
		kernel, pca.Eigenvalues(), 100*floats.Sum(pca.Explained()))
	if !pca.Converged() {
		a.notef("the eigensolver stopped at its limit, so the components are approximate; a wider kernel separates them better")
	}
	return reduction{z: pca.Scores(), target: target}, nil
}
