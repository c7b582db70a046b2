package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/cmd/knet/internal/report"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/container"
)

type fitFlags struct {
	trainFlags
	output, plot string
}

type fitResult struct {
	kernelnet.Summary
	FitSeconds float64 `json:"fit_seconds"`
	Output     string  `json:"output"`
}

func (a *app) fitCommand() *cobra.Command {
	var f fitFlags
	cmd := &cobra.Command{
		Use:     "fit DATA -o MODEL",
		GroupID: groupModels,
		Short:   "Train a model and save it",
		Long: `Train a model that predicts one column from the others, and save it with the
encoding of its columns. Every setting that is not given comes from the data.`,
		Example: `  knet fit builtin:wine -o wine.knet --report wine.html
  knet fit sales.xlsx --label churned --ignore id --balanced -o churn.knet
  knet fit builtin:iris --method svm --C 10 --gamma 0.25 --probability -o iris.knet
  knet fit series.csv --method gp --plot fit.png -o series.knet`,
		Args: operands("DATA"),
		RunE: func(cmd *cobra.Command, args []string) error { return a.fit(cmd.Context(), args[0], &f) },
	}
	cmd.Flags().StringVarP(&f.output, "output", "o", "", "save the model to `MODEL`")
	cmd.Flags().StringVar(&f.plot, "plot", "", "draw a fit to one numeric column in `FILE` (.png or .svg)")
	f.add(cmd)
	return cmd
}

func (a *app) fit(ctx context.Context, source string, f *fitFlags) error {
	if isStdout(f.output) {
		return check.Optionf("name the file to save the model in, as in: knet fit %s -o model.knet", source)
	}
	if err := cmp.Or(report.CheckName(f.plot), checkOutputs([]string{source, f.read.file.Labels}, f.output, f.report, f.plot)); err != nil {
		return err
	}
	t, o, err := a.readTraining(ctx, source, &f.trainFlags)
	if err != nil {
		return err
	}
	start := time.Now()
	m, err := kernelnet.Fit(ctx, t, o)
	if err != nil {
		return err
	}
	result := fitResult{FitSeconds: time.Since(start).Seconds(), Summary: m.Summary(), Output: f.output}
	result.Notes = allWorded(result.Messages)
	a.notes(result.Notes)
	if err := container.Save(ctx, f.output, m); err != nil {
		return err
	}
	if f.report != "" {
		if err := a.reportFit(ctx, f.report, source, m, t, o); err != nil {
			return fmt.Errorf("the model is saved, but not its report: %w", err)
		}
	}
	if f.plot != "" {
		p, err := report.Fit(ctx, m, t)
		if err == nil {
			err = a.savePlot(ctx, f.plot, p)
		}
		if err != nil {
			return fmt.Errorf("the model is saved, but not its plot: %w", err)
		}
	}
	return a.result(result, func(w io.Writer) {
		printFacts(w, modelFacts(result.Summary))
		fmt.Fprintf(w, "fit time\t%.3g s\nsaved to\t%s\n", result.FitSeconds, printable(f.output))
		printLayers(w, result.Summary)
	})
}
