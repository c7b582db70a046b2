package reduce

import (
	"context"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/kernelmat"
)

const (
	exactRows    = 2048 // up to which every row is a landmark
	pcaLandmarks = 384
)

// PCA finds the principal components of the rows of x in a kernel's feature space. It is exact up to
// 2,048 rows. Each component's sign makes the training coordinate of the largest size positive.
func PCA(ctx context.Context, x mat.Matrix, opts *Options) (*Model, error) {
	rows, o, err := prepare(x, opts)
	if err != nil {
		return nil, err
	}
	p := part{columns: dense.Span(0, rows.Cols)}
	if p.kernel, err = kernelmat.ChooseBandwidth(o.Kernel, dense.Mat(rows), o.Seed, o.Backend); err != nil {
		return nil, err
	}
	fit := exactPCA
	if rows.Rows > exactRows && !o.Exact {
		fit = landmarkPCA
	}
	summary, err := fit(ctx, rows, &p, o)
	if err != nil {
		return nil, err
	}
	z, err := p.settle(ctx, o.Backend, rows)
	if err != nil {
		return nil, err
	}
	for c := range z.Rows {
		p.scale(c, sign(dense.Row(z, c)))
	}
	n, _ := x.Dims()
	floats.Scale(float64(n)/float64(rows.Rows), summary.Eigenvalues)
	return &Model{rows.Cols, []part{p}, summary, o.Backend}, nil
}

func exactPCA(ctx context.Context, rows blas64.General, p *part, o *Options) (s Summary, err error) {
	source, err := kernelmat.NewSource(p.kernel, dense.Mat(rows), nil, o.Backend)
	if err != nil {
		return s, err
	}
	pca, err := kernelmat.FitPCA(ctx, source, &kernelmat.PCAOptions{Components: o.Components, Seed: o.Seed, MaxMemory: o.MaxMemory})
	if err != nil {
		return s, err
	}
	count := floats.Count(func(v float64) bool { return v > 0 }, pca.Eigenvalues())
	if count == 0 {
		return s, errConstant
	}
	s = Summary{Eigenvalues: pca.Eigenvalues()[:count], Explained: pca.Explained()[:count], Unconverged: !pca.Converged()}
	p.landmarks, p.weights = dense.Clone(rows), dense.Rows(dense.Transpose(pca.Scores().RawMatrix()), 0, count)
	for c, v := range s.Eigenvalues {
		floats.Scale(1/v, dense.Row(p.weights, c))
	}
	return s, nil
}

func landmarkPCA(ctx context.Context, rows blas64.General, p *part, o *Options) (s Summary, err error) {
	const rounding = 1e-10
	few := dense.Gather(rows, seed.Sample(seed.Stream(o.Seed, 2), rows.Rows, mercerRows))
	if err := checkMercer(ctx, few, p.kernel, o); err != nil {
		return s, err
	}
	f, err := newFeatures(ctx, rows, *p, max(pcaLandmarks, 2*o.Components), o)
	if err != nil {
		return s, err
	}
	scatter := f.products(o.Backend, f, 0, rows.Rows)
	values, err := parallel.EigenSym(ctx, o.Backend, scatter)
	if err != nil {
		return s, err
	}
	n := float64(rows.Rows)
	count := min(o.Components, floats.Count(func(v float64) bool { return v > rounding*n*f.trace }, values))
	if count == 0 {
		return s, errConstant
	}
	f.along(o.Backend, dense.Rows(scatter, 0, count))
	*p = f.part
	total, err := variance(ctx, rows, p.kernel, o)
	s.Eigenvalues = values[:count]
	s.Explained = floats.ScaleTo(make([]float64, count), 1/max(n*total, floats.Sum(values)), s.Eigenvalues)
	return s, err
}

func checkMercer(ctx context.Context, rows blas64.General, k kernelmat.Vector, o *Options) error {
	source, err := kernelmat.NewSource(k, dense.Mat(rows), nil, o.Backend)
	if err != nil {
		return err
	}
	mercer, err := kernelmat.CheckMercer(ctx, source, o.MaxMemory)
	if err != nil {
		return err
	}
	return mercer.Err()
}

// variance estimates that of the rows in feature space, as half the squared distance of random pairs.
func variance(ctx context.Context, rows blas64.General, k kernelmat.Vector, o *Options) (float64, error) {
	order := seed.Stream(o.Seed, 3).Perm(rows.Rows)
	var sum float64
	for i, row := range order {
		a, b := dense.Row(rows, row), dense.Row(rows, order[(i+1)%len(order)])
		sum += k.Eval(a, a) - k.Eval(a, b)
	}
	return sum / float64(len(order)), ctx.Err()
}
