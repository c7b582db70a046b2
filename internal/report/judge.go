package report

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/front/score"
)

const (
	maxCurves      = 10 // one for each colour
	maxCurvePoints = 400
)

// AddPredictions adds the charts by which to judge the predictions of v.
func (page *Page) AddPredictions(v *kernelnet.Validation) {
	page.Metrics = v.Pooled
	switch {
	case v.Pooled.Power != 0:
		page.Judging = append([]Chart{liftChart(v)}, errorCharts(v)...)
	case v.Pooled.Classes == nil:
		page.Judging = errorCharts(v)
	case v.Pooled.HasAUC:
		page.Judging = probabilityCharts(v)
	}
	page.addShapes()
}

func probabilityCharts(v *kernelnet.Validation) []Chart {
	classes, actual := v.Truth.Match(v.Predictions.Classes)
	probabilities, positive := v.Predictions.Probabilities, slices.Index(classes, v.Pooled.Positive)
	rates := score.Rates(actual, len(classes), v.Weights)
	shown, about := []int{positive}, "the class "+cell.Quote(v.Pooled.Positive)
	if positive < 0 {
		shown, about = commonest(rates, maxCurves), "each class against the rest"
		if len(classes) > maxCurves {
			about = fmt.Sprintf("the %d commonest classes, each against the rest", maxCurves)
		}
	}
	roc, pr := unitSquare("share of the others flagged", "recall"), unitSquare("recall", "precision")
	roc.Add(guide(0, 0, 1, 1))
	for i, class := range shown {
		curve := score.NewCurve(actual, probabilities, class, v.Weights)
		all := curve.All()
		falseAlarms, recalls, precisions := []float64{0}, []float64{0}, []float64{curve[0].Precision()}
		for k, cut := range curve {
			alarm, recall := cut.Misses/all.Misses, cut.Hits/all.Hits
			if last := len(recalls) - 1; k+1 == len(curve) || alarm-falseAlarms[last]+recall-recalls[last] > 2.0/maxCurvePoints {
				falseAlarms, recalls = append(falseAlarms, alarm), append(recalls, recall)
				precisions = append(precisions, cut.Precision())
			}
		}
		roc.Add(line(falseAlarms, recalls, Color(i)))
		steps := line(recalls, precisions, Color(i))
		steps.StepStyle = plotter.PreStep // as the average precision is summed
		pr.Add(steps)
	}
	charts := []Chart{
		{Title: "ROC curve", Caption: "For " + about + ". The dashed line is chance.", Plot: roc},
		{Title: "Precision and recall", Caption: "For " + about + ".", Plot: pr},
		calibrationChart(v, actual, positive),
	}
	if positive >= 0 {
		pr.Add(guide(0, rates[positive], 1, rates[positive]))
		charts[1].Caption += " The dashed line is its base rate."
	} else {
		charts[0].Legend, charts[1].Legend = dense.Pick(classes, shown), dense.Pick(classes, shown)
	}
	return charts
}

// commonest returns the places of the largest few shares that are above zero, in their own order.
func commonest(shares []float64, most int) []int {
	places := dense.Where(len(shares), func(i int) bool { return shares[i] > 0 })
	slices.SortStableFunc(places, func(i, j int) int { return cmp.Compare(shares[j], shares[i]) })
	return slices.Sorted(slices.Values(places[:min(len(places), most)]))
}

// calibrationChart is of the positive class or, if that is −1, of each row's predicted class.
func calibrationChart(v *kernelnet.Validation, actual []int, positive int) Chart {
	stated, came := make([]float64, len(actual)), make([]float64, len(actual))
	for row := range actual {
		class := positive
		if class < 0 {
			class = v.Predictions.Labels[row]
		}
		stated[row] = v.Predictions.Probabilities.At(row, class)
		if actual[row] == class {
			came[row] = 1
		}
	}
	x, y := binMeans(stated, came, v.Weights)
	p := New("", "stated probability", "share that came true")
	low, high := min(slices.Min(x), slices.Min(y)), max(slices.Max(x), slices.Max(y))
	p.Add(guide(low, low, high, high))
	addDottedLine(p, x, y, Color(0))
	about := "the predicted class"
	if positive >= 0 {
		about = "the class " + cell.Quote(v.Pooled.Positive)
	}
	caption := "Rows in equal groups, by the probability of " + about + ". On the dashed line it is right."
	return Chart{Title: "Calibration", Caption: caption, Plot: p}
}

// binMeans sorts the rows by x into up to ten groups of about equal size, and returns
// the means of x and of y in each. Equal values of x share a group.
func binMeans(x, y, weights []float64) (xs, ys []float64) {
	const most, leastRows = 10, 20
	order := dense.Span(0, len(x))
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(x[i], x[j]) })
	for left := max(1, min(len(x)/leastRows, most)); len(order) > 0; left = max(1, left-1) {
		size := max(1, len(order)/left)
		for size < len(order) && x[order[size]] == x[order[size-1]] {
			size++
		}
		rows := order[:size]
		w := dense.Pick(weights, rows)
		xs, ys = append(xs, stat.Mean(dense.Pick(x, rows), w)), append(ys, stat.Mean(dense.Pick(y, rows), w))
		order = order[size:]
	}
	return xs, ys
}

// liftChart shows how well the predicted rates sort the rows, and whether they come true.
func liftChart(v *kernelnet.Validation) Chart {
	predicted, actual, weights := slices.Clone(v.Predictions.Values), slices.Clone(v.Truth.Values), v.Weights
	scale := "mean"
	if exposures := v.Predictions.Exposures; exposures != nil {
		floats.Div(predicted, exposures)
		floats.Div(actual, exposures)
		if scale, weights = "rate", slices.Clone(exposures); v.Weights != nil {
			floats.Mul(weights, v.Weights)
		}
	}
	stated, came := binMeans(predicted, actual, weights)
	groups := make([]float64, len(stated))
	for k := range groups {
		groups[k] = float64(k + 1)
	}
	p, overall := New("", "group", scale), stat.Mean(actual, weights)
	p.Add(guide(1, overall, float64(len(groups)), overall))
	addDottedLine(p, groups, stated, Color(0))
	addDottedLine(p, groups, came, Color(1))
	p.X.Tick.Marker, p.Y.Min = roundTicks{whole: true}, 0
	caption := "Rows in equal groups, by their predicted " + scale + ". The dashed line is that of all rows."
	return Chart{Title: "Lift", Caption: caption, Legend: []string{"predicted", "actual"}, Plot: p}
}

func errorCharts(v *kernelnet.Validation) []Chart {
	actual, predicted := v.Truth.Values, v.Predictions.Values
	agreement := Scatter("", "actual", "predicted", Points{X: actual, Y: predicted})
	agreement.Add(guide(slices.Min(actual), slices.Min(actual), slices.Max(actual), slices.Max(actual)))

	residuals := floats.SubTo(make([]float64, len(actual)), actual, predicted)
	spread := Scatter("", "predicted", "actual less predicted", Points{X: predicted, Y: residuals})
	low, high := slices.Min(predicted), slices.Max(predicted)
	spread.Add(guide(low, 0, high, 0))
	x, y := binMeans(predicted, residuals, v.Weights)
	spread.Add(line(x, y, Color(4)))

	charts := []Chart{
		{Title: "Predicted against actual", Caption: "A point on the dashed line has no error.", Plot: agreement},
		{Title: "Residuals", Caption: "The solid line is their mean, which should stay near 0.", Plot: spread},
	}
	if v.Predictions.Lower == nil {
		return charts
	}
	inside := make([]float64, len(actual))
	for row, value := range actual {
		if v.Predictions.Lower[row] <= value && value <= v.Predictions.Upper[row] {
			inside[row] = 1
		}
	}
	coverage, level := New("", "predicted", "share inside the interval"), v.Pooled.Interval
	x, y = binMeans(predicted, inside, v.Weights)
	coverage.Add(guide(x[0], level, x[len(x)-1], level))
	addDottedLine(coverage, x, y, Color(0))
	coverage.Y.Min, coverage.Y.Max = min(coverage.Y.Min, max(0, level-0.3)), 1.01
	caption := fmt.Sprintf("Rows in equal groups, by their prediction. "+
		"The %.4g%% intervals should hold that share of each.", 100*level)
	return append(charts, Chart{Title: "Coverage", Caption: caption, Plot: coverage})
}

func unitSquare(xLabel, yLabel string) *plot.Plot {
	p := New("", xLabel, yLabel)
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = -0.01, 1.01, -0.01, 1.01
	return p
}
