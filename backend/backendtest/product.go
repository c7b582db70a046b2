package backendtest

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/backend"
)

// productShapes holds m, n and k: empty, vectors, ragged tiles, and products
// large enough to be shared among threads along each dimension.
var productShapes = [][3]int{
	{0, 3, 2}, {3, 0, 2}, {3, 2, 0}, {1, 1, 1}, {1, 1, 40}, {1, 77, 35}, {77, 1, 35}, {2, 53, 9}, {53, 3, 300},
	{5, 7, 1}, {8, 24, 16}, {13, 29, 7}, {31, 50, 33}, {17, 17, 530},
	{250, 130, 131}, {70, 610, 100}, {42, 41, 5000}, {257, 490, 260},
}

var scalings = [][2]float64{{1, 0}, {-0.5, 1}, {2, -0.25}, {0, 0.5}}

type gemmFunc func(tA, tB blas.Transpose, alpha float64, a, b blas64.General, beta float64, c blas64.General)

// update returns a matrix C for a product to update, and alpha·AB + beta·C.
func update(alpha float64, ab blas64.General, beta float64) (c, want blas64.General) {
	before := func(i, j int) float64 { return float64((i+j)%7) - 2.5 }
	want = filled(ab.Rows, ab.Cols, func(i, j int) float64 { return alpha*at(ab, i, j) + beta*before(i, j) })
	if beta == 0 {
		return dirty(ab.Rows, ab.Cols), want
	}
	return filled(ab.Rows, ab.Cols, before), want
}

func checkGemm(t *testing.T, gemm gemmFunc, epsilon float64) {
	rng := rand.New(rand.NewPCG(2, 2))
	for _, shape := range productShapes {
		m, n, k := shape[0], shape[1], shape[2]
		a, b := random(rng, m, k), random(rng, k, n)
		ab := product(a, b)
		for i := range 4 {
			tA, tB := transposes[i/2], transposes[i%2]
			cases := scalings
			if m*n*k > 1e6 {
				cases = scalings[i%3:][:1]
			}
			for _, s := range cases {
				c, want := update(s[0], ab, s[1])
				gemm(tA, tB, s[0], op(tA, a), op(tB, b), s[1], c)
				if err := compare(c, want, 4*epsilon*float64(k+4)); err != nil {
					t.Errorf("%d×%d×%d %c%c, alpha %v, beta %v: %v", m, n, k, tA, tB, s[0], s[1], err)
				}
			}
		}
	}
}

func testGemm(t *testing.T, be backend.Backend) { checkGemm(t, be.Gemm, 0x1p-52) }

func testGemm32(t *testing.T, be backend.Backend) {
	single, ok := be.(backend.Float32)
	if !ok {
		t.Skip("not a backend.Float32")
	}
	narrow := func(a blas64.General) blas32.General {
		s := blas32.General{Rows: a.Rows, Cols: a.Cols, Stride: a.Stride, Data: make([]float32, len(a.Data))}
		for i, v := range a.Data {
			s.Data[i] = float32(v)
		}
		return s
	}
	checkGemm(t, func(tA, tB blas.Transpose, alpha float64, a, b blas64.General, beta float64, c blas64.General) {
		c32 := narrow(c)
		single.Gemm32(tA, tB, float32(alpha), narrow(a), narrow(b), float32(beta), c32)
		for i, v := range c32.Data {
			c.Data[i] = float64(v)
		}
	}, 0x1p-23)
}

func testGram(t *testing.T, be backend.Backend) {
	rng := rand.New(rand.NewPCG(3, 3))
	for _, shape := range productShapes {
		n, k := shape[0], shape[2]
		a := random(rng, n, k)
		aat := product(a, op(blas.Trans, a))
		for _, tA := range transposes {
			for _, s := range scalings {
				c, want := update(s[0], aat, s[1])
				c = lower(c, math.NaN())
				be.Gram(tA, s[0], op(tA, a), s[1], c)
				if err := compare(c, want, 0x1p-48*float64(k+4)); err != nil {
					t.Errorf("%d×%d %c, alpha %v, beta %v: %v", n, k, tA, s[0], s[1], err)
				} else if err := compare(c, op(blas.Trans, c), 0); err != nil {
					t.Errorf("%d×%d %c is not symmetric: %v", n, k, tA, err)
				}
			}
		}
	}
}
