package mmd

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// For N(0, I) against N(shift, I) in d columns, the Gaussian kernel has mean
// (σ²/(σ²+2))^(d/2) within a sample, and that times exp(−‖shift‖²/(2σ²+4)) across.
func TestLargeSamplesGetTheWholeKernelsStatistic(t *testing.T) {
	const d, sigma, shift = 12, 3.0, 0.4
	within := math.Pow(sigma*sigma/(sigma*sigma+2), d/2)
	want := 2 * within * (1 - math.Exp(-d*shift*shift/(2*sigma*sigma+4)))
	for _, size := range [][2]int{{16_000, 16_000}, {3000, 30_000}} {
		x, y := testkit.Normal(1, size[0], d), testkit.Normal(2, size[1], d)
		floats.AddConst(shift, y.RawMatrix().Data)
		o := Options{Kernel: kernelmat.Gaussian{Sigma: sigma}, Rank: 8, Independent: true}
		got := must(Test(t.Context(), x, y, &o))
		near(t, "unbiased", got.Statistic, want, 0.05)
		near(t, "biased less unbiased", got.Estimates.Biased-got.Statistic, (1-within)*(1/float64(size[0])+1/float64(size[1])), 0.01)

		o.Null = Linear
		cut := must(Test(t.Context(), x, y, &o))
		if got.Null != Linear || !got.Approximate || got.PValue != cut.PValue || cut.Statistic > 0.8*want {
			t.Errorf("got %+v, and at low rank %+v; want %v", got, cut, want)
		}
	}
}

func TestGroupsHaveBothSamples(t *testing.T) {
	for _, size := range [][2]int{{2, 200_000}, {200_000, 7}, {20_000, 21_111}} {
		c := &comparison{Options: &Options{}, m: size[0], n: size[1]}
		seen := map[int]bool{}
		for _, rows := range c.deal() {
			if m, n := len(rows[0]), len(rows[1]); min(m, n) < 2 || m+n > groupRows+4 {
				t.Errorf("%v: a group of %d and %d", size, m, n)
			}
			for side := range rows {
				for _, row := range rows[side] {
					if seen[row] || (row >= c.m) != (side == 1) {
						t.Fatalf("%v: row %d is dealt twice, or to the wrong side", size, row)
					}
					seen[row] = true
				}
			}
		}
	}
}
