package crosscov

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/combin"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/sample"
	"github.com/kernelnet/kernelnet/internal/testkit"
)

func TestNullMomentsMatchAllPermutations(t *testing.T) {
	x, y := testkit.Normal(1, 6, 3).RawMatrix(), testkit.Normal(2, 6, 2).RawMatrix()
	var statistics []float64
	var mean, variance float64
	for _, order := range combin.Permutations(6, 6) {
		c, err := OfFeatures(t.Context(), auto.Default(), sample.Held(x), sample.Held(dense.Gather(y, order)))
		if err != nil {
			t.Fatal(err)
		}
		statistics = append(statistics, c.Inner[0][1])
		mean, variance = c.NullMoments()
	}
	wantMean, wantVariance := stat.PopMeanVariance(statistics, nil)
	if math.Abs(mean/wantMean-1) > 1e-12 || math.Abs(variance/wantVariance-1) > 1e-10 {
		t.Errorf("got mean %v and variance %v, want %v and %v", mean, variance, wantMean, wantVariance)
	}
}

func TestTailMatchesKnownLaws(t *testing.T) {
	for _, x := range []float64{1e-6, 0.5, 1, 3, 4, 20, 40, 200} {
		for _, k := range []int{1, 4, 40} {
			got, want := chiMixtureTail(slices.Repeat([]float64{1}, k), x), distuv.ChiSquared{K: float64(k)}.Survival(x)
			if !(math.Abs(got/want-1) < 0.16) {
				t.Errorf("P(χ²(%d) > %v) = %v, want %v", k, x, got, want)
			}
		}
		// The sum of exponentials of means 2 and 1.
		if got, want := chiMixtureTail([]float64{1, 1, 0.5, 0.5}, x), 2*math.Exp(-x/2)-math.Exp(-x); !(math.Abs(got/want-1) < 0.08) {
			t.Errorf("the mixture's tail at %v is %v, want %v", x, got, want)
		}
	}
	if p := chiMixtureTail([]float64{1, 0.1}, 1e7); p != MinPValue {
		t.Errorf("the far tail is %v", p)
	}
}
