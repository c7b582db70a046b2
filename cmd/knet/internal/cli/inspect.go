package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/cmd/knet/internal/report"
	"github.com/kernelnet/kernelnet/internal/base/cell"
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
		printFacts(w, modelFacts(s))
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

func modelFacts(s kernelnet.Summary) []report.Fact {
	var facts []report.Fact
	add := func(name, value string) { facts = append(facts, report.Fact{Name: name, Value: value}) }
	add("method", string(s.Method))
	if s.Task != "" {
		add("task", s.Task)
	} else if s.Classes != nil {
		add("predicts", fmt.Sprintf("%s, of %d classes: %s", s.Label, len(s.Classes), cell.List(s.Classes)))
	} else {
		add("predicts", s.Label+", a number")
	}
	add("from", cell.Count(len(s.Columns), "column")+": "+cell.List(s.Columns))
	if s.Loss != "" {
		add("loss", s.Loss)
	}
	if s.Quantiles != nil && s.Layers != nil { // ridge has its one among its values
		add("quantiles", strings.Trim(fmt.Sprint(s.Quantiles), "[]"))
	}
	moved := "the prediction"
	if s.Positive != "" {
		moved = "the chance of " + cell.Quote(s.Positive)
	}
	if s.Increasing != nil {
		add("increasing", moved+" never falls with "+cell.List(s.Increasing))
	}
	if s.Decreasing != nil {
		add("decreasing", moved+" never rises with "+cell.List(s.Decreasing))
	}
	if s.Exposure != "" {
		add("exposure", s.Exposure)
	}
	if s.Time != "" {
		add("time", s.Time)
	}
	if s.Group != "" {
		add("group", s.Group)
	}
	if s.Rows > 0 {
		add("trained on", cell.Count(s.Rows, "row"))
	}
	if s.Layers != nil {
		add("layers", fmt.Sprintf("%d (stopped by: %s)", len(s.Layers), s.Stop))
	}
	if s.Kernel != "" {
		add("kernel", readableKernel(s.Kernel, s.Values["period"]))
	}
	for _, name := range slices.Sorted(maps.Keys(s.Values)) {
		add(strings.ReplaceAll(name, "_", " "), strconv.FormatFloat(s.Values[name], 'g', 7, 64))
	}
	return facts
}

func printFacts(w io.Writer, facts []report.Fact) {
	for _, fact := range facts {
		fmt.Fprintf(w, "%s\t%s\n", fact.Name, printable(fact.Value))
	}
}

// scoreName says what a layer's Score measures.
func scoreName(s kernelnet.Summary) string {
	var how kernelnet.Judging // that of older models
	if s.HeldOut != nil {
		how = s.HeldOut[0].Judging
	}
	return scoreOn(s, how)
}

func scoreOn(s kernelnet.Summary, how kernelnet.Judging) string {
	switch {
	case s.Method == kernelnet.KNetPaper:
		return "training accuracy"
	case s.Loss != "":
		return "loss explained on " + how.Describe()
	case s.Classes == nil:
		return "R² on " + how.Describe()
	}
	return "accuracy on " + how.Describe()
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
	for _, f := range slices.Concat(scores(&kernelnet.Metrics{Classes: []string{}, HasLogLoss: true}), scores(&kernelnet.Metrics{Loss: loss})) {
		if value, ok := held[0].Scores[f.key]; ok {
			f.value = value
			line(f.name, func(kind kernelnet.HeldOutScores) string { return f.text(kind.Scores[f.key]) })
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
	printLayerTable(w, s, s.Layers, scoreName(s))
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
		printLayerTable(w, s, n.Layers, scoreOn(s, how))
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
