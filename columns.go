package kernelnet

import (
	"slices"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/engine/traits"
	"github.com/kernelnet/kernelnet/internal/front/estimator"
	"github.com/kernelnet/kernelnet/internal/front/keys"
)

// chooseColumns settles how the columns are encoded, and which are the time and the group.
func (j *job) chooseColumns() (err error) {
	o := j.opts
	if j.ownUnits = traits.NeedsOwnUnits(j.kernel) && !o.NoScale; j.ownUnits {
		j.notes.Addf("the columns are centred but not scaled, so that distances, periods and any σ are in their own units")
	}
	j.columns = dataset.EncoderOptions{
		Label: j.target.Name, Ignore: o.Ignore, Categorical: o.Categorical, Numeric: o.Numeric,
		Exposure: o.Exposure, FollowDates: true, NoScale: o.NoScale, MaxMemory: o.MaxMemory,
	}
	j.columns.KeepConstant = o.NoScale && o.Method != KNet // a kernel then sees the numbers as they are
	// Where a model finds its own seasons, or has units of its own, a date is one column: its time.
	if o.Method == GP && j.kernel == nil || len(o.Trend) > 0 || estimator.NamesColumns(j.kernel) || j.ownUnits || o.NoScale && o.Method != KNet {
		categorical := cell.IndexNames(slices.Concat(o.Categorical, o.Ignore))
		j.columns.Numeric = slices.Concat(o.Numeric, slices.DeleteFunc(j.Table.Dates(), func(name string) bool {
			_, ok := categorical.Find(name)
			return ok
		}))
	}
	j.columns.Numeric = slices.Concat(j.columns.Numeric, o.constrained())
	if o.Weight != "" {
		j.columns.Ignore = append(slices.Clip(o.Ignore), o.Weight)
		j.notes.Addf("column %s weights the rows, and is not an input", check.Column(o.Weight))
	}
	if o.Method == KNet {
		if o.Text != "" {
			j.columns.Text = []string{o.Text}
		}
		// Only a column layer can use every kind of column, and these settings leave no room for one.
		if j.columns.EveryColumn = o.Sigma == 0 && o.Lambda == 0 && o.Width == 0 && o.Features == 0; !j.columns.EveryColumn {
			j.notes.Addf("with %s, %s, %s or %s set, the network has no column layer, which most tables gain from",
				check.Option("Sigma"), check.Option("Lambda"), check.Option("Width"), check.Option("Features"))
		}
	}
	j.keys, err = keys.Find(j.Table, j.target, keys.Options{
		Time: o.Time, Group: o.Group, Categorical: o.Categorical, Numeric: slices.Concat(o.Numeric, o.constrained()),
		Ignore: append(slices.Clip(j.columns.Ignore), o.Text, o.Exposure),
	}, &j.notes)
	if err != nil {
		return err
	}
	j.keys.Encode(j.Table, &j.columns)
	return nil
}

// fixColumns decides on the whole table which columns are inputs and which of
// them are categories. Among a fold's scattered rows, a running ID would pass
// for a measurement.
func (j *job) fixColumns() error {
	in, err := j.learnInput(j.Table)
	if err != nil {
		return err
	}
	whole := in.Encoder
	if whole == nil {
		j.opts.Text = in.Column
		return nil
	}
	j.notes.Add(whole.Messages()...)
	j.columns.Categorical, j.columns.Text = nil, nil
	for _, input := range whole.Inputs() {
		j.columns.Use = append(j.columns.Use, input.Name)
		switch input.Kind {
		case dataset.Category, dataset.Code:
			j.columns.Categorical = append(j.columns.Categorical, input.Name)
		case dataset.Text:
			j.columns.Text = append(j.columns.Text, input.Name)
		}
	}
	return nil
}
