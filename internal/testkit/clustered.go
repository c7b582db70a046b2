package testkit

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// Clustered returns groups of rows that lie close together. The target is the first column plus
// an effect of the group, whose variance of 1 is the least squared error on a new group.
func Clustered(from uint64, count, size int) (x *mat.Dense, y []float64, groups []int) {
	const columns, spread = 2, 0.01
	x = Normal(from, count*size, columns)
	x.Scale(spread, x)
	for group, centre := range dense.Split(Normal(^from, count, columns+1).RawMatrix()) {
		for row := group * size; row < (group+1)*size; row++ {
			floats.Add(x.RawRowView(row), centre[:columns])
			y, groups = append(y, x.At(row, 0)+centre[columns]), append(groups, group)
		}
	}
	return x, y, groups
}
