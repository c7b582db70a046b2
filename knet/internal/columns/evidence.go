package columns

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
)

// evidence is what the rows say of a term's coefficients: each coefficient β is seen
// as a sum z of mean d·β and variance d. The matrices have a row for each output.
type evidence struct {
	z, d            blas64.General
	found, expected []float64 // room for a number for each coefficient
}

// tune moves t's scales towards the greatest marginal likelihood, and sets its gain.
// A scale is multiplied by how much its coefficients are found to vary, over how much
// they would by chance. This is MacKay's fixed point.
func (t *term) tune(e evidence, iterations int) {
	if t.scales == nil {
		t.start(e)
	}
	found, expected := e.found, e.expected
	for range iterations {
		clear(found)
		clear(expected)
		for c := range e.z.Rows {
			z, d := dense.Row(e.z, c), dense.Row(e.d, c)
			for k, variance := range t.variances {
				q := 1 / (1 + variance*d[k])
				found[k] += z[k] * z[k] * q * q
				expected[k] += d[k] * q
			}
		}
		for j, spectrum := range t.spectra {
			if chance := simd.Dot(spectrum, expected); chance > 0 {
				t.scales[j] *= simd.Dot(spectrum, found) / chance
			}
		}
		t.setVariances()
	}
	t.gain = e.gain(t.variances)
}

// gain returns the log of the marginal likelihood under the prior variances s, over that
// without the term: ½·Σ z²s/(1 + sd) − log(1 + sd).
func (e evidence) gain(variances []float64) float64 {
	sum, product := 0.0, 1.0 // one logarithm serves many factors
	for c := range e.z.Rows {
		z, d := dense.Row(e.z, c), dense.Row(e.d, c)
		for k, variance := range variances {
			growth := 1 + variance*d[k]
			sum += z[k] * z[k] * variance / growth
			if product *= growth; product > 1e200 {
				sum, product = sum-math.Log(product), 1
			}
		}
	}
	return (sum - math.Log(product)) / 2
}

// start sets scales at which the data and the prior weigh about the same.
func (t *term) start(e evidence) {
	t.variances = make([]float64, t.coefficients())
	for _, spectrum := range t.spectra {
		var sum, squares float64
		for c := range e.d.Rows {
			weights := floats.MulTo(e.found, dense.Row(e.d, c), spectrum)
			sum += simd.Sum(weights)
			squares += simd.Dot(weights, weights)
		}
		t.scales = append(t.scales, sum/max(squares, 1e-300))
	}
	if t.setVariances(); t.kind == independent && len(t.used()) == 1 {
		t.widenForRareLevels(e)
	}
}

// widenForRareLevels looks for a higher peak. Where one level has nearly every row, as the
// blank of a column that is seldom filled, the start suits that level and hides the others.
func (t *term) widenForRareLevels(e evidence) {
	const nearlyAll, factor, tries = 0.99, 30, 4
	if d := dense.Row(e.d, 0); floats.Max(d) < nearlyAll*simd.Sum(d) {
		return
	}
	first := slices.Clone(t.scales)
	best, most := first, e.gain(t.variances)
	for try := 1.0; try <= tries; try++ {
		floats.ScaleTo(t.scales, math.Pow(factor, try), first)
		if t.setVariances(); e.gain(t.variances) > max(most, spikyGain) {
			best, most = slices.Clone(t.scales), e.gain(t.variances)
		}
	}
	t.scales = best
	t.setVariances()
}

func (t *term) setVariances() {
	clear(t.variances)
	for j, spectrum := range t.spectra {
		t.scales[j] = max(minVariance, t.floor, min(t.scales[j], maxVariance))
		simd.Axpy(t.scales[j], spectrum, t.variances)
	}
}
