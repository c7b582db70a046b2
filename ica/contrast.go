package ica

import (
	"context"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/simd"
)

const blockRows = 256

// contrast is the sum of the HSIC between every two sources: at one row, and between
// a row and each kind of its neighbours. With Φ the features of all sources, it is the
// sum of the squares of their covariances, outside the blocks that pair a source with itself.
type contrast struct {
	serial backend.Backend
	white  blas64.General // the rows
	neighbours
	factor
	// metric, if not nil, gives each source's kernel as φᵀ·metric·φ in place of φᵀφ.
	metric []blas64.General

	mean       blas64.General   // of the features, a row for each end
	covariance []blas64.General // of end 0 with each end
	workers    []worker
}

// worker holds one goroutine's sums, and its buffers for end 0 and for another.
type worker struct {
	sum        blas64.General
	products   []blas64.General
	own, other endBlock
}

// endBlock is one end of a block of samples.
type endBlock struct {
	white, features                   blas64.General // the rows, and Φᵀ
	rows, sources, values, pull, work []float64
}

func contrastBytes(sources, rank, ends, threads int) float64 {
	size := sources * rank
	return float64(threads) * (memory.Floats(size, size)*float64(ends) + 5*memory.Floats(size, blockRows))
}

func newContrast(be backend.Backend, white blas64.General, f factor, nb neighbours) *contrast {
	c := &contrast{serial: be.WithThreads(1), white: white, factor: f, neighbours: nb}
	c.workers = make([]worker, parallel.Workers(be.Threads(), (nb.samples+blockRows-1)/blockRows))
	size := white.Cols * f.rank()
	for i := range c.workers {
		c.workers[i].sum = dense.New(nb.ends, size)
		for range nb.ends {
			c.workers[i].products = append(c.workers[i].products, dense.New(size, size))
		}
	}
	c.mean, c.covariance = c.workers[0].sum, c.workers[0].products
	return c
}

// read fills b with one end of the samples from lo to hi-1, and returns it.
func (c *contrast) read(b *endBlock, rotation blas64.General, end, lo, hi int) *endBlock {
	b.white = c.gather(&b.rows, c.white, end, lo, hi)
	sources := dense.Resize(&b.sources, rotation.Rows, hi-lo)
	c.serial.Gemm(blas.NoTrans, blas.Trans, 1, rotation, b.white, 0, sources)
	b.features = dense.Resize(&b.values, c.mean.Cols, hi-lo)
	c.fill(b.features, sources, &b.work)
	return b
}

func columns(a blas64.General, from, count int) blas64.General {
	return dense.Slice(a, 0, a.Rows, from, from+count)
}

// value returns the contrast of the sources white·rotationᵀ. Every term is an
// HSIC with the normaliser n².
func (c *contrast) value(ctx context.Context, rotation blas64.General) (total float64, err error) {
	for _, w := range c.workers {
		clear(w.sum.Data)
		for _, p := range w.products {
			clear(p.Data)
		}
	}
	err = parallel.Blocks(ctx, len(c.workers), c.samples, blockRows, func(i, lo, hi int) {
		c.accumulate(ctx, &c.workers[i], rotation, lo, hi)
	})
	for _, w := range c.workers[1:] {
		floats.Add(c.mean.Data, w.sum.Data)
		for end, p := range w.products {
			floats.Add(c.covariance[end].Data, p.Data)
		}
	}
	for end, p := range c.covariance {
		for k, mean := range dense.Row(c.mean, 0) {
			row, own := dense.Row(p, k), k-k%c.rank()
			simd.Axpy(-mean, dense.Row(c.mean, end), row)
			if end == 0 {
				clear(row[own:])
			} else {
				clear(row[own : own+c.rank()])
			}
		}
		total += c.weigh(p)
	}
	return total, err
}

// accumulate adds the samples from lo to hi-1 to a worker's means and products.
func (c *contrast) accumulate(ctx context.Context, w *worker, rotation blas64.General, lo, hi int) {
	share, own := 1/float64(c.samples), c.read(&w.own, rotation, 0, lo, hi).features
	for end := 0; end < c.ends && ctx.Err() == nil; end++ {
		features, p := own, w.products[end]
		if end > 0 {
			features = c.read(&w.other, rotation, end, lo, hi).features
			c.serial.Gemm(blas.NoTrans, blas.Trans, share, own, features, 1, p)
		}
		for from := c.rank(); from < p.Rows && end == 0; from += c.rank() { // symmetric: the lower blocks will do
			band := dense.Slice(p, from, from+c.rank(), 0, from)
			c.serial.Gemm(blas.NoTrans, blas.Trans, share, dense.Rows(own, from, from+c.rank()), dense.Rows(own, 0, from), 1,
				band)
		}
		for k := range features.Rows {
			dense.Row(w.sum, end)[k] += share * simd.Sum(dense.Row(features, k))
		}
	}
}

// weigh replaces the covariance C with M·C·M, for the block-diagonal metric M,
// and returns the inner product of the two.
func (c *contrast) weigh(p blas64.General) float64 {
	if c.metric == nil {
		return simd.Dot(p.Data, p.Data)
	}
	r := c.rank()
	left, both := dense.Resize(&c.workers[0].own.values, r, p.Cols), dense.Resize(&c.workers[0].own.pull, r, p.Cols)
	var total float64
	for a, m := range c.metric {
		band := dense.Rows(p, a*r, (a+1)*r)
		c.serial.Gemm(blas.NoTrans, blas.NoTrans, 1, m, band, 0, left)
		for b, m := range c.metric {
			c.serial.Gemm(blas.NoTrans, blas.NoTrans, 1, columns(left, b*r, r), m, 0, columns(both, b*r, r))
		}
		total += simd.Dot(band.Data, both.Data)
		copy(band.Data, both.Data)
	}
	return total
}

// normalise adapts each source's kernel to its distribution under the rotation:
// the metric becomes (V + ridge·I)⁻¹, V being the covariance of its features.
// HSIC then weighs fine and coarse detail alike, as mutual information does.
func (c *contrast) normalise(ctx context.Context, rotation blas64.General, ridge float64) error {
	r, share := c.rank(), 1/float64(c.samples)
	moments, mean := dense.New(c.mean.Cols, r), make([]float64, c.mean.Cols)
	err := parallel.Blocks(ctx, 1, c.samples, blockRows, func(_, lo, hi int) {
		features := c.read(&c.workers[0].own, rotation, 0, lo, hi).features
		for k := range mean {
			mean[k] += share * simd.Sum(dense.Row(features, k))
		}
		for k := 0; k < len(mean); k += r {
			c.serial.Gram(blas.NoTrans, share, dense.Rows(features, k, k+r), 1, dense.Rows(moments, k, k+r))
		}
	})
	if err != nil {
		return err
	}
	c.metric = nil
	for k := 0; k < len(mean); k += r {
		v, m := dense.Rows(moments, k, k+r), dense.Identity(r)
		c.serial.Gram(blas.Trans, -1, dense.Of(1, r, mean[k:]), 1, v)
		for i := range r {
			v.Data[i*r+i] += ridge
		}
		if err := c.serial.Cholesky(v); err != nil {
			return err
		}
		c.serial.SolveTriangular(blas.Left, blas.NoTrans, v, m)
		c.serial.Gram(blas.Trans, 1, m, 0, v)
		c.metric = append(c.metric, v)
	}
	return nil
}

// gradient returns the derivative of the contrast with respect to the rotation,
// which must be the one last given to value.
func (c *contrast) gradient(ctx context.Context, rotation blas64.General) (blas64.General, error) {
	// The part of each feature's derivative that centring removes, at each end.
	offsets := dense.New(c.ends, c.mean.Cols)
	for end, p := range c.covariance {
		for k, mean := range dense.Row(c.mean, 0) {
			dense.Row(offsets, 0)[k] += simd.Dot(dense.Row(p, k), dense.Row(c.mean, end))
			simd.Axpy(mean, dense.Row(p, k), dense.Row(offsets, end))
		}
	}
	d := rotation.Rows
	parts := dense.New(len(c.workers)*d, d)
	err := parallel.Blocks(ctx, len(c.workers), c.samples, blockRows, func(i, lo, hi int) {
		w, part := &c.workers[i], dense.Rows(parts, i*d, (i+1)*d)
		own := c.read(&w.own, rotation, 0, lo, hi)
		ownPull := dense.Resize(&own.pull, offsets.Cols, hi-lo)
		c.serial.Gemm(blas.NoTrans, blas.NoTrans, 1, c.covariance[0], own.features, 0, ownPull)
		c.serial.Gemm(blas.Trans, blas.NoTrans, 1, c.covariance[0], own.features, 1, ownPull)
		for end := 1; end < c.ends && ctx.Err() == nil; end++ {
			other := c.read(&w.other, rotation, end, lo, hi)
			pull := dense.Resize(&other.pull, offsets.Cols, hi-lo)
			c.serial.Gemm(blas.NoTrans, blas.NoTrans, 1, c.covariance[end], other.features, 1, ownPull)
			c.serial.Gemm(blas.Trans, blas.NoTrans, 1, c.covariance[end], own.features, 0, pull)
			c.pullBack(part, other, pull, dense.Row(offsets, end))
		}
		c.pullBack(part, own, ownPull, dense.Row(offsets, 0))
	})
	total := dense.Rows(parts, 0, d)
	for i := 1; i < len(c.workers); i++ {
		floats.Add(total.Data, dense.Rows(parts, i*d, (i+1)*d).Data)
	}
	return total, err
}

// pullBack turns a derivative in a block's features, less their offsets, into one in the
// rotation, which it adds to dst. It overwrites pull.
func (c *contrast) pullBack(dst blas64.General, b *endBlock, pull blas64.General, offsets []float64) {
	slopes := dense.Resize(&b.sources, dst.Rows, pull.Cols)
	clear(slopes.Data)
	for k, offset := range offsets {
		// A cosine's derivative is a multiple of its sine, and the other way round.
		row := dense.Row(pull, k)
		floats.AddConst(-offset, row)
		simd.Mul(row, dense.Row(b.features, k^1))
		frequency := fundamental * float64(k%c.rank()/2+1)
		simd.Axpy(float64(k%2*2-1)*frequency, row, dense.Row(slopes, k/c.rank()))
	}
	c.serial.Gemm(blas.NoTrans, blas.NoTrans, 2/float64(c.samples), slopes, b.white, 1, dst)
}
