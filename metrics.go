package kernelnet

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/front/score"
)

// Metrics score predictions against the truth. Those of the other task are zero. If
// the rows have weights, every mean and share is weighted.
type Metrics struct {
	Rows int

	// Accuracy is the share of right labels, and BalancedAccuracy the mean of that
	// share over the classes that occur.
	Accuracy, BalancedAccuracy float64
	// LogLoss is the mean of −ln p for the true class, with p at least 1e-15. Brier
	// is the mean squared error of the probabilities: of one class if there are two,
	// and otherwise summed over the classes. Both are set only if HasLogLoss.
	LogLoss, Brier float64
	HasLogLoss     bool
	// AUC, the area under the ROC curve, and AveragePrecision are those of the class
	// Positive or, if that is empty, means over each class against the rest. They are
	// set only if HasAUC, which takes probabilities and rows of two classes.
	AUC, AveragePrecision float64
	HasAUC                bool
	Positive              string
	// Decisions say what flagging rows as Positive does at some round thresholds.
	Decisions []Decision
	// Cost is the mean cost of the predicted labels, if [Costs] were given and so HasCost. The baseline
	// flags all rows or none. Cheapest is the threshold that costs least on these rows, and
	// BreakEven the one that would if the probabilities were exact.
	Cost                float64
	HasCost             bool
	Cheapest, BreakEven *PricedDecision
	// Confusion[i][j] counts the rows of Classes[i] predicted as Classes[j], and
	// WeightedConfusion sums their weights, if they have any. Classes that the model
	// does not know come last.
	Classes           []string
	Confusion         [][]int
	WeightedConfusion [][]float64

	// R2 is 1 − (squared error)/(variance of the truth). If the truth is
	// constant, it is 1 for no error and otherwise 0.
	RMSE, MAE, R2 float64
	// Loss names the model's, unless that is the squared error, and MeanLoss is its mean: Huber's
	// loss, or the Tweedie deviance of the Power. Balance is the predictions' total over the truth's, with a deviance.
	Loss                     string
	MeanLoss, Power, Balance float64
	// Quantiles score each apart. MeanLoss is then the mean of their pinball losses.
	Quantiles []QuantileScore
	// Interval is the level of the predictions' intervals, or 0 if there were none.
	// Coverage is the share of rows inside their intervals, and Width their mean width.
	Interval, Coverage, Width float64

	// Baseline has the scores of giving every row the base rates or the mean of these
	// same rows: their quantiles, their median under Huber's loss, and their rate if there is an exposure.
	// BeatsBaseline reports whether the predictions are better than that by
	// more than chance, in log loss, else in balanced accuracy, or in the loss of numbers.
	Baseline      *Metrics
	BeatsBaseline bool
	// Warnings say how the predictions fail in a way that a score can hide.
	Warnings []fault.Message

	// Segments score the rows of each value of the column By, if one was named.
	Segments []Segment

	// Notes tell of rows left out, cells filled and classes unknown to the model.
	Notes []string
	// Messages holds the same notes in a form that a program can reword. See [fault.Message].
	Messages []fault.Message
}

// A Decision flags the rows whose probability of a class is at least Threshold.
type Decision struct {
	Threshold float64 `json:"threshold"`
	// Flagged is the share of all rows that are flagged, Precision the share of those
	// that are of the class, and Recall the share of the class that is flagged.
	Flagged   float64 `json:"flagged"`
	Precision float64 `json:"precision"`
	Recall    float64 `json:"recall"`
}

// scoring is how some predictions are to be scored.
type scoring struct {
	weights  score.Weights
	groups   []string // of each row, if they are new groups
	positive string   // empty for the default
	interval float64  // the level of the predictions' intervals, if they have any
	loss     score.Loss
	costs    Costs
	decided  bool // the labels follow a threshold
}

func (s scoring) score(p *Predictions, truth *dataset.Target) *Metrics {
	if truth.Task == dataset.Regress {
		return s.scoreNumbers(p, truth.Values)
	}
	classes, actual := truth.Match(p.Classes)
	rates := score.Rates(actual, len(classes), s.weights)
	present := floats.Count(func(rate float64) bool { return rate > 0 }, rates)
	m := &Metrics{Rows: len(actual), Classes: classes, Confusion: score.Confusion[int](actual, p.Labels, len(classes), nil)}
	if s.weights != nil {
		m.WeightedConfusion = score.Confusion[float64](actual, p.Labels, len(classes), s.weights)
	}
	m.Accuracy, m.BalancedAccuracy = score.Accuracy(actual, p.Labels, len(classes), s.weights)
	m.Baseline = &Metrics{
		Rows: m.Rows, Classes: classes, Accuracy: floats.Max(rates), BalancedAccuracy: 1 / float64(present),
	}
	if m.Positive = s.positive; s.positive == "" && len(p.Classes) == 2 {
		m.Positive = classes[score.Positive(classes, rates)]
	}
	if p.Probabilities == nil {
		m.BeatsBaseline = score.BeatsGuessing(actual, p.Labels, rates, s.weights, s.groups)
	} else {
		s.scoreProbabilities(m, p.Probabilities, actual, rates)
		if class := slices.Index(classes, m.Positive); class >= 0 && s.costs != (Costs{}) {
			s.scoreCosts(m, p, actual, class)
		}
	}
	if present > 1 {
		m.Warnings = s.classWarnings(m, len(p.Classes))
	}
	return m
}

func (s scoring) scoreProbabilities(m *Metrics, probabilities *mat.Dense, actual []int, rates []float64) {
	losses, base := score.LogLosses(actual, probabilities), m.Baseline
	m.HasLogLoss, m.LogLoss, m.Brier = true, stat.Mean(losses, s.weights), score.Brier(actual, probabilities, s.weights)
	base.HasLogLoss, base.LogLoss, base.Brier = true, max(0, stat.Entropy(rates)), 1-floats.Dot(rates, rates)
	if probabilities.RawMatrix().Cols == 2 {
		base.Brier /= 2
	}
	m.BeatsBaseline = score.BeatsRates(actual, losses, rates, s.weights, s.groups)

	var aucs, precisions, shares []float64
	for class, rate := range rates {
		if rate == 0 || rate == 1 || m.Positive != "" && m.Classes[class] != m.Positive {
			continue
		}
		curve := score.NewCurve(actual, probabilities, class, s.weights)
		auc, precision := curve.Areas()
		aucs, precisions, shares = append(aucs, auc), append(precisions, precision), append(shares, rate)
		if m.Positive != "" {
			m.Decisions = decisions(curve, rate)
		}
	}
	if aucs != nil {
		m.HasAUC, m.AUC, m.AveragePrecision = true, stat.Mean(aucs, nil), stat.Mean(precisions, nil)
		base.HasAUC, base.AUC, base.AveragePrecision = true, 0.5, stat.Mean(shares, nil)
	}
}

// decisions leaves out the thresholds that flag no row.
func decisions(curve score.Curve, rate float64) (list []Decision) {
	all := curve.All()
	for _, threshold := range score.Thresholds(rate) {
		if c := curve.At(threshold); c.Hits+c.Misses > 0 {
			list = append(list, decisionAt(c, all))
		}
	}
	return list
}

// classWarnings takes the number of classes that the model knows.
func (s scoring) classWarnings(m *Metrics, known int) (warnings check.Notes) {
	const poorRecall, fairAUC = 0.25, 0.65
	switch {
	case m.BeatsBaseline:
	case !m.HasLogLoss:
		warnings.Addf("the model is no better than the base rates, beyond chance: "+
			"its balanced accuracy is %.3f against %.3f", m.BalancedAccuracy, m.Baseline.BalancedAccuracy)
	case m.AUC > fairAUC && m.LogLoss > m.Baseline.LogLoss:
		warnings.Addf("the probabilities are no better than the base rates (log loss %.4f against %.4f), though they "+
			"rank the rows (AUC %.3f); class weights and overconfidence do that", m.LogLoss, m.Baseline.LogLoss, m.AUC)
	default:
		warnings.Addf("the model is no better than the base rates, beyond chance: its log loss is %.4f against %.4f",
			m.LogLoss, m.Baseline.LogLoss)
	}
	var missed []string
	for class, name := range m.Classes[:known] {
		rows, caught := 0, m.Confusion[class][class]
		for _, n := range m.Confusion[class] {
			rows += n
		}
		switch {
		case name == m.Positive && !s.decided && float64(caught) < poorRecall*float64(rows):
			remedy := check.Notef("%s gives it more weight", check.Option("Balanced"))
			if m.HasLogLoss {
				remedy = check.Notef("%s with a low P catches more", check.Worded("a Threshold", "Threshold", name+"=P"))
			}
			warnings.Addf("the model catches %d of the %s of class %s; %s", caught, cell.Count(rows, "row"), cell.Quote(name),
				remedy)
		case caught == 0 && rows > 0:
			missed = append(missed, name)
		}
	}
	if missed != nil {
		warnings.Addf("the model catches no row of these classes: %s", cell.List(missed))
	}
	return warnings
}

func (s scoring) scoreNumbers(p *Predictions, actual []float64) *Metrics {
	m, base := &Metrics{Rows: len(actual)}, &Metrics{Rows: len(actual)}
	m.RMSE, m.MAE, m.R2 = score.Errors(actual, p.Values, s.weights)
	usual := new(Predictions)
	usual.Values, usual.Quantiles = s.loss.Baseline(actual, p.Exposures, s.weights)
	if base.RMSE, base.MAE, base.R2 = score.Errors(actual, usual.Values, s.weights); s.loss.Name == "" && p.Exposures == nil {
		base.R2 = 0 // rounding aside
	}
	var warnings check.Notes
	if s.loss.Name != "" {
		losses, usualLosses := s.scoreLoss(m, actual, p), s.scoreLoss(base, actual, usual)
		m.BeatsBaseline = score.BeatsLosses(losses, usualLosses, s.weights, s.groups)
		if !m.BeatsBaseline && floats.Min(actual) < floats.Max(actual) {
			warnings.Addf("the model is no better than the baseline, beyond chance: its loss is %.5g against %.5g", m.MeanLoss, base.MeanLoss)
		}
	} else if floats.Min(actual) < floats.Max(actual) {
		if m.BeatsBaseline = score.BeatsMean(actual, p.Values, s.weights, s.groups); !m.BeatsBaseline {
			warnings.Addf("the model is no better than the mean, beyond chance: its RMSE is %.5g against %.5g", m.RMSE, base.RMSE)
		}
	}
	if p.Lower != nil {
		m.Interval = s.interval
		m.Coverage, m.Width = score.Coverage(actual, p.Lower, p.Upper, s.weights)
		if score.FallsShort(m.Coverage, m.Interval, m.Rows) {
			warnings.Addf("the %.4g%% intervals cover only %.1f%% of these rows, which may be unlike the training rows",
				100*m.Interval, 100*m.Coverage)
		}
	}
	m.Baseline, m.Warnings = base, warnings
	return m
}

// scoreLoss sets the scores of the model's own loss, and returns that of each row.
func (s scoring) scoreLoss(m *Metrics, actual []float64, p *Predictions) []float64 {
	losses := s.loss.Each(actual, p.Values, p.Quantiles)
	m.Quantiles = s.scoreQuantiles(p, actual)
	m.Loss, m.Power, m.MeanLoss = s.loss.Name, s.loss.Power, stat.Mean(losses, s.weights)
	m.setBalance(stat.Mean(p.Values, s.weights), stat.Mean(actual, s.weights))
	return losses
}

func (m *Metrics) setBalance(predicted, actual float64) {
	if m.Power != 0 && actual > 0 {
		m.Balance = predicted / actual
	}
}
