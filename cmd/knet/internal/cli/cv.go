package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/structured"
	"github.com/kernelnet/kernelnet/knet"
)

type cvFlags struct {
	trainFlags
	cv          kernelnet.CVOptions
	predictions rowFlags
	keep        []string
}

func (a *app) cvCommand() *cobra.Command {
	var f cvFlags
	cmd := &cobra.Command{
		Use:     "cv DATA",
		GroupID: groupModels,
		Short:   "Cross-validate a method",
		Long: `Estimate how well a method predicts new rows. Each fold learns its scaling and
every automatic setting from its own training rows. The scores stand beside those of
the base rates or the mean.

  stratified  shuffles, and gives each fold its share of every class, and keeps copies of a row together
  cyclic      puts row i in fold i mod k
  time        cuts the rows, in order, into k+1 blocks, and predicts each from those before it`,
		Example: `  knet cv builtin:wine
  knet cv builtin:spiral --method knet-paper --report spiral.html
  knet cv visits.csv --group patient --predictions held-out.csv
  knet cv sales.csv --split time --time date --folds 5`,
		Args: operands("DATA"),
		RunE: func(cmd *cobra.Command, args []string) error { return a.crossValidate(cmd.Context(), args[0], &f) },
	}
	flags := cmd.Flags()
	flags.Var((*count)(&f.cv.Folds), "folds", "number of folds (default 10)")
	choiceFlag(cmd, flags, (*string)(&f.cv.Split), "split", "", "how rows are dealt (default: stratified)",
		"stratified", "cyclic", "time")
	flags.StringVar(&f.cv.Group, "group", "", "keep rows with the same `COL` in one fold")
	flags.StringVar(&f.cv.Time, "time", "", "order the rows by `COL` for --split time (default: the file's order)")
	addScoreFlags(cmd, &f.cv.Positive, &f.cv.Interval)
	flags.StringVar(&f.predictions.path, "predictions", "", "save the out-of-fold predictions to `FILE`")
	flags.StringSliceVar(&f.keep, "keep", nil, "copy these `COLS`, such as IDs, to the predictions")
	f.predictions.addRaw(cmd)
	f.add(cmd)
	return cmd
}

func (a *app) crossValidate(ctx context.Context, source string, f *cvFlags) error {
	if f.predictions.path == "-" {
		return check.Optionf("--predictions needs a file, as standard output takes the table")
	}
	if err := checkOutputs([]string{source, f.read.file.Labels}, f.predictions.path, f.report); err != nil {
		return err
	}
	f.read.keepSpelling(append([]string{f.cv.Group}, f.keep...)...)
	t, o, err := a.readTraining(ctx, source, &f.trainFlags)
	if err != nil {
		return err
	}
	kept, err := structured.Cells(t, f.keep)
	if err != nil {
		return err
	}
	v, err := kernelnet.CrossValidate(ctx, t, o, &f.cv)
	if err != nil {
		return err
	}
	a.messages(v.Messages)
	if f.predictions.path != "" {
		if err := a.writeOutOfFold(ctx, f, v, kept); err != nil {
			return err
		}
	}
	columns := foldColumns(v)
	if f.report != "" {
		if err := a.reportValidation(ctx, f, source, v, t); err != nil {
			return err
		}
	}
	return a.result(validationJSON(v, columns, f.cv.Group), func(w io.Writer) {
		fmt.Fprintf(w, "%s on %s: %s\n\n", o.Method, printable(source), describeValidation(v, f.cv.Group))
		printFolds(w, columns, len(v.Folds))
		printScores(w, v.Pooled, columns)
		printDecisions(w, v.Pooled)
	})
}

func describeValidation(v *kernelnet.Validation, group string) string {
	split := string(v.Split)
	if group != "" {
		split += ", grouped by " + cell.Quote(group)
	}
	return fmt.Sprintf("%d rows tested in %d folds (%s)", v.Pooled.Rows, len(v.Folds), split)
}

// foldColumn is one figure in every fold that has it.
type foldColumn struct {
	figure // whose value is the mean
	sd     float64
	inFold map[int]float64
}

func (c *foldColumn) spread() string { return c.text(c.sd) }

func foldColumns(v *kernelnet.Validation) []*foldColumn {
	var columns []*foldColumn
	for fold, result := range v.Folds {
		for _, f := range foldFigures(result) {
			at := slices.IndexFunc(columns, func(c *foldColumn) bool { return c.key == f.key })
			if at < 0 {
				at, columns = len(columns), append(columns, &foldColumn{figure: f, inFold: map[int]float64{}})
			}
			columns[at].inFold[fold] = f.value
		}
	}
	for _, c := range columns {
		var values []float64
		for fold := range v.Folds {
			if value, ok := c.inFold[fold]; ok {
				values = append(values, value)
			}
		}
		if c.value = values[0]; slices.Min(values) < slices.Max(values) {
			c.value, c.sd = stat.PopMeanStdDev(values, nil)
		}
	}
	return columns
}

// foldFigures lists a fold's figures. Those without a name are not printed.
func foldFigures(fold kernelnet.Fold) []figure {
	train := scores(fold.Train)[0]
	figures := []figure{{"train_" + train.key, "train " + train.name, train.format, train.value}}
	for i, s := range scores(fold.Test) {
		s.key, s.name = "test_"+s.key, "test "+s.name
		if i > 0 && s.key != "test_r2" {
			s.name = ""
		}
		figures = append(figures, s)
	}
	if layers := fold.Summary.Layers; layers != nil {
		last := layers[len(layers)-1]
		narrowest := slices.MinFunc(layers, func(a, b knet.Layer) int { return cmp.Compare(a.Sigma, b.Sigma) })
		figures = append(figures,
			figure{"layers", "layers", "%.3g", float64(len(layers))}, figure{"min_sigma", "min σ", "%.3g", narrowest.Sigma},
			figure{"hsic", "H*", "%.3f", last.HSIC})
		if fold.Test.Classes != nil {
			figures = append(figures, figure{"cosine_ratio", "C", "%.3f", last.CosineRatio})
		}
	}
	return append(figures, figure{"fit_seconds", "fit seconds", "%.3f", fold.FitTime.Seconds()})
}

func validationJSON(v *kernelnet.Validation, columns []*foldColumn, group string) map[string]any {
	perFold := make([]map[string]any, len(v.Folds))
	for i, fold := range v.Folds {
		perFold[i] = map[string]any{"train_rows": fold.Train.Rows, "test_rows": fold.Test.Rows}
	}
	result := map[string]any{
		"method": v.Folds[0].Summary.Method, "folds": len(v.Folds), "split": v.Split, "per_fold": perFold,
	}
	addVerdict(result, v.Pooled)
	for _, s := range scores(v.Pooled) {
		result["test_"+s.key] = s.value // stays only if no fold has the score
	}
	if group != "" {
		result["group"] = group
	}
	for _, c := range columns {
		result[c.key], result[c.key+"_sd"] = c.value, c.sd
		for fold, value := range c.inFold {
			perFold[fold][c.key] = value
		}
	}
	return result
}

func printFolds(w io.Writer, columns []*foldColumn, folds int) {
	row := func(heading any, text func(c *foldColumn) string) {
		fmt.Fprint(w, heading)
		for _, c := range columns {
			if c.name != "" {
				fmt.Fprint(w, "\t", text(c))
			}
		}
		fmt.Fprintln(w)
	}
	row("fold", func(c *foldColumn) string { return c.name })
	for fold := range folds {
		row(fold+1, func(c *foldColumn) string {
			if value, ok := c.inFold[fold]; ok {
				return c.text(value)
			}
			return "-"
		})
	}
	row("mean", func(c *foldColumn) string { return c.String() })
	row("sd", func(c *foldColumn) string { return c.spread() })
}

// writeOutOfFold writes a row for each row of the table, empty if no fold tested it.
func (a *app) writeOutOfFold(ctx context.Context, f *cvFlags, v *kernelnet.Validation, kept [][]string) error {
	p := *v.Predictions
	if f.cv.Interval == 0 {
		p.Lower, p.Upper = nil, nil
	}
	var classes []string
	if p.Probabilities != nil {
		classes = p.Classes
	}
	header := a.predictionHeader(classes, p.SD != nil, p.Lower != nil, "actual", "fold")
	blank := make([]string, len(header))
	truth := &kernelnet.Predictions{Classes: v.Truth.Classes, Labels: v.Truth.Labels, Values: v.Truth.Values}
	tested := 0
	return a.writeEach(ctx, &f.predictions, append(header, f.keep...), len(v.FoldOf), func(w rowWriter, row int) {
		if v.FoldOf[row] < 0 {
			w.Text(blank...)
			return
		}
		writePrediction(w, &p, tested, p.Probabilities != nil)
		writePrediction(w, truth, tested, false)
		w.Numbers(float64(v.FoldOf[row] + 1))
		tested++
	}, kept...)
}
