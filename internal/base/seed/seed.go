// Package seed derives independent random streams from one seed, so that a
// result never depends on which goroutine ran which task.
package seed

import "math/rand/v2"

// Stream returns the generator of the task that path names.
func Stream(seed uint64, path ...int) *rand.Rand {
	state := Derive(seed, path...)
	return rand.New(rand.NewPCG(state, mix(state)))
}

// Derive returns the seed of the task that path names.
func Derive(seed uint64, path ...int) uint64 {
	state := mix(seed)
	for _, step := range path {
		state = mix(state ^ mix(uint64(step)+1))
	}
	return state
}

// Uniform returns the draw of one row, strictly between 0 and 1. It depends on
// the row's number alone, not on which rows were read before it.
func Uniform(seed uint64, row int) float64 {
	return (float64(Derive(seed, row)>>12) + 0.5) / (1 << 52)
}

// Sample returns min(k, n) distinct integers below n, in random order, in O(k) memory.
func Sample(rng *rand.Rand, n, k int) []int {
	if 4*k >= n {
		return rng.Perm(n)[:min(k, n)]
	}
	// A Fisher-Yates shuffle that stores only the displaced entries.
	picks, moved := make([]int, k), make(map[int]int, k)
	at := func(i int) int {
		if v, ok := moved[i]; ok {
			return v
		}
		return i
	}
	for i := range picks {
		j := i + rng.IntN(n-i)
		picks[i], moved[j] = at(j), at(i)
	}
	return picks
}

// mix is one step of SplitMix64.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
