package auto_test

import (
	"fmt"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/dense"
	"github.com/kernelnet/kernelnet/internal/testkit"
)

// measure times op on one thread of each backend.
func measure(b *testing.B, name string, flops int, op func(be backend.Backend) error) {
	for _, be := range auto.Available() {
		b.Run(name+"/backend="+be.Name(), func(b *testing.B) {
			be := be.WithThreads(1)
			if err := op(be); err != nil { // to fault the pages in
				b.Fatal(err)
			}
			b.ReportAllocs()
			for b.Loop() {
				if err := op(be); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(flops)*float64(b.N)/float64(b.Elapsed()), "GFLOP/s")
		})
	}
}

// operand returns a matrix A for which op(A) is r×c.
func operand(t blas.Transpose, r, c int) blas64.General {
	if t != blas.NoTrans {
		r, c = c, r
	}
	return testkit.Normal(1, r, c).RawMatrix()
}

func positiveDefinite(n int) blas64.General {
	a := dense.New(n, n)
	auto.Default().Gram(blas.NoTrans, 1, operand(blas.NoTrans, n, n+10), 0, a)
	return a
}

func BenchmarkGemm(b *testing.B) {
	for _, s := range []struct {
		t       string
		m, n, k int
	}{
		{"NN", 1024, 1024, 1024}, {"NT", 1024, 1024, 1024}, {"TN", 1024, 1024, 1024}, {"TN", 256, 3000, 3000},
		{"NN", 200, 200, 200}, {"NN", 20, 20, 20},
		{"NT", 2000, 2000, 10}, {"NT", 256, 300, 16}, {"NN", 2000, 10, 2000}, {"NN", 256, 26, 1000}, {"TN", 1000, 26, 256},
		{"TN", 300, 3, 5000}, {"TN", 16, 16, 20000}, {"NN", 1, 300, 16}, {"NN", 1, 26, 2000}, {"NN", 1, 2000, 2000},
		{"NT", 1, 26, 2000}, {"NT", 1, 300, 16}, {"NN", 2000, 1, 2000}, {"NN", 10, 2000, 2000}, {"NT", 10, 2000, 784},
	} {
		tA, tB := blas.Transpose(s.t[0]), blas.Transpose(s.t[1])
		x, y, z := operand(tA, s.m, s.k), operand(tB, s.k, s.n), dense.New(s.m, s.n)
		measure(b, fmt.Sprintf("%s_%dx%dx%d", s.t, s.m, s.n, s.k), 2*s.m*s.n*s.k, func(be backend.Backend) error {
			be.Gemm(tA, tB, 1, x, y, 0, z)
			return nil
		})
	}
}

func BenchmarkGemm32(b *testing.B) {
	const n = 1024
	x, z := blas32.General{Rows: n, Cols: n, Stride: n}, blas32.General{Rows: n, Cols: n, Stride: n, Data: make([]float32, n*n)}
	for _, v := range operand(blas.NoTrans, n, n).Data {
		x.Data = append(x.Data, float32(v))
	}
	measure(b, "NT_1024", 2*n*n*n, func(be backend.Backend) error {
		backend.Gemm32(be, blas.NoTrans, blas.Trans, 1, x, x, 0, z)
		return nil
	})
}

func BenchmarkGram(b *testing.B) {
	for _, t := range []blas.Transpose{blas.NoTrans, blas.Trans} {
		for _, s := range [][2]int{{1024, 1024}, {2000, 256}, {4000, 512}, {300, 5000}, {30, 5000}} {
			n, k := s[0], s[1]
			x, z := operand(t, n, k), dense.New(n, n)
			measure(b, fmt.Sprintf("%c_%dx%d", t, n, k), n*n*k, func(be backend.Backend) error {
				be.Gram(t, 1, x, 0, z)
				return nil
			})
		}
	}
}

func BenchmarkCholesky(b *testing.B) {
	for _, n := range []int{50, 300, 2000} {
		a, l := positiveDefinite(n), dense.New(n, n)
		measure(b, fmt.Sprint(n), n*n*n/3, func(be backend.Backend) error {
			dense.Copy(l, a)
			return be.Cholesky(l)
		})
	}
}

func BenchmarkSolveTriangular(b *testing.B) {
	const n = 1000
	l := positiveDefinite(n)
	for _, form := range []string{"LN", "LT", "RN", "RT"} {
		for _, systems := range []int{1, 10, 1000} {
			side, t, rhs := blas.Side(form[0]), blas.Transpose(form[1]), operand(blas.NoTrans, n, systems)
			if side == blas.Right {
				rhs = dense.Transpose(rhs)
			}
			x := dense.Clone(rhs)
			measure(b, fmt.Sprintf("%s_%dx%d", form, n, systems), n*n*systems, func(be backend.Backend) error {
				copy(x.Data, rhs.Data)
				be.SolveTriangular(side, t, l, x)
				return nil
			})
		}
	}
}

func BenchmarkEigenSym(b *testing.B) {
	for _, n := range []int{5, 20, 100, 300, 1000, 2000} {
		a, vectors, values := positiveDefinite(n), dense.New(n, n), make([]float64, n)
		measure(b, fmt.Sprint(n), 14*n*n*n/3, func(be backend.Backend) error {
			dense.Copy(vectors, a)
			return be.EigenSym(vectors, values)
		})
	}
}
