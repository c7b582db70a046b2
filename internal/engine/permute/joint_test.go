package permute

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/testkit"
)

// chiSquares returns statistics of 1,000 arrangements, with so many degrees of freedom.
func chiSquares(r *rand.Rand, freedom int) []float64 {
	return testkit.Each(func(r *rand.Rand) float64 {
		z := testkit.Gaussian(r, freedom)
		return floats.Dot(z, z)
	})(r, 1000)
}

func TestJointOfOneStatisticIsItsPValue(t *testing.T) {
	for _, statistics := range [][]float64{chiSquares(seed.Stream(1), 1), {2, 1, 2, 3}, {1, 1}, {5, 1}} {
		var j Joint
		if j.Add(statistics, 0.3, 1e-9); j.PValue() != PValue(statistics, 1e-9) {
			t.Errorf("got %v, want %v", j.PValue(), PValue(statistics, 1e-9))
		}
	}
}

// Whichever arrangement is the observed one, the others keep their scores. So exactly
// the share α of the arrangements would be rejected at α.
func TestJointTreatsAllArrangementsAlike(t *testing.T) {
	r := seed.Stream(1)
	all := [][]float64{chiSquares(r, 1), chiSquares(r, 5), testkit.Rare(r, 1000), chiSquares(r, 2)}
	scores := func() []float64 {
		var j Joint
		for i, statistics := range all {
			j.Add(statistics, []float64{0.5, 0.3, 0.001, 0.001}[i], 1e-9)
			slices.Reverse(statistics)
		}
		return j.scores
	}
	first, second := scores(), scores()
	if slices.Reverse(second); !floats.EqualApprox(first, second, 1e-9) {
		t.Error("the scores depend on the order of the arrangements")
	}
}

func TestJointHearsALightStatistic(t *testing.T) {
	r := seed.Stream(1)
	var j Joint
	j.Add(chiSquares(r, 1), 0.5, 1e-9)
	for i := range 200 {
		statistics := chiSquares(r, 1)
		if i == 7 {
			statistics[0] = 100
		}
		j.Add(statistics, 0.1/200, 1e-9)
	}
	if j.PValue() != 0.001 {
		t.Errorf("ten standard deviations give p = %v", j.PValue())
	}
}

func TestSimes(t *testing.T) {
	equal, weighted := Simes([]float64{0.03, 0.9, 0.02}, nil), Simes([]float64{0.04, 0.01}, []float64{0.9, 0.1})
	if math.Abs(equal-0.045) > 1e-12 || math.Abs(weighted-0.04) > 1e-12 {
		t.Errorf("got %v and %v, want 0.045 and 0.04", equal, weighted)
	}
}

func TestBlocksKeepNeighbours(t *testing.T) {
	const n, length = 103, 10
	order := make([]int32, n)
	Orders(n, 1, 0, 1).InBlocks(length).Fill(order, 5, 0)
	breaks := 0
	for i := 1; i < n; i++ {
		if order[i] != (order[i-1]+1)%n {
			breaks++
		}
	}
	if slices.Sort(order); breaks == 0 || breaks >= n/length || len(slices.Compact(order)) != n || order[n-1] != n-1 {
		t.Errorf("%d breaks in %v", breaks, order)
	}
}
