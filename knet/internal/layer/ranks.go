package layer

import (
	"context"
	"slices"
	"sort"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/knet/internal/order"
)

// rankKnots counts the quantiles of a column between which its ranks are interpolated.
const rankKnots = 17

// ranks maps each column to its approximate rank among the training rows, from
// −½ to ½. It evens out heavy tails, and gives rare indicators little weight.
// Row j of each matrix holds the knots of column j, in order.
type ranks struct{ value, rank blas64.General }

func newRanks(ctx context.Context, threads int, x blas64.General) (ranks, error) {
	r := ranks{dense.New(x.Cols, rankKnots), dense.New(x.Cols, rankKnots)}
	return r, eachSorted(ctx, threads, x, func(j int, column []float64) {
		for k := range rankKnots {
			v := column[k*(x.Rows-1)/(rankKnots-1)]
			below := sort.SearchFloat64s(column, v)
			upTo := sort.Search(x.Rows, func(i int) bool { return column[i] > v })
			dense.Row(r.value, j)[k] = v
			dense.Row(r.rank, j)[k] = float64(below+upTo)/float64(2*x.Rows) - 0.5
		}
	})
}

// eachSorted lends use a sorted copy of each column of x.
func eachSorted(ctx context.Context, threads int, x blas64.General, use func(j int, column []float64)) error {
	return parallel.For(ctx, threads, x.Cols, func(_, j int) {
		column := dense.Borrow(x.Rows, 1)
		defer column.Release()
		for i := range column.Data {
			column.Data[i] = x.Data[i*x.Stride+j]
		}
		slices.Sort(column.Data)
		use(j, column.Data)
	})
}

// apply stores the ranks of the rows x in dst, interpolating between knots.
func (r ranks) apply(dst, x blas64.General) {
	for j := range x.Cols {
		value, rank := dense.Row(r.value, j), dense.Row(r.rank, j)
		for i := range x.Rows {
			v, out := x.Data[i*x.Stride+j], &dst.Data[i*dst.Stride+j]
			if v <= value[0] { // as most indicators are
				*out = rank[0]
			} else if k := order.Below(value, v); k == 0 || k == len(value) {
				*out = rank[max(k-1, 0)]
			} else {
				*out = rank[k-1] + (rank[k]-rank[k-1])*((v-value[k-1])/(value[k]-value[k-1]))
			}
		}
	}
}
