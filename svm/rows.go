package svm

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
	"github.com/kernelnet/kernelnet/internal/engine/support"
	"github.com/kernelnet/kernelnet/internal/engine/traits"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// numbers is rows of numbers, held densely or sparsely.
type numbers interface {
	matrix() mat.Matrix
	bytes() float64
	// pick returns a copy of the given rows.
	pick(rows []int) numbers
	// copies is a function of package repeats.
	copies(outcomes []float64) []int
	// gram tabulates k on the given rows.
	gram(ctx context.Context, k kernelmat.Vector, rows []int, be backend.Backend, budget memory.Budget) (*gram, error)
	// support prepares k against a copy of the given rows.
	support(k kernelmat.Vector, rows []int, be backend.Backend) (support.Set[[]float64], error)
}

// readNumbers checks the rows of a fit under the kernel k, which may be nil.
func readNumbers(x mat.Matrix, k kernelmat.Vector, maxMemory int64) (numbers, error) {
	if !sparse.Is(x) {
		rows, err := check.Matrix("the data", x)
		return denseRows(rows), err
	}
	rows, err := sparse.From("the data", x)
	if err != nil {
		return nil, err
	}
	return fasterForm(rows, k, maxMemory)
}

// fasterForm fills in the zeros of x if the kernel needs that, or if they are few
// and there is room.
func fasterForm(x *sparse.Matrix, k kernelmat.Vector, maxMemory int64) (numbers, error) {
	const copies = 3 // that a fit holds
	rows, columns := x.Dims()
	tooLarge := memory.Check(float64(x.Bytes())+copies*memory.Floats(rows, columns), maxMemory,
		"filling in the zeros of the sparse rows",
		"raise the limit, or choose a kernel that keeps them sparse, such as a linear or Gaussian one")
	if (k == nil || support.IsPlain(k)) && (x.MostlyZeros() || tooLarge != nil) {
		return sparseRows{x}, nil
	}
	if tooLarge != nil {
		return nil, tooLarge
	}
	return denseRows(x.Dense(new([]float64), 0, rows)), nil
}

func isLinear(k kernelmat.Vector) bool { return traits.Of(k).Name == "linear" }
