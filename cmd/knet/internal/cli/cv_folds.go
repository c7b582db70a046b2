package cli

import (
	"fmt"
	"io"

	"github.com/kernelnet/kernelnet/internal/report"
)

func printFolds(w io.Writer, columns []*report.FoldColumn, folds int) {
	row := func(heading any, text func(c *report.FoldColumn) string) {
		fmt.Fprint(w, heading)
		for _, c := range columns {
			if c.Name != "" {
				fmt.Fprint(w, "\t", text(c))
			}
		}
		fmt.Fprintln(w)
	}
	row("fold", func(c *report.FoldColumn) string { return c.Name })
	for fold := range folds {
		row(fold+1, func(c *report.FoldColumn) string {
			if value, ok := c.InFold[fold]; ok {
				return c.Text(value)
			}
			return "-"
		})
	}
	row("mean", func(c *report.FoldColumn) string { return c.String() })
	row("sd", func(c *report.FoldColumn) string { return c.Spread() })
}
