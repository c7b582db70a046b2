package bridge

import (
	"context"
	"slices"
	"strings"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/knet"
)

// description is what Python keeps of a model, beside the part "importances".
type description struct {
	Summary kernelnet.Summary `json:"summary"`
	// Features names the columns of X, used or not. A sparse matrix is one, of SparseWidth.
	Features    []string       `json:"features"`
	SparseWidth int            `json:"sparse_width"`
	Parameters  map[string]any `json:"parameters"`
	// Spellings has the model's name for each class that a fit was given.
	Spellings []string `json:"spellings"`
}

// present returns the reply that hands over a new model.
func (r *request) present(m *kernelnet.Model, spellings []string) reply {
	d := description{Summary: m.Summary(), Spellings: spellings}
	for i, note := range d.Summary.Messages {
		d.Summary.Notes[i] = r.word(note)
	}
	d.Features = features(m, d.Summary.Columns)
	d.Parameters = parametersOf(m, d.Features)
	shares := map[string]float64{}
	for _, weight := range d.Summary.Weights {
		shares[weight.Column] = weight.Share
	}
	var importances []float64
	for _, name := range d.Features {
		importances = append(importances, shares[name])
	}
	if len(d.Features) == 1 && m.Encoder() != nil && m.Encoder().Inputs()[0].Kind == dataset.Sparse {
		d.SparseWidth = m.Encoder().Width()
		if network, ok := m.Estimator().(*knet.Model); ok {
			importances = network.ColumnWeights()
		}
	}
	return reply{result: d, parts: map[string][]byte{"importances": view[byte](importances)}, model: m}
}

// features returns the columns of the training table but its label, and the weights and groups that fit adds.
func features(m *kernelnet.Model, inputs []string) []string {
	if m.Encoder() == nil {
		return inputs
	}
	layout, label := m.Encoder().Layout()
	if last := len(layout) - 1; last > 0 && layout[last-1] == label && !slices.Contains(inputs, layout[last]) &&
		strings.TrimRight(layout[last], "_") == weightName {
		layout = layout[:last]
	}
	group := m.Summary().Group
	return slices.DeleteFunc(layout, func(name string) bool {
		return name == label || name == group && strings.TrimRight(name, "_") == groupName && !slices.Contains(inputs, name)
	})
}

// model returns the request's model. Python holds its handle until the call ends.
func (r *request) model() *kernelnet.Model { return find(r.Model).model }

func (r *request) modelAndRows() (*kernelnet.Model, *dataset.Table, error) {
	m := r.model().WithBackend(r.Settings.backend())
	t, err := r.table(r.Tables[0], m.Reading())
	return m, t, err
}

func predict(ctx context.Context, r *request) (reply, error) {
	m, t, err := r.modelAndRows()
	if err != nil {
		return reply{}, err
	}
	p, err := m.Predict(ctx, t, &kernelnet.PredictOptions{
		Interval: r.Level, Novelty: r.Novelty, MaxMemory: int64(r.Settings.MaxMemory),
	})
	if err != nil {
		return reply{}, err
	}
	parts := map[string][]byte{
		"labels": view[byte](p.Labels), "values": view[byte](p.Values),
		"lower": view[byte](p.Lower), "upper": view[byte](p.Upper), "novelty": view[byte](p.Novelty),
		"quantiles": view[byte](slices.Concat(p.Quantiles...)),
	}
	if p.Probabilities != nil {
		parts["probabilities"] = view[byte](p.Probabilities.RawMatrix().Data)
	}
	return reply{result: p.Notes, parts: parts}, nil
}

func explain(ctx context.Context, r *request) (reply, error) {
	m, t, err := r.modelAndRows()
	if err != nil {
		return reply{}, err
	}
	warnings := new(dataset.Warnings)
	all, err := m.Explain(ctx, t, &kernelnet.ExplainOptions{
		Class: r.Class, Warnings: warnings, MaxMemory: int64(r.Settings.MaxMemory),
	})
	if err != nil {
		return reply{}, err
	}
	var shares, bases, values []float64
	for _, e := range all {
		shares, bases, values = append(shares, e.Shares...), append(bases, e.Base), append(values, e.Value)
	}
	parts := map[string][]byte{"shares": view[byte](shares), "bases": view[byte](bases), "values": view[byte](values)}
	return reply{result: append(warnings.Notes(), all[0].Notes...), parts: parts}, nil
}

func save(_ context.Context, r *request) (reply, error) {
	return reply{}, r.model().Save(string(r.arrays[r.Data]))
}

func load(_ context.Context, r *request) (reply, error) {
	m, err := kernelnet.Load(string(r.arrays[r.Data]))
	if err != nil {
		return reply{}, err
	}
	if parts := len(m.Parts()); parts > 1 {
		return reply{result: map[string]int{"parts": parts}, model: m}, nil
	}
	return r.present(m, nil), nil
}

func part(_ context.Context, r *request) (reply, error) {
	return r.present(r.model().Parts()[r.Part], nil), nil
}

func join(_ context.Context, r *request) (reply, error) {
	parts := make([]*kernelnet.Model, len(r.Parts))
	for k, saved := range r.Parts {
		parts[k] = new(kernelnet.Model)
		if err := parts[k].UnmarshalBinary(r.arrays[saved]); err != nil {
			return reply{}, err
		}
	}
	m, err := kernelnet.Join(parts...)
	return reply{model: m}, err
}

func marshal(_ context.Context, r *request) (reply, error) {
	data, err := r.model().MarshalBinary()
	return reply{parts: map[string][]byte{"model": data}}, err
}

func unmarshal(_ context.Context, r *request) (reply, error) {
	m := new(kernelnet.Model)
	return reply{model: m}, m.UnmarshalBinary(r.arrays[r.Data])
}
