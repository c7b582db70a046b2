package testkit

import (
	"math"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/kernelnet/kernelnet/internal/base/seed"
)

// Trials returns how often a study repeats: 1,000 times if KNET_LONG is set, and
// otherwise the given few.
func Trials(few int) int {
	if os.Getenv("KNET_LONG") != "" {
		return 1000
	}
	return few
}

// Rejections returns the share of seeded trials whose p-value is at most 0.05.
func Rejections(trials int, pValue func(rng *rand.Rand) float64) float64 {
	rejected := 0
	for i := range trials {
		if pValue(seed.Stream(0, i)) <= 0.05 {
			rejected++
		}
	}
	return float64(rejected) / float64(trials)
}

// Power checks that a test's rate of rejection is not below a peer's by more than
// three standard errors.
func Power(t *testing.T, name string, trials int, rate, peer float64) {
	t.Helper()
	t.Logf("%s: found in %.1f%% of %d", name, 100*rate, trials)
	if rate < peer-3*math.Sqrt(peer*(1-peer)/float64(trials)) {
		t.Errorf("%s is found clearly less often than the peer's %.1f%%", name, 100*peer)
	}
}

// Level checks the share of true nulls that a test rejects at 0.05. Of 1,000 it must
// be 3% to 7%, or less if the data are tied; fewer trials get a wider margin.
func Level(t *testing.T, trials int, tied bool, pValue func(rng *rand.Rand) float64) {
	t.Helper()
	rate, margin := Rejections(trials, pValue), 0.02*math.Sqrt(1000/float64(trials))+1e-9
	t.Logf("rejected %.1f%% of %d", 100*rate, trials)
	if rate > 0.05+margin || !tied && rate < 0.05-margin {
		t.Errorf("the level is not within %.1f points of 5%%", 100*margin)
	}
}
