package backendtest

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// symmetricFamilies give element (i, j), i ≥ j, of a matrix of order n.
var symmetricFamilies = map[string]func(i, j, n float64) float64{
	"zero":     func(_, _, _ float64) float64 { return 0 },
	"identity": func(i, j, _ float64) float64 { return delta(int(i), int(j)) },
	"centring": func(i, j, n float64) float64 { return delta(int(i), int(j)) - 1/n },
	"rank one": func(i, j, _ float64) float64 { return (i - 3) * (j - 3) },
	"noise":    noise,
	"huge":     func(i, j, n float64) float64 { return 1e300 * noise(i, j, n) },
	"tiny":     func(i, j, n float64) float64 { return 1e-300 * noise(i, j, n) },
	"graded":   func(i, j, n float64) float64 { return math.Pow(10, -150*(i+j)/n) * noise(i, j, n) },
	"Gaussian": func(i, j, n float64) float64 { return math.Exp(-9 * (i - j) * (i - j) / (n * n)) },
	"blocks":   func(i, j, _ float64) float64 { return delta(int(i)/5, int(j)/5) },
	// Its eigenvalues come in pairs that agree to many digits.
	"Wilkinson": func(i, j, n float64) float64 {
		return delta(int(i), int(j))*math.Abs(i-(n-1)/2) + delta(int(i), int(j)+1)
	},
}

func noise(i, j, _ float64) float64 { return math.Sin(1 + 12.9898*i*i + 78.233*j*(i+j)) }

func member(family string, n int) blas64.General {
	element := symmetricFamilies[family]
	return filled(n, n, func(i, j int) float64 { return element(float64(max(i, j)), float64(min(i, j)), float64(n)) })
}

func first(k int) func([]float64) int { return func([]float64) int { return k } }

func testEigenSym(t *testing.T, be backend.Backend) {
	for family := range symmetricFamilies {
		for _, n := range []int{0, 1, 2, 3, 10, 41, 101} {
			a := member(family, n)
			vectors, values := lower(a, math.NaN()), slices.Repeat([]float64{math.NaN()}, n)
			if err := errors.Join(be.EigenSym(vectors, values), checkEigenpairs(a, vectors, values)); err != nil {
				t.Errorf("%s, order %d: %v", family, n, err)
			}
		}
	}
}

// testEigenTop cuts through ties, which most of the families have.
func testEigenTop(t *testing.T, be backend.Backend) {
	for family := range symmetricFamilies {
		for _, n := range []int{0, 1, 4, 25, 32, 67} {
			a, want := member(family, n), make([]float64, n)
			if err := be.EigenSym(dense.Clone(a), want); err != nil {
				t.Fatal(err)
			}
			for _, k := range slices.Compact([]int{0, min(1, n), n / 4, n / 2, n}) {
				if err := checkEigenTop(be, a, k, want); err != nil {
					t.Errorf("%s, %d of %d: %v", family, k, n, err)
				}
			}
		}
	}
}

func checkEigenTop(be backend.Backend, a blas64.General, k int, want []float64) error {
	var shown []float64
	values := slices.Repeat([]float64{math.NaN()}, a.Rows)
	vectors, err := backend.EigenTop(be, lower(a, math.NaN()), values, func(values []float64) int {
		shown = append(shown, values...)
		return k
	})
	switch infinity := math.Inf(1); {
	case err != nil:
		return err
	case vectors.Rows != k || vectors.Cols != a.Cols:
		return fmt.Errorf("the vectors are %d×%d", vectors.Rows, vectors.Cols)
	case !slices.Equal(shown, values):
		return errors.New("count was not shown the values, once")
	case floats.Distance(values, want, infinity) > eigenTolerance(a.Rows)*floats.Norm(want, infinity):
		return errors.New("the values differ from those of EigenSym")
	}
	return checkEigenpairs(a, dense.Rows(vectors, 0, k), values)
}

func eigenTolerance(n int) float64 { return 0x1p-50 * float64(n+4) }

// checkEigenpairs checks all the values of A, and the vectors of the first ones.
func checkEigenpairs(a, vectors blas64.General, values []float64) error {
	n, k := a.Rows, vectors.Rows
	for i := 1; i < n; i++ {
		if !(values[i] <= values[i-1]) {
			return fmt.Errorf("value %d is out of order", i)
		}
	}
	if k == 0 {
		return nil
	}
	for i := range k {
		if row := dense.Row(vectors, i); slices.Max(row) < -slices.Min(row) {
			return fmt.Errorf("the largest element of vector %d is negative", i)
		}
	}
	if err := compare(vectors, vectors, 0); err != nil {
		return err
	}
	if err := compare(product(vectors, op(blas.Trans, vectors)), filled(k, k, delta), eigenTolerance(n)); err != nil {
		return fmt.Errorf("V·Vᵀ is not I: %w", err)
	}
	scaled := filled(k, n, func(i, j int) float64 { return values[i] * at(vectors, i, j) })
	if err := compare(product(vectors, a), scaled, eigenTolerance(n)*max(values[0], -values[n-1])); err != nil {
		return fmt.Errorf("V·A is not Λ·V: %w", err)
	}
	return nil
}
