// Package series holds the constants and polynomials with which every
// architecture computes exp and cos.
package series

import (
	"math"
	"math/big"
)

const (
	// Rounder, added to a number, leaves its nearest integer in the low bits of the sum.
	Rounder = 0x1.8p52

	MinExp = -708.3964185322641 // below it, exp is subnormal
	MaxExp = 709.782712893384   // above it, exp overflows
	MaxCos = 0x1p30             // above it, cos is left to package math

	ln2High = 0x1.62e42fefa39efp-1
	piHigh  = 0x1.921fb54442d18p1
)

// Period is what an argument is reduced by, split into two words.
type Period struct{ Inverse, High, Low float64 }

var (
	Ln2 = Period{math.Log2E, ln2High, math.Ln2 - ln2High}
	Pi  = Period{1 / math.Pi, piHigh, math.Pi - piHigh}

	Exp = Taylor(0, 1, 14, 1)  // exp r in powers of r, for |r| ≤ ln 2/2
	Cos = Taylor(0, 2, 11, -1) // cos r in powers of r², for |r| ≤ π/2
)

// Taylor returns sign^i/(first + i·step)! for i below terms.
func Taylor(first, step, terms int, sign float64) []float64 {
	coefficients := make([]float64, terms)
	for i := range coefficients {
		factorial, _ := new(big.Int).MulRange(1, int64(first+i*step)).Float64()
		coefficients[i] = math.Pow(sign, float64(i)) / factorial
	}
	return coefficients
}
