package split

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

// None is the fold of a row that trains every fold and judges none.
const None = -1

// Folds are rows that have been dealt.
type Folds struct {
	Kind Kind
	// Count is less than was asked for if the rows have too few units. No fold is empty.
	Count int
	// Of holds each row's fold. Only Forward has rows in None: the first period, and those without a time.
	Of []int
}

// Deal deals the rows into count folds. Forward cuts count+1 periods of about equal size.
func (k Keys) Deal(kind Kind, count int, rng *rand.Rand) Folds {
	if kind == Forward {
		return k.Origins(count, float64(count)/float64(count+1))
	}
	units, distinct := k.units(kind)
	f := Folds{Kind: kind, Count: max(1, min(count, distinct))}
	classes := k.Classes
	if classes == nil {
		classes = make([]int, k.N)
	}
	switch {
	case kind == Blocks:
		f.Of = periods(units, distinct, f.Count-1, 1-1/float64(f.Count))
		for row := range f.Of {
			if f.Of[row]++; units[row] == None {
				f.Of[row] = row % f.Count
			}
		}
	case kind == Cyclic:
		for row := range units {
			units[row] %= f.Count
		}
		f.Of = units
	case distinct < k.N:
		f.Of = wholeUnits(units, classes, f.Count, rng)
	default:
		f.Of = stratified(classes, f.Count, rng)
	}
	return f
}

// Trains reports whether a row trains the model that a fold judges.
func (f Folds) Trains(row, fold int) bool {
	return f.Of[row] < fold || f.Of[row] > fold && f.Kind != Forward
}

// Rows returns the rows that train and judge one fold, each in ascending order.
func (f Folds) Rows(fold int) (train, held []int) {
	for row, own := range f.Of {
		if own == fold {
			held = append(held, row)
		} else if f.Trains(row, fold) {
			train = append(train, row)
		}
	}
	return train, held
}

// stratified deals the shuffled rows class by class, carrying on from where
// the last class ended so that the folds differ in size by one row at most.
func stratified(classes []int, k int, rng *rand.Rand) []int {
	folds := make([]int, len(classes))
	for turn, row := range byClass(rng.Perm(len(classes)), classes) {
		folds[row] = turn % k
	}
	return folds
}

func byClass(rows, classes []int) []int {
	var members [][]int
	for _, row := range rows {
		for len(members) <= classes[row] {
			members = append(members, nil)
		}
		members[classes[row]] = append(members[classes[row]], row)
	}
	return slices.Concat(members...)
}

// wholeUnits places the units, largest first, each in the fold that so far
// holds least of the unit's classes.
func wholeUnits(units, classes []int, k int, rng *rand.Rand) []int {
	members := make([][]int, slices.Max(units)+1)
	classSize := make([]float64, slices.Max(classes)+1)
	for row, unit := range units {
		members[unit] = append(members[unit], row)
		classSize[classes[row]]++
	}
	rng.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	slices.SortStableFunc(members, func(a, b []int) int { return cmp.Compare(len(b), len(a)) })

	folds, foldSize := make([]int, len(units)), make([]int, k)
	held := make([]float64, len(classSize)*k) // the share of class c in fold f, at c·k+f
	crowding := make([]float64, k)
	for _, rows := range members {
		clear(crowding)
		best := 0
		for f := range k {
			for _, row := range rows {
				crowding[f] += held[classes[row]*k+f]
			}
			if cmp.Or(cmp.Compare(crowding[f], crowding[best]), cmp.Compare(foldSize[f], foldSize[best])) < 0 {
				best = f
			}
		}
		for _, row := range rows {
			folds[row] = best
			held[classes[row]*k+best] += 1 / classSize[classes[row]]
		}
		foldSize[best] += len(rows)
	}
	return folds
}
