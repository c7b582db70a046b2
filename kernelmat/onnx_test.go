package kernelmat

import (
	"testing"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/onnx"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/testkit/onnxrun"
)

func TestEveryKernelOnRowsHasAnONNXGraph(t *testing.T) {
	for name, k := range leaves {
		_, onRows := k.(Vector)
		if _, ok := k.(exported); onRows && !ok {
			t.Errorf("the kernel %s has no method graph, so a model with it cannot be exported", name)
		}
	}
}

func TestONNXAgreesWithEval(t *testing.T) {
	runtime, rng, x := onnxrun.Start(t), seed.Stream(1), dense.New(9, 3)
	for i := x.Cols; i < len(x.Data); i++ { // the first row is 0
		x.Data[i] = 2 * rng.NormFloat64()
	}
	y := dense.Rows(x, 0, 5)
	for _, expression := range []string{
		"linear", "polynomial(degree=3, gamma=0.5, coef0=-1)", "sigmoid(gamma=0.1, coef0=0.2)", "delta", "thinplate", "gaussian(sigma=2)",
		"laplacian(sigma=2)", "matern12(sigma=2)", "matern32(sigma=2)", "matern52(sigma=2)", "rq(sigma=2, alpha=0.7)",
		"rq(sigma=2, alpha=1e15)", "periodic(sigma=2, period=1.3)", "gaussian(sigma=[1, 2, 3])", "normalized(linear)",
		"2*on(matern32(sigma=1), columns=[3, 1])*linear + 0.5",
	} {
		k, err := Parse(expression)
		if err != nil {
			t.Fatal(err)
		}
		var want []float64
		for _, a := range dense.Split(x) {
			for _, b := range append(dense.Split(y), a) {
				want = append(want, k.Eval(a, b))
			}
		}
		got := runtime.Eval(t, x, func(x onnx.Value) onnx.Value { return onnx.Join(ONNX(k, x, y), ONNX(k, x, blas64.General{})) })
		if !floats.EqualApprox(got, want, 1e-7) {
			t.Errorf("%s: got %v, want %v", expression, got, want)
		}
	}
}
