//go:build unix

package main

import (
	"cmp"
	"math"
)

// A contest holds each method's error on one table.
type contest map[string]float64

// elo returns the ratings, up to a constant, of a Bradley–Terry fit to every pair of methods in
// every contest. A lead of 400 is odds of ten to one, and a tie is half a win.
func elo(contests []contest) map[string]float64 {
	const steps = 1000
	wins, games, strengths := map[string]float64{}, map[[2]string]float64{}, map[string]float64{}
	for _, c := range contests {
		for a := range c {
			strengths[a] = 1
			for b := range c {
				if a != b {
					wins[a] += float64(1+cmp.Compare(c[b], c[a])) / 2
					games[[2]string{a, b}]++
				}
			}
		}
	}
	for range steps {
		expected := map[string]float64{}
		for pair, count := range games {
			expected[pair[0]] += count / (strengths[pair[0]] + strengths[pair[1]])
		}
		for a := range strengths {
			strengths[a] = max(wins[a], 1e-9) / expected[a]
		}
	}
	for a, strength := range strengths {
		strengths[a] = 400 * math.Log10(strength)
	}
	return strengths
}
