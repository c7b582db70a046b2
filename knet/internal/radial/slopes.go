package radial

import (
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
)

// A Leg is the stretch from T0 to T1 of a passage between two rows, a at 0 and b at 1. At t, the squared
// distance from any point is taken to be (1 − t) times that of a plus t times that of b, which is its
// mean if each coordinate comes from b with probability t.
//
// A term's change over the leg is split as the change in its squared distance is, (b − a)·(a + b − 2·point).
// So the sum changes by (b − a)·slopes, with slopes = (T1 − T0)·Σⱼ coefⱼ·secantⱼ·(a + b − 2·pointⱼ).
type Leg struct {
	From, To int // the rows a and b among the ends
	T0, T1   float64
}

// slopeRows is about how many rows of slopes are found at a time.
const slopeRows = 32

func (s *sum[T]) Slopes(be backend.Backend, ends blas64.General, legs []Leg, visit func(legs []Leg, slopes blas64.General)) {
	t := s.scratch.Get().(*scratch[T])
	defer s.scratch.Put(t)
	slots, placed := s.placeEnds(ends, legs, t)
	distances, points := resized(&t.distances, len(placed)/s.d*s.n), resized(&t.points, s.n*s.d)
	for lo := 0; lo < s.n; lo += s.tile {
		s.distances(distances[lo:], s.n, placed, lo, min(s.n, lo+s.tile))
	}
	for lo, width := 0, simd.PanelWidth[T](s.level); lo < s.n; lo += width {
		simd.Transpose(points[lo*s.d:], s.d, s.panels[lo*s.d:], width, s.d, min(width, s.n-lo))
	}
	size := max(1, slopeRows/s.outputs)
	totals := make([]float64, size*s.outputs)
	for legs := range slices.Chunk(legs, size) {
		rows := len(legs) * s.outputs
		products, moments := resized(&t.products, (rows+1)*s.tile), resized(&t.moments, rows*s.d)
		clear(totals)
		clear(moments)
		for lo := 0; lo < s.n; lo += s.tile {
			secants := products[rows*s.tile:][:min(s.tile, s.n-lo)]
			for i, leg := range legs {
				s.profile.Secants(secants, distances[slots[leg.From]*s.n+lo:], distances[slots[leg.To]*s.n+lo:], T(leg.T0), T(leg.T1))
				for c := range s.outputs {
					row := i*s.outputs + c
					totals[row] += float64(simd.Weigh(products[row*s.tile:], secants, s.coef[c*s.n+lo:]))
				}
			}
			s.addProduct(be, moments, products, points[lo*s.d:][:len(secants)*s.d])
		}
		slopes := dense.Resize(&t.slopes, rows, s.d)
		for row := range rows {
			leg := legs[row/s.outputs]
			a, b, factor := placed[slots[leg.From]*s.d:], placed[slots[leg.To]*s.d:], (leg.T1-leg.T0)*s.scale
			for p, moment := range moments[row*s.d:][:s.d] {
				slopes.Data[row*s.d+p] = factor * (totals[row]*(float64(a[p])+float64(b[p])) - 2*float64(moment))
			}
		}
		visit(legs, slopes)
	}
}

// placeEnds places those of the ends that the legs have, and returns where each is among them.
func (s *sum[T]) placeEnds(ends blas64.General, legs []Leg, t *scratch[T]) (slots []int, placed []T) {
	slots, placed = slices.Repeat([]int{-1}, ends.Rows), resized(&t.x, ends.Rows*s.d)
	used := 0
	for _, leg := range legs {
		for _, end := range [...]int{leg.From, leg.To} {
			if slots[end] < 0 {
				s.place(placed[used*s.d:], dense.Row(ends, end))
				slots[end], used = used, used+1
			}
		}
	}
	return slots, placed[:used*s.d]
}

// addProduct adds to each row of the moments its weighted sum of a tile of points.
func (s *sum[T]) addProduct(be backend.Backend, moments, weights, points []T) {
	rows, n := len(moments)/s.d, len(points)/s.d
	if s.level != simd.Portable { // whose order of sums, unlike a backend's, does not depend on the rows
		b := simd.Block[T]{
			Level: s.level, M: rows, N: s.d, K: n,
			A: weights, ARow: s.tile, AStep: 1, B: points, BStep: s.d, BPanel: simd.PanelWidth[T](s.level), C: moments, CRow: s.d,
		}
		b.Product(1, 1)
		return
	}
	a := blas64.General{Rows: rows, Cols: n, Stride: s.tile, Data: any(weights).([]float64)}
	be.Gemm(blas.NoTrans, blas.NoTrans, 1, a, dense.Of(n, s.d, any(points).([]float64)), 1, dense.Of(rows, s.d, any(moments).([]float64)))
}
