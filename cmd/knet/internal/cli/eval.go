package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kernelnet/kernelnet"
)

type evalFlags struct {
	read    readFlags
	options kernelnet.EvalOptions
}

func (a *app) evalCommand() *cobra.Command {
	var f evalFlags
	cmd := &cobra.Command{
		Use:     "eval MODEL DATA",
		GroupID: groupModels,
		Short:   "Score a model on labelled rows",
		Long: `Score a model beside the base rates or the mean, and warn if it is no better.

  classes   accuracy, balanced accuracy, log loss, Brier, AUC, average precision, confusion
  a number  RMSE, mean absolute error, R², and the coverage and width of intervals`,
		Example: `  knet eval wine.knet builtin:wine
  knet eval loans.knet last-month.csv --threshold bad=0.1 --weight amount
  knet eval digits.knet images.npy --labels labels.npy --json`,
		Args: operands("MODEL", "DATA"),
		RunE: func(cmd *cobra.Command, args []string) error { return a.eval(cmd.Context(), args[0], args[1], &f) },
	}
	addThresholdFlag(cmd, &f.options.Threshold)
	addScoreFlags(cmd, &f.options.Positive, &f.options.Interval)
	f.read.addLabelSource(cmd, "the model's")
	addWeightFlag(cmd, &f.options.Weight)
	f.read.addFile(cmd)
	return cmd
}

func addScoreFlags(cmd *cobra.Command, class *string, interval *float64) {
	cmd.Flags().StringVar(class, "positive", "",
		"the `CLASS` to be found (default: of two, 1, yes or true, or else the rarer)")
	cmd.Flags().Var((*positive)(interval), "interval", "knet, gp: score the intervals of this level, such as 0.9")
}

func addWeightFlag(cmd *cobra.Command, column *string) {
	section(cmd, sectionColumns, func(flags *pflag.FlagSet) {
		flags.StringVar(column, "weight", "", "the `COL` that holds each row's weight; 0 leaves a row out")
	})
}

func (a *app) eval(ctx context.Context, model, source string, f *evalFlags) error {
	m, err := a.loadModel(model)
	if err != nil {
		return err
	}
	f.read.forModel(m)
	if f.options.Weight != "" {
		f.read.file.Uses = append(f.read.file.Uses, f.options.Weight)
	}
	t, err := a.read(ctx, source, &f.read)
	if err != nil {
		return err
	}
	o := &f.options
	o.Label, o.MaxMemory = f.read.label, a.maxMemory
	if names := t.Names(); o.Label == "" && f.read.file.Labels != "" {
		o.Label = names[len(names)-1]
	}
	metrics, err := m.EvaluateWith(ctx, t, o)
	if err != nil {
		return err
	}
	a.notes(metrics.Notes)
	result := scoresJSON(metrics)
	addVerdict(result, metrics)
	return a.result(result, func(w io.Writer) {
		fmt.Fprintf(w, "rows\t%d\n", metrics.Rows)
		printScores(w, metrics, nil)
		printConfusion(w, metrics)
	})
}
