// Package pairwise computes tiles of distances and Gaussian kernel values
// against a fixed set of points.
//
// With few columns it sums squared differences. With many it takes
// ‖x‖² + ‖y‖² − 2x·y, which is half the work, and sums differences only where
// that cancels. Either way a distance has a relative error of about 1e-12 at worst.
package pairwise

import (
	"slices"
	"sync"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
)

const (
	// fewColumns is the most for which differences are as fast as products.
	fewColumns = 8
	// tolerance is the share of ‖x‖² + ‖y‖² below which a distance has lost
	// too many digits.
	tolerance = 0x1p-10

	blockRows   = 256     // of x, prepared at once
	blockDepth  = 256     // columns multiplied at once
	blockValues = 1 << 16 // of the points, kept in the second-level cache
	blockPoints = 1536    // at most, so that a strip of results stays there too
	widestPanel = 24
)

// Squared returns ‖a − b‖² for one pair.
func Squared(a, b []float64) (sum float64) {
	for j, v := range b[:len(a)] {
		sum += (a[j] - v) * (a[j] - v)
	}
	return sum
}

// Set is a set of points y₀, y₁, … prepared for repeated use. Its methods run on
// the calling goroutine, are safe for concurrent use, and do not allocate once
// warm. Equal points are at distance exactly 0, however far from the origin.
//
// The value for a pair does not depend on the tile that holds it, except where
// a BLAS library stands in for missing vector code.
type Set struct {
	level  simd.Level
	n, d   int
	width  int       // points in a panel
	panels []float64 // each d×width; with width 1, the points in row-major order

	norms  []float64       // of the points; nil if differences are summed
	centre []float64       // taken from every point; nil if it is the origin
	blas   backend.Backend // multiplies at the portable level
}

// NewSet prepares the rows of y, which it does not keep.
func NewSet(be backend.Backend, y blas64.General) *Set {
	s := &Set{level: simd.Current(), n: y.Rows, d: y.Cols}
	s.width = simd.PanelWidth[float64](s.level)
	s.panels = simd.Aligned[float64]((s.n + s.width - 1) / s.width * s.width * s.d)
	if s.n == 0 || s.d == 0 {
		return s
	}
	own, ok := be.(interface{ MultipliesInGo() bool })
	if s.level == simd.Portable && be != nil && (!ok || !own.MultipliesInGo()) {
		s.blas = be.WithThreads(1)
	}
	if s.d > fewColumns && (s.level != simd.Portable || s.blas != nil) {
		s.norms, s.centre = make([]float64, s.n), exactCentre(y)
	}
	var buf []float64
	for lo := 0; lo < s.n; lo += s.width {
		points := s.centred(&buf, dense.Rows(y, lo, min(lo+s.width, s.n)))
		simd.Pack(s.level, s.panels[lo*s.d:], points.Data, points.Stride, true, s.d, points.Rows)
		if s.norms != nil {
			squaredNorms(s.norms[lo:], points)
		}
	}
	return s
}

// exactCentre returns the middle of each column whose values lie within a factor
// of two, and 0 for the others. Those are the columns far from the origin, and
// subtracting from them is exact (Sterbenz's lemma), so the centred points serve
// for sums of differences too.
func exactCentre(y blas64.General) []float64 {
	centre := make([]float64, y.Cols)
	for j, first := range dense.Row(y, 0) {
		lo, hi := first, first
		narrow := func() bool { return lo > 0 && hi <= 2*lo || hi < 0 && lo >= 2*hi }
		for i := 1; i < y.Rows && narrow(); i++ {
			v := y.Data[i*y.Stride+j]
			lo, hi = min(lo, v), max(hi, v)
		}
		if narrow() {
			centre[j] = lo + (hi-lo)/2
		}
	}
	if !slices.ContainsFunc(centre, func(v float64) bool { return v != 0 }) {
		return nil
	}
	return centre
}

// centred returns x less the centre, in buf if there is one to subtract.
func (s *Set) centred(buf *[]float64, x blas64.General) blas64.General {
	if s.centre == nil {
		return x
	}
	moved := dense.Resize(buf, x.Rows, x.Cols)
	for i := range x.Rows {
		copy(dense.Row(moved, i), dense.Row(x, i))
		simd.Axpy(-1, s.centre, dense.Row(moved, i))
	}
	return moved
}

func squaredNorms(dst []float64, x blas64.General) {
	for i := range x.Rows {
		dst[i] = simd.Dot(dense.Row(x, i), dense.Row(x, i))
	}
}

// SquaredDistances fills dst with ‖xᵢ − y_{from+j}‖². It has a row for each row of x.
func (s *Set) SquaredDistances(dst, x blas64.General, from int) {
	s.fill(dst, x, from, false, 0)
}

// Gaussian fills dst with exp(−gamma·‖xᵢ − y_{from+j}‖²).
func (s *Set) Gaussian(dst, x blas64.General, from int, gamma float64) {
	s.fill(dst, x, from, true, gamma)
}

// job is a block of rows of x on its way to becoming distances or kernel values.
type job struct {
	*Set
	x        blas64.General
	xNorms   [blockRows]float64
	gaussian bool
	gamma    float64
	buf      []float64
}

var jobs = sync.Pool{New: func() any { return new(job) }}

func (s *Set) fill(dst, x blas64.General, from int, gaussian bool, gamma float64) {
	if dst.Rows == 0 || dst.Cols == 0 {
		return
	}
	if x.Cols != s.d || x.Rows < dst.Rows || from < 0 || from+dst.Cols > s.n {
		panic("pairwise: mismatched shapes")
	}
	j := jobs.Get().(*job)
	j.Set, j.gaussian, j.gamma = s, gaussian, gamma
	points := min(blockPoints, blockValues/max(1, min(s.d, blockDepth))) / widestPanel * widestPanel
	for top := 0; top < dst.Rows; top += blockRows {
		bottom := min(top+blockRows, dst.Rows)
		j.x = s.centred(&j.buf, dense.Rows(x, top, bottom))
		if s.norms != nil {
			squaredNorms(j.xNorms[:], j.x)
		}
		for lo, hi := 0, 0; lo < dst.Cols; lo = hi {
			hi = min(lo+points, dst.Cols)
			if within := (from + lo) % s.width; within > 0 {
				hi = min(hi, lo+s.width-within) // the rest of a panel
			}
			j.tile(dense.Slice(dst, top, bottom, lo, hi), from+lo)
		}
	}
	j.Set, j.x = nil, blas64.General{}
	jobs.Put(j)
}

// block describes the rows of x from row i against the points from the given one.
func (j *job) block(dst blas64.General, i, from int) simd.Block[float64] {
	within := from % j.width
	return simd.Block[float64]{
		Level: j.level, M: dst.Rows, N: dst.Cols, K: j.d,
		A: j.x.Data[i*j.x.Stride:], ARow: j.x.Stride, AStep: 1,
		B: j.panels[(from-within)*j.d+within:], BStep: j.width, BPanel: j.width * j.d,
		C: dst.Data, CRow: dst.Stride,
	}
}

// tile fills dst a strip at a time, finishing each while it is in cache.
func (j *job) tile(dst blas64.General, from int) {
	last := (j.d - 1) / blockDepth * blockDepth
	switch {
	case j.norms == nil:
	case j.blas != nil:
		j.blas.Gemm(blas.NoTrans, blas.Trans, -2, j.x, dense.Of(dst.Cols, j.d, j.panels[from*j.d:]), 0, dst)
	default:
		for p := 0; p < last; p += blockDepth {
			j.multiply(dst, 0, from, p)
		}
	}
	for top := 0; top < dst.Rows; top += simd.StripHeight {
		strip := dense.Rows(dst, top, min(top+simd.StripHeight, dst.Rows))
		switch {
		case j.d == 0:
			for i := range strip.Rows {
				clear(dense.Row(strip, i))
			}
		case j.norms == nil:
			b := j.block(strip, top, from)
			simd.SquaredDistances(&b)
		case j.blas == nil:
			j.multiply(strip, top, from, last)
		}
		for i := range strip.Rows {
			j.finish(dense.Row(strip, i), top+i, from)
		}
	}
}

// multiply adds the part of −2x·y that starts at column p, or stores it if p is 0.
func (j *job) multiply(dst blas64.General, i, from, p int) {
	b := j.block(dst, i, from)
	b.K, b.A, b.B = min(blockDepth, j.d-p), b.A[p:], b.B[p*j.width:]
	b.Product(-2, float64(min(p, 1)))
}

func (j *job) finish(row []float64, i, from int) {
	if j.norms != nil && simd.FinishDistances(row, j.norms[from:], j.xNorms[i], tolerance) {
		j.repair(row, i, from)
	}
	if j.gaussian {
		simd.ExpScaled(row, row, -j.gamma)
	}
}

// repair replaces the negative marks in row with sums of differences, which
// cost the same for the rest of a panel as for one point.
func (j *job) repair(row []float64, i, from int) {
	var exact [widestPanel]float64
	for lo := 0; lo < len(row); lo++ {
		if row[lo] >= 0 {
			continue
		}
		n := min(len(row)-lo, j.width-(from+lo)%j.width)
		b := j.block(dense.Of(1, n, exact[:]), i, from+lo)
		simd.SquaredDistances(&b)
		for k, v := range exact[:n] {
			if row[lo+k] < 0 {
				row[lo+k] = v
			}
		}
	}
}
