package testkit

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"sort"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernelnet/kernelnet/internal/base/seed"
)

// Trials returns how often a study repeats: the given few unless KNET_LONG is set, and
// then 1,000 times, or as many as it says if that is 100 or more.
func Trials(few int) int {
	if many, _ := strconv.Atoi(os.Getenv("KNET_LONG")); many >= 100 {
		return many
	} else if os.Getenv("KNET_LONG") != "" {
		return 1000
	}
	return few
}

// PValues returns the sorted p-values of seeded trials.
func PValues(trials int, pValue func(rng *rand.Rand) float64) []float64 {
	all := make([]float64, trials)
	for i := range all {
		all[i] = pValue(seed.Stream(0, i))
	}
	slices.Sort(all)
	return all
}

func atMost(sorted []float64, level float64) float64 {
	return float64(sort.SearchFloat64s(sorted, level+1e-12))
}

// Rejections returns the share of seeded trials whose p-value is at most 0.05.
func Rejections(trials int, pValue func(rng *rand.Rand) float64) float64 {
	return atMost(PValues(trials, pValue), 0.05) / float64(trials)
}

// Power checks that a test's rate of rejection is not below a peer's, or a target, by more than
// three standard errors.
func Power(t *testing.T, name string, trials int, rate, peer float64) {
	t.Helper()
	t.Logf("%s: found in %.1f%% of %d", name, 100*rate, trials)
	if rate < peer-3*math.Sqrt(peer*(1-peer)/float64(trials)) {
		t.Errorf("%s is found clearly less often than %.1f%%", name, 100*peer)
	}
}

// Level checks that the p-values of true nulls are uniform, as [Uniform] does.
func Level(t *testing.T, trials int, least float64, pValue func(rng *rand.Rand) float64) {
	t.Helper()
	all := PValues(trials, pValue)
	t.Logf("rejected %.1f%% of %d", 100*atMost(all, 0.05)/float64(trials), trials)
	if err := Uniform(all, least); err != nil {
		t.Error(err)
	}
}

// Uniform checks how many sorted p-values reach each of three levels. The count
// must be within the binomial's 0.1% tails, about a rate from least times the level
// to the level itself. A least below 1 allows for ties. The higher levels let a
// hundred trials expose what 0.05 alone would need thousands for.
func Uniform(sorted []float64, least float64) error {
	n := float64(len(sorted))
	for _, level := range []float64{0.05, 0.2, 0.5} {
		hits := atMost(sorted, level)
		if (distuv.Binomial{N: n, P: level}).Survival(hits-1) < 1e-3 ||
			(distuv.Binomial{N: n, P: least * level}).CDF(hits) < 1e-3 {
			return fmt.Errorf("%v of %v true nulls are rejected at %v", hits, n, level)
		}
	}
	return nil
}

// Holds checks that a test rejects from 2% to 8% of true nulls at the level 0.05. Fewer than
// 400 trials need only be within the binomial's 0.1% tails of that.
func Holds(t *testing.T, trials int, pValue func(rng *rand.Rand) float64) {
	t.Helper()
	const least, most = 0.02, 0.08
	n, hits := float64(trials), atMost(PValues(trials, pValue), 0.05)
	t.Logf("rejected %.1f%% of %d", 100*hits/n, trials)
	outside := distuv.Binomial{N: n, P: most}.Survival(hits-1) < 1e-3 || distuv.Binomial{N: n, P: least}.CDF(hits) < 1e-3
	if outside || trials >= 400 && (hits < least*n || hits > most*n) {
		t.Error("that is not from 2% to 8%")
	}
}
