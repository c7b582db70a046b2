package folds

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

// The functions below return each row's fold. Folds, classes and groups are numbered from 0.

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
