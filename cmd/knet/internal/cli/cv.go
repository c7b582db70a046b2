package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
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
	flags.Var((*count)(&f.cv.Folds), "folds", "number of folds (default 10)")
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
	if err = cmp.Or(err, f.read.needOneLabel("report", f.report, "predictions", f.predictions.path)); err != nil {
		return err
	}
	t, err := a.read(ctx, source, &f.read)
	if err != nil {
		return err
	}
	labels := f.read.eachLabel()
	all, err := forLabels(labels, func(k int) (outcome, error) { return a.validate(ctx, source, t, o.ForLabel(labels[k], labels), f) })
	if err != nil {
		return err
	}
	return a.results(all)
}

// validate cross-validates the model of one label.
func (a *app) validate(ctx context.Context, source string, t *dataset.Table, o *kernelnet.Options, f *cvFlags) (outcome, error) {
	kept, err := structured.Cells(t, f.keep)
	if err != nil {
		return outcome{}, err
	}
	v, err := kernelnet.CrossValidate(ctx, t, o, &f.cv)
	if err != nil {
		return outcome{}, err
	}
	a.messages(v.Messages)
	if f.predictions.path != "" {
		if err := a.writeOutOfFold(ctx, f, v, kept); err != nil {
			return outcome{}, err
		}
	}
	if f.report != "" {
		page, err := a.subject(source, t, &f.options).Validation(ctx, v, f.cv.By)
		if err == nil {
			err = a.writeTo(ctx, f.report, page.Write)
		}
		if err != nil {
			return outcome{}, err
		}
	}
	return outcome{o.Label, asFlags.ValidationJSON(v), func(w io.Writer) {
		fmt.Fprintf(w, "%s on %s: %s\n\n", o.Method, printable(source), report.DescribeValidation(v))
		printFolds(w, report.FoldColumns(v), len(v.Folds))
		printScores(w, v)
		printDecisions(w, v.Pooled)
		printListings(w, v.Pooled, f.cv.By)
	}}, nil
}

// writeOutOfFold writes a row for each row of the table, empty if no fold tested it.
func (a *app) writeOutOfFold(ctx context.Context, f *cvFlags, v *kernelnet.Validation, kept [][]string) error {
	p := *v.Predictions
	if f.cv.Interval == 0 {
		p.Lower, p.Upper = nil, nil
	}
	classes := quantileNames(v.Last.Summary())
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
