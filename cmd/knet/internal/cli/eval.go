package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/internal/base/memory"
)

// maxPrintedClasses is the most classes whose confusion matrix fits a wide screen.
const maxPrintedClasses = 40

func (a *app) evalCommand() *cobra.Command {
	var f readFlags
	cmd := &cobra.Command{
		Use:     "eval MODEL DATA",
		GroupID: groupModels,
		Short:   "Score a model on labelled rows",
		Long: `Score a model: accuracy, balanced accuracy, log loss and the confusion matrix for
classes; RMSE, mean absolute error and R² for a number.`,
		Example: `  knet eval wine.knet builtin:wine
  knet eval digits.knet images.npy --labels labels.npy --json`,
		Args: operands("MODEL", "DATA"),
		RunE: func(cmd *cobra.Command, args []string) error { return a.eval(cmd.Context(), args[0], args[1], &f) },
	}
	f.addLabelSource(cmd, "the model's")
	f.addFile(cmd)
	return cmd
}

func (a *app) eval(ctx context.Context, model, source string, f *readFlags) error {
	m, err := a.loadModel(model)
	if err != nil {
		return err
	}
	f.forModel(m)
	t, err := a.read(ctx, source, f)
	if err != nil {
		return err
	}
	if names := t.Names(); f.label == "" && f.file.Labels != "" {
		f.label = names[len(names)-1]
	}
	// Each row has its cells, its probabilities, and a few numbers for its label and prediction.
	need := memory.Floats(t.Len(), len(t.Names())+len(m.Classes())+4)
	if err := memory.Check(need, a.maxMemory, fmt.Sprintf("scoring %d rows", t.Len()), "score fewer rows, or raise --max-memory"); err != nil {
		return err
	}
	metrics, err := m.Evaluate(ctx, t, f.label)
	if err != nil {
		return err
	}
	a.notes(metrics.Notes)

	result := map[string]any{"rows": metrics.Rows}
	for _, s := range scores(metrics) {
		result[s.key] = s.value
	}
	if metrics.Classes != nil {
		result["classes"], result["confusion"] = metrics.Classes, metrics.Confusion
	}
	return a.result(result, func(w io.Writer) {
		fmt.Fprintf(w, "rows\t%d\n", metrics.Rows)
		for _, s := range scores(metrics) {
			fmt.Fprintf(w, "%s\t"+s.format+"\n", s.name, s.value)
		}
		printConfusion(w, metrics)
	})
}

// figure is a number with its JSON key, and its name and format for people.
type figure struct {
	key, name, format string
	value             float64
}

// scores lists the metrics that apply, the main one first.
func scores(m *kernelnet.Metrics) []figure {
	if m.Classes == nil {
		return []figure{{"rmse", "RMSE", "%.5g", m.RMSE}, {"mae", "MAE", "%.5g", m.MAE}, {"r2", "R²", "%.4f", m.R2}}
	}
	list := []figure{{"accuracy", "accuracy", "%.4f", m.Accuracy}, {"balanced_accuracy", "balanced accuracy", "%.4f", m.BalancedAccuracy}}
	if m.HasLogLoss {
		list = append(list, figure{"log_loss", "log loss", "%.4f", m.LogLoss})
	}
	return list
}

func printConfusion(w io.Writer, m *kernelnet.Metrics) {
	if len(m.Classes) > maxPrintedClasses {
		fmt.Fprintf(w, "\n%d classes are too many for a confusion matrix here; --json prints it\n", len(m.Classes))
		return
	}
	if m.Classes == nil {
		return
	}
	fmt.Fprint(w, "\nactual \\ predicted")
	for _, class := range m.Classes {
		fmt.Fprintf(w, "\t%s", printable(class))
	}
	fmt.Fprint(w, "\trecall\n")
	for i, row := range m.Confusion {
		fmt.Fprint(w, printable(m.Classes[i]))
		total := 0
		for _, n := range row {
			fmt.Fprintf(w, "\t%d", n)
			total += n
		}
		if total == 0 {
			fmt.Fprint(w, "\t-\n")
		} else {
			fmt.Fprintf(w, "\t%.4f\n", float64(row[i])/float64(total))
		}
	}
}
