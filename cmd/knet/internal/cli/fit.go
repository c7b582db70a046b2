package cli

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/cmd/knet/internal/report"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/front/stream"
)

type fitFlags struct {
	trainFlags
	output, plot string
}

type fitResult struct {
	kernelnet.Summary
	FitSeconds float64 `json:"fit_seconds"`
}

func (a *app) fitCommand() *cobra.Command {
	var f fitFlags
	cmd := &cobra.Command{
		Use:     "fit DATA… -o MODEL",
		GroupID: groupModels,
		Short:   "Train a model and save it",
		Long: `Train a model that predicts one column from the others, and save it with the
encoding of its columns. Every setting that is not given comes from the data.

Several files, or a folder of parts, are one table. If it would pass --max-memory,
the methods knet and ridge (with --features) work in passes over it.`,
		Example: `  knet fit builtin:wine -o wine.knet --report wine.html
  knet fit sales.xlsx --label churned --ignore id --balanced -o churn.knet
  knet fit builtin:iris --method svm --C 10 --gamma 0.25 --probability -o iris.knet
  knet fit logs/ --max-memory 1GiB --checkpoint steps -o logs.knet
  knet fit series.csv --method gp --plot fit.png -o series.knet`,
		Args: operands("DATA…"),
		RunE: func(cmd *cobra.Command, args []string) error { return a.fit(cmd.Context(), args, &f) },
	}
	addOutput(cmd, "output", &f.output, modelFile, "save the model to `MODEL`")
	addOutput(cmd, "plot", &f.plot, plotFile, "draw a forecast, or a fit to one numeric column, in `FILE` (.png or .svg)")
	addOption(cmd, "Checkpoint", &f.options.Checkpoint)
	f.add(cmd)
	return cmd
}

func (a *app) fit(ctx context.Context, sources []string, f *fitFlags) error {
	source := sources[0]
	group := a.group
	if steps := stream.Checkpointed(f.options.Checkpoint); steps > 0 && group.Rank() == 0 {
		a.notef("reading the rows again, to go on after step %d in %s", steps, f.options.Checkpoint)
	}
	o, err := a.trainingOptions(source, &f.trainFlags)
	if err != nil {
		return err
	}
	var shown stream.Glimpse
	var start time.Time
	inPasses := o.Method == kernelnet.KNet || o.Method == kernelnet.Ridge && o.Features > 0
	m, err := kernelnet.FitShared(ctx, group, func(yield func(*dataset.Table, error) bool) {
		for t, err := range a.batches(ctx, sources, &f.read, inPasses) {
			if err == nil && f.report+f.plot != "" {
				shown.Add(t)
			}
			if !yield(t, err) {
				return
			}
		}
		start = time.Now()
	}, o)
	if err != nil || group.Rank() > 0 {
		return err
	}
	result := fitResult{FitSeconds: time.Since(start).Seconds(), Summary: m.Summary()}
	a.messages(result.Messages)
	result.Notes = nil // they follow the reader's, among those of the run
	if err := container.Save(ctx, f.output, m); err != nil {
		return err
	}
	if err := stream.ClearCheckpoint(f.options.Checkpoint); err != nil {
		return fmt.Errorf("the model is saved, but %w", err)
	}
	if err := a.drawFit(ctx, f, source, m, &shown); err != nil {
		return fmt.Errorf("the model is saved, but not its %w", err)
	}
	return a.result(result, func(w io.Writer) {
		printFacts(w, modelFacts(result.Summary))
		fmt.Fprintf(w, "fit time\t%.3g s\nsaved to\t%s\n", result.FitSeconds, printable(f.output))
		printLayers(w, result.Summary)
	})
}

// drawFit writes the report and the plot, if they were asked for. An error starts with which it is about.
func (a *app) drawFit(ctx context.Context, f *fitFlags, source string, m *kernelnet.Model, shown *stream.Glimpse) error {
	if f.report == "" && f.plot == "" {
		return nil
	}
	t, err := shown.Table()
	if err != nil {
		return fmt.Errorf("pictures: %w", err)
	}
	if f.report != "" {
		if err := a.reportFit(ctx, f.report, source, m, t, &f.options); err != nil {
			return fmt.Errorf("report: %w", err)
		}
	}
	if f.plot == "" {
		return nil
	}
	p, err := report.Fit(ctx, m, t)
	if err == nil {
		err = a.savePlot(ctx, f.plot, p)
	}
	if err != nil {
		return fmt.Errorf("plot: %w", err)
	}
	return nil
}
