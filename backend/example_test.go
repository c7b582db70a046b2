package backend_test

import (
	"fmt"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend/auto"
)

// A backend works on the raw form of gonum's matrices.
func ExampleBackend() {
	x, gram := mat.NewDense(2, 3, []float64{1, 2, 3, 4, 5, 6}), mat.NewDense(2, 2, nil)
	multiply := func(be backend.Backend) { be.Gram(blas.NoTrans, 1, x.RawMatrix(), 0, gram.RawMatrix()) }
	multiply(auto.Default().WithThreads(2))
	fmt.Println(gram.RawMatrix().Data)
	// Output: [14 32 32 77]
}
