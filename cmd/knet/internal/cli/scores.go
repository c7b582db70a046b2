package cli

import (
	"cmp"
	"fmt"
	"io"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/report"
)

// maxPrintedClasses is the most classes whose confusion matrix fits a wide screen.
const maxPrintedClasses = 40

// printScores writes the scores, and then any warning about them.
func printScores(w io.Writer, v *kernelnet.Validation) {
	m, heading := v.Pooled, "model"
	if v.Known != nil {
		heading = "new groups\tknown groups"
	}
	fmt.Fprintf(w, "\nscore\t%s\t%s\n", heading, report.BaselineName(m))
	for _, line := range report.ScoreLines(v) {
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
