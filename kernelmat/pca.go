package kernelmat

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/simd"
)

// PCAOptions tunes [FitPCA]. A zero field means automatic.
type PCAOptions struct {
	// Components is the number of components, 2 by default.
	Components int
	// Seed starts the iterative eigensolver.
	Seed uint64
	// MaxMemory is the limit in bytes, the source's rows included.
	MaxMemory int64
}

// PCA is principal component analysis in a kernel's feature space: the leading
// terms of the kernel's eigen-expansion on the training samples.
type PCA struct {
	values    []float64
	vectors   blas64.General // unit eigenvectors of H·K·H, in rows
	offsets   []float64      // each eigenvector's product with the column means of K
	total     float64
	converged bool
}

// FitPCA finds the leading components of a symmetric source. Beyond a few
// hundred samples it iterates over the tiles, and needs no n×n matrix.
func FitPCA(ctx context.Context, src *Source, opts *PCAOptions) (*PCA, error) {
	if err := src.requireSymmetric("kernel PCA"); err != nil {
		return nil, err
	}
	o := *cmp.Or(opts, &PCAOptions{})
	n, count := src.rows, cmp.Or(o.Components, min(2, src.rows))
	if count < 1 || count > n {
		return nil, check.Optionf("%d components were asked of %d samples; ask for 1 to %[2]d", count, n)
	}
	solve, need := leadingByKrylov, krylovMemory(n, count, src.be.Threads())
	if n <= krylovSize(count) {
		solve, need = leadingByDense, eigenCopies*memory.Floats(n, n)
	}
	what := fmt.Sprintf("kernel PCA with %d components of %d samples", count, n)
	budget := memory.NewBudget(o.MaxMemory, src.input)
	if err := budget.Reserve(need, what, "ask for fewer components, or raise the limit"); err != nil {
		return nil, err
	}
	if costly := src.slow || src.tileSide == wideTile; costly && memory.Floats(n, n) <= budget.Free() {
		var err error
		if src, err = src.stored(ctx, o.MaxMemory); err != nil {
			return nil, err
		}
	}
	eigen, err := solve(ctx, src, count, o.Seed)
	if err != nil {
		return nil, err
	}
	trace := floats.Sum(src.diagonal)
	if err := (Mercer{eigen.smallest, max(eigen.values[0], trace)}).Err(); err != nil {
		return nil, err
	}
	means, err := src.multiply(ctx, dense.Of(1, n, slices.Repeat([]float64{1 / float64(n)}, n)))
	if err != nil {
		return nil, err
	}
	p := &PCA{eigen.values, eigen.vectors, make([]float64, count), max(0, trace-floats.Sum(means.Data)), eigen.converged}
	for c := range count {
		v := dense.Row(p.vectors, c)
		if p.values[c] <= eigenNoise*trace {
			p.values[c] = 0
		}
		if -floats.Min(v) > floats.Max(v) {
			floats.Scale(-1, v)
		}
		p.offsets[c] = simd.Dot(v, means.Data)
	}
	return p, nil
}

// Eigenvalues returns the leading eigenvalues of H·K·H in descending order. As in
// scikit-learn, they are not divided by the number of samples.
func (p *PCA) Eigenvalues() []float64 { return slices.Clone(p.values) }

// Explained returns each component's share of the variance in feature space.
func (p *PCA) Explained() []float64 {
	shares := make([]float64, len(p.values))
	for c, v := range p.values {
		if v > 0 {
			shares[c] = v / max(p.total, v)
		}
	}
	return shares
}

// Converged reports whether the eigensolver ended before its limit.
func (p *PCA) Converged() bool { return p.converged }

// Scores returns the coordinates of the training samples. The largest in each
// column is positive. Components beyond the rank of the data are zero.
func (p *PCA) Scores() *mat.Dense {
	scores := dense.Clone(p.vectors)
	for c, v := range p.values {
		scaleOrClear(dense.Row(scores, c), math.Sqrt(v))
	}
	return dense.Mat(dense.Transpose(scores))
}

// Transform returns the coordinates of new samples, given a source of the same
// kernel between them (x) and the training samples (y).
func (p *PCA) Transform(ctx context.Context, cross *Source) (*mat.Dense, error) {
	if cross == nil || cross.cols != p.vectors.Cols {
		return nil, check.Inputf("the source must have a column for each of the %d training samples; pass them as its y",
			p.vectors.Cols)
	}
	scores, err := cross.multiply(ctx, p.vectors)
	if err != nil {
		return nil, err
	}
	for c, v := range p.values {
		floats.AddConst(-p.offsets[c], dense.Row(scores, c))
		scaleOrClear(dense.Row(scores, c), inverseNorm(v))
	}
	return dense.Mat(dense.Transpose(scores)), nil
}

// scaleOrClear scales v without making negative zeros.
func scaleOrClear(v []float64, factor float64) {
	if floats.Scale(factor, v); factor == 0 {
		clear(v)
	}
}

// stored returns a source that reads the values of s from memory.
func (s *Source) stored(ctx context.Context, maxMemory int64) (*Source, error) {
	k, err := s.Dense(ctx, maxMemory)
	if err != nil {
		return nil, err
	}
	stored := *s
	stored.tileSide, stored.slow, stored.bounded = narrowTile, false, true
	stored.block = storedView(k.RawMatrix()).block
	return &stored, nil
}
