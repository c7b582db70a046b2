package kernelnet

import (
	"context"
	"slices"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/ica"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/front/estimator"
)

// ICAOptions are the settings of [ICA]. Nil options work.
type ICAOptions struct {
	ica.Options
	// Ignore, Categorical and Numeric are as in [Options].
	Ignore, Categorical, Numeric []string
}

// ICA learns the independent sources of which the columns of t are mixtures, as package ica does.
// [Model.Transform] gives them, as s1, s2, …. Categories are left out unless the options name them.
func ICA(ctx context.Context, t *dataset.Table, opts *ICAOptions) (*Model, error) {
	o, err := check.Options(opts)
	if err != nil {
		return nil, err
	}
	// Whitening standardises, and the matrices stay in the table's units.
	columns := &dataset.EncoderOptions{Ignore: o.Ignore, Categorical: o.Categorical, Numeric: o.Numeric, NoScale: true, MaxMemory: o.MaxMemory}
	encoder, err := dataset.NewEncoder(t, columns)
	if err != nil {
		return nil, err
	}
	var words []string
	for _, in := range encoder.Inputs() {
		if _, asked := cell.IndexNames(o.Categorical).Find(in.Name); in.Kind == dataset.Category && !asked {
			words = append(words, in.Name)
		}
	}
	var notes check.Notes
	if words != nil {
		notes.Addf("left out, since categories are no mixtures of sources: %s", cell.List(words))
		columns.Ignore = slices.Concat(o.Ignore, words)
		if encoder, err = dataset.NewEncoder(t, columns); err != nil {
			return nil, err
		}
	}
	x, err := encoder.Encode(t, nil)
	if err != nil {
		return nil, err
	}
	fitted, err := ica.Fit(ctx, x, &o.Options)
	if err != nil {
		return nil, err
	}
	notes.Addf("%s", fitted.Summary().Meaning())
	m := (&unlabelledSample{encoder: encoder, whole: t.Len()}).model("ica", estimator.ReduceTask, estimator.OfICA(fitted), o.Backend)
	m.notes = notes
	return m, nil
}
