package kernelnet

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/container"
)

// FitLabels fits a model of each label, and joins them. No label is an input of another's
// model, and each learns from the rows that have it.
func FitLabels(ctx context.Context, t *dataset.Table, labels []string, opts *Options) (*Model, error) {
	parts := make([]*Model, len(labels))
	for k, label := range labels {
		var err error
		if parts[k], err = Fit(ctx, t, opts.ForLabel(label, labels)); err != nil {
			return nil, fmt.Errorf("label %s: %w", cell.Quote(label), err)
		}
	}
	return Join(parts...)
}

// ForLabel returns a copy of o that predicts one of several labels, and ignores the others.
func (o *Options) ForLabel(label string, all []string) *Options {
	own := *cmp.Or(o, new(Options))
	others := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return name == label })
	own.Label, own.Ignore = label, slices.Concat(own.Ignore, others)
	return &own
}

// Join returns one model that holds those of several labels, and saves to one file.
// It is its [Model.Parts] that predict, explain and are scored.
func Join(models ...*Model) (*Model, error) {
	joined := new(Model)
	for _, m := range models {
		for _, part := range m.Parts() {
			if part.estimator == nil {
				return nil, errNotFitted
			}
			if slices.ContainsFunc(joined.parts, func(other *Model) bool { return other.label == part.label }) {
				return nil, check.Optionf("the label %s is given twice; name it once", check.Column(part.label))
			}
			joined.parts = append(joined.parts, part)
		}
	}
	switch len(joined.parts) {
	case 0:
		return nil, check.Optionf("there is no label to predict; name at least one")
	case 1:
		return joined.parts[0], nil
	}
	return joined, nil
}

// Parts returns the model of each label, in order. That is m itself unless it has several.
func (m *Model) Parts() []*Model {
	if m.parts == nil {
		return []*Model{m}
	}
	return slices.Clone(m.parts)
}

// errNoMethod says why m has no estimator of its own.
func (m *Model) errNoMethod() error {
	if m.parts == nil {
		return errNotFitted
	}
	return check.Inputf("the model has %d labels, and this needs one; use one of its Parts, or fit that label alone", len(m.parts))
}

func (m *Model) marshalParts() ([]byte, error) {
	var w container.Writer
	var saved struct {
		Parts []container.Blob `json:"parts"`
	}
	for _, part := range m.parts {
		data, err := part.MarshalBinary()
		if err != nil {
			return nil, err
		}
		saved.Parts = append(saved.Parts, w.Blob(data))
	}
	return w.Finish(modelKind, saved)
}

func (m *Model) unmarshalParts(r *container.Reader, blobs []container.Blob) error {
	var parts []*Model
	for _, blob := range blobs {
		part, data := new(Model), r.Blob(blob)
		if err := cmp.Or(r.Err(), part.unmarshal(data, false)); err != nil {
			return err
		}
		parts = append(parts, part)
	}
	joined, err := Join(parts...)
	if r.Require(err == nil, "its labels repeat"); err == nil {
		*m = *joined
	}
	return r.Err()
}
