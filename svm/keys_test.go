package svm

import (
	"math"
	"slices"
	"testing"

	"github.com/kernelnet/kernelnet/internal/testkit"
)

func signs(y []float64) (labels []int) {
	for _, v := range y {
		labels = append(labels, int(math.Copysign(1, v)+1)/2)
	}
	return labels
}

// Later rows are of new groups here, so either key must do.
func TestProbabilitiesHoldOnLaterRowsAndNewGroups(t *testing.T) {
	const draws, tests = 5, 500
	fresh, truth, _ := testkit.Clustered(0, tests, 1)
	losses := map[string]float64{}
	for draw := range uint64(draws) {
		x, y, groups := testkit.Clustered(1+draw, 60, 6)
		var times []float64
		for _, group := range groups {
			times = append(times, float64(group))
		}
		for name, o := range map[string]Options{"neither": {}, "groups": {Groups: groups}, "times": {Times: times}} {
			o.Probability = true
			p := must(must(Fit(t.Context(), x, signs(y), &o)).Probabilities(t.Context(), fresh))
			for i, label := range signs(truth) {
				losses[name] -= math.Log(p.At(i, label)) / tests / draws
			}
		}
	}
	if worst := max(losses["groups"], losses["times"]); worst > math.Ln2 || losses["neither"] < 1.2*worst {
		t.Errorf("the log losses are %.3v, where guessing gives 0.69", losses)
	}
}

func TestAClassOfTheFirstOrLastPeriodAloneIsLearned(t *testing.T) {
	x, times, labels := testkit.Normal(1, 90, 1), make([]float64, 90), make([]int, 90)
	for i := range times {
		times[i], labels[i] = float64(i), i/30
		x.Set(i, 0, x.At(i, 0)+float64(10*labels[i]))
	}
	m := must(Fit(t.Context(), x, labels, &Options{Times: times, Probability: true}))
	if got := must(m.Classify(t.Context(), x)); !slices.Equal(got, labels) {
		t.Errorf("the labels are %v", got)
	}
}
