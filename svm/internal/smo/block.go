package smo

import (
	"math"

	"github.com/kernelnet/kernelnet/internal/base/simd"
)

// minCurvature stands in for a curvature that is not positive, so that the step
// runs to a bound.
const minCurvature = 1e-12

// block is the problem on the active variables, packed so that SMO's scans are
// short, contiguous and free of unpredictable branches. It is padded for the vector
// code with variables that cannot move.
type block struct {
	beta, lower, upper []float64
	residual           []float64 // y − Kβ
	above, below       []float64 // see slopeOffsets
	diagonal           []float64
	epsilon            float64
	indefinite         bool

	active   []int
	fullRows []Row
	kernel   []float64 // row i is valid once gathered[i]
	gathered []bool
}

func (b *block) load(s *Solver, p *Problem, rows []Row) {
	n := padded(len(s.active))
	b.active, b.fullRows, b.epsilon, b.indefinite = s.active, rows, p.Epsilon, false
	for _, v := range []*[]float64{&b.beta, &b.lower, &b.upper, &b.residual, &b.above, &b.below, &b.diagonal} {
		*v = zeroed(*v, n)
	}
	b.gathered = zeroed(b.gathered, n)
	if len(b.kernel) < n*n {
		side := min(2*n, padded(s.activeLimit()))
		b.kernel = make([]float64, side*side)
	}
	for at, i := range s.active {
		b.lower[at], b.upper[at], b.diagonal[at] = p.Lower[i], p.Upper[i], s.diagonal[i]
		b.residual[at] = p.Y[i] - s.fitted[i]
		b.set(at, s.beta[i])
	}
	for at := len(s.active); at < n; at++ {
		b.set(at, 0)
	}
}

func padded(n int) int { return (n + simd.ScanStep - 1) / simd.ScanStep * simd.ScanStep }

func (b *block) set(i int, beta float64) {
	b.beta[i] = beta
	b.above[i], b.below[i] = slopeOffsets(beta, b.lower[i], b.upper[i], b.epsilon)
}

func (b *block) row(i int) []float64 {
	n := len(b.beta)
	row := b.kernel[i*n:][:n]
	if !b.gathered[i] {
		b.fullRows[i].gather(row, b.active)
		clear(row[len(b.active):])
		b.gathered[i] = true
	}
	return row
}

// solve takes steps until no pair violates optimality by tolerance, and returns
// their number, which is at most limit.
func (b *block) solve(tolerance float64, limit int) int {
	if len(b.active) == 0 {
		return 0
	}
	i, violation := b.advance(0, b.diagonal, b.diagonal) // a step of zero only selects
	for steps := range limit {
		if !(violation >= tolerance) {
			return steps
		}
		rowI := b.row(i)
		j := b.partner(i, rowI)
		if j < 0 {
			return steps
		}
		i, violation = b.advance(b.step(i, j, rowI[j]), rowI, b.row(j))
	}
	return limit
}

// partner returns the variable whose fall, as i rises, would gain most if no
// bound were in the way: the largest slope²/curvature among positive slopes.
func (b *block) partner(i int, rowI []float64) int {
	return simd.Partner(b.residual, b.below, b.diagonal, rowI, b.residual[i]+b.above[i], b.diagonal[i], minCurvature)
}

// step raises β[i] and lowers β[j] by the best amount, and returns it. Neither
// passes zero in one step, because the slope of ε|β| changes there.
func (b *block) step(i, j int, kij float64) float64 {
	curvature := b.diagonal[i] + b.diagonal[j] - 2*kij
	if curvature < -1e-8*(math.Abs(b.diagonal[i])+math.Abs(b.diagonal[j])) {
		b.indefinite = true
	}
	ceiling, floor := b.upper[i], b.lower[j]
	if b.beta[i] < 0 {
		ceiling = 0
	}
	if b.beta[j] > 0 {
		floor = 0
	}
	slope := (b.residual[i] + b.above[i]) - (b.residual[j] + b.below[j])
	roomI, roomJ := ceiling-b.beta[i], b.beta[j]-floor
	size := min(slope/max(curvature, minCurvature), roomI, roomJ)
	// A variable that reaches its bound lands on it exactly.
	if size < roomI {
		ceiling = min(ceiling, b.beta[i]+size)
	}
	if size < roomJ {
		floor = max(floor, b.beta[j]-size)
	}
	b.set(i, ceiling)
	b.set(j, floor)
	return size
}

// advance updates the residuals after a step. It returns the variable with the
// steepest slope above it, and the violation of the worst pair.
func (b *block) advance(size float64, rowI, rowJ []float64) (int, float64) {
	return simd.Advance(b.residual, rowI, rowJ, b.above, b.below, size)
}
