package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
)

type explainFlags struct {
	applyFlags
	class   string
	precise bool
}

func (a *app) explainCommand() *cobra.Command {
	var f explainFlags
	cmd := &cobra.Command{
		Use:     "explain MODEL DATA",
		GroupID: groupModels,
		Short:   "Say how much each column moved each prediction",
		Long: `Write CSV with "prediction", "base" and a Shapley value for each input column.
The base and those values add up to the predicted number or, for classes, to the log
odds of the predicted class. The base is what an average row gets.

The values are exact for up to four inputs, and estimates beyond.`,
		Example: `  knet explain wine.knet builtin:wine
  knet explain loans.knet applicants.csv --class bad --keep id -o reasons.csv`,
		Args: operands("MODEL", "DATA"),
		RunE: func(cmd *cobra.Command, args []string) error { return a.explain(cmd.Context(), args[0], args[1], &f) },
	}
	cmd.Flags().StringVar(&f.class, "class", "",
		"explain the log odds of this `CLASS` in every row (default: the predicted one)")
	cmd.Flags().BoolVar(&f.precise, "precise", false,
		"come nearer to the exact values of the default model, in about ten times the time")
	f.add(cmd)
	return cmd
}

func (a *app) explain(ctx context.Context, model, source string, f *explainFlags) error {
	m, err := f.open(a, model)
	if err != nil {
		return err
	}
	header, explain, _ := forParts(m, func(part *kernelnet.Model) ([]string, batchFunc, error) { // which cannot fail
		class := f.class
		if spares(m, part, hasClass(class)) {
			class = ""
		}
		header, explain := a.explanation(ctx, part, class, f.precise)
		return header, explain, nil
	})
	return a.stream(ctx, source, &f.applyFlags, header, explain)
}

// explanation returns the columns that explain a model of one label.
func (a *app) explanation(ctx context.Context, m *kernelnet.Model, class string, precise bool) ([]string, batchFunc) {
	s := m.Summary()
	if s.Classes != nil && class == "" && m.Task() == "" {
		a.notef("each row adds up to the log odds of its predicted class; --class names one class for all rows")
	}
	if m.Options().Task == dataset.Novelty {
		a.notef("each row adds up to the score behind its p-value, so the largest share is what makes it most odd")
	}
	header := append([]string{cmp.Or(m.Task(), "prediction"), "base"}, s.Columns...)
	explain := func(t *dataset.Table, warnings *dataset.Warnings) (cellsFunc, error) {
		all, err := m.Explain(ctx, t, &kernelnet.ExplainOptions{
			Class: class, Precise: precise, Warnings: warnings, MaxMemory: a.maxMemory, Progress: a.progress,
		})
		a.bar.clear()
		for _, e := range all {
			a.notes(e.Notes)
		}
		return func(w rowWriter, row int) {
			e := all[row]
			if s.Classes == nil {
				w.Numbers(e.Value)
			} else {
				w.Text(e.Class)
			}
			w.Numbers(e.Base)
			w.Numbers(e.Shares...)
		}, err
	}
	return header, explain
}
