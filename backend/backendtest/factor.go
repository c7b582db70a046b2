package backendtest

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/fault"
)

// triangle returns a well-conditioned lower triangular matrix.
func triangle(rng *rand.Rand, n int) blas64.General {
	return lower(filled(n, n, func(i, j int) float64 {
		if i == j {
			return 1 + rng.Float64()
		}
		return (rng.Float64() - 0.5) / math.Sqrt(float64(n))
	}), 0)
}

func delta(i, j int) float64 {
	if i == j {
		return 1
	}
	return 0
}

func testCholesky(t *testing.T, be backend.Backend) {
	rng := rand.New(rand.NewPCG(4, 4))
	for _, n := range []int{0, 1, 2, 7, 24, 33, 100, 430} {
		l := triangle(rng, n)
		a := lower(product(l, op(blas.Trans, l)), math.NaN())
		if err := errors.Join(be.Cholesky(a), compare(a, l, 1e-13)); err != nil {
			t.Errorf("order %d: %v", n, err)
		}
	}
}

func testSolve(t *testing.T, be backend.Backend) {
	rng := rand.New(rand.NewPCG(5, 5))
	for _, shape := range [][2]int{{0, 2}, {2, 0}, {1, 1}, {1, 9}, {90, 1}, {70, 3}, {13, 40}, {49, 27}, {210, 200}, {480, 40}, {1100, 1}} {
		n, systems := shape[0], shape[1]
		l := triangle(rng, n)
		for _, tL := range transposes {
			x := random(rng, n, systems)
			b := product(op(tL, l), x)
			be.SolveTriangular(blas.Left, tL, lower(l, math.NaN()), b)
			if err := compare(b, x, 1e-13); err != nil {
				t.Errorf("left %c, order %d, %d systems: %v", tL, n, systems, err)
			}
			x = random(rng, systems, n)
			b = product(x, op(tL, l))
			be.SolveTriangular(blas.Right, tL, lower(l, math.NaN()), b)
			if err := compare(b, x, 1e-13); err != nil {
				t.Errorf("right %c, order %d, %d systems: %v", tL, n, systems, err)
			}
		}
	}
}

func testRefusals(t *testing.T, be backend.Backend) {
	for _, n := range []int{1, 5, 130} {
		for _, j := range []int{0, n - 1} {
			spoilt := func(v float64) blas64.General {
				a := filled(n, n, delta)
				a.Data[(n-1)*a.Stride+j] = v
				return a
			}
			for _, v := range []float64{math.NaN(), math.Inf(1), math.Inf(-1), -2} {
				if err := be.Cholesky(spoilt(v)); !errors.Is(err, fault.ErrNumerical) {
					t.Errorf("Cholesky with %v at (%d, %d) returned %v", v, n-1, j, err)
				}
				if err := be.EigenSym(spoilt(v), make([]float64, n)); v != -2 && !errors.Is(err, fault.ErrNumerical) {
					t.Errorf("EigenSym with %v at (%d, %d) returned %v", v, n-1, j, err)
				}
				if _, err := backend.EigenTop(be, spoilt(v), make([]float64, n), first(1)); v != -2 && !errors.Is(err, fault.ErrNumerical) {
					t.Errorf("EigenTop with %v at (%d, %d) returned %v", v, n-1, j, err)
				}
			}
		}
	}
	short := blas64.General{Rows: 3, Cols: 3, Stride: 3, Data: make([]float64, 8)}
	for name, call := range map[string]func(){
		"Gemm":            func() { be.Gemm(blas.NoTrans, blas.NoTrans, 1, dirty(2, 3), dirty(4, 2), 0, dirty(2, 2)) },
		"Gemm, short":     func() { be.Gemm(blas.NoTrans, blas.NoTrans, 1, dirty(3, 3), dirty(3, 3), 0, short) },
		"Gram":            func() { be.Gram(blas.Trans, 1, dirty(2, 3), 0, dirty(2, 2)) },
		"Cholesky":        func() { _ = be.Cholesky(dirty(2, 3)) },
		"EigenSym":        func() { _ = be.EigenSym(filled(3, 3, delta), make([]float64, 2)) },
		"EigenTop":        func() { _, _ = backend.EigenTop(be, filled(30, 30, delta), make([]float64, 30), first(31)) },
		"SolveTriangular": func() { be.SolveTriangular(blas.Right, blas.NoTrans, dirty(2, 2), dirty(2, 3)) },
	} {
		if !panics(call) {
			t.Errorf("%s accepted mismatched shapes", name)
		}
	}
}

func panics(f func()) (panicked bool) {
	defer func() { panicked = recover() != nil }()
	f()
	return false
}
