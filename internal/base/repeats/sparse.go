package repeats

import (
	"maps"
	"math"
	"slices"

	"github.com/kernelnet/kernelnet/internal/base/sparse"
)

// InSparse is [InMatrix] in a time that grows with the stored values alone.
func InSparse[Y Outcome](x *sparse.Matrix, outcomes []Y) []int {
	rows, _ := x.Dims()
	hashes := make([]uint64, rows)
	for i := range hashes {
		row := x.Row(i)
		for k, j := range row.Index {
			hashes[i] = mix(mix(hashes[i]^uint64(j)) ^ Number(row.Value[k]))
		}
	}
	return find(hashes, byEntries(x), outcomes)
}

// byEntries starts from the probability of a row of zeros, and corrects it for each
// value that a row has.
func byEntries(x *sparse.Matrix) chance {
	type cell struct {
		column int32
		value  float64
	}
	return func(expected []float64, groups, distinct []int) (varying int) {
		filled, equal := map[int32]int{}, map[cell]int{}
		for _, row := range groups {
			x.DoRowNonZero(row, func(_, j int, v float64) { equal[cell{int32(j), v}] = 0 })
		}
		for _, row := range distinct {
			x.DoRowNonZero(row, func(_, j int, v float64) {
				filled[int32(j)]++
				if count, wanted := equal[cell{int32(j), v}]; wanted {
					equal[cell{int32(j), v}] = count + 1
				}
			})
		}
		logShare := func(count int) float64 { return math.Log(float64(count) / float64(len(distinct))) }
		// A column without zeros is corrected in every row, so any finite term serves for it.
		logZero := func(j int32) float64 { return logShare(max(1, len(distinct)-filled[j])) }
		var logEmpty float64
		for _, j := range slices.Sorted(maps.Keys(filled)) {
			logEmpty += logZero(j)
			if equal[cell{j, x.At(groups[0], int(j))}] < len(distinct) {
				varying++
			}
		}
		for g, row := range groups {
			sum := logEmpty
			x.DoRowNonZero(row, func(_, j int, v float64) { sum += logShare(equal[cell{int32(j), v}]) - logZero(int32(j)) })
			expected[g] *= math.Exp(sum)
		}
		return varying
	}
}
