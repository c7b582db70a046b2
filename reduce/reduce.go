// Package reduce gives each row a few coordinates in a kernel's feature space, by kernel PCA or kernel
// CCA, and keeps the projection for new rows. For a projection that follows a label, see package ism.
//
// A fit learns from a sample of the rows, through landmarks, so projecting all of them takes linear time.
// Columns are not scaled, so standardise those whose units differ.
package reduce

import (
	"context"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/engine/algebra"
	"github.com/kernelnet/kernelnet/internal/engine/sample"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// SampleRows is the most rows that a fit learns from.
const SampleRows = 20000

// Options are the settings of a fit. A field left zero is chosen from the data.
type Options struct {
	// Components is the number of coordinates, 2 by default. Any along which the rows do not vary is dropped.
	Components int
	// Kernel is Gaussian by default. A bandwidth of zero is the median distance between rows.
	Kernel kernelmat.Vector
	// Exact makes every row of the sample a landmark of [PCA], whose time is then quadratic in them.
	Exact bool

	// Seed fixes every random choice.
	Seed uint64
	// MaxMemory is the limit in bytes, the input included. The default is a share
	// of the machine's memory.
	MaxMemory int64
	// Backend does the linear algebra and sets the number of threads.
	Backend backend.Backend
}

var errConstant = check.Inputf("the kernel sees all the rows as one point, so there is nothing to project; pass columns that vary")

// prepare checks the arguments of a fit, fills in the options, and returns the sample of the rows.
func prepare(x mat.Matrix, opts *Options) (blas64.General, *Options, error) {
	o, err := check.Options(opts)
	if err != nil {
		return blas64.General{}, nil, err
	}
	rows, err := check.Matrix("x", x)
	if err != nil {
		return rows, nil, err
	}
	if o.Components > rows.Rows {
		return rows, nil, check.Optionf("%d components were asked of %d rows; ask for at most %[2]d", o.Components, rows.Rows)
	}
	if o.Backend = auto.Or(o.Backend); o.Components == 0 {
		o.Components = min(2, rows.Rows)
	}
	if rows.Rows > SampleRows {
		rows = dense.Gather(rows, seed.Sample(seed.Stream(o.Seed), rows.Rows, SampleRows))
	}
	return rows, o, nil
}

// features are the Nyström features of some rows: φ(x) = L⁻¹·k(landmarks, x), less their mean.
type features struct {
	part
	root   blas64.General // L, the Cholesky factor of the landmarks' kernel matrix
	kernel blas64.General // k(landmarks, x) for each row, less its mean
	trace  float64        // the mean of k(x, x)
}

// newFeatures chooses at most rank landmarks by pivots, among a pool of the rows.
func newFeatures(ctx context.Context, rows blas64.General, p part, rank int, o *Options) (*features, error) {
	need := 2*memory.Floats(rows.Rows, rows.Cols) + memory.Floats(rows.Rows+sample.PoolRows+4*rank, min(rank, rows.Rows))
	if err := memory.Check(need, o.MaxMemory, "the projection", "raise the limit, or use fewer rows"); err != nil {
		return nil, err
	}
	pool := seed.Sample(seed.Stream(o.Seed, 1), rows.Rows, sample.PoolRows)
	source, err := kernelmat.NewSource(p.kernel, dense.Mat(dense.Gather(rows, pool)), nil, o.Backend)
	if err != nil {
		return nil, err
	}
	pivots, root, err := sample.Pivots(ctx, pool, source, rank)
	if err != nil {
		return nil, err
	}
	if len(pivots) == 0 {
		return nil, errConstant
	}
	p.landmarks = dense.Gather(rows, pivots)
	k, err := kernelmat.CrossGram(ctx, p.kernel, dense.Mat(rows), dense.Mat(p.landmarks), o.Backend)
	if err != nil {
		return nil, err
	}
	algebra.CentreColumns(k.RawMatrix())
	return &features{p, root, k.RawMatrix(), floats.Sum(source.Diagonal()) / float64(len(pool))}, nil
}

// products returns Φᵀ·Ψ over the rows from lo to hi-1, for the features Φ of f and Ψ of g.
func (f *features) products(be backend.Backend, g *features, lo, hi int) blas64.General {
	c := dense.New(f.kernel.Cols, g.kernel.Cols)
	if f == g {
		be.Gram(blas.Trans, 1, dense.Rows(f.kernel, lo, hi), 0, c)
	} else {
		be.Gemm(blas.Trans, blas.NoTrans, 1, dense.Rows(f.kernel, lo, hi), dense.Rows(g.kernel, lo, hi), 0, c)
	}
	be.SolveTriangular(blas.Left, blas.NoTrans, f.root, c)
	be.SolveTriangular(blas.Right, blas.Trans, g.root, c)
	return c
}

// along sets the weights that give the features' coordinates along the rows of directions.
func (f *features) along(be backend.Backend, directions blas64.General) {
	w := dense.Transpose(directions)
	be.SolveTriangular(blas.Left, blas.Trans, f.root, w)
	f.weights = dense.Transpose(w)
}

// settle centres the coordinates of the training rows, and returns them with a row for each component.
func (p *part) settle(ctx context.Context, be backend.Backend, rows blas64.General) (z blas64.General, err error) {
	p.offsets = make([]float64, p.weights.Rows)
	if err := p.prepare(be); err != nil {
		return z, err
	}
	z = dense.New(rows.Rows, p.weights.Rows)
	if err := p.transform(ctx, be, z, rows); err != nil {
		return z, err
	}
	p.offsets = dense.ColumnMeans(z)
	algebra.CentreColumns(z)
	return dense.Transpose(z), nil
}

// scale multiplies a component by a factor.
func (p *part) scale(c int, factor float64) {
	floats.Scale(factor, dense.Row(p.weights, c))
	p.offsets[c] *= factor
}

// sign returns the factor that makes the largest of some coordinates positive.
func sign(z []float64) float64 {
	const tie = 1e-9 // on symmetric data, the first of the largest decides
	largest := max(floats.Max(z), -floats.Min(z))
	for _, v := range z {
		if v >= (1-tie)*largest {
			return 1
		} else if -v >= (1-tie)*largest {
			return -1
		}
	}
	return 1
}
