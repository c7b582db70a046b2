// Package crosscov summarises the cross-covariance of two variables in their
// kernels' feature spaces. HSIC is its squared norm, and so is MMD² when the
// second variable says which sample a row is from.
package crosscov

import "math"

// Summary holds the sums from which every estimator follows. Index 0 is the first
// variable and 1 the second, and their kernel matrices are centred.
type Summary struct {
	Rows float64
	// Trace is the trace of each matrix.
	Trace [2]float64
	// Inner is the Frobenius product of two of the matrices.
	Inner [2][2]float64
	// Diagonals is the dot product of two of the diagonals.
	Diagonals [2][2]float64
}

// UCentred returns the product of two of the matrices after the centring that
// ignores their diagonals (Székely and Rizzo, 2014). Over n(n−3), it is the
// unbiased HSIC. It needs four rows.
func (s *Summary) UCentred(a, b int) float64 {
	n := s.Rows
	return s.Inner[a][b] - s.Trace[a]*s.Trace[b]/(n-1) - n/(n-2)*s.spread(a, b)
}

// spread is the product of two diagonals about their means.
func (s *Summary) spread(a, b int) float64 {
	return s.Diagonals[a][b] - s.Trace[a]*s.Trace[b]/s.Rows
}

// NullMoments returns the exact mean and variance of Inner[0][1] over all
// permutations of one variable. The part due to the diagonals and the U-centred
// part are uncorrelated, so their variances add.
func (s *Summary) NullMoments() (mean, variance float64) {
	n := s.Rows
	c := n / (n - 2)
	variance = c*c*s.spread(0, 0)*s.spread(1, 1)/(n-1) + 2*s.UCentred(0, 0)*s.UCentred(1, 1)/(n*(n-3))
	return s.Trace[0] * s.Trace[1] / (n - 1), max(variance, 0)
}

// Score returns Inner[0][1] in standard deviations from its mean over permutations.
func (s *Summary) Score() float64 {
	mean, variance := s.NullMoments()
	return (s.Inner[0][1] - mean) / math.Sqrt(variance)
}

// Degenerate reports whether every permutation gives the same statistic, as when
// no two labels are equal.
func (s *Summary) Degenerate() bool {
	mean, variance := s.NullMoments()
	return !(mean > 0 && math.Sqrt(variance) > 1e-7*mean)
}
