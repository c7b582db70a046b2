package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/internal/report"
)

func addDecisionFlags(cmd *cobra.Command, costs *kernelnet.Costs, by *string) {
	cmd.Flags().Var((*positive)(&costs.Miss), "miss-cost",
		"find the cheapest threshold, if a missed row of the positive class costs this")
	cmd.Flags().Var((*positive)(&costs.FalseAlarm), "alarm-cost", "and a false alarm this (each is 1 if only the other is given)")
	cmd.Flags().StringVar(by, "by", "", "also score the rows of each value of this `COL`")
}

func printListings(w io.Writer, m *kernelnet.Metrics, by string) {
	for _, listing := range report.Listings(m, by) {
		fmt.Fprintln(w)
		for _, row := range listing.Rows {
			for k, text := range row {
				row[k] = printable(text)
			}
			fmt.Fprintln(w, strings.Join(row, "\t"))
		}
	}
}
