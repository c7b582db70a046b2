// Package repeats finds the rows of a table that are copies of one another. A
// held-out row whose copy was trained on flatters any model that memorises.
//
// Equal rows are not always copies. In a discrete table they are independent draws,
// and holding them out together would hide the very cell that is to be predicted.
// So rows are copies only if all of these hold:
//
//   - They are equal in every input, and no row with those inputs has another outcome.
//   - Chance does not explain them: were the columns independent, fewer than 0.1 rows
//     would be expected to have those inputs.
//   - The table is not a small design that was run many times over, and does not hold
//     replicates, which show as equal inputs whose outcomes differ. Joining only those
//     that happen to agree would leave a held-out row with twins that all contradict
//     it. An outcome too rare to recur by chance is exempt.
//
// A table that was pasted in several times shows by every row, with its outcome, standing
// a multiple of that many times. It gets the copies of one paste, and the pastes are joined.
//
// Each function returns, for every row, the number of its first copy, which is its
// own if it has no earlier one. The result is nil if there are no copies. The outcomes
// are labels or targets, and may be nil. Rows are compared by 64-bit hashes.
package repeats

import (
	"fmt"
	"hash/fnv"
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/base/dense"
)

const (
	chanceRows = 0.1
	// A table is a design if it has this many times more rows than distinct ones. A
	// single column gives no measure of chance, so its bound is tighter.
	designRatio, loneDesignRatio = 20, 5
	// There are replicates if outcomes differ at least this share as often as they
	// would between unrelated rows.
	replicateShare = 0.25
	rareOutcome    = 0.02
	// leastPasted distinct rows tell a table that was pasted in again from a design.
	leastPasted = 20
)

// Outcome is a label or a target.
type Outcome interface{ int | float64 }

// Number returns the key of a cell that holds v. All NaNs are equal, as are the zeros.
func Number(v float64) uint64 {
	if math.IsNaN(v) {
		return math.MaxUint64
	}
	return math.Float64bits(v + 0)
}

// Text returns the key of a cell that holds s.
func Text(s string) uint64 {
	h := fnv.New64a()
	h.Write([]byte(s))
	return h.Sum64()
}

// InMatrix finds the copies among the rows of x.
func InMatrix[Y Outcome](x blas64.General, outcomes []Y) []int {
	hashes := make([]uint64, x.Rows)
	for i := range hashes {
		var h uint64
		for _, v := range dense.Row(x, i) {
			h = mix(h ^ Number(v))
		}
		hashes[i] = h
	}
	key := func(row, column int) uint64 { return Number(x.Data[row*x.Stride+column]) }
	return find(hashes, byColumns(x.Cols, key), outcomes)
}

// InColumns finds the copies in a table whose cells have the given keys.
func InColumns[Y Outcome](rows, columns int, key func(row, column int) uint64, outcomes []Y) []int {
	return find(hash(rows, columns, key), byColumns(columns, key), outcomes)
}

func hash(rows, columns int, key func(row, column int) uint64) []uint64 {
	hashes := make([]uint64, rows)
	for column := range columns {
		for row, h := range hashes {
			hashes[row] = mix(h ^ key(row, column))
		}
	}
	return hashes
}

func withOutcomes[Y Outcome](hashes []uint64, outcomes []Y) []uint64 {
	hashes = slices.Clone(hashes)
	for row, y := range outcomes {
		hashes[row] = mix(hashes[row] ^ Number(float64(y)))
	}
	return hashes
}

// InSamples finds the copies among rows of numbers, strings, graphs or other samples.
func InSamples[T any, Y Outcome](samples []T, outcomes []Y) []int {
	if rows, ok := any(samples).([][]float64); ok && len(rows) > 0 {
		return InColumns(len(rows), len(rows[0]), func(row, column int) uint64 {
			if column >= len(rows[row]) {
				return 0
			}
			return Number(rows[row][column])
		}, outcomes)
	}
	keys := make([]uint64, len(samples))
	for i, sample := range samples {
		keys[i] = Text(fmt.Sprintf("%#v", sample))
	}
	return InColumns(len(keys), 1, func(row, _ int) uint64 { return keys[row] }, outcomes)
}

// mix is a bijection that spreads every bit over the high ones and the low ones.
func mix(x uint64) uint64 {
	x = (x ^ x>>32) * 0x9e3779b97f4a7c15
	return (x ^ x>>29) + 1
}

func find[Y Outcome](hashes []uint64, by chance, outcomes []Y) []int {
	first, distinct := firstEqual(hashes)
	if len(distinct) == len(first) {
		return nil
	}
	disputed := make([]bool, len(first))
	for row, y := range outcomes {
		disputed[first[row]] = disputed[first[row]] || y != outcomes[first[row]]
	}
	copies, times := pastes(hashes, outcomes)
	// A design has even counts of its own accord if its outcomes are certain, or were counted in round numbers.
	if times > 1 && isDesign(distinct, by, outcomes) &&
		(!slices.Contains(disputed, true) || recur(outcomes, len(first)/times) && !periodic(hashes, times)) {
		copies, times = dense.Span(0, len(first)), 1
	}
	n, sizes := len(first)/times, sizesOf(first)
	groups := slices.DeleteFunc(slices.Clone(distinct), func(row int) bool { return sizes[row] == times })
	if len(groups) > 0 {
		groups = improbable(groups, distinct, n, by)
	}
	if design := n > designRatio*len(distinct); outcomes != nil {
		groups = agreeing(groups, disputed, distinct, outcomes, design)
	} else if design {
		groups = nil
	}
	if len(groups) == 0 && times == 1 {
		return nil
	}
	joined := make([]bool, len(first))
	for _, row := range groups {
		joined[row] = true
	}
	for row, f := range first {
		if joined[f] {
			copies[row] = f
		}
	}
	return copies
}

// pastes returns each row's counterpart in the first paste of the table, and the number of pastes.
func pastes[Y Outcome](hashes []uint64, outcomes []Y) (copies []int, times int) {
	first, distinct := firstEqual(withOutcomes(hashes, outcomes))
	sizes := sizesOf(first)
	for _, row := range distinct {
		for size := sizes[row]; size > 0; { // Euclid's algorithm
			times, size = size, times%size
		}
	}
	if copies = dense.Span(0, len(first)); times == 1 || len(distinct) < leastPasted {
		return copies, 1
	}
	equal := map[int][]int{}
	for row, f := range first {
		equal[f] = append(equal[f], row)
		copies[row] = equal[f][(len(equal[f])-1)%(sizes[f]/times)]
	}
	return copies, times
}

// isDesign reports whether the distinct rows are most of those that their columns allow, so
// that new rows will be the same again. A single column cannot show that, but outcomes that
// are shared between its values suggest it.
func isDesign[Y Outcome](distinct []int, by chance, outcomes []Y) bool {
	expected := slices.Repeat([]float64{float64(len(distinct))}, len(distinct))
	if by(expected, distinct, distinct) == 1 && outcomes != nil {
		return recur(dense.Pick(outcomes, distinct), len(distinct))
	}
	slices.Sort(expected)
	return expected[len(expected)/2] >= chanceRows
}

// recur reports whether the outcomes take fewer than half of so many values.
func recur[Y Outcome](outcomes []Y, count int) bool {
	return 2*len(slices.Compact(slices.Sorted(slices.Values(outcomes)))) < count
}

// periodic reports whether the rows are one run, so many times over.
func periodic(hashes []uint64, times int) bool {
	period := len(hashes) / times
	return slices.Equal(hashes[period:], hashes[:len(hashes)-period])
}

// sizesOf counts the rows that have each row as their first.
func sizesOf(first []int) []int {
	sizes := make([]int, len(first))
	for _, f := range first {
		sizes[f]++
	}
	return sizes
}

// firstEqual returns the first row with each row's hash, and the rows that are first.
// Its own open-addressed table takes a fraction of a map's time and memory.
func firstEqual(hashes []uint64) (first, distinct []int) {
	slots := make([]uint32, 2<<bits.Len(uint(len(hashes)))) // a row's number, from 1
	mask := uint64(len(slots) - 1)
	first, distinct = make([]int, len(hashes)), make([]int, 0, len(hashes))
	for row, h := range hashes {
		at := mix(h) & mask
		for slots[at] != 0 && hashes[slots[at]-1] != h {
			at = (at + 1) & mask
		}
		if slots[at] == 0 {
			slots[at], distinct = uint32(row+1), append(distinct, row)
		}
		first[row] = int(slots[at] - 1)
	}
	return first, distinct
}

// tally counts keys by their hash alone, so a count may be a little too high.
type tally []uint32

func (t tally) of(key uint64) *uint32 { return &t[mix(mix(key))&uint64(len(t)-1)] }

// chance multiplies expected[g] by the probability of row groups[g], were the columns
// independent, and counts the columns that vary. Frequencies are taken over the distinct
// rows, or a row that was copied often would make itself likely.
type chance func(expected []float64, groups, distinct []int) (varying int)

// byColumns stops once every row is improbable.
func byColumns(columns int, key func(row, column int) uint64) chance {
	return func(expected []float64, groups, distinct []int) (varying int) {
		counts := make(tally, max(1<<12, 1<<bits.Len(uint(len(distinct)))))
		for column := 0; column < columns && slices.Max(expected) >= chanceRows; column++ {
			clear(counts)
			for _, row := range distinct {
				*counts.of(key(row, column))++
			}
			if int(*counts.of(key(0, column))) < len(distinct) {
				varying++
			}
			for g, row := range groups {
				expected[g] *= float64(*counts.of(key(row, column))) / float64(len(distinct))
			}
		}
		return varying
	}
}

// improbable returns the groups, each known by its first row, that chance does not explain.
func improbable(groups, distinct []int, n int, by chance) []int {
	expected := slices.Repeat([]float64{float64(n)}, len(groups))
	varying := by(expected, groups, distinct)
	if varying == 1 && n <= loneDesignRatio*len(distinct) {
		return groups
	}
	var kept []int
	for g, row := range groups {
		if expected[g] < chanceRows {
			kept = append(kept, row)
		}
	}
	return kept
}

// agreeing returns the groups whose outcomes agree, and not by chance.
func agreeing[Y Outcome](groups []int, disputed []bool, distinct []int, outcomes []Y, design bool) []int {
	counts := make(tally, max(1<<12, 1<<bits.Len(uint(len(distinct)))))
	for _, row := range distinct {
		*counts.of(Number(float64(outcomes[row])))++
	}
	share := func(row int) float64 {
		return float64(*counts.of(Number(float64(outcomes[row])))) / float64(len(distinct))
	}
	var disputes, unrelatedDisputes float64
	for _, row := range groups {
		if unrelatedDisputes += 1 - share(row); disputed[row] {
			disputes++
		}
	}
	replicates := design || disputes > replicateShare*unrelatedDisputes
	return slices.DeleteFunc(groups, func(row int) bool { return disputed[row] || replicates && share(row) > rareOutcome })
}
