package bench

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/bench/internal/sets"
	"github.com/kernelnet/kernelnet/gp"
	"github.com/kernelnet/kernelnet/hsic"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/ism"
	"github.com/kernelnet/kernelnet/kernelmat"
	"github.com/kernelnet/kernelnet/knet"
	"github.com/kernelnet/kernelnet/rff"
	"github.com/kernelnet/kernelnet/svm"
)

// onBackends runs one benchmark for each backend, named for benchstat -col /backend.
func onBackends(b *testing.B, name string, run func(b *testing.B, be backend.Backend)) {
	for _, be := range auto.Available() {
		b.Run(name+"/backend="+be.Name(), func(b *testing.B) { run(b, be) })
	}
}

// loop times op on each backend. If it takes a known number of floating-point
// operations, their rate is reported too.
func loop(b *testing.B, name string, flops float64, op func(be backend.Backend) error) {
	onBackends(b, name, func(b *testing.B, be backend.Backend) {
		for b.Loop() {
			check(b, op(be))
		}
		if flops > 0 {
			b.ReportMetric(flops*float64(b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
		}
	})
}

func check(b *testing.B, err error) {
	if err != nil {
		b.Fatal(err)
	}
}

func errorOf[T any](_ T, err error) error { return err }

func BenchmarkGemm(b *testing.B) {
	for _, size := range [][3]int{{128, 128, 128}, {1024, 1024, 1024}, {2000, 2000, 10}} {
		m, n, k := size[0], size[1], size[2]
		x, y, c := testkit.Normal(1, m, k).RawMatrix(), testkit.Normal(2, k, n).RawMatrix(), dense.New(m, n)
		loop(b, fmt.Sprintf("size=%dx%dx%d", m, n, k), 2*float64(m)*float64(n*k), func(be backend.Backend) error {
			be.Gemm(blas.NoTrans, blas.NoTrans, 1, x, y, 0, c)
			return nil
		})
	}
}

func BenchmarkGemm32(b *testing.B) {
	const n = 1024
	square := func() blas32.General {
		return blas32.General{Rows: n, Cols: n, Stride: n, Data: slices.Repeat([]float32{0.5}, n*n)}
	}
	x, y, c := square(), square(), square()
	loop(b, fmt.Sprint("n=", n), 2*n*n*n, func(be backend.Backend) error {
		backend.Gemm32(be, blas.NoTrans, blas.NoTrans, 1, x, y, 0, c)
		return nil
	})
}

func BenchmarkGram(b *testing.B) {
	for _, size := range [][2]int{{1024, 1024}, {10_000, 300}} {
		n, d := size[0], size[1]
		x, c := testkit.Normal(1, n, d).RawMatrix(), dense.New(d, d)
		loop(b, fmt.Sprintf("size=%dx%d", n, d), float64(n)*float64(d*d), func(be backend.Backend) error {
			be.Gram(blas.Trans, 1, x, 0, c)
			return nil
		})
	}
}

// definite returns a well-conditioned positive definite matrix of order n.
func definite(ctx context.Context, n int) (blas64.General, error) {
	k, err := kernelmat.Gram(ctx, kernelmat.Gaussian{Sigma: 3}, testkit.Normal(1, n, 8), nil)
	if err != nil {
		return blas64.General{}, err
	}
	for i := range n {
		k.Set(i, i, 2)
	}
	return k.RawMatrix(), nil
}

// The factorisations overwrite their input, so their times include a copy of it.

func BenchmarkEigenSym(b *testing.B) {
	for _, n := range []int{300, 1000} {
		a, err := definite(b.Context(), n)
		check(b, err)
		work, values := dense.New(n, n), make([]float64, n)
		loop(b, fmt.Sprint("n=", n), 0, func(be backend.Backend) error {
			dense.Copy(work, a)
			return be.EigenSym(work, values)
		})
	}
}

func BenchmarkCholesky(b *testing.B) {
	const n = 2000
	a, err := definite(b.Context(), n)
	check(b, err)
	work := dense.New(n, n)
	loop(b, fmt.Sprint("n=", n), n*n*n/3.0, func(be backend.Backend) error {
		dense.Copy(work, a)
		return be.Cholesky(work)
	})
}

func BenchmarkSolveTriangular(b *testing.B) {
	const n = 1000
	l, err := definite(b.Context(), n)
	check(b, err)
	check(b, auto.Default().Cholesky(l))
	sides, work := testkit.Normal(1, n, n).RawMatrix(), dense.New(n, n)
	loop(b, fmt.Sprint("n=", n), n*n*n, func(be backend.Backend) error {
		dense.Copy(work, sides)
		be.SolveTriangular(blas.Left, blas.NoTrans, l, work)
		return nil
	})
}

func BenchmarkGaussianGram(b *testing.B) {
	for _, d := range []int{2, 16, 300} {
		x := testkit.Normal(1, 4000, d)
		loop(b, fmt.Sprint("size=4000x", d), 0, func(be backend.Backend) error {
			return errorOf(kernelmat.Gram(b.Context(), kernelmat.Gaussian{Sigma: 4}, x, be))
		})
	}
}

func BenchmarkRFF(b *testing.B) {
	x := testkit.Normal(1, 100_000, 16)
	features, err := rff.New(kernelmat.Gaussian{Sigma: 4}, 16, nil)
	check(b, err)
	loop(b, "size=100000x16", 0, func(be backend.Backend) error {
		return errorOf(features.WithBackend(be).Transform(b.Context(), x))
	})
}

// BenchmarkISMStep times a fit of one step, with its start.
func BenchmarkISMStep(b *testing.B) {
	for _, c := range []struct {
		rows  int
		exact bool
	}{{4000, true}, {40_000, false}} {
		x, labels := sets.Shells(c.rows, 20)
		loop(b, fmt.Sprintf("size=%dx20/exact=%v", c.rows, c.exact), 0, func(be backend.Backend) error {
			return errorOf(ism.Fit(b.Context(), x, labels, &ism.Options{Width: 3, Sigma: 1, MaxIterations: 1, Exact: c.exact, Backend: be}))
		})
	}
}

func BenchmarkHSICTest(b *testing.B) {
	x, y := hsic.Numeric(testkit.Normal(1, 1000, 1), nil), hsic.Numeric(testkit.Normal(2, 1000, 1), nil)
	loop(b, "n=1000", 0, func(be backend.Backend) error {
		return errorOf(hsic.Test(b.Context(), x, y, &hsic.Options{Permutations: 1000, Backend: be}))
	})
}

func BenchmarkGP(b *testing.B) {
	x, labels := sets.Shells(600, 8)
	y := make([]float64, len(labels))
	for i, label := range labels {
		y[i] = float64(label)
	}
	loop(b, "size=600x8", 0, func(be backend.Backend) error { return errorOf(gp.Fit(b.Context(), x, y, &gp.Options{Backend: be})) })
}

type rowClassifier interface {
	ClassifyRow([]float64) (int, error)
}

var methods = []string{string(knet.RidgeWeighted), string(knet.Paper), "svm"}

func fit(ctx context.Context, method string, x *mat.Dense, labels []int, be backend.Backend) (rowClassifier, error) {
	if method == "svm" {
		return svm.Fit(ctx, x, labels, &svm.Options{Kernel: kernelmat.Gaussian{Sigma: 6}, C: 10, Backend: be})
	}
	return knet.Fit(ctx, x, labels, &knet.Options{Method: knet.Method(method), Backend: be})
}

func digits(b *testing.B) *sets.Split {
	t, err := sets.Load(b.Context(), "", "", "digits")
	check(b, err)
	d, err := sets.Cyclic(t, 5, 0)
	check(b, err)
	return d
}

func BenchmarkFitDigits(b *testing.B) {
	d := digits(b)
	for _, method := range methods {
		loop(b, "method="+method, 0, func(be backend.Backend) error { return errorOf(fit(b.Context(), method, d.X, d.Labels, be)) })
	}
}

func BenchmarkPredictRow(b *testing.B) {
	d := digits(b)
	for _, method := range methods {
		onBackends(b, "method="+method, func(b *testing.B, be backend.Backend) {
			model, err := fit(b.Context(), method, d.X, d.Labels, be)
			check(b, err)
			b.ReportAllocs()
			for b.Loop() {
				check(b, errorOf(model.ClassifyRow(d.TestX.RawRowView(0))))
			}
		})
	}
}
