//go:build unix

package main

import (
	"math"
	"slices"
	"testing"
)

func TestOddsOfTenToOneAreFourHundredPoints(t *testing.T) {
	// The twins tie, and each beats the third in ten of eleven contests.
	contests := append(slices.Repeat([]contest{{"a": 1, "twin": 1, "b": 2}}, 10), contest{"a": 3, "twin": 3, "b": 2})
	if r := elo(contests); math.Abs(r["a"]-r["b"]-400) > 1e-6 || math.Abs(r["a"]-r["twin"]) > 1e-6 {
		t.Errorf("the ratings are %v", r)
	}
}
