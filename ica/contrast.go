package ica

import (
	"context"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/simd"
)

const (
	blockRows = 256
	// period, in standard deviations, is where a factor's kernel repeats. Only
	// outliers are so far apart, and the kernel stays positive definite.
	period = 12
	// fundamental is the lowest frequency.
	fundamental = 2 * math.Pi / period
	// cutoff, over σ, is the highest frequency.
	cutoff = 3.5
)

// factor is a low-rank factor of the Gaussian kernel on a line: its Fourier
// series, without the constant, which centring would remove. Feature 2k is
// amplitude[k]·cos((k+1)·fundamental·s), and feature 2k+1 the sine. Unlike a
// pivoted Cholesky factor it is smooth in s, so the contrast has a gradient.
type factor struct{ amplitude []float64 }

func newFactor(sigma float64) factor {
	f := factor{make([]float64, int(math.Ceil(cutoff/sigma/fundamental)))}
	for k := range f.amplitude {
		w := float64(k+1) * fundamental * sigma
		f.amplitude[k] = math.Sqrt(2 * sigma * math.Sqrt(2*math.Pi) / period * math.Exp(-w*w/2))
	}
	return f
}

func (f factor) rank() int { return 2 * len(f.amplitude) }

// fill stores the features of s in dst, which has rank rows for each row of s.
// It reaches each harmonic from the two before it, so it needs two cosines in all.
func (f factor) fill(dst, s blas64.General, buf *[]float64) {
	work := dense.Resize(buf, 1, s.Cols).Data
	for a := range s.Rows {
		row := func(k int) []float64 { return dense.Row(dst, a*f.rank()+k) }
		for i, v := range dense.Row(s, a) {
			row(0)[i], row(1)[i] = fundamental*v, fundamental*v-math.Pi/2
		}
		simd.Cos(row(0))
		simd.Cos(row(1))
		floats.ScaleTo(work, 2, row(0))
		for k := 2; k < f.rank(); k++ {
			copy(row(k), row(k-2))
			simd.Mul(row(k), work)
			if k == 2 {
				floats.AddConst(-1, row(k))
			} else if k > 3 {
				simd.Axpy(-1, row(k-4), row(k))
			}
		}
		for k := range f.rank() {
			floats.Scale(f.amplitude[k/2], row(k))
		}
	}
}

// contrast is the sum of the HSIC between every two sources, at each lag from 0
// to lags. With Φ the features of all sources, it is the sum of the squares of
// their covariances, outside the blocks that pair a source with itself.
// Lags wrap around from the last row to the first.
type contrast struct {
	be, serial backend.Backend
	white      blas64.General // a row per sample
	factor
	lags int
	// metric, if not nil, gives each source's kernel as φᵀ·metric·φ in place of φᵀφ.
	metric []blas64.General

	mean       []float64
	covariance []blas64.General // by lag
	workers    []worker
}

// worker holds one goroutine's sums and buffers.
type worker struct {
	sum                                 []float64
	products                            []blas64.General
	white, sources, features, pull, buf []float64
}

func contrastBytes(sources, rank, lags, threads int) float64 {
	size := sources * rank
	return float64(threads) * (memory.Floats(size, size)*float64(lags+1) + 3*memory.Floats(size, blockRows+2*lags))
}

func newContrast(be backend.Backend, white blas64.General, f factor, lags int) *contrast {
	c := &contrast{be: be, serial: be.WithThreads(1), white: white, factor: f, lags: lags}
	c.workers = make([]worker, parallel.Workers(be.Threads(), (white.Rows+blockRows-1)/blockRows))
	size := white.Cols * f.rank()
	for i := range c.workers {
		c.workers[i].sum = make([]float64, size)
		for range lags + 1 {
			c.workers[i].products = append(c.workers[i].products, dense.New(size, size))
		}
	}
	c.mean, c.covariance = c.workers[0].sum, c.workers[0].products
	return c
}

// features returns Φᵀ for rows lo to hi-1, which may run off either end.
func (c *contrast) features(w *worker, rotation blas64.General, lo, hi int) blas64.General {
	n := c.white.Rows
	rows := dense.Rows(c.white, max(lo, 0), min(hi, n))
	if rows.Rows < hi-lo {
		rows = dense.Resize(&w.white, hi-lo, c.white.Cols)
		for i := range rows.Rows {
			copy(dense.Row(rows, i), dense.Row(c.white, (lo+i+n)%n))
		}
	}
	sources := dense.Resize(&w.sources, rotation.Rows, hi-lo)
	c.serial.Gemm(blas.NoTrans, blas.Trans, 1, rotation, rows, 0, sources)
	features := dense.Resize(&w.features, len(c.mean), hi-lo)
	c.fill(features, sources, &w.buf)
	return features
}

func columns(a blas64.General, from, count int) blas64.General {
	return dense.Slice(a, 0, a.Rows, from, from+count)
}

// value returns the contrast of the sources white·rotationᵀ. Every term is an
// HSIC with the normaliser n².
func (c *contrast) value(ctx context.Context, rotation blas64.General) (total float64, err error) {
	for _, w := range c.workers {
		clear(w.sum)
		for _, p := range w.products {
			clear(p.Data)
		}
	}
	share := 1 / float64(c.white.Rows)
	err = parallel.Blocks(ctx, len(c.workers), c.white.Rows, blockRows, func(i, lo, hi int) {
		w := &c.workers[i]
		features := c.features(w, rotation, lo, hi+c.lags)
		now := columns(features, 0, hi-lo)
		for k := range w.sum {
			w.sum[k] += share * simd.Sum(dense.Row(now, k))
		}
		for lag, p := range w.products {
			for from := c.rank(); from < p.Rows && lag == 0; from += c.rank() { // symmetric: the lower blocks will do
				to := from + c.rank()
				c.serial.Gemm(blas.NoTrans, blas.Trans, share, dense.Rows(now, from, to), dense.Rows(now, 0, from), 1, dense.Slice(p, from, to, 0, from))
			}
			if lag > 0 && ctx.Err() == nil {
				c.serial.Gemm(blas.NoTrans, blas.Trans, share, now, columns(features, lag, hi-lo), 1, p)
			}
		}
	})
	for _, w := range c.workers[1:] {
		floats.Add(c.mean, w.sum)
		for lag, p := range w.products {
			floats.Add(c.covariance[lag].Data, p.Data)
		}
	}
	for lag, p := range c.covariance {
		for k, mean := range c.mean {
			row, own := dense.Row(p, k), k-k%c.rank()
			simd.Axpy(-mean, c.mean, row)
			if lag == 0 {
				clear(row[own:])
			} else {
				clear(row[own : own+c.rank()])
			}
		}
		total += c.weigh(p)
	}
	return total, err
}

// weigh replaces the covariance C with M·C·M, for the block-diagonal metric M,
// and returns the inner product of the two.
func (c *contrast) weigh(p blas64.General) float64 {
	if c.metric == nil {
		return simd.Dot(p.Data, p.Data)
	}
	r := c.rank()
	left, both := dense.Resize(&c.workers[0].features, r, p.Cols), dense.Resize(&c.workers[0].pull, r, p.Cols)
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
	r, share := c.rank(), 1/float64(c.white.Rows)
	moments, mean := dense.New(len(c.mean), r), make([]float64, len(c.mean))
	err := parallel.Blocks(ctx, 1, c.white.Rows, blockRows, func(_, lo, hi int) {
		features := c.features(&c.workers[0], rotation, lo, hi)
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
	// The part of each feature's derivative that centring removes.
	offset := make([]float64, len(c.mean))
	for _, p := range c.covariance {
		for k, mean := range c.mean {
			offset[k] += simd.Dot(dense.Row(p, k), c.mean)
			simd.Axpy(mean, dense.Row(p, k), offset)
		}
	}
	d := rotation.Rows
	parts := dense.New(len(c.workers)*d, d)
	err := parallel.Blocks(ctx, len(c.workers), c.white.Rows, blockRows, func(i, lo, hi int) {
		w := &c.workers[i]
		features := c.features(w, rotation, lo-c.lags, hi+c.lags)
		pull := dense.Resize(&w.pull, len(offset), hi-lo)
		clear(pull.Data)
		for lag := 0; lag <= c.lags && ctx.Err() == nil; lag++ {
			c.serial.Gemm(blas.NoTrans, blas.NoTrans, 1, c.covariance[lag], columns(features, c.lags+lag, hi-lo), 1, pull)
			c.serial.Gemm(blas.Trans, blas.NoTrans, 1, c.covariance[lag], columns(features, c.lags-lag, hi-lo), 1, pull)
		}
		// A cosine's derivative is a multiple of its sine, and the other way round.
		now, slopes := columns(features, c.lags, hi-lo), dense.Resize(&w.sources, d, hi-lo)
		clear(slopes.Data)
		for k := range offset {
			row := dense.Row(pull, k)
			floats.AddConst(-offset[k], row)
			simd.Mul(row, dense.Row(now, k^1))
			frequency := fundamental * float64(k%c.rank()/2+1)
			simd.Axpy(float64(k%2*2-1)*frequency, row, dense.Row(slopes, k/c.rank()))
		}
		c.serial.Gemm(blas.NoTrans, blas.NoTrans, 2/float64(c.white.Rows), slopes, dense.Rows(c.white, lo, hi), 1, dense.Rows(parts, i*d, (i+1)*d))
	})
	total := dense.Rows(parts, 0, d)
	for i := 1; i < len(c.workers); i++ {
		floats.Add(total.Data, dense.Rows(parts, i*d, (i+1)*d).Data)
	}
	return total, err
}
