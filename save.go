package kernelnet

import (
	"context"
	"slices"
	"unicode/utf8"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/estimator"
	"github.com/kernelnet/kernelnet/internal/insight"
)

const modelKind = "kernelnet"

type savedModel struct {
	Method  Method   `json:"method"`
	Label   string   `json:"label"`
	Classes []string `json:"classes,omitempty"`
	Rows    int      `json:"rows"`
	check.SavedNotes
	Samples   estimator.Kind  `json:"samples"`
	Column    string          `json:"column,omitempty"` // of strings or graphs
	Reading   dataset.Reading `json:"reading,omitzero"` // of that column
	Encoder   container.Blob  `json:"encoder,omitzero"` // of rows
	Estimator container.Blob  `json:"estimator"`
	insight.Saved
}

// Save writes m to a file. If it fails, an older file at that path stays whole.
func (m *Model) Save(path string) error { return container.Save(context.Background(), path, m) }

// Load reads a file that [Model.Save] or "knet fit" wrote. The model runs on the
// default backend. For a model that is embedded or fetched, use [Model.UnmarshalBinary].
func Load(path string) (*Model, error) {
	m := new(Model)
	if err := container.Load(path, 0, m); err != nil {
		return nil, err
	}
	return m, nil
}

// MarshalBinary returns m in the format of docs/model-format.md.
func (m *Model) MarshalBinary() ([]byte, error) {
	if m.estimator == nil {
		return nil, errNotFitted
	}
	for _, text := range append([]string{m.label, m.input.Column}, m.classes...) {
		if !utf8.ValidString(text) { // JSON would replace the invalid bytes
			return nil, check.Inputf("the name %s is not UTF-8 and cannot be saved; convert the table's text", cell.Quote(text))
		}
	}
	var w container.Writer
	saved := savedModel{
		Method: m.method, Label: m.label, Classes: m.classes, Rows: m.rows, SavedNotes: m.notes.Save(),
		Samples: m.input.Kind, Column: m.input.Column, Reading: m.input.Reading,
	}
	if m.input.Encoder != nil {
		encoder, err := m.input.Encoder.MarshalBinary()
		if err != nil {
			return nil, err
		}
		saved.Encoder = w.Blob(encoder)
	}
	fitted, err := m.estimator.MarshalBinary()
	if err != nil {
		return nil, err
	}
	saved.Estimator = w.Blob(fitted)
	saved.Saved = m.kit.Save(&w)
	return w.Finish(modelKind, saved)
}

// UnmarshalBinary replaces m with a saved model, which runs on the default backend.
func (m *Model) UnmarshalBinary(data []byte) error {
	var saved savedModel
	r, err := container.Open(data, modelKind, &saved)
	if err != nil {
		return err
	}
	encoder, fitted := r.Blob(saved.Encoder), r.Blob(saved.Estimator)
	if err := r.Err(); err != nil {
		return err
	}
	loaded := Model{method: saved.Method, label: saved.Label, rows: saved.Rows, notes: saved.SavedNotes.Load()}
	loaded.input = estimator.Input{Kind: saved.Samples, Column: saved.Column, Reading: saved.Reading}
	if len(saved.Classes) > 0 {
		loaded.classes = saved.Classes
	}
	method, ok := loaded.findMethod()
	if !ok {
		return check.ModelFilef("the model's method, %.40q on %.40q, is unknown; if a newer release saved it, upgrade",
			saved.Method, saved.Samples)
	}
	if saved.Samples == estimator.Rows {
		loaded.input.Encoder = new(dataset.Encoder)
		if err := loaded.input.Encoder.UnmarshalBinary(encoder); err != nil {
			return err
		}
		loaded.kit = saved.Saved.Load(r, loaded.Encoder())
	}
	if loaded.estimator, err = method.Load(fitted); err != nil {
		return err
	}
	columns, classes := loaded.estimator.Shape()
	r.Require(columns == loaded.input.Width(), "its encoder and its method differ in their columns")
	r.Require(slices.Equal(classes, dense.Span(0, len(loaded.classes))), "its classes do not match its method's")
	if err := r.Err(); err != nil {
		return err
	}
	*m = loaded
	return nil
}
