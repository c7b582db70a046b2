package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/cmd/knet/internal/report"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/hsic"
)

type selectFlags struct {
	read readFlags
	k    count
	plot string
}

type rankedColumn struct {
	Column      string  `json:"column"`
	Explained   float64 `json:"explained"`
	Alone       float64 `json:"hsic"`
	Significant bool    `json:"significant"`
	Partner     string  `json:"partner,omitempty"`
	CopyOf      string  `json:"copy_of,omitempty"`
}

type selectResult struct {
	Features  []string       `json:"features"`
	Ranking   []rankedColumn `json:"ranking"`
	Estimator string         `json:"estimator"`
	Label     string         `json:"label"`
	Kernel    string         `json:"kernel"` // on the label
	Bandwidth float64        `json:"sigma,omitempty"`
	Rows      int            `json:"rows"`
	Seed      uint64         `json:"seed"`
	Seconds   float64        `json:"seconds"`
	Verdict   string         `json:"verdict"`
}

func (a *app) selectCommand() *cobra.Command {
	var f selectFlags
	cmd := &cobra.Command{
		Use:     "select DATA [-k K]",
		GroupID: groupAnalysis,
		Short:   "Find the columns on which the label depends",
		Long: `Rank the columns on which the label depends, in any shape. Each step takes the
column, or the interacting pair, that tells most beyond those already taken.`,
		Example: `  knet select builtin:rings -k 4
  knet select builtin:wdbc -k 5 --json`,
		Args: operands("DATA"),
		RunE: func(cmd *cobra.Command, args []string) error { return a.runSelect(cmd.Context(), args[0], &f) },
	}
	cmd.Flags().VarP(&f.k, "count", "k", "number of columns to select (default 10)")
	cmd.Flags().StringVar(&f.plot, "plot", "", "draw the ranking in a .png or .svg `FILE`")
	f.read.addLabel(cmd)
	f.read.addColumns(cmd)
	f.read.addFile(cmd)
	return cmd
}

func (a *app) runSelect(ctx context.Context, source string, f *selectFlags) error {
	if err := checkPlotName(f.plot); err != nil {
		return err
	}
	if err := checkOutputs([]string{source}, f.plot); err != nil {
		return err
	}
	data, target, err := a.readLabelled(ctx, source, &f.read)
	if err != nil {
		return err
	}
	names, spans := spansOf(data.encoder)
	x, categorical := codedColumns(data.x, names, spans)
	k := int(f.k)
	if k == 0 {
		k = min(10, len(names))
	}
	label := hsic.Categorical(target.Labels)
	if target.Task == dataset.Regress {
		label = hsic.Column(target.Values)
	}
	start := time.Now()
	selection, err := hsic.Select(ctx, x, label, k, &hsic.SelectOptions{
		Categorical: categorical, Seed: a.seed, Backend: a.be, MaxMemory: a.maxMemory, Progress: a.progress,
	})
	if err != nil {
		return err
	}
	out := newSelectResult(selection, names, target.Name)
	out.Rows, out.Seed, out.Seconds = x.RawMatrix().Rows, a.seed, time.Since(start).Seconds()
	if f.plot != "" {
		p, err := report.Selection(target.Name, names, selection.Features)
		if err != nil {
			return err
		}
		if err := a.savePlot(ctx, f.plot, p); err != nil {
			return err
		}
	}
	return a.result(out, out.print)
}

// codedColumns turns each one-hot group back into one column of codes, and lists those.
func codedColumns(x *mat.Dense, names []string, spans map[string]span) (coded *mat.Dense, categorical []int) {
	rows, width := x.Dims()
	if width == len(names) {
		return x, nil
	}
	coded = mat.NewDense(rows, len(names), nil)
	for c, name := range names {
		s := spans[name]
		if !s.categorical {
			coded.SetCol(c, mat.Col(nil, s.lo, x))
			continue
		}
		categorical = append(categorical, c)
		for row, code := range hotColumns(x, s) {
			coded.Set(row, c, float64(code))
		}
	}
	return coded, categorical
}

// hotColumns returns each row's category in a one-hot group, and -1 for a filled cell.
func hotColumns(x *mat.Dense, s span) []int {
	codes := make([]int, x.RawMatrix().Rows)
	for row := range codes {
		codes[row] = slices.Index(x.RawRowView(row)[s.lo:s.hi], 1)
	}
	return codes
}

func newSelectResult(selection *hsic.Selection, names []string, label string) *selectResult {
	out := &selectResult{Estimator: "greedy-hsic", Label: label, Kernel: selection.Target.Name, Bandwidth: selection.Target.Bandwidth}
	nameOf := func(c int) string {
		if c < 0 {
			return ""
		}
		return names[c]
	}
	var significant []string
	for _, f := range selection.Features {
		out.Features = append(out.Features, names[f.Column])
		out.Ranking = append(out.Ranking, rankedColumn{names[f.Column], f.Explained, f.Alone, f.Significant, nameOf(f.Partner), nameOf(f.CopyOf)})
		if f.Significant {
			significant = append(significant, names[f.Column])
		}
	}
	switch len(significant) {
	case 0:
		out.Verdict = fmt.Sprintf("No column tells more about %s than chance would.", printable(label))
	case len(out.Features):
		out.Verdict = fmt.Sprintf("%s depends on %s, and each adds to those before it.", printable(label), inProse(significant))
	default:
		out.Verdict = fmt.Sprintf("%s depends on %s; the rest add no more than chance would.", printable(label), inProse(significant))
	}
	return out
}

func (r *selectResult) print(w io.Writer) {
	fmt.Fprintln(w, "rank\tcolumn\texplained\tHSIC alone\tadds")
	for i, c := range r.Ranking {
		adds := "yes"
		switch {
		case c.CopyOf != "":
			adds = "no: a copy of " + printable(c.CopyOf)
		case !c.Significant:
			adds = "no more than chance"
		case c.Partner != "":
			adds = "yes, with " + printable(c.Partner)
		}
		fmt.Fprintf(w, "%d\t%s\t%.3f\t%.3f\t%s\n", i+1, printable(c.Column), c.Explained, c.Alone, adds)
	}
	fmt.Fprintln(w, "\nmethod\tgreedy HSIC on residuals")
	fmt.Fprintf(w, "kernel\t%s on %s; gaussian on the ranks of numbers\n", shortKernel(r.Kernel, r.Bandwidth), printable(r.Label))
	fmt.Fprintf(w, "seed\t%d\nrows\t%d\n\n%s\n", r.Seed, r.Rows, r.Verdict)
}
