package cli

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"gonum.org/v1/plot"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/front/stream"
	"github.com/kernelnet/kernelnet/internal/report"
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
With --task novelty there is no label, and the model tells odd rows from usual ones.

Several files, or a folder of parts, are one table. If it would pass --max-memory,
the methods knet and ridge (with --features) work in passes over it.`,
		Example: `  knet fit builtin:wine -o wine.knet --report wine.html
  knet fit sales.xlsx --label churned --ignore id --balanced -o churn.knet
  knet fit builtin:iris --method svm --C 10 --gamma 0.25 --probability -o iris.knet
  knet fit payments.csv --task novelty -o usual.knet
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
	o, err := a.trainingOptions(source, &f.trainFlags)
	if err != nil {
		return err
	}
	if o.Task == dataset.Novelty && f.report+f.plot != "" {
		return check.Optionf("--report and --plot show how a label is predicted, and the task novelty has none; leave them out")
	}
	var shown stream.Glimpse
	m, took, err := a.train(ctx, sources, f, &shown)
	if err != nil || a.group.Rank() > 0 {
		return err
	}
	var all []outcome
	for _, part := range m.Parts() {
		all = append(all, a.fitted(fitResult{FitSeconds: took.Seconds(), Summary: part.Summary()}, f.output))
	}
	if err := container.Save(ctx, f.output, m); err != nil {
		return err
	}
	if err := stream.ClearCheckpoints(o.Checkpoint, len(m.Parts())); err != nil {
		return fmt.Errorf("the model is saved, but %w", err)
	}
	if err := a.drawFit(ctx, f, source, m, &shown); err != nil {
		return fmt.Errorf("the model is saved, but not its %w", err)
	}
	return a.results(all)
}

// train fits every label. It returns the time that this took, reading aside.
func (a *app) train(ctx context.Context, sources []string, f *fitFlags, shown *stream.Glimpse) (*kernelnet.Model, time.Duration, error) {
	o, labels := &f.options, f.read.eachLabel()
	for _, folder := range stream.Checkpoints(o.Checkpoint, len(labels)) {
		if steps := stream.Checkpointed(folder); steps > 0 && a.group.Rank() == 0 {
			a.notef("reading the rows again, to go on after step %d in %s", steps, folder)
		}
	}
	inPasses := o.Method == kernelnet.KNet && o.Task != dataset.Novelty || o.Method == kernelnet.Ridge && o.Features > 0
	var start time.Time
	m, err := kernelnet.FitShared(ctx, a.group, func(yield func(*dataset.Table, error) bool) {
		for t, err := range a.batches(ctx, sources, &f.read, inPasses) {
			if err == nil && f.report+f.plot != "" {
				shown.Add(t)
			}
			if !yield(t, err) {
				return
			}
		}
		start = time.Now()
	}, labels, o)
	return m, time.Since(start), err
}

// fitted prints the notes of a fit, and returns the rest.
func (a *app) fitted(result fitResult, output string) outcome {
	a.messages(result.Messages)
	result.Notes = nil // they follow the reader's, among those of the run
	return outcome{result.Label, result, func(w io.Writer) {
		printFacts(w, report.Facts(result.Summary))
		fmt.Fprintf(w, "fit time\t%.3g s\nsaved to\t%s\n", result.FitSeconds, printable(output))
		printLayers(w, result.Summary)
	}}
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
		pages, err := forLabels(f.read.eachLabel(), func(k int) (*report.Page, error) {
			return a.subject(source, t, &f.options).Fit(ctx, m.Parts()[k])
		})
		if err == nil {
			err = a.writeTo(ctx, f.report, report.Pages(pages).Write)
		}
		if err != nil {
			return fmt.Errorf("report: %w", err)
		}
	}
	if f.plot == "" {
		return nil
	}
	plots, err := forLabels(f.read.eachLabel(), func(k int) (*plot.Plot, error) { return report.Fit(ctx, m.Parts()[k], t) })
	if err == nil {
		err = a.savePlot(ctx, f.plot, plots...)
	}
	if err != nil {
		return fmt.Errorf("plot: %w", err)
	}
	return nil
}

// subject starts the report of a fit or a validation.
func (a *app) subject(source string, t *dataset.Table, o *kernelnet.Options) report.Subject {
	a.progress("drawing the report", 0, 0)
	return report.Subject{Source: filepath.Base(source), Table: t, Options: o, Wording: asFlags}
}
