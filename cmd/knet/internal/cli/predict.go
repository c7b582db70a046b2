package cli

import (
	"context"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/front/table"
)

// applyFlags are the flags of a command that turns each row in into a row out.
type applyFlags struct {
	read readFlags
	rows rowFlags
}

func (f *applyFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringSliceVar(&f.read.file.Keep, "keep", nil, "copy these `COLS`, such as IDs, to the end of each row")
	f.rows.add(cmd)
	f.read.addFile(cmd)
}

// open loads the model, and readies the flags for reading rows for it.
func (f *applyFlags) open(a *app, model string) (*kernelnet.Model, error) {
	m, err := a.loadModel(model)
	if err == nil {
		f.read.forModel(m)
		f.read.file.EveryRow = true
	}
	return m, err
}

// batchFunc works on a batch of rows, and returns what writes the cells of one of them.
type batchFunc func(t *dataset.Table, warnings *dataset.Warnings) (cellsFunc, error)

// stream applies a function to a source batch by batch, in constant memory. While it works on one,
// the next is read and the one before is written.
func (a *app) stream(ctx context.Context, source string, f *applyFlags, header []string, apply batchFunc) error {
	defer runtime.KeepAlive(a.ballast())
	var warnings dataset.Warnings
	done, onScreen := 0, isStdout(f.rows.path) && isTerminal(a.stdout)
	return a.writeRows(ctx, &f.rows, slices.Concat(header, f.read.file.Keep), func(out *tableOut) error {
		defer func() { a.notes(warnings.Notes()) }()
		return parallel.Relay(ctx, func(ctx context.Context, hand func(step func() error) error) error {
			return table.Stream(ctx, source, a.tableOptions(&f.read), func(batch table.Batch) error {
				cells, err := apply(batch.Table, &warnings)
				if err != nil {
					return err
				}
				n, kept := batch.Table.Len(), batch.Kept
				if done += n; !onScreen {
					a.progress("rows", done, 0)
				}
				err = hand(func() error { return out.write(ctx, n, cells, kept) })
				if err == nil && memory.Floats(n, len(header)) > float64(memory.Limit(a.maxMemory))/16 {
					err = hand(nil) // too large to be held beside the next
				}
				return err
			})
		})
	})
}

type predictFlags struct {
	applyFlags
	proba      bool
	sd         string
	draws      int
	covariance bool
	options    kernelnet.PredictOptions
}

func (a *app) predictCommand() *cobra.Command {
	var f predictFlags
	cmd := &cobra.Command{
		Use:     "predict MODEL DATA",
		GroupID: groupModels,
		Short:   "Predict each row of a table",
		Long: `Write CSV with one row for each row of DATA; the first column is "prediction".
Columns are matched by name and others are ignored. The default network learns what
a missing cell means in each column that had some in training. Any other missing cell,
or an unseen category, counts as average. A Gaussian process adds the column "sd",
and a model of several quantiles a column for each, such as "q0.9". With several
labels, each column is named after its label. A model of the task novelty writes
"novelty", a p-value that is small for an odd row.`,
		Example: `  knet predict wine.knet builtin:wine --proba
  knet predict churn.knet customers.csv --keep id -o scores.csv
  knet predict loans.knet applicants.csv --threshold bad=0.1 --novelty
  knet predict prices.knet houses.csv --interval 0.9
  gunzip -c huge.csv.gz | knet predict churn.knet -`,
		Args: operands("MODEL", "DATA"),
		RunE: func(cmd *cobra.Command, args []string) error { return a.predict(cmd.Context(), args[0], args[1], &f) },
	}
	cmd.Flags().BoolVar(&f.proba, "proba", false, "add the probability of each class, in a column named after it")
	choiceFlag(cmd, cmd.Flags(), &f.sd, "sd", "", "gp: whose standard deviation to add (default: observation)",
		"observation", "function", "none")
	cmd.Flags().Var((*positive)(&f.options.Interval), "interval",
		"knet, gp: add lower and upper, which hold this share of the targets")
	addThresholdFlag(cmd, &f.options.Threshold)
	cmd.Flags().BoolVar(&f.options.Novelty, "novelty", false,
		"add a p-value that is small for a row unlike the training rows")
	cmd.Flags().Var((*count)(&f.draws), "draws", "gp: add this many functions drawn from the posterior, a column each")
	cmd.Flags().BoolVar(&f.covariance, "covariance", false, "gp: add the function's posterior covariance with each row")
	for _, other := range []string{"proba", "sd", "interval", "threshold", "novelty"} {
		cmd.MarkFlagsMutuallyExclusive("draws", other)
		cmd.MarkFlagsMutuallyExclusive("covariance", other)
	}
	f.add(cmd)
	return cmd
}

func (a *app) predict(ctx context.Context, model, source string, f *predictFlags) error {
	m, err := f.open(a, model)
	if err != nil {
		return err
	}
	if f.draws > 0 || f.covariance {
		if len(m.Parts()) > 1 {
			return check.Optionf("--draws and --covariance need a model of one label; fit that label alone")
		}
		return a.predictJointly(ctx, m, source, f)
	}
	header, predict, err := forParts(m, func(part *kernelnet.Model) ([]string, batchFunc, error) {
		own := *f
		if own.proba = f.proba && !spares(m, part, hasProbabilities); spares(m, part, isNumber) {
			own.options.Interval, own.sd = 0, ""
		}
		if spares(m, part, hasClass(f.options.Threshold.Class)) {
			own.options.Threshold = kernelnet.Threshold{}
		}
		return a.prediction(ctx, part, &own)
	})
	if err != nil {
		return err
	}
	return a.stream(ctx, source, &f.applyFlags, header, predict)
}

// prediction returns the columns that are asked of a model of one label.
func (a *app) prediction(ctx context.Context, m *kernelnet.Model, f *predictFlags) ([]string, batchFunc, error) {
	s, o := m.Summary(), f.options
	var classes, last []string
	if f.proba {
		if err := needProbabilities(s); err != nil {
			return nil, nil, err
		}
		classes = s.Classes
	}
	switch {
	case f.sd == "function":
		o.Spread = kernelnet.WithoutNoise
	case f.sd == "observation":
		o.Spread = kernelnet.WithNoise
	case f.sd == "" && s.Method == kernelnet.GP && s.Classes == nil:
		o.Spread = kernelnet.WithNoise
		a.notef("sd is that of a new observation, noise included; --sd function leaves the noise out")
	}
	if o.Novelty = o.Novelty && s.Task != "novelty"; o.Novelty {
		last = []string{"novelty"}
	}
	header := a.predictionHeader(append(classes, quantileNames(s)...), o.Spread != kernelnet.NoSpread, o.Interval != 0, last...)
	if names := m.Components(); names != nil {
		header = append(names, header[1:]...)
	} else if s.Task != "" {
		header[0] = s.Task
	}
	predict := func(t *dataset.Table, warnings *dataset.Warnings) (cellsFunc, error) {
		o.Warnings, o.MaxMemory = warnings, a.maxMemory
		p, err := m.Predict(ctx, t, &o)
		return func(w rowWriter, row int) { writePrediction(w, p, row, f.proba) }, err
	}
	return header, predict, nil
}

// quantileNames returns those of the columns of several quantiles.
func quantileNames(s kernelnet.Summary) (names []string) {
	for k := 0; len(s.Quantiles) > 1 && k < len(s.Quantiles); k++ {
		names = append(names, "q"+cell.Format(s.Quantiles[k]))
	}
	return names
}

// predictionHeader names what writePrediction writes, then the last columns. A class
// gives way to any of those that has its name.
func (a *app) predictionHeader(classes []string, sd, interval bool, last ...string) []string {
	fixed := []string{"prediction"}
	if sd {
		fixed = append(fixed, "sd")
	}
	if interval {
		fixed = append(fixed, "lower", "upper")
	}
	fixed = append(fixed, last...)
	return slices.Insert(fixed, 1, a.uniqueNames(slices.Concat(fixed, classes))[len(fixed):]...)
}

func needProbabilities(s kernelnet.Summary) error {
	switch {
	case s.Probabilities:
		return nil
	case s.Task != "":
		return check.Optionf("the model's task is %s, which gives no probabilities; leave out --proba", s.Task)
	case s.Classes == nil:
		return check.Optionf("--proba needs classes, and this model predicts a number")
	}
	return check.Optionf("this %s model has no probabilities; refit with --method svm --probability, "+
		"or with --method knet", s.Method)
}

// writePrediction passes slices, since a lone argument would be allocated.
func writePrediction(w rowWriter, p *kernelnet.Predictions, row int, proba bool) {
	if p.Components != nil {
		w.Numbers(p.Components[row]...)
	} else if p.Labels == nil {
		w.Numbers(p.Values[row : row+1]...)
	} else {
		w.Text(p.Classes[p.Labels[row]:][:1]...)
	}
	if proba {
		w.Numbers(p.Probabilities.RawRowView(row)...)
	}
	if p.Quantiles != nil {
		w.Numbers(p.Quantiles[row]...)
	}
	for _, column := range [...][]float64{p.SD, p.Lower, p.Upper, p.Novelty} {
		if column != nil {
			w.Numbers(column[row : row+1]...)
		}
	}
}
