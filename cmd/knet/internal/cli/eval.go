package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
)

type evalFlags struct {
	read    readFlags
	options kernelnet.EvalOptions
}

func (a *app) evalCommand() *cobra.Command {
	var f evalFlags
	cmd := &cobra.Command{
		Use:     "eval MODEL DATA…",
		GroupID: groupModels,
		Short:   "Score a model on labelled rows",
		Long: `Score a model beside the base rates or the mean, and warn if it is no better.

  classes   accuracy, balanced accuracy, log loss, Brier, AUC, average precision, confusion
  a number  RMSE, mean absolute error, R², the model's own loss, and the coverage and width of intervals`,
		Example: `  knet eval wine.knet builtin:wine
  knet eval loans.knet last-month.csv --threshold bad=0.1 --weight amount
  knet eval loans.knet last-month.csv --miss-cost 5 --alarm-cost 1 --by region
  knet eval digits.knet images.npy --labels labels.npy --json`,
		Args: operands("MODEL", "DATA…"),
		RunE: func(cmd *cobra.Command, args []string) error { return a.eval(cmd.Context(), args[0], args[1:], &f) },
	}
	addThresholdFlag(cmd, &f.options.Threshold)
	addScoreFlags(cmd, &f.options.Positive, &f.options.Interval)
	addDecisionFlags(cmd, &f.options.Costs, &f.options.By)
	f.read.manyLabels = true
	f.read.addLabelSource(cmd, "the model's")
	addOption(cmd, "Weight", &f.options.Weight)
	f.read.addFile(cmd)
	return cmd
}

func addScoreFlags(cmd *cobra.Command, class *string, interval *float64) {
	cmd.Flags().StringVar(class, "positive", "",
		"the `CLASS` to be found (default: of two, 1, yes or true, or else the rarer)")
	cmd.Flags().Var((*positive)(interval), "interval", "knet, gp: score the intervals of this level, such as 0.9")
}

func (a *app) eval(ctx context.Context, model string, sources []string, f *evalFlags) error {
	m, err := a.loadModel(model)
	if err != nil {
		return err
	}
	parts, err := f.read.scoredParts(m)
	if err != nil {
		return err
	}
	if m, err = kernelnet.Join(parts...); err != nil {
		return err
	}
	f.read.forModel(m)
	f.read.keepSpelling(f.options.By)
	for _, name := range []string{f.options.Weight, f.options.By} {
		if name != "" {
			f.read.file.Uses = append(f.read.file.Uses, name)
		}
	}
	o := &f.options
	o.Label, o.MaxMemory = f.read.label, a.maxMemory
	batches := a.batches(ctx, sources, &f.read, true)
	if o.Label == "" && f.read.file.Labels != "" && m.Encoder() == nil && len(sources) == 1 {
		t, err := a.read(ctx, sources[0], &f.read) // the labels keep their own name, which only reading shows
		if err != nil {
			return err
		}
		o.Label, batches = t.Names()[len(t.Names())-1], func(yield func(*dataset.Table, error) bool) { yield(t, nil) }
	}
	if len(parts) > 1 {
		o.Label = ""
	}
	scores, err := m.EvaluateLabels(ctx, batches, o)
	if err != nil {
		return err
	}
	var all []outcome
	for k, metrics := range scores {
		a.messages(metrics.Messages)
		all = append(all, outcome{parts[k].Summary().Label, asFlags.MetricsJSON(metrics), func(w io.Writer) {
			fmt.Fprintf(w, "rows\t%d\n", metrics.Rows)
			printScores(w, &kernelnet.Validation{Pooled: metrics})
			printConfusion(w, metrics)
			printListings(w, metrics, o.By)
		}})
	}
	return a.results(all)
}

// scoredParts returns the models to score. Of several labels, --label picks some, and the default is all.
func (r *readFlags) scoredParts(m *kernelnet.Model) (picked []*kernelnet.Model, _ error) {
	parts := m.Parts()
	if len(parts) == 1 {
		if len(r.labels) > 1 {
			return nil, check.Optionf("the model predicts one label; give --label once")
		}
		return parts, nil
	}
	var known []string
	for _, part := range parts {
		known = append(known, part.Summary().Label)
	}
	if r.labels == nil {
		r.label, r.labels = known[0], known
	}
	for _, label := range r.labels {
		k, ok := cell.IndexNames(known).Find(label)
		if !ok {
			return nil, check.Optionf("the model has no label %s; its labels are %s", cell.Quote(label), cell.List(known))
		}
		picked = append(picked, parts[k])
	}
	return picked, r.checkLabels()
}
