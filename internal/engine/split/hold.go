package split

import (
	"math"
	"math/rand/v2"
)

// Hold sets aside about a share of the rows: the latest for Forward and Blocks, whole groups
// for Grouped, and otherwise that share of every class. Both lists ascend. Some rows always
// train, and some are held unless all are one unit.
func (k Keys) Hold(kind Kind, share float64, rng *rand.Rand) (train, held []int) {
	if kind == Forward || kind == Blocks {
		return k.Origins(1, share).Rows(0)
	}
	units, distinct := k.units(kind)
	sizes, classes := make([]int, distinct), make([]int, distinct)
	for row, unit := range units {
		if sizes[unit]++; k.Classes != nil {
			classes[unit] = k.Classes[row]
		}
	}
	// A unit is held if that brings the held rows nearer their share of those passed so far.
	isHeld, owed, count := make([]bool, distinct), 0.0, 0
	order := byClass(rng.Perm(distinct), classes)
	for _, unit := range order {
		size := float64(sizes[unit])
		if owed += share * size; math.Abs(owed-size) < math.Abs(owed) && count < distinct-1 {
			isHeld[unit], owed, count = true, owed-size, count+1
		}
	}
	if count == 0 && distinct > 1 {
		isHeld[order[0]] = true
	}
	for row, unit := range units {
		if isHeld[unit] {
			held = append(held, row)
		} else {
			train = append(train, row)
		}
	}
	return train, held
}
