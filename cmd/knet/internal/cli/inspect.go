package cli

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/internal/report"
	"github.com/kernelnet/kernelnet/knet"
)

func (a *app) inspectCommand() *cobra.Command {
	top := count(30)
	cmd := &cobra.Command{
		Use:     "inspect MODEL",
		GroupID: groupModels,
		Short:   "Show a model's layers, settings and column weights",
		Long: `Show what a model learned. For a network: each layer's kind, bandwidth σ, width and H*
(the normalised HSIC with the label), the columns that act together, and each
column's importance.`,
		Example: `  knet inspect wine.knet
  knet inspect wine.knet --json`,
		Args: operands("MODEL"),
		RunE: func(_ *cobra.Command, args []string) error {
			m, err := a.loadModel(args[0])
			if err != nil {
				return err
			}
			var all []outcome
			for _, part := range m.Parts() {
				all = append(all, inspection(part.Summary(), int(top)))
			}
			return a.results(all)
		},
	}
	cmd.Flags().Var(&top, "top", "list this many interactions and column weights; --json lists them all")
	return cmd
}

func inspection(s kernelnet.Summary, top int) outcome {
	s.Notes = allWorded(s.Messages)
	return outcome{s.Label, s, func(w io.Writer) {
		printFacts(w, report.Facts(s))
		printLayers(w, s)
		printEasierLayers(w, s)
		printInteractions(w, s.Terms, top)
		printWeights(w, s.Weights, top)
		if len(s.Notes) > 0 {
			fmt.Fprintln(w, "\nnotes from training:")
		}
		for _, note := range s.Notes {
			fmt.Fprintf(w, "  %s\n", printable(note))
		}
	}}
}

func printFacts(w io.Writer, facts []report.Fact) {
	for _, fact := range facts {
		fmt.Fprintf(w, "%s\t%s\n", fact.Name, printable(fact.Value))
	}
}

// printHeldOut sets the kinds of held-out row side by side.
func printHeldOut(w io.Writer, held []kernelnet.HeldOutScores, loss string) {
	if held == nil {
		return
	}
	line := func(name string, text func(kernelnet.HeldOutScores) string) {
		fmt.Fprint(w, name)
		for _, kind := range held {
			fmt.Fprint(w, "\t", printable(text(kind)))
		}
		fmt.Fprintln(w)
	}
	line("\nheld out", kernelnet.HeldOutScores.Describe)
	line("rows", func(kind kernelnet.HeldOutScores) string { return strconv.Itoa(kind.Rows) })
	for _, f := range slices.Concat(report.Figures(&kernelnet.Metrics{Classes: []string{}, HasLogLoss: true}), report.Figures(&kernelnet.Metrics{Loss: loss})) {
		if value, ok := held[0].Scores[f.Key]; ok {
			f.Value = value
			line(f.Name, func(kind kernelnet.HeldOutScores) string { return f.Text(kind.Scores[f.Key]) })
		}
	}
}

func printLayers(w io.Writer, s kernelnet.Summary) {
	if s.Layers == nil {
		return
	}
	printHeldOut(w, s.HeldOut, s.Loss)
	if fmt.Fprintln(w); s.Easier != nil && s.HeldOut != nil && s.HeldOut[0].Groups == kernelnet.NewGroups {
		fmt.Fprintln(w, "the network for new groups:")
	} else if s.Easier != nil {
		fmt.Fprintln(w, "the network for later rows:")
	}
	printLayerTable(w, s, s.Layers, report.ScoreName(s))
}

// printEasierLayers shows the networks that answer the other kinds of row.
func printEasierLayers(w io.Writer, s kernelnet.Summary) {
	for _, n := range s.Easier {
		var rows []string
		how := kernelnet.Judging{Split: kernelnet.Stratified}
		if n.Rows == "later" {
			rows, how.Split = []string{"later rows"}, kernelnet.Time
		} else if rows = []string{"rows"}; slices.Contains(s.Columns, s.Time) {
			rows = append(rows, "within the training period")
		} else if s.Time != "" {
			how.Split = kernelnet.Time
		}
		if s.Group != "" {
			rows = slices.Insert(rows, 1, "of known groups")
		}
		fmt.Fprintf(w, "\nthe network for %s:\n", strings.Join(rows, " "))
		printLayerTable(w, s, n.Layers, report.ScoreOn(s, how))
	}
}

func printLayerTable(w io.Writer, s kernelnet.Summary, layers []knet.Layer, score string) {
	ratio := "C\t"
	if s.Classes == nil {
		ratio = "" // it compares classes
	}
	fmt.Fprintf(w, "layer\tkernel\tσ\tλ\twidth\tfeatures\titerations\tstopped by\tH*\t%s%s\tkind\n", ratio, printable(score))
	for i, l := range layers {
		if s.Classes != nil {
			ratio = fmt.Sprintf("%.3f\t", l.CosineRatio)
		}
		fmt.Fprintf(w, "%d\t%s\t%s\t%s\t%d\t%d\t%d\t%s\t%.3f\t%s%.4f\t%s\n",
			i+1, printable(l.Kernel), ifSet(l.Sigma), ifSet(l.Lambda),
			l.Width, l.Features, l.Iterations, printable(string(l.Stop)), l.HSIC, ratio, l.Score,
			printable(report.LayerKind(l)))
	}
}

// ifSet writes a layer's setting, or a dash if the layer has none.
func ifSet(setting float64) string {
	if setting > 0 {
		return fmt.Sprintf("%.3g", setting)
	}
	return "-"
}

// printInteractions lists the first of the terms that read more than one input.
func printInteractions(w io.Writer, terms [][]string, top int) {
	terms = slices.DeleteFunc(slices.Clone(terms), func(term []string) bool { return len(term) < 2 })
	if len(terms) > 0 {
		fmt.Fprintln(w, "\ncolumns that act together, the clearest first:")
	}
	for _, term := range terms[:min(top, len(terms))] {
		fmt.Fprintf(w, "  %s\n", printable(strings.Join(term, " × ")))
	}
	if len(terms) > top {
		fmt.Fprintf(w, "  and %d more; --top lists them\n", len(terms)-top)
	}
}

func printWeights(w io.Writer, weights []kernelnet.Weight, top int) {
	if weights == nil {
		return
	}
	const barLength = 30
	fmt.Fprint(w, "\ncolumn\tweight\n")
	for _, weight := range weights[:min(top, len(weights))] {
		bar := 0
		if share := weight.Share / weights[0].Share; share > 0 && share <= 1 {
			bar = int(barLength*share + 0.5)
		}
		share := fmt.Sprintf("%.4f  %s", weight.Share, strings.Repeat("█", bar))
		fmt.Fprintf(w, "%s\t%s\n", printable(weight.Column), strings.TrimSpace(share))
	}
	if len(weights) > top {
		fmt.Fprintf(w, "and %d more; --top lists them\n", len(weights)-top)
	}
}
