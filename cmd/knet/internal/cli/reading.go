package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/front/option"
	"github.com/kernelnet/kernelnet/internal/front/table"
)

// readFlags say how a file becomes a table, and a table a matrix. A command adds
// the groups of them that it needs.
type readFlags struct {
	file table.Options
	all  *pflag.FlagSet // of the command

	ignore, categorical, numeric []string
	noScale                      bool

	label, task  string
	labels       []string // all that were named, of which label is the first
	manyLabels   bool     // the command takes several
	trainedLabel string   // of the model that the rows are for
}

// addFile adds the flags that settle a file's format.
func (r *readFlags) addFile(cmd *cobra.Command) {
	section(cmd, sectionFile, func(flags *pflag.FlagSet) {
		choiceFlag(cmd, flags, &r.file.Format, "format", "", "file format",
			"csv", "jsonl", "libsvm", "libsvm0", "libsvm1", "npy", "parquet", "xlsx")
		flags.StringVar(&r.file.Delimiter, "delimiter", "",
			"cell separator: one `CHAR`, or comma, semicolon, tab, space")
		flags.StringVar(&r.file.Decimal, "decimal", "", "decimal `MARK`: point, comma")
		flags.StringVar(&r.file.Encoding, "encoding", "", "character `SET` if not UTF-8, such as windows-1252")
		choiceFlag(cmd, flags, &r.file.Header, "header", "", "whether the first row names the columns", "yes", "no")
		flags.IntVar(&r.file.Skip, "skip", 0, "pass over `N` lines at the top")
		flags.StringVar(&r.file.Sheet, "sheet", "", "`NAME` of the worksheet in a workbook")
		flags.StringSliceVar(&r.file.Missing, "missing", nil, "further `MARKS` of a missing cell, such as -999")
		flags.StringSliceVar(&r.file.NotMissing, "not-missing",
			nil, "usual `MARKS` of a missing cell that are words, such as NA")
		choiceFlag(cmd, flags, &r.file.DateOrder, "date-order", "", "how to read 01/02/03", "dmy", "mdy", "ymd")
	})
}

// addColumns adds the flags that choose and encode the columns.
func (r *readFlags) addColumns(cmd *cobra.Command) {
	r.all = cmd.Flags()
	addOption(cmd, "Ignore", &r.ignore)
	addOption(cmd, "Categorical", &r.categorical)
	addOption(cmd, "Numeric", &r.numeric)
	addOption(cmd, "NoScale", &r.noScale)
}

// addLabel adds the flags that find the label and say what it holds.
func (r *readFlags) addLabel(cmd *cobra.Command) {
	r.addLabelSource(cmd, "the last")
	task := option.Named("Task")
	if cmd.Name() == "fit" {
		task.Help += "; novelty needs none, and finds odd rows"
	} else {
		task.Words = []string{"classify", "regress"}
	}
	bind(cmd, task, task.Help, &r.task)
}

func (r *readFlags) addLabelSource(cmd *cobra.Command, otherwise string) {
	section(cmd, sectionColumns, func(flags *pflag.FlagSet) {
		usage := "`NAME` of the column to predict (default: " + otherwise + ")"
		if r.manyLabels {
			usage += "; repeat it for several"
		}
		flags.Var(labelFlag{r}, "label", usage)
		flags.StringVar(&r.file.Labels, "labels", "", "`FILE` that holds the labels, one a row")
	})
}

// tableOptions returns the options with which to read a file.
func (a *app) tableOptions(r *readFlags) *table.Options {
	o := r.file
	o.Label, o.Categorical = r.label, slices.Concat(o.Categorical, r.categorical)
	if len(r.labels) > 1 { // which keep their spelling, as the first does
		o.Categorical = append(o.Categorical, r.labels[1:]...)
	}
	if o.Uses != nil && !o.EveryRow {
		o.Uses = append(slices.Clip(o.Uses), cmp.Or(r.label, r.trainedLabel))
	}
	o.Ignore = slices.DeleteFunc(slices.Clone(r.ignore), r.namedElsewhere)
	o.MaxMemory, o.Stdin = cmp.Or(o.MaxMemory, a.maxMemory), a.stdin
	o.Note = func(note string) { a.notef("%s", note) }
	return &o
}

// namedElsewhere reports whether an ignored column may be in another flag too, such as --weight, and so must be read.
func (r *readFlags) namedElsewhere(column string) (named bool) {
	r.all.Visit(func(f *pflag.Flag) {
		named = named || f.Name != "ignore" && f.Name != "output" && strings.Contains(strings.ToLower(f.Value.String()), strings.ToLower(column))
	})
	return named
}

// read reads the whole of a DATA argument. A folder of graphs gives a table with
// the column structured.GraphColumn.
func (a *app) read(ctx context.Context, source string, r *readFlags) (*dataset.Table, error) {
	if source != "-" { // which someone may be typing
		a.progress("reading", 0, 0)
		defer a.bar.clear()
	}
	return table.Read(ctx, source, a.tableOptions(r))
}

// encoderOptions returns the options for encoding a table that has no label.
func (a *app) encoderOptions(r *readFlags) *dataset.EncoderOptions {
	return &dataset.EncoderOptions{
		Ignore: r.ignore, Categorical: r.categorical, Numeric: r.numeric, NoScale: r.noScale, MaxMemory: a.maxMemory,
	}
}

// encode learns an encoding of t, prints its notes and applies it.
func (a *app) encode(t *dataset.Table, o *dataset.EncoderOptions) (*mat.Dense, *dataset.Encoder, error) {
	encoder, err := dataset.NewEncoder(t, o)
	if err != nil {
		return nil, nil, err
	}
	a.messages(encoder.Messages())
	x, err := encoder.Encode(t, nil)
	return x, encoder, err
}

// labelled returns the rows that have a label, and their labels.
func (a *app) labelled(all *dataset.Table, r *readFlags) (*dataset.Table, *dataset.Target, error) {
	t, err := all.Labelled(r.label)
	if err != nil {
		return nil, nil, err
	}
	if t.Len() < all.Len() {
		a.notef("left out %d of %d rows, which have no label", all.Len()-t.Len(), all.Len())
	}
	target, err := t.Target(r.label, r.labelTask())
	if err == nil && target.Message.Text != "" {
		a.notef("%s", target.Message)
	}
	return t, target, err
}

func (r *readFlags) labelTask() dataset.Task {
	switch r.task {
	case "classify":
		return dataset.Classify
	case "regress":
		return dataset.Regress
	case "novelty":
		return dataset.Novelty
	}
	return dataset.Auto
}
