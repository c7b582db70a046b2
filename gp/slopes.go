package gp

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/pairwise"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// leaf is the data of a kernel on rows that holds no other kernel.
type leaf struct {
	rows, columns blas64.General // columns is the transpose of rows
	scaledBy      []int          // where the scales of each enclosing ARD start
}

// onRows returns the pullback of a kernel on rows that is no sum, product or scaling.
func (d *differentiator) onRows(k kernelmat.Vector, rows [][]float64, scaledBy []int) pullback {
	if ard, ok := k.(kernelmat.ARD); ok {
		return d.throughScales(ard, rows, scaledBy)
	}
	l := leaf{rows: stack(rows), scaledBy: scaledBy}
	l.columns = dense.Transpose(l.rows)
	at := d.take(len(parameters(k)))
	radial := func(sigma float64, slope radialSlope) pullback {
		return l.radial(pairwise.NewSet(d.be, l.rows), at, sigma, slope)
	}
	switch k := k.(type) {
	case kernelmat.Gaussian:
		return radial(k.Sigma, func(_, _, _ []float64) {})
	case kernelmat.Matern12:
		return radial(k.Sigma, matern12Slope)
	case kernelmat.Matern32:
		return radial(k.Sigma, matern32Slope)
	case kernelmat.Matern52:
		return radial(k.Sigma, matern52Slope)
	case kernelmat.RationalQuadratic:
		return radial(k.Sigma, rationalSlope(k.Alpha, at+1))
	case kernelmat.Laplacian:
		return l.laplacian(k, at)
	case kernelmat.Periodic:
		return l.periodic(k, at)
	case kernelmat.Linear:
		return l.polynomial(kernelmat.Polynomial{Degree: 1}, at)
	case kernelmat.Polynomial:
		return l.polynomial(k, at)
	}
	return noParameters
}

// byColumn calls slope for each column of each row of t, with that row's weights,
// its element and those of the tile's columns. It adds the results, times factor,
// to the gradient in that column's scales, and returns their total.
func (l leaf) byColumn(gradient []float64, t tile, factor float64, slope func(weights []float64, a float64, b []float64) float64) float64 {
	var total float64
	for c := range l.columns.Rows {
		column := dense.Row(l.columns, c)
		var sum float64
		for r := range t.weights.Rows {
			sum += slope(dense.Row(t.weights, r), column[t.i+r], column[t.j:t.j+t.weights.Cols])
		}
		for _, first := range l.scaledBy {
			gradient[first+c] += factor * sum
		}
		total += factor * sum
	}
	return total
}

// radialSlope multiplies each weight by −2·g′(s)/g(s), for a kernel g(s) of
// s = ‖a−b‖²/σ². It adds the gradient in any parameter other than σ.
type radialSlope func(gradient, weights, s []float64)

// radial uses ∂g/∂log σ = −2·g′(s)·s, of which a column's scale gets that column's share.
func (l leaf) radial(set *pairwise.Set, at int, sigma float64, slope radialSlope) pullback {
	inverse := 1 / (sigma * sigma)
	return func(gradient []float64, t tile) {
		simd.Mul(t.weights.Data, t.values.Data)
		s := t.values.Data
		set.SquaredDistances(t.values, dense.Rows(l.rows, t.i, t.i+t.values.Rows), t.j)
		for i := range s {
			s[i] *= inverse
		}
		slope(gradient, t.weights.Data, s)
		gradient[at] += simd.Dot(t.weights.Data, s)
		if len(l.scaledBy) == 0 {
			return
		}
		squares, ones := s[:t.values.Cols], slices.Repeat([]float64{1}, t.values.Cols)
		l.byColumn(gradient, t, inverse, func(weights []float64, a float64, b []float64) float64 {
			copy(squares, b)
			simd.Axpy(-a, ones, squares)
			simd.Mul(squares, squares)
			return simd.Dot(weights, squares)
		})
	}
}

func matern12Slope(_, weights, s []float64) {
	for i, v := range s {
		if v > 0 { // at 0 the slope is infinite, but its product with s is not
			weights[i] /= math.Sqrt(v)
		}
	}
}

func matern32Slope(_, weights, s []float64) {
	for i, v := range s {
		weights[i] *= 3 / (1 + math.Sqrt(3*v))
	}
}

func matern52Slope(_, weights, s []float64) {
	for i, v := range s {
		t := math.Sqrt(5 * v)
		weights[i] *= 5 * (1 + t) / (3*(1+t) + t*t)
	}
}

func rationalSlope(alpha float64, alphaAt int) radialSlope {
	return func(gradient, weights, s []float64) {
		for i, v := range s {
			u := v / (2 * alpha)
			gradient[alphaAt] += weights[i] * alpha * (u/(1+u) - math.Log1p(u))
			weights[i] /= 1 + u
		}
	}
}

func (l leaf) laplacian(k kernelmat.Laplacian, at int) pullback {
	return func(gradient []float64, t tile) {
		simd.Mul(t.weights.Data, t.values.Data)
		gradient[at] += l.byColumn(gradient, t, 1/k.Sigma, func(weights []float64, a float64, b []float64) (sum float64) {
			for j, w := range weights {
				sum += w * math.Abs(a-b[j])
			}
			return sum
		})
	}
}

// periodic differentiates log k = Σ (cos φ − 1)/σ², where φ = 2π(a−b)/period.
func (l leaf) periodic(k kernelmat.Periodic, at int) pullback {
	inverse, frequency := 1/(k.Sigma*k.Sigma), 2*math.Pi/k.Period
	own := leaf{columns: l.columns}
	return func(gradient []float64, t tile) {
		simd.Mul(t.weights.Data, t.values.Data)
		wave := t.values.Data[:t.values.Cols]
		cosines := func(a float64, b []float64, phase float64) {
			for j, v := range b {
				wave[j] = frequency*(a-v) + phase
			}
			simd.Cos(wave)
		}
		gradient[at] += own.byColumn(gradient, t, 2*inverse, func(weights []float64, a float64, b []float64) float64 {
			cosines(a, b, 0)
			return simd.Sum(weights) - simd.Dot(weights, wave)
		})
		gradient[at+1] += l.byColumn(gradient, t, inverse*frequency, func(weights []float64, a float64, b []float64) (sum float64) {
			cosines(a, b, -math.Pi/2)
			for j, w := range weights {
				sum += w * wave[j] * (a - b[j])
			}
			return sum
		})
	}
}

func (l leaf) polynomial(k kernelmat.Polynomial, at int) pullback {
	gamma := cmp.Or(k.Gamma, 1)
	return func(gradient []float64, t tile) {
		if k.Degree > 1 {
			lower := kernelmat.Polynomial{Degree: k.Degree - 1, Gamma: gamma, Coef0: k.Coef0}
			for r := range t.weights.Rows {
				weights := dense.Row(t.weights, r)
				for c := range weights {
					weights[c] *= float64(k.Degree) * lower.Eval(dense.Row(l.rows, t.i+r), dense.Row(l.rows, t.j+c))
				}
			}
		}
		if k.Coef0 > 0 {
			gradient[at] += k.Coef0 * simd.Sum(t.weights.Data)
		}
		if len(l.scaledBy) > 0 {
			l.byColumn(gradient, t, -2*gamma, func(weights []float64, a float64, b []float64) float64 { return a * simd.Dot(weights, b) })
		}
	}
}
