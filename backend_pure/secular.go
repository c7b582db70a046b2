package backend_pure

import (
	"math"

	"github.com/kernelnet/kernelnet/internal/base/simd"
)

// secular is the equation constant + Σ squares[j]/(poles[j] − x) = 0. It has a
// root after each of its ascending poles.
type secular struct {
	poles, squares []float64
	constant       float64
}

// lastMove is a relative step whose square is below rounding error. The model
// matches the equation's slope, and no pole is nearer than the offset, so such a
// step lands on the root.
const lastMove = 0x1p-29

// root returns the root after pole i as an offset from the nearer pole, so that
// its distance from every pole is known to full relative accuracy.
//
// Each step models the terms on either side of the root by one pole each, which
// is the "middle way" of LAPACK's Dlaed4, and keeps within a bracket.
func (eq *secular) root(i int) (origin, offset float64, ok bool) {
	k := len(eq.poles)
	if k == 1 {
		return eq.poles[0], eq.squares[0] / eq.constant, true
	}
	origin = eq.poles[i]
	last, split := i == k-1, min(i+1, k-1)
	var lo, hi float64
	if last {
		hi = 2 * simd.Sum(eq.squares) / eq.constant
	} else {
		hi = eq.poles[i+1] - origin
	}
	offset = hi / 2

	const maxSteps = 300 // bisection alone would need about 200
	for step := range maxSteps {
		below, belowSlope := simd.Poles(eq.poles[:split], eq.squares, origin, offset)
		above, aboveSlope := simd.Poles(eq.poles[split:], eq.squares[split:], origin, offset)
		f := eq.constant + below + above
		if step == 0 && !last && f < 0 {
			origin, offset, lo, hi = eq.poles[i+1], -offset, -hi, 0
		}
		if math.Abs(f) <= 4*epsilon*(eq.constant+math.Abs(below)+math.Abs(above)) {
			return origin, offset, true
		}
		if f < 0 {
			lo = offset
		} else {
			hi = offset
		}

		// The model is c + s/(p − x) + t/(q − x), where p or q is zero. The
		// first one uses the true weights of those two poles.
		p, q := eq.poles[split-1]-origin, eq.poles[split]-origin
		s, t := eq.squares[split-1], eq.squares[split]
		if step > 0 {
			s, t = belowSlope*(p-offset)*(p-offset), aboveSlope*(q-offset)*(q-offset)
		}
		c := f - s/(p-offset) - t/(q-offset)
		a, b, d := c*(p+q)+s+t, s*q+t*p, c*(q-p)-s+t
		radical := math.Sqrt(d*d + 4*s*t)
		if !last {
			radical = -radical
		}
		next := 2 * b / (a - radical)
		if (a > 0) == last {
			next = (a + radical) / (2 * c)
		}

		move := math.Abs(next - offset)
		if move <= 4*epsilon*math.Abs(offset) {
			return origin, offset, true
		}
		if step > 0 && move <= lastMove*math.Abs(offset) && lo < next && next < hi {
			return origin, next, true
		}
		if !(lo < next && next < hi) || step > 30 && step%2 == 0 {
			if next = (lo + hi) / 2; next == lo || next == hi {
				return origin, offset, true
			}
		}
		offset = next
	}
	return 0, 0, false
}
