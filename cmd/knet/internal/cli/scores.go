package cli

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/cmd/knet/internal/report"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/front/score"
)

// maxPrintedClasses is the most classes whose confusion matrix fits a wide screen.
const maxPrintedClasses = 40

// inLabelUnits is the format of a figure that may be of any size.
const inLabelUnits = "%.5g"

// figure is a number with its JSON key, and its name and format for people.
type figure struct {
	key, name, format string
	value             float64
}

func (f figure) String() string { return f.text(f.value) }

// text writes a value in the figure's format, but a price or the like in full. In the
// label's units it has the decimals of the figure's own value, so that a column lines up.
func (f figure) text(value float64) string {
	if size := math.Abs(value); size >= 1e5 && size < 1e12 {
		return fmt.Sprintf("%.0f", value)
	}
	switch size := math.Abs(f.value); {
	case f.format != inLabelUnits || size == 0:
		return fmt.Sprintf(f.format, value)
	case size < 1e-4 || size >= 1e12 || math.Abs(value) >= 1e12:
		return fmt.Sprintf("%.4e", value)
	default:
		return fmt.Sprintf("%.*f", max(0, 4-int(math.Floor(math.Log10(size)))), value)
	}
}

// scores lists the metrics that apply.
func scores(m *kernelnet.Metrics) (list []figure) {
	add := func(applies bool, key, name, format string, value float64) {
		if applies {
			list = append(list, figure{key, name, format, value})
		}
	}
	classes := m.Classes != nil
	add(classes, "accuracy", "accuracy", "%.4f", m.Accuracy)
	add(classes, "balanced_accuracy", "balanced accuracy", "%.4f", m.BalancedAccuracy)
	add(m.HasLogLoss, "log_loss", "log loss", "%.4f", m.LogLoss)
	add(m.HasLogLoss, "brier", "Brier", "%.4f", m.Brier)
	add(m.HasAUC, "auc", "AUC", "%.4f", m.AUC)
	add(m.HasAUC, "average_precision", "average precision", "%.4f", m.AveragePrecision)
	add(m.HasCost, "cost", "cost", inLabelUnits, m.Cost)
	if loss := (score.Loss{Name: m.Loss}); m.Loss != "" {
		add(true, loss.Key(), strings.ReplaceAll(loss.Key(), "_", " "), inLabelUnits, m.MeanLoss)
	}
	add(m.Balance != 0, "balance", "predicted ÷ actual", "%.4f", m.Balance)
	add(!classes, "rmse", "RMSE", inLabelUnits, m.RMSE)
	add(!classes, "mae", "MAE", inLabelUnits, m.MAE)
	add(!classes, "r2", "R²", "%.4f", m.R2)
	add(m.Interval > 0, "coverage", fmt.Sprintf("coverage at %v", m.Interval), "%.4f", m.Coverage)
	add(m.Interval > 0, "width", "mean width", inLabelUnits, m.Width)
	return list
}

// scoreLines sets each score of v beside the baseline's, and that of known groups. If there
// are folds, the scores are their means.
func scoreLines(v *kernelnet.Validation) (lines []report.Score) {
	baseline, folds := scores(v.Pooled.Baseline), foldColumns(v)
	var known []report.Score
	if v.Known != nil {
		known = scoreLines(v.Known)
	}
	for i, s := range scores(v.Pooled) {
		line := report.Score{Name: s.name, Value: s.String()}
		if at := slices.IndexFunc(folds, func(c *foldColumn) bool { return c.key == "test_"+s.key }); at >= 0 {
			line.Value, line.SD = folds[at].String(), folds[at].spread()
		} else if folds != nil {
			line.Name += ", pooled" // no fold has two classes
		}
		if i < len(baseline) {
			line.Baseline = baseline[i].String()
		}
		if at := slices.IndexFunc(known, func(k report.Score) bool { return k.Name == s.name }); at >= 0 {
			line.Known = known[at].WithSD()
		}
		lines = append(lines, line)
	}
	if needsPooledR2(v) {
		line := report.Score{Name: "R², pooled", Value: fmt.Sprintf("%.4f", v.Pooled.R2), Baseline: fmt.Sprintf("%.4f", v.Pooled.Baseline.R2)}
		if v.Known != nil {
			line.Known = fmt.Sprintf("%.4f", v.Known.Pooled.R2)
		}
		lines = append(lines, line)
	}
	return lines
}

// needsPooledR2 reports whether the folds have means of their own. A fold's R² is measured
// against its mean, which no model could have known.
func needsPooledR2(v *kernelnet.Validation) bool {
	return len(v.Folds) > 1 && v.Pooled.Classes == nil && (v.Split == kernelnet.Time || v.Groups != "")
}

func baselineName(m *kernelnet.Metrics) string {
	if m.Loss != "" {
		return "baseline"
	} else if m.Classes == nil {
		return "the mean"
	}
	return "base rates"
}

// printScores writes the scores, and then any warning about them.
func printScores(w io.Writer, v *kernelnet.Validation) {
	m, heading := v.Pooled, "model"
	if v.Known != nil {
		heading = "new groups\tknown groups"
	}
	fmt.Fprintf(w, "\nscore\t%s\t%s\n", heading, baselineName(m))
	for _, line := range scoreLines(v) {
		value := line.WithSD()
		if v.Known != nil {
			value += "\t" + cmp.Or(line.Known, "-")
		}
		fmt.Fprintf(w, "%s\t%s\t%s\n", line.Name, value, cmp.Or(line.Baseline, "-"))
	}
	if m.HasAUC && m.Positive != "" {
		fmt.Fprintf(w, "AUC and average precision are of the class %s; --positive names another.\n", cell.Quote(m.Positive))
	}
	if m.Loss == "tweedie" {
		fmt.Fprintf(w, "The deviance is Tweedie's, of the power %v.\n", m.Power)
	}
	if m.Classes != nil && !m.HasLogLoss {
		fmt.Fprintln(w, "Log loss, Brier, AUC and average precision need a model with probabilities: "+
			"give an SVM --probability, or ridge --loss logistic.")
	}
	for _, warning := range m.Warnings {
		fmt.Fprintf(w, "\nwarning: %s\n", printable(worded(warning)))
	}
}

func printDecisions(w io.Writer, m *kernelnet.Metrics) {
	if m.Decisions != nil {
		fmt.Fprintf(w, "\nP(%s) at least\tflagged\tprecision\trecall\n", printable(m.Positive))
	}
	for _, d := range m.Decisions {
		fmt.Fprintf(w, "%v\t%.4f\t%.4f\t%.4f\n", d.Threshold, d.Flagged, d.Precision, d.Recall)
	}
}

func printConfusion(w io.Writer, m *kernelnet.Metrics) {
	switch {
	case len(m.Classes) > maxPrintedClasses:
		fmt.Fprintf(w, "\n%d classes are too many for a confusion matrix here; --json prints it\n", len(m.Classes))
	case m.WeightedConfusion != nil:
		printMatrix(w, "weight of actual \\ predicted", m.Classes, m.WeightedConfusion, "\t%.6g")
	case m.Classes != nil:
		printMatrix(w, "actual \\ predicted", m.Classes, m.Confusion, "\t%d")
	}
}

func printMatrix[T int | float64](w io.Writer, corner string, classes []string, confusion [][]T, format string) {
	fmt.Fprint(w, "\n", corner)
	for _, class := range classes {
		fmt.Fprintf(w, "\t%s", printable(class))
	}
	fmt.Fprint(w, "\trecall\n")
	for i, row := range confusion {
		fmt.Fprint(w, printable(classes[i]))
		var total T
		for _, n := range row {
			fmt.Fprintf(w, format, n)
			total += n
		}
		if total == 0 {
			fmt.Fprint(w, "\t-\n")
		} else {
			fmt.Fprintf(w, "\t%.4f\n", float64(row[i])/float64(total))
		}
	}
}

func scoresJSON(m *kernelnet.Metrics) map[string]any {
	object := map[string]any{}
	for _, s := range scores(m) {
		object[s.key] = s.value
	}
	return object
}

// addVerdict adds the keys that cv and eval share.
func addVerdict(object map[string]any, m *kernelnet.Metrics) {
	add := func(applies bool, key string, value any) {
		if applies {
			object[key] = value
		}
	}
	object["rows"], object["baseline"], object["beats_baseline"] = m.Rows, scoresJSON(m.Baseline), m.BeatsBaseline
	add(m.Warnings != nil, "warnings", allWorded(m.Warnings))
	add(m.Classes != nil, "classes", m.Classes)
	add(m.Classes != nil, "confusion", m.Confusion)
	add(m.WeightedConfusion != nil, "weighted_confusion", m.WeightedConfusion)
	add(m.Decisions != nil, "thresholds", m.Decisions)
	add(m.HasAUC && m.Positive != "", "positive", m.Positive)
	add(m.Cheapest != nil, "cheapest", m.Cheapest)
	add(m.BreakEven != nil, "break_even", m.BreakEven)
	add(m.Segments != nil, "segments", segmentsJSON(m.Segments))
	add(m.Quantiles != nil, "quantiles", m.Quantiles)
	add(m.Loss != "", "loss", m.Loss)
	add(m.Power != 0, "power", m.Power)
	add(m.Interval > 0, "interval", m.Interval)
}
