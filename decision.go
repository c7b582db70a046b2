package kernelnet

import (
	"cmp"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/front/score"
)

// Costs are those of the two kinds of error about the positive class. If only one is set, the other is 1.
type Costs struct {
	// Miss is paid for a row of the class that is not flagged, and FalseAlarm for another row that is.
	Miss, FalseAlarm float64
}

// A PricedDecision is a [Decision] with its mean cost for a row.
type PricedDecision struct {
	Decision
	Cost float64 `json:"cost"`
}

// setCosts checks the costs against the classes, once the positive one is known.
func (s *scoring) setCosts(c Costs, classes []string) error {
	option := check.Worded("Costs", "MissCost", "")
	switch {
	case c == Costs{}:
		return nil
	case !(min(c.Miss, c.FalseAlarm) >= 0 && max(c.Miss, c.FalseAlarm) <= check.MaxMagnitude):
		return check.Optionf("the costs are %v and %v; give numbers above 0, and below 1e150", c.Miss, c.FalseAlarm)
	case classes == nil:
		return check.Optionf("%s needs classes, and the label is a number to predict; leave it out", option)
	case len(classes) > 2 && s.positive == "":
		return check.Optionf("%s needs one class to be found; name it in %s", option, check.Option("Positive"))
	}
	s.costs = Costs{cmp.Or(c.Miss, 1), cmp.Or(c.FalseAlarm, 1)}
	return nil
}

// checkCosts refuses a model that has no threshold to choose.
func (s *scoring) checkCosts(m *Model) error {
	if s.costs == (Costs{}) || m.hasProbabilities() {
		return nil
	}
	return m.errNoProbabilities("the cheapest threshold")
}

// scoreCosts prices the predicted labels, and the thresholds on the probability of a class.
func (s scoring) scoreCosts(m *Metrics, p *Predictions, actual []int, class int) {
	curve := score.NewCurve(actual, p.Probabilities, class, s.weights)
	all, taken := curve.All(), score.Cut{}
	for row, label := range p.Labels {
		if label == class && actual[row] == class {
			taken.Hits += s.weights.At(row)
		} else if label == class {
			taken.Misses += s.weights.At(row)
		}
	}
	cost := func(c score.Cut) float64 {
		return (s.costs.Miss*max(0, all.Hits-c.Hits) + s.costs.FalseAlarm*c.Misses) / (all.Hits + all.Misses)
	}
	priced := func(c score.Cut) *PricedDecision { return &PricedDecision{decisionAt(c, all), cost(c)} }
	m.HasCost, m.Cost = true, cost(taken)
	m.Baseline.HasCost, m.Baseline.Cost = true, min(cost(score.Cut{}), cost(all))
	m.Cheapest = priced(curve.Cheapest(cost))
	m.BreakEven = priced(curve.At(s.costs.FalseAlarm / (s.costs.FalseAlarm + s.costs.Miss)))
}

// decisionAt gives a share of no rows as 0.
func decisionAt(c, all score.Cut) Decision {
	flagged := c.Hits + c.Misses
	return Decision{c.Threshold, flagged / (all.Hits + all.Misses), c.Hits / cmp.Or(flagged, 1), c.Hits / cmp.Or(all.Hits, 1)}
}
