package kernelnet

import (
	"slices"

	"github.com/kernelnet/kernelnet/internal/base/repeats"
	"github.com/kernelnet/kernelnet/internal/front/keys"
)

// exactCases bounds the cases of a table of counts, for a method whose time is not linear in them.
const exactCases = 2000

// outcomes returns the target as numbers.
func (t training) outcomes() []float64 {
	y := slices.Clone(t.target.Values)
	for _, label := range t.target.Labels {
		y = append(y, float64(label))
	}
	return y
}

// counted returns the first row with each row's inputs, or nil unless the weights are counts.
func (t training) counted(inputs []string) []int {
	if t.Weights == nil {
		return nil
	}
	hashes := keys.Hashes(t.Table, inputs...)
	return repeats.Counted(1, func(row, _ int) uint64 { return hashes[row] }, t.outcomes(), t.Weights)
}

// writtenOut returns a row for each case of a table of counts, and any other rows as they are.
func (j *job) writtenOut(t training, inputs []string) training {
	if j.whole != nil || t.counted(inputs) == nil { // passes need the rows of their sample in place
		return t
	}
	most := exactCases
	if j.opts.Method == KNet {
		most = repeats.ManyCases(len(t.Weights))
	}
	rows, weights := repeats.WriteOut(t.outcomes(), t.Weights, most)
	t = t.subset(rows)
	t.Weights = weights
	return t
}
