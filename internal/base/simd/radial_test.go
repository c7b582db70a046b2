package simd

import (
	"math"
	"slices"
	"testing"
)

func TestProfilesMatchTheirFormula(t *testing.T) {
	EachLevel(func(l Level) {
		t.Run(l.String(), func(t *testing.T) {
			for _, gaussian := range []bool{false, true} {
				checkProfile[float64](t, gaussian, 1e-15, 1e-5)
				checkProfile[float32](t, gaussian, 1e-6, 2e-3)
			}
		})
	})
}

func checkProfile[T Float](t *testing.T, gaussian bool, tolerance, ofSlope float64) {
	p := Profile[T]{A: 1.5, B: 1.25, C: 0.25, Gaussian: gaussian}
	kernel := func(r float64) float64 {
		if !gaussian {
			r = math.Sqrt(r)
		}
		return (1.5 + 1.25*r + 0.25*r*r) * math.Exp(-r)
	}
	for _, n := range []int{0, 1, 7, 16, 49, 301} {
		from, to := make([]T, n), make([]T, n)
		for i := range n {
			from[i], to[i] = T(i*i%37)/4, T(1+i*i%11)/2
		}
		if n > 3 {
			from[2], from[3] = 1e30, to[3]
		}
		values, slopes, products := append(slices.Clone(from), -1), make([]T, n), make([]T, n)
		p.Apply(values[:n])
		p.Secants(slopes, from, to, 0.25, 1)
		sum, wantSum := Weigh(products, values[:n], to), 0.0
		for i := range n {
			first, last := float64(0.75*from[i]+0.25*to[i]), float64(to[i])
			if first == last {
				last += 1e-7
			}
			value, slope := kernel(float64(from[i])), (kernel(last)-kernel(first))/(last-first)
			if !(math.Abs(float64(values[i])-value) <= tolerance && math.Abs(float64(slopes[i])-slope) <= ofSlope) || products[i] != values[i]*to[i] {
				t.Fatalf("%+v from %v to %v: got %v, %v and %v; want %v, %v and a product", p, from[i], to[i], values[i], slopes[i], products[i], value, slope)
			}
			wantSum += float64(products[i])
		}
		if values[n] != -1 || !(math.Abs(float64(sum)-wantSum) <= 4*tolerance*wantSum) {
			t.Fatalf("%d of %T: the sum is %v, not %v, or it wrote beyond the end", n, sum, sum, wantSum)
		}
	}
}
