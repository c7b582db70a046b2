package kernelmat

import (
	"cmp"
	"math"
	"sync"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/pairwise"
)

// rowBlock fills dst with k(xᵢ, y_{from+j}), for a kernel k and rows y that it
// has prepared. It runs on the calling goroutine and does not allocate once warm.
type rowBlock func(dst, x blas64.General, from int)

// bindRows returns the block path of k against y, which it may keep. The
// backend must have one thread.
func bindRows(k Vector, y blas64.General, be backend.Backend) rowBlock {
	switch k := k.(type) {
	case Gaussian:
		set, gamma := pairwise.NewSet(be, y), 1/(2*k.Sigma*k.Sigma)
		return func(dst, x blas64.General, from int) { set.Gaussian(dst, x, from, gamma) }
	case Laplacian:
		return mapped(manhattan(y), func(r []float64) { simd.ExpScaled(r, r, -1/k.Sigma) })
	case Matern12, Matern32, Matern52, RationalQuadratic:
		return mapped(pairwise.NewSet(be, y).SquaredDistances, k.(radial).ofSquaredDistances)
	case Periodic:
		// 2·sin²(θ/2) is half the squared chord between two points of a circle.
		return embedded(Gaussian{k.Sigma}, y, be, 2*y.Cols, k.onCircle)
	case ARD:
		return embedded(k.Kernel, y, be, y.Cols, k.divide)
	case Linear:
		return dots(y, be)
	case Polynomial:
		return mapped(dots(y, be), k.ofDots)
	case Sigmoid:
		return mapped(dots(y, be), k.ofDots)
	case Scaled[[]float64]:
		return mapped(bindRows(k.Kernel, y, be), func(v []float64) { floats.Scale(k.Factor, v) })
	case Sum[[]float64]:
		return combinedRows(k, y, be, add)
	case Product[[]float64]:
		return combinedRows(k, y, be, simd.Mul)
	case Normalized[[]float64]:
		return normalizedRows(k.Kernel, y, be)
	}
	return func(dst, x blas64.General, from int) {
		for i := range dst.Rows {
			a, out := dense.Row(x, i), dense.Row(dst, i)
			for j := range out {
				out[j] = k.Eval(a, dense.Row(y, from+j))
			}
		}
	}
}

// radial is a kernel that can turn squared distances into its values, in place.
type radial interface {
	Vector
	ofSquaredDistances([]float64)
}

func (k Matern12) ofSquaredDistances(v []float64) {
	simd.Sqrt(v)
	simd.ExpScaled(v, v, -1/k.Sigma)
}

func (k Matern32) ofSquaredDistances(v []float64) { simd.Matern32(v, 3/(k.Sigma*k.Sigma)) }

func (k Matern52) ofSquaredDistances(v []float64) {
	buf := getScratch()
	defer buf.release()
	decay, scale := buf.matrix(1, len(v)).Data, math.Sqrt(5)/k.Sigma
	simd.Sqrt(v)
	simd.ExpScaled(decay, v, -scale)
	for i, r := range v {
		t := scale * r
		v[i] = decay[i] + decay[i]*t*(1+t*(1.0/3))
	}
}

func (k RationalQuadratic) ofSquaredDistances(v []float64) {
	scale := 1 / (2 * k.Sigma * k.Sigma)
	if k.Alpha == 1 {
		for i, squared := range v {
			v[i] = 1 / (1 + scale*squared)
		}
		return
	}
	for i, squared := range v {
		v[i] = math.Log1p(scale * squared / k.Alpha)
	}
	simd.ExpScaled(v, v, -k.Alpha)
}

func (k Periodic) onCircle(dst, row []float64) {
	for i, v := range row {
		dst[2*i], dst[2*i+1] = math.Sincos(k.angle(v))
	}
}

func (k Polynomial) ofDots(v []float64) {
	gamma := cmp.Or(k.Gamma, 1)
	for i, dot := range v {
		v[i] = power(gamma*dot+k.Coef0, k.Degree)
	}
}

// ofDots uses tanh t = (1 − e)/(1 + e) with e = exp(−2|t|), except near zero,
// where that cancels.
func (k Sigmoid) ofDots(v []float64) {
	buf := getScratch()
	defer buf.release()
	decay, gamma := buf.matrix(1, len(v)).Data, cmp.Or(k.Gamma, 1)
	for i, dot := range v {
		v[i] = gamma*dot + k.Coef0
		decay[i] = math.Abs(v[i])
	}
	simd.ExpScaled(decay, decay, -2)
	for i, e := range decay {
		if e > 0.99 {
			v[i] = math.Tanh(v[i])
		} else {
			v[i] = math.Copysign((1-e)/(1+e), v[i])
		}
	}
}

// mapped applies transform to each row that block fills.
func mapped(block rowBlock, transform func([]float64)) rowBlock {
	return func(dst, x blas64.General, from int) {
		block(dst, x, from)
		for i := range dst.Rows {
			transform(dense.Row(dst, i))
		}
	}
}

// embedded binds k on rows that embed has first mapped to the given width.
func embedded(k Vector, y blas64.General, be backend.Backend, width int, embed func(dst, row []float64)) rowBlock {
	embedAll := func(dst, x blas64.General) blas64.General {
		for i := range dst.Rows {
			embed(dense.Row(dst, i), dense.Row(x, i))
		}
		return dst
	}
	block := bindRows(k, embedAll(dense.New(y.Rows, width), y), be)
	return func(dst, x blas64.General, from int) {
		buf := getScratch()
		defer buf.release()
		block(dst, embedAll(buf.matrix(dst.Rows, width), x), from)
	}
}

func dots(y blas64.General, be backend.Backend) rowBlock {
	const fewRows = 4 // below this, packing for a matrix product costs more than it saves
	columns := dense.Transpose(y)
	return func(dst, x blas64.General, from int) {
		if dst.Rows >= fewRows {
			be.Gemm(blas.NoTrans, blas.NoTrans, 1, dense.Rows(x, 0, dst.Rows), dense.Slice(columns, 0, y.Cols, from, from+dst.Cols), 0, dst)
			return
		}
		for i := range dst.Rows {
			out := dense.Row(dst, i)
			clear(out)
			for c, v := range dense.Row(x, i) {
				if v != 0 {
					simd.Axpy(v, dense.Row(columns, c)[from:from+len(out)], out)
				}
			}
		}
	}
}

// manhattan sums four distances at a time, to keep independent additions in flight.
func manhattan(y blas64.General) rowBlock {
	return func(dst, x blas64.General, from int) {
		for i := range dst.Rows {
			a, out := dense.Row(x, i), dense.Row(dst, i)
			j := 0
			for ; j+4 <= len(out); j += 4 {
				b0, b1 := dense.Row(y, from+j)[:len(a)], dense.Row(y, from+j+1)[:len(a)]
				b2, b3 := dense.Row(y, from+j+2)[:len(a)], dense.Row(y, from+j+3)[:len(a)]
				var s0, s1, s2, s3 float64
				for c, v := range a {
					s0 += math.Abs(v - b0[c])
					s1 += math.Abs(v - b1[c])
					s2 += math.Abs(v - b2[c])
					s3 += math.Abs(v - b3[c])
				}
				out[j], out[j+1], out[j+2], out[j+3] = s0, s1, s2, s3
			}
			for ; j < len(out); j++ {
				out[j] = floats.Distance(a, dense.Row(y, from+j), 1)
			}
		}
	}
}

func combinedRows(kernels []Vector, y blas64.General, be backend.Backend, merge func(dst, v []float64)) rowBlock {
	blocks := make([]rowBlock, len(kernels))
	for i, k := range kernels {
		blocks[i] = bindRows(k, y, be)
	}
	return func(dst, x blas64.General, from int) {
		combine(dst, len(blocks), merge, func(part int, dst blas64.General) { blocks[part](dst, x, from) })
	}
}

// combine fills dst with part 0, and merges each further part into it.
func combine(dst blas64.General, parts int, merge func(dst, v []float64), fill func(part int, dst blas64.General)) {
	buf := getScratch()
	defer buf.release()
	fill(0, dst)
	next := buf.matrix(dst.Rows, dst.Cols)
	for part := 1; part < parts; part++ {
		fill(part, next)
		for i := range dst.Rows {
			merge(dense.Row(dst, i), dense.Row(next, i))
		}
	}
}

func add(dst, v []float64) { simd.Axpy(1, v, dst) }

func normalizedRows(k Vector, y blas64.General, be backend.Backend) rowBlock {
	block, scales := bindRows(k, y, be), make([]float64, y.Rows)
	for j := range scales {
		scales[j] = inverseNorm(k.Eval(dense.Row(y, j), dense.Row(y, j)))
	}
	return func(dst, x blas64.General, from int) {
		block(dst, x, from)
		for i := range dst.Rows {
			a, out := dense.Row(x, i), dense.Row(dst, i)
			simd.Mul(out, scales[from:from+len(out)])
			floats.Scale(inverseNorm(k.Eval(a, a)), out)
		}
	}
}

// scratch is a reusable buffer.
type scratch struct{ data []float64 }

var scratchPool = sync.Pool{New: func() any { return new(scratch) }}

func getScratch() *scratch                        { return scratchPool.Get().(*scratch) }
func (s *scratch) release()                       { scratchPool.Put(s) }
func (s *scratch) matrix(r, c int) blas64.General { return dense.Resize(&s.data, r, c) }
