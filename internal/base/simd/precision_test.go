package simd

import "testing"

func TestBetweenPrecisions(t *testing.T) {
	EachLevel(func(l Level) {
		for n := range 27 {
			x, single, wide, sum := make([]float64, n), make([]float32, n+1), make([]float64, n+1), make([]float64, n+1)
			for i := range x {
				x[i], sum[i] = 1/float64(i+3), float64(i)
			}
			Narrow(single, x)
			Widen(wide, single[:n])
			AxpySingle(-4, single[:n], sum)
			for i, v := range append(x, 0) {
				if want := float64(float32(v)); float64(single[i]) != want || wide[i] != want || sum[i] != float64(i%max(n, 1))-4*want {
					t.Errorf("%v, element %d of %d: %v, %v and %v", l, i, n, single[i], wide[i], sum[i])
				}
			}
		}
	})
}
