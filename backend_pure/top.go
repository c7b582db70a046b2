package backend_pure

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/engine/blocked"
)

// eigenTop finds the values of the tridiagonal form without its vectors, and then a few of
// those by inverse iteration. Divide and conquer finds many, or any that ties have spoilt.
func eigenTop(threads int, a blocked.Dense, values []float64, count func([]float64) int) bool {
	n := a.Rows
	s, exponent := reduce(threads, a)
	defer s.release(n)
	t := blocked.Tridiagonal{Diagonal: s.diagonal[:n], Off: s.off[1:n]}
	scratch := s.buffers.spectrum.matrix(2, n)
	scaled, squares := scratch.Row(0), scratch.Row(1)[1:]
	copy(scaled, t.Diagonal)
	if !tridiagonalValues(scaled, floats.MulTo(squares, t.Off, t.Off)) {
		return false
	}
	slices.Sort(scaled)
	slices.Reverse(scaled)
	t.Norm = max(scaled[0], -scaled[n-1])
	for i, v := range scaled {
		values[i] = math.Ldexp(v, exponent)
	}
	k := count(values)
	if k == 0 {
		return true
	}
	z := a.Slice(0, k, 0, n)
	if found := blocked.FewVectors(k, n) && s.iterateInversely(t, scaled, z); !found && !s.decompose(a, k) {
		return false
	}
	s.reflectBack(z)
	return true
}

// iterateInversely fills the rows of Z with the vectors of the first values, if it can.
func (s *eigensolver) iterateInversely(t blocked.Tridiagonal, values []float64, z blocked.Dense) bool {
	const mostSteps = 4
	s.elimination = slices.Grow(s.elimination[:0], z.Cols)[:z.Cols]
	var starts rand.PCG
	for i, value := range values[:z.Rows] {
		s.elimination.factor(t, value)
		x := z.Row(i)
		for j := range x {
			x[j] = float64(int64(starts.Uint64()))
		}
		s.elimination.solve(x)
		for step, settled := 1, false; !settled; step++ {
			if step == mostSteps {
				return false
			}
			s.elimination.solve(x)
			settled = t.Settle(z, i, value)
		}
	}
	return true
}

// elimination is the LU factorisation of a tridiagonal matrix, with exchanges of rows.
type elimination []struct {
	exchanged  bool    // with the next row
	multiplier float64 // of this row, taken from the next
	// The row of U: one over its diagonal element, and the two after that.
	inverse, first, second float64
}

// factor factorises T − shift·I, which is all but singular, so no pivot is left below rounding error.
func (e elimination) factor(t blocked.Tridiagonal, shift float64) {
	least := max(epsilon*t.Norm, epsilon*epsilon)
	off := func(i int) float64 {
		if i < len(t.Off) {
			return t.Off[i]
		}
		return 0
	}
	row := [3]float64{t.Diagonal[0] - shift, off(0)}
	for i := range e {
		var next [3]float64
		if i+1 < len(e) {
			next = [3]float64{t.Off[i], t.Diagonal[i+1] - shift, off(i + 1)}
		}
		step := &e[i]
		if step.exchanged = math.Abs(next[0]) > max(math.Abs(row[0]), least); step.exchanged {
			row, next = next, row
		}
		step.inverse = 1 / math.Copysign(max(math.Abs(row[0]), least), row[0])
		step.multiplier, step.first, step.second = next[0]*step.inverse, row[1], row[2]
		row = [3]float64{next[1] - step.multiplier*row[1], next[2] - step.multiplier*row[2]}
	}
}

// solve overwrites x with (T − shift·I)⁻¹·x.
func (e elimination) solve(x []float64) {
	for i := range len(e) - 1 {
		if e[i].exchanged {
			x[i], x[i+1] = x[i+1], x[i]
		}
		x[i+1] -= e[i].multiplier * x[i]
	}
	var near, far float64
	for i := len(e) - 1; i >= 0; i-- {
		near, far = (x[i]-e[i].second*far-e[i].first*near)*e[i].inverse, near
		x[i] = near
	}
}
