package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/internal/front/score"
)

// inLabelUnits is the format of a figure that may be of any size.
const inLabelUnits = "%.5g"

// A Figure is a number with its JSON key, and its name and format for people.
type Figure struct {
	Key, Name, format string
	Value             float64
}

func (f Figure) String() string { return f.Text(f.Value) }

// Text writes a value in the figure's format, but a price or the like in full. In the
// label's units it has the decimals of the figure's own value, so that a column lines up.
func (f Figure) Text(value float64) string {
	if size := math.Abs(value); size >= 1e5 && size < 1e12 {
		return fmt.Sprintf("%.0f", value)
	}
	switch size := math.Abs(f.Value); {
	case f.format != inLabelUnits || size == 0:
		return fmt.Sprintf(f.format, value)
	case size < 1e-4 || size >= 1e12 || math.Abs(value) >= 1e12:
		return fmt.Sprintf("%.4e", value)
	default:
		return fmt.Sprintf("%.*f", max(0, 4-int(math.Floor(math.Log10(size)))), value)
	}
}

// Figures lists the metrics that apply.
func Figures(m *kernelnet.Metrics) (list []Figure) {
	add := func(applies bool, key, name, format string, value float64) {
		if applies {
			list = append(list, Figure{key, name, format, value})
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

// ScoreLines sets each score of v beside the baseline's, and that of known groups. If there
// are folds, the scores are their means.
func ScoreLines(v *kernelnet.Validation) (lines []Score) {
	baseline, folds := Figures(v.Pooled.Baseline), FoldColumns(v)
	var known []Score
	if v.Known != nil {
		known = ScoreLines(v.Known)
	}
	for i, s := range Figures(v.Pooled) {
		line := Score{Name: s.Name, Value: s.String()}
		if at := slices.IndexFunc(folds, func(c *FoldColumn) bool { return c.Key == "test_"+s.Key }); at >= 0 {
			line.Value, line.SD = folds[at].String(), folds[at].Spread()
		} else if folds != nil {
			line.Name += ", pooled" // no fold has two classes
		}
		if i < len(baseline) {
			line.Baseline = baseline[i].String()
		}
		if at := slices.IndexFunc(known, func(k Score) bool { return k.Name == s.Name }); at >= 0 {
			line.Known = known[at].WithSD()
		}
		lines = append(lines, line)
	}
	if needsPooledR2(v) {
		line := Score{Name: "R², pooled", Value: fmt.Sprintf("%.4f", v.Pooled.R2), Baseline: fmt.Sprintf("%.4f", v.Pooled.Baseline.R2)}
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

// BaselineName says what the scores stand beside.
func BaselineName(m *kernelnet.Metrics) string {
	if m.Loss != "" {
		return "baseline"
	} else if m.Classes == nil {
		return "the mean"
	}
	return "base rates"
}

// Listings returns the tables of the quantiles, of the thresholds' costs and of the segments, if there are any.
func Listings(m *kernelnet.Metrics, by string) (all []Listing) {
	if m.Quantiles != nil {
		rows := [][]string{{"quantile", "rows not above", "pinball loss", "baseline"}}
		for k, q := range m.Quantiles {
			loss := Figure{format: inLabelUnits, Value: q.Pinball}
			rows = append(rows, []string{fmt.Sprint(q.Level), fmt.Sprintf("%.4f", q.Coverage), loss.String(), loss.Text(m.Baseline.Quantiles[k].Pinball)})
		}
		all = append(all, Listing{Title: "Quantiles", Rows: rows})
	}
	if m.Cheapest != nil {
		row := func(name string, d *kernelnet.PricedDecision, digits int) []string {
			share := func(v float64) string { return fmt.Sprintf("%.4f", v) }
			return []string{
				name, strconv.FormatFloat(d.Threshold, 'g', digits, 64), Figure{format: inLabelUnits, Value: d.Cost}.String(),
				share(d.Flagged), share(d.Precision), share(d.Recall),
			}
		}
		all = append(all, Listing{Title: "The cheapest threshold", Rows: [][]string{
			{"threshold", "P(" + m.Positive + ") at least", "cost", "flagged", "precision", "recall"},
			row("cheapest here", m.Cheapest, -1), row("break-even", m.BreakEven, 4),
		}})
	}
	if m.Segments == nil {
		return all
	}
	columns := slices.DeleteFunc(Figures(m), func(f Figure) bool {
		return slices.Contains([]string{"balanced_accuracy", "brier", "average_precision", "width"}, f.Key)
	})
	rows := [][]string{{by, "rows"}}
	for _, c := range columns {
		rows[0] = append(rows[0], c.Name)
	}
	for _, segment := range m.Segments {
		row, own := []string{segment.Name, strconv.Itoa(segment.Rows)}, scoresJSON(segment.Metrics)
		for _, c := range columns {
			if value, ok := own[c.Key].(float64); ok {
				row = append(row, c.Text(value))
			} else {
				row = append(row, "-")
			}
		}
		rows = append(rows, row)
	}
	return append(all, Listing{Title: "Scores by " + by, Rows: rows})
}
