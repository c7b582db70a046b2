package cli

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/cmd/knet/internal/report"
)

func addDecisionFlags(cmd *cobra.Command, costs *kernelnet.Costs, by *string) {
	cmd.Flags().Var((*positive)(&costs.Miss), "miss-cost",
		"find the cheapest threshold, if a missed row of the positive class costs this")
	cmd.Flags().Var((*positive)(&costs.FalseAlarm), "alarm-cost", "and a false alarm this (each is 1 if only the other is given)")
	cmd.Flags().StringVar(by, "by", "", "also score the rows of each value of this `COL`")
}

// listings returns the tables of the quantiles, of the thresholds' costs and of the segments, if there are any.
func listings(m *kernelnet.Metrics, by string) (all []report.Listing) {
	if m.Quantiles != nil {
		rows := [][]string{{"quantile", "rows not above", "pinball loss", "baseline"}}
		for k, q := range m.Quantiles {
			loss := figure{format: inLabelUnits, value: q.Pinball}
			rows = append(rows, []string{fmt.Sprint(q.Level), fmt.Sprintf("%.4f", q.Coverage), loss.String(), loss.text(m.Baseline.Quantiles[k].Pinball)})
		}
		all = append(all, report.Listing{Title: "Quantiles", Rows: rows})
	}
	if m.Cheapest != nil {
		row := func(name string, d *kernelnet.PricedDecision, digits int) []string {
			share := func(v float64) string { return fmt.Sprintf("%.4f", v) }
			return []string{
				name, strconv.FormatFloat(d.Threshold, 'g', digits, 64), figure{format: inLabelUnits, value: d.Cost}.String(),
				share(d.Flagged), share(d.Precision), share(d.Recall),
			}
		}
		all = append(all, report.Listing{Title: "The cheapest threshold", Rows: [][]string{
			{"threshold", "P(" + m.Positive + ") at least", "cost", "flagged", "precision", "recall"},
			row("cheapest here", m.Cheapest, -1), row("break-even", m.BreakEven, 4),
		}})
	}
	if m.Segments == nil {
		return all
	}
	columns := slices.DeleteFunc(scores(m), func(f figure) bool {
		return slices.Contains([]string{"balanced_accuracy", "brier", "average_precision", "width"}, f.key)
	})
	rows := [][]string{{by, "rows"}}
	for _, c := range columns {
		rows[0] = append(rows[0], c.name)
	}
	for _, segment := range m.Segments {
		row, own := []string{segment.Name, strconv.Itoa(segment.Rows)}, scoresJSON(segment.Metrics)
		for _, c := range columns {
			if value, ok := own[c.key].(float64); ok {
				row = append(row, c.text(value))
			} else {
				row = append(row, "-")
			}
		}
		rows = append(rows, row)
	}
	return append(all, report.Listing{Title: "Scores by " + by, Rows: rows})
}

func printListings(w io.Writer, m *kernelnet.Metrics, by string) {
	for _, listing := range listings(m, by) {
		fmt.Fprintln(w)
		for _, row := range listing.Rows {
			for k, text := range row {
				row[k] = printable(text)
			}
			fmt.Fprintln(w, strings.Join(row, "\t"))
		}
	}
}

func segmentsJSON(segments []kernelnet.Segment) (list []map[string]any) {
	for _, s := range segments {
		object := scoresJSON(s.Metrics)
		object["segment"], object["rows"], object["baseline"] = s.Name, s.Rows, scoresJSON(s.Baseline)
		list = append(list, object)
	}
	return list
}
