package cli

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/front/structured"
	"github.com/kernelnet/kernelnet/internal/report"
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

The split is the first of these that suits the table, unless --split names one:

  time        for a table with a time: cuts it into k+1 periods, and predicts each from those before it
  group       for a table with a repeating ID: keeps the rows of each group in one fold
  stratified  shuffles, gives each fold its share of every class, and keeps copies of a row together
  cyclic      puts row i in fold i mod k

With groups, the scores of new groups stand beside those of known ones.`,
		Example: `  knet cv builtin:wine
  knet cv builtin:spiral --method knet-paper --report spiral.html
  knet cv visits.csv --group patient --predictions held-out.csv
  knet cv sales.csv --time week --folds 5`,
		Args: operands("DATA"),
		RunE: func(cmd *cobra.Command, args []string) error { return a.crossValidate(cmd.Context(), args[0], &f) },
	}
	flags := cmd.Flags()
	flags.Var((*count)(&f.cv.Folds), "folds", "number of folds (default 10, or 5 for knet from 2,000 rows)")
	choiceFlag(cmd, flags, (*string)(&f.cv.Split), "split", "", "how rows are dealt (default: from the table)",
		"time", "group", "stratified", "cyclic")
	addScoreFlags(cmd, &f.cv.Positive, &f.cv.Interval)
	addDecisionFlags(cmd, &f.cv.Costs, &f.cv.By)
	addOutput(cmd, "predictions", &f.predictions.path, tableFile, "save the out-of-fold predictions to `FILE`")
	flags.StringSliceVar(&f.keep, "keep", nil, "copy these `COLS`, such as IDs, to the predictions")
	f.predictions.addRaw(cmd)
	f.add(cmd)
	return cmd
}

func (a *app) crossValidate(ctx context.Context, source string, f *cvFlags) error {
	f.read.keepSpelling(append([]string{f.cv.By}, f.keep...)...)
	o, err := a.trainingOptions(source, &f.trainFlags)
	if err != nil {
		return err
	}
	t, err := a.read(ctx, source, &f.read)
	if err != nil {
		return err
	}
	kept, err := structured.Cells(t, f.keep)
	if err != nil {
		return err
	}
	var pages report.Pages
	var header []string
	var cells []cellsFunc
	labels := f.read.eachLabel()
	validations, err := kernelnet.CrossValidateLabels(ctx, t, labels, o, &f.cv)
	if err != nil {
		return err
	}
	all, err := forLabels(labels, func(k int) (_ outcome, err error) {
		v := validations[k]
		a.messages(v.Messages)
		if f.predictions.path != "" {
			names, own := a.outOfFold(v, f.cv.Interval != 0)
			if len(labels) > 1 {
				names = namedAfter(v.Truth.Name, names)
			}
			header, cells = append(header, names...), append(cells, own)
		}
		if f.report != "" {
			var page *report.Page
			page, err = a.subject(source, t, o).Validation(ctx, v, f.cv.By)
			pages = append(pages, page)
		}
		return outcome{v.Truth.Name, asFlags.ValidationJSON(v), func(w io.Writer) {
			fmt.Fprintf(w, "%s on %s: %s\n\n", o.Method, printable(source), report.DescribeValidation(v))
			printFolds(w, report.FoldColumns(v), len(v.Folds))
			printScores(w, v)
			printDecisions(w, v.Pooled)
			printListings(w, v.Pooled, f.cv.By)
		}}, err
	})
	if err == nil && f.predictions.path != "" {
		err = a.writeEach(ctx, &f.predictions, append(header, f.keep...), t.Len(), sideBySide(cells), kept...)
	}
	if err == nil && f.report != "" {
		err = a.writeTo(ctx, f.report, pages.Write)
	}
	if err != nil {
		return err
	}
	return a.results(all)
}

// outOfFold returns the columns of each row of the table, which are empty if no fold tested it.
func (a *app) outOfFold(v *kernelnet.Validation, intervals bool) (header []string, _ cellsFunc) {
	p := *v.Predictions
	if !intervals {
		p.Lower, p.Upper = nil, nil
	}
	classes := quantileNames(v.Last.Summary())
	if p.Probabilities != nil {
		classes = p.Classes
	}
	header = a.predictionHeader(classes, p.SD != nil, p.Lower != nil, "actual", "fold")
	blank, tested := make([]string, len(header)), dense.Where(len(v.FoldOf), func(row int) bool { return v.FoldOf[row] >= 0 })
	truth := &kernelnet.Predictions{Classes: v.Truth.Classes, Labels: v.Truth.Labels, Values: v.Truth.Values}
	return header, func(w rowWriter, row int) {
		at, ok := slices.BinarySearch(tested, row)
		if !ok {
			w.Text(blank...)
			return
		}
		writePrediction(w, &p, at, p.Probabilities != nil)
		writePrediction(w, truth, at, false)
		w.Numbers(float64(v.FoldOf[row] + 1))
	}
}
