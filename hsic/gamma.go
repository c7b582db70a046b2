package hsic

import (
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernelnet/kernelnet/internal/engine/crosscov"
)

// moments are the V-statistic and, for each kernel matrix, the means of its
// diagonal, its elements, their squares, and its squared row means.
type moments struct {
	rows, statistic                   float64
	diagonal, mean, square, rowSquare []float64
}

func centredMoments(s *crosscov.Summary) moments {
	n := s.Rows
	return moments{
		rows: n, statistic: s.Inner[0][1] / (n * n),
		diagonal: []float64{s.Trace[0] / n, s.Trace[1] / n},
		square:   []float64{s.Inner[0][0] / (n * n), s.Inner[1][1] / (n * n)},
		mean:     []float64{0, 0}, rowSquare: []float64{0, 0},
	}
}

// null returns the statistic's mean and variance under independence (Pfister et
// al., 2018), here for kernels with any diagonal.
func (m moments) null() (mean, variance float64) {
	a, b, c := m.mean, m.square, m.rowSquare
	d := len(a)
	rest, all := float64(d-1), productWithout(a)
	mean = productWithout(m.diagonal) + rest*all
	variance = productWithout(b) + rest*rest*all*all + 2*rest*productWithout(c)
	for j := range d {
		others := productWithout(a, j)
		mean -= m.diagonal[j] * others
		variance += (b[j]-2*rest*c[j])*others*others - 2*b[j]*productWithout(c, j)
		for l := range j {
			others := productWithout(a, j, l)
			variance += 2 * c[j] * c[l] * others * others
		}
	}
	// Times 2·(n−2d)!/n! · (n−2d)!/(n−4d+2)!, taken in ratios that cannot overflow.
	n := m.rows
	variance *= 2 / (n * (n - 1))
	for i := range 2*d - 2 {
		variance *= (n - float64(2*d+i)) / (n - float64(2+i))
	}
	return mean / n, variance
}

func (m moments) gammaPValue() float64 {
	mean, variance := m.null()
	if !(mean > 0 && variance > 0 && m.statistic > 0) {
		return 1
	}
	null := distuv.Gamma{Alpha: mean / variance * mean, Beta: mean / variance}
	return max(null.Survival(m.statistic), crosscov.MinPValue)
}

func productWithout(values []float64, omitted ...int) float64 {
	product := 1.0
	for i, v := range values {
		if !slices.Contains(omitted, i) {
			product *= v
		}
	}
	return product
}
