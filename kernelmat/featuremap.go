package kernelmat

import (
	"cmp"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
)

// Features returns φ(x) for each row of x, where φ(a)·φ(b) = k(a, b). The columns
// are the weighted monomials in lexicographic order: (x₁², √2·x₁x₂, x₂²) for two
// columns and degree 2. A positive Coef0 acts as one more input column, the last.
//
// For d input columns there are C(d+Degree−1, Degree) features. The kernel trick
// is to do without them.
func (k Polynomial) Features(x mat.Matrix) (*mat.Dense, error) {
	rows, err := check.Matrix("the data", x)
	if err := cmp.Or(err, validateOwn(k.describe(), anyWidth)); err != nil {
		return nil, err
	}
	if k.Coef0 < 0 {
		return nil, check.Optionf("a polynomial kernel with coef0 = %v has no real feature map; give a coef0 of 0 or more",
			k.Coef0)
	}
	inputs := make([]float64, rows.Cols, rows.Cols+1)
	if k.Coef0 > 0 {
		inputs = append(inputs, math.Sqrt(k.Coef0))
	}
	count := 1.0
	for i := 1; i <= k.Degree; i++ {
		count = count * float64(len(inputs)-1+i) / float64(i)
	}
	what := fmt.Sprintf("a table of %.6g polynomial features", count)
	if err := memory.Check(count*memory.Floats(rows.Rows, 1), 0, what, "use the kernel itself"); err != nil {
		return nil, err
	}
	out, scale := dense.New(rows.Rows, int(math.Round(count))), math.Sqrt(cmp.Or(k.Gamma, 1))
	for i := range rows.Rows {
		for c, v := range dense.Row(rows, i) {
			inputs[c] = scale * v
		}
		phi := appendMonomials(dense.Row(out, i)[:0], inputs, k.Degree, 1)
		if err := check.Vector(fmt.Sprintf("the feature map of row %d", i+1), phi); err != nil {
			return nil, err
		}
	}
	return dense.Mat(out), nil
}

// appendMonomials appends the monomials of the given degree in x, each times
// prefix and the root of its multinomial coefficient.
func appendMonomials(dst, x []float64, degree int, prefix float64) []float64 {
	if degree == 0 {
		return append(dst, prefix)
	}
	for first, v := range x { // the first variable that the monomial holds
		binomial := 1.0
		for e := degree; e > 0; e-- {
			dst = appendMonomials(dst, x[first+1:], degree-e, prefix*math.Sqrt(binomial)*power(v, e))
			binomial *= float64(e) / float64(degree-e+1)
		}
	}
	return dst
}
