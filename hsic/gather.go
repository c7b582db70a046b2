package hsic

import (
	"context"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/permute"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// gatherBatch is how many arrangements share one reading of the last matrix.
const gatherBatch = 16

// byGathering holds the kernel matrices and sums their product over the lower
// triangle, reading all but the first through the permutations.
func (r *run) byGathering(ctx context.Context, plan permute.Plan, all []*prepared) ([]float64, error) {
	n := all[0].set.Len()
	held, err := r.hold(ctx, all)
	if err != nil {
		return nil, err
	}
	moved := len(all) - 1
	orders := make([][][]int32, r.Backend.Threads()) // each arrangement's orders, then the last one's inverse
	statistics := make([]float64, plan.Count)
	return statistics, plan.Run(ctx, len(orders), gatherBatch, r.Progress, func(worker, lo, hi int) error {
		for len(orders[worker]) < gatherBatch*(moved+1) {
			orders[worker] = append(orders[worker], make([]int32, n))
		}
		of := func(b int) [][]int32 { return orders[worker][b*(moved+1) : (b+1)*(moved+1)] }
		for b := range hi - lo {
			for m := range moved {
				plan.Fill(of(b)[m], lo+b, m)
			}
			invert(of(b)[moved], of(b)[moved-1])
		}
		// The random reads fall in one row of the last matrix, so that row is the
		// outer loop and stays in the first-level cache.
		buffer := make([]float64, n)
		var sums [gatherBatch]float64
		for row := 0; row < n && ctx.Err() == nil; row++ {
			for b := range hi - lo {
				sums[b] += held.row(int(of(b)[moved][row]), of(b)[:moved], buffer)
			}
		}
		copy(statistics[lo:hi], sums[:])
		return nil
	})
}

type heldMatrices struct {
	matrices []blas64.General
	rowMeans [][]float64
}

// hold forms the kernel matrices, and centres them if there are two.
func (r *run) hold(ctx context.Context, all []*prepared) (*heldMatrices, error) {
	n := all[0].set.Len()
	var held heldMatrices
	for _, v := range all {
		k, err := v.source.Dense(ctx, r.budget.MaxMemory())
		if err != nil {
			return nil, err
		}
		if len(all) == 2 {
			kernelmat.Center(k)
		}
		means := make([]float64, n)
		for i := range means {
			means[i] = simd.Sum(k.RawRowView(i)) / float64(n)
		}
		held.matrices, held.rowMeans = append(held.matrices, k.RawMatrix()), append(held.rowMeans, means)
	}
	return &held, nil
}

// statistic is that of one arrangement of two variables.
func (h *heldMatrices) statistic(order []int32) float64 {
	var sum float64
	for i := range order {
		sum += h.row(i, [][]int32{order}, nil)
	}
	return sum
}

// row returns what row i adds to Σ ΠK − 2n·Σ Π(row means).
func (h *heldMatrices) row(i int, orders [][]int32, buffer []float64) float64 {
	first := dense.Row(h.matrices[0], i)
	left, diagonal, means := first[:i], first[i], h.rowMeans[0][i]
	var sum float64
	for m, order := range orders {
		at := int(order[i])
		row := dense.Row(h.matrices[m+1], at)
		diagonal *= row[at]
		means *= h.rowMeans[m+1][at]
		if m == len(orders)-1 {
			sum = gatherDot(left, row, order[:i])
			break
		}
		for j, v := range left {
			buffer[j] = v * row[order[j]]
		}
		left = buffer[:i]
	}
	return 2*sum + diagonal - 2*float64(len(first))*means
}

// gatherDot returns Σ x[j]·y[index[j]].
func gatherDot(x, y []float64, index []int32) float64 {
	var a, b, c, d float64
	for ; len(x) >= 4 && len(index) >= 4; x, index = x[4:], index[4:] {
		a += x[0] * y[index[0]]
		b += x[1] * y[index[1]]
		c += x[2] * y[index[2]]
		d += x[3] * y[index[3]]
	}
	for j, v := range x {
		a += v * y[index[j]]
	}
	return a + b + c + d
}
