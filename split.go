package kernelnet

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

// A Split is a way of dealing rows into folds.
type Split string

const (
	// Stratified shuffles the rows and gives each fold its share of every class.
	// It is the default. For a numeric target it only shuffles.
	Stratified Split = "stratified"
	// Cyclic puts row i in fold i mod k.
	Cyclic Split = "cyclic"
	// Time cuts the rows, in order, into k+1 blocks, and predicts each block but
	// the first from those before it.
	Time Split = "time"
)

// The functions below return each row's fold, from 0, or untested. Classes,
// groups and moments are numbered from 0.
const untested = -1

func cyclicFolds(n, k int) []int {
	folds := make([]int, n)
	for i := range folds {
		folds[i] = i % k
	}
	return folds
}

// stratifiedFolds deals the shuffled rows class by class, carrying on from where
// the last class ended so that the folds differ in size by one row at most.
func stratifiedFolds(classes []int, k int, rng *rand.Rand) []int {
	order := rng.Perm(len(classes))
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(classes[i], classes[j]) })
	folds := make([]int, len(classes))
	for turn, row := range order {
		folds[row] = turn % k
	}
	return folds
}

// groupFolds places whole groups, largest first, each in the fold that so far
// holds least of the group's classes.
func groupFolds(groups, classes []int, k int, rng *rand.Rand) []int {
	members := make([][]int, slices.Max(groups)+1)
	classSize := make([]float64, slices.Max(classes)+1)
	for row, group := range groups {
		members[group] = append(members[group], row)
		classSize[classes[row]]++
	}
	rng.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	slices.SortStableFunc(members, func(a, b []int) int { return cmp.Compare(len(b), len(a)) })

	folds, foldSize := make([]int, len(groups)), make([]int, k)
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

// timeFolds cuts the moments into k+1 blocks, so rows of one moment stay
// together. The first block takes the remainder, as in scikit-learn.
func timeFolds(moments []int, k int) []int {
	count := slices.Max(moments) + 1
	size := count / (k + 1)
	first := count - k*size
	folds := make([]int, len(moments))
	for row, moment := range moments {
		folds[row] = untested
		if moment >= first {
			folds[row] = (moment - first) / size
		}
	}
	return folds
}

// foldRows returns the rows that train and test one fold.
func foldRows(folds []int, fold int, split Split) (train, test []int) {
	for row, f := range folds {
		switch {
		case f == fold:
			test = append(test, row)
		case f < fold || split != Time:
			train = append(train, row)
		}
	}
	return train, test
}
