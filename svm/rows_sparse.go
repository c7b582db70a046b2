package svm

import (
	"context"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/repeats"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
	"github.com/kernelnet/kernelnet/internal/engine/support"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// cheapOverlap is [cheapColumns] for the mean number of columns that two sparse rows share.
const cheapOverlap = 2

// sparseRows is [numbers] without the zeros. It needs a plain kernel.
type sparseRows struct{ *sparse.Matrix }

func (x sparseRows) matrix() mat.Matrix { return x.Matrix }

func (x sparseRows) bytes() float64 { return float64(x.Bytes()) }

func (x sparseRows) pick(rows []int) numbers { return sparseRows{x.Pick(rows)} }

func (x sparseRows) copies(outcomes []float64) []int { return repeats.InSparse(x.Matrix, outcomes) }

func (x sparseRows) support(k kernelmat.Vector, rows []int, be backend.Backend) (support.Set[[]float64], error) {
	return support.NewSparse(k, x.Pick(rows), be)
}

func (x sparseRows) gram(ctx context.Context, k kernelmat.Vector, rows []int, be backend.Backend,
	budget memory.Budget) (*gram, error) {
	all, _ := x.Dims()
	g := &gram{diagonal: make([]float64, len(rows)), tileCols: sparseTileCols}
	g.bytes = (x.bytes() + sparse.IndexBytes(x.Matrix)) * float64(len(rows)) / float64(all)
	if err := budget.Check(g.bytes, "the SVM's copy of the rows", remedyForMemory); err != nil {
		return nil, err
	}
	y := x.Pick(rows)
	basis, err := support.NewSparseBasis(k, y)
	if err != nil {
		return nil, err
	}
	for i := range rows {
		g.diagonal[i] = basis.Self(y.Row(i))
	}
	g.rows = func(positions []int, _ *[]float64) tiler {
		return func(dst blas64.General, top, left int) {
			for i := range dst.Rows {
				basis.Row(dense.Row(dst, i), y.Row(positions[top+i]), left)
			}
		}
	}
	if isLinear(k) {
		g.sum = func(positions []int, weights []float64) tiler {
			// The sum has too many columns to look them up again for each tile.
			values := make([]float64, len(rows))
			basis.Row(values, y.Combine(positions, weights), 0)
			return func(dst blas64.General, _, left int) { copy(dense.Row(dst, 0), values[left:]) }
		}
	}
	g.cheap = basis.Overlap() <= cheapOverlap
	g.subset = func(positions []int) (*gram, error) { return x.gram(ctx, k, dense.Pick(rows, positions), be, budget) }
	return g, g.checkDiagonal(rows)
}
