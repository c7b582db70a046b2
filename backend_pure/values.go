package backend_pure

import "math"

// tridiagonalValues overwrites the diagonal of a matrix of norm near 1 with its eigenvalues, in
// no order. It uses up squares, whose element i is the square of what joins i and i+1.
func tridiagonalValues(diagonal, squares []float64) bool {
	const stepsPerValue = 30
	// A link within the rounding of its ends could not move a shift off them.
	joined := func(i int) bool {
		rounding := epsilon * max(0.5, math.Abs(diagonal[i])+math.Abs(diagonal[i+1]))
		return squares[i] > rounding*rounding
	}
	steps := stepsPerValue * len(diagonal)
	for lo := range squares {
		for ; joined(lo); steps-- {
			if steps == 0 {
				return false
			}
			hi := lo + 1
			for hi < len(squares) && joined(hi) {
				hi++
			}
			stepQL(diagonal[lo:hi+1], squares[lo:hi])
		}
	}
	return true
}

// stepQL takes a step of the QL method without square roots, of Pal, Walker and Kahan. LAPACK's
// Dsterf has two divisions a row of which one waits for the other. Here they run side by side.
func stepQL(diagonal, squares []float64) {
	link, last := math.Sqrt(squares[0]), len(squares)
	ratio := (diagonal[1] - diagonal[0]) / (2 * link)
	shift := diagonal[0] - link/(ratio+math.Copysign(math.Sqrt(ratio*ratio+1), ratio)) // Wilkinson's

	cos2, sin2, gamma := 1.0, 0.0, diagonal[last]-shift
	p := gamma * gamma
	for i := last - 1; i >= 0; i-- {
		square, before := squares[i], gamma
		overP, overR := 1/p, 1/(p+square)
		if i+1 < last {
			squares[i+1] = sin2 * (p + square)
		}
		numerator := p*(diagonal[i]-shift) - square*before
		gamma = numerator * overR
		diagonal[i+1] = before + (diagonal[i] - gamma)
		next := gamma * (numerator * overP)
		if p < 1e-200 {
			next = cos2 * square // its limit
		}
		cos2, sin2, p = p*overR, square*overR, next
	}
	diagonal[0], squares[0] = shift+gamma, sin2*p
}
