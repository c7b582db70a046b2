// Package radial sums a radial kernel over many weighted points, and finds what each
// coordinate adds to a change in that sum.
package radial

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
)

const (
	// Single precision is for sums of at least leastPoints, where it moves them by no more than about tolerance.
	leastPoints, tolerance = 1000, 1e-4

	farthest   = 1e15    // bounds a coordinate, so that squared distances are finite
	tileValues = 1 << 16 // of the points, which stay in the second-level cache while rows pass them
	tilePoints = 768     // at most, so that a strip of results stays in the first
	stripRows  = 4
)

// Kernel is a profile of Scale times the distance.
type Kernel struct {
	simd.Profile[float64]
	Scale float64
}

// A Sum is f(x) = Σⱼ k(x, pointⱼ)·coefⱼ, with an output for each column of the coefficients. It is safe for
// concurrent use. It adds up squared differences in a fixed order, so a row's result does not depend on the others.
type Sum interface {
	// Eval stores f of each row of x. It does not allocate once it is warm.
	Eval(dst, x blas64.General)
	// Slopes visits the legs, a few at a time, with a row of slopes for each output of each in turn.
	Slopes(be backend.Backend, ends blas64.General, legs []Leg, visit func(legs []Leg, slopes blas64.General))
}

// Double returns the sum in double precision.
func (k Kernel) Double(points, coef blas64.General) Sum {
	return newSum[float64](k, points, coef, &doubles)
}

// Single returns the sum in single precision, which is twice as fast. It returns nil if the processor
// or the size would gain nothing by that, or if the terms cancel too much for it.
func (k Kernel) Single(points, coef blas64.General) Sum {
	if level := simd.Current(); level != simd.AVX2 && level != simd.AVX512 || points.Rows < leastPoints {
		return nil
	}
	// Each term is off by a rounding of the kernel and one of the coordinates, and these add up like noise.
	var spread, size float64
	for _, v := range dense.Centre(new([]float64), points, dense.ColumnMeans(points)).Data {
		spread += v * v / float64(points.Rows)
	}
	for _, row := range dense.Split(coef) {
		size += simd.Dot(row, row) / float64(coef.Cols)
	}
	height := math.Abs(k.A) + math.Abs(k.B) + math.Abs(k.C)
	if !(0x1p-24*height*math.Sqrt(size*(1+k.Scale*k.Scale*spread)) <= tolerance) {
		return nil
	}
	return newSum[float32](k, points, coef, &singles)
}

type sum[T simd.Float] struct {
	level         simd.Level
	profile       simd.Profile[T]
	scale         float64
	centre        []float64
	n, d, outputs int
	tile          int // points, in whole panels
	panels        []T // of the points, centred and scaled
	coef          []T // a run of n for each output
	scratch       *sync.Pool
}

// scratch holds the buffers of one call.
type scratch[T simd.Float] struct {
	x, distances, products, points, moments []T
	slopes                                  []float64
}

var (
	singles = sync.Pool{New: func() any { return new(scratch[float32]) }}
	doubles = sync.Pool{New: func() any { return new(scratch[float64]) }}
)

func resized[T simd.Float](buf *[]T, n int) []T {
	if cap(*buf) < n {
		*buf = simd.Aligned[T](n)
	}
	return (*buf)[:n]
}

func newSum[T simd.Float](k Kernel, points, coef blas64.General, scratch *sync.Pool) *sum[T] {
	s := &sum[T]{
		level: simd.Current(), profile: simd.Profile[T]{A: T(k.A), B: T(k.B), C: T(k.C), Gaussian: k.Gaussian},
		scale: k.Scale, centre: dense.ColumnMeans(points), n: points.Rows, d: points.Cols, outputs: coef.Cols, scratch: scratch,
	}
	width := simd.PanelWidth[T](s.level)
	s.tile = max(1, min(tilePoints, tileValues/s.d)/width) * width
	s.panels, s.coef = simd.Aligned[T]((s.n+width-1)/width*width*s.d), make([]T, s.outputs*s.n)
	placed := make([]T, s.n*s.d)
	for j := range s.n {
		s.place(placed[j*s.d:], dense.Row(points, j))
		for c, v := range dense.Row(coef, j) {
			s.coef[c*s.n+j] = T(v)
		}
	}
	simd.Pack(s.level, s.panels, placed, s.d, true, s.d, s.n)
	return s
}

// place stores a point, centred and scaled.
func (s *sum[T]) place(dst []T, point []float64) {
	for p, v := range point {
		if v = (v - s.centre[p]) * s.scale; math.Abs(v) > farthest {
			v = math.Copysign(farthest, v)
		}
		dst[p] = T(v)
	}
}

// distances stores the squared ones between the placed rows x and the points from lo to hi-1, where lo starts a tile.
func (s *sum[T]) distances(dst []T, stride int, x []T, lo, hi int) {
	width := simd.PanelWidth[T](s.level)
	simd.SquaredDistances(&simd.Block[T]{
		Level: s.level, M: len(x) / s.d, N: hi - lo, K: s.d,
		A: x, ARow: s.d, AStep: 1, B: s.panels[lo*s.d:], BStep: width, BPanel: width * s.d, C: dst, CRow: stride,
	})
}

func (s *sum[T]) Eval(dst, x blas64.General) {
	t := s.scratch.Get().(*scratch[T])
	defer s.scratch.Put(t)
	placed, products := resized(&t.x, x.Rows*s.d), resized(&t.products, s.tile)
	for i := range x.Rows {
		s.place(placed[i*s.d:], dense.Row(x, i))
		clear(dense.Row(dst, i))
	}
	for lo := 0; lo < s.n; lo += s.tile {
		n := min(s.tile, s.n-lo)
		for top := 0; top < x.Rows; top += stripRows {
			rows := min(stripRows, x.Rows-top)
			k := resized(&t.distances, rows*n)
			s.distances(k, n, placed[top*s.d:][:rows*s.d], lo, lo+n)
			s.profile.Apply(k)
			for i := range rows {
				for c := range s.outputs {
					dst.Data[(top+i)*dst.Stride+c] += float64(simd.Weigh(products, k[i*n:][:n], s.coef[c*s.n+lo:]))
				}
			}
		}
	}
}
