package dataset

import (
	"slices"
	"unicode/utf8"

	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/container"
)

const encoderKind = "encoder"

type savedEncoder struct {
	Layout []string     `json:"layout"`
	Label  string       `json:"label,omitempty"`
	Inputs []savedInput `json:"inputs"`
	check.SavedNotes
	// Values holds, input by input, a number's shift, scale and fill or the
	// share of each category.
	Values container.Matrix `json:"values"`
}

type savedInput struct {
	Name       string   `json:"name"`
	Categories []string `json:"categories,omitempty"`
}

// MarshalBinary saves the encoder in the format of docs/model-format.md.
func (e *Encoder) MarshalBinary() ([]byte, error) {
	saved := savedEncoder{Layout: e.layout, Label: e.label, SavedNotes: e.notes.Save()}
	var values []float64
	for _, in := range e.inputs {
		// JSON would replace the invalid bytes, and the text would no longer match.
		for _, text := range append([]string{in.name}, in.categories...) {
			if !utf8.ValidString(text) {
				return nil, check.Inputf("%s in column %s is not UTF-8 and cannot be saved; convert the table's text", cell.Quote(text), cell.Quote(in.name))
			}
		}
		saved.Inputs = append(saved.Inputs, savedInput{in.name, in.categories})
		if in.categories == nil {
			values = append(values, in.shift, in.scale, in.fill)
		}
		values = append(values, in.shares...)
	}
	var w container.Writer
	saved.Values = w.Vector(values)
	return w.Finish(encoderKind, saved)
}

// UnmarshalBinary loads an encoder that [Encoder.MarshalBinary] saved.
func (e *Encoder) UnmarshalBinary(data []byte) error {
	var saved savedEncoder
	r, err := container.Open(data, encoderKind, &saved)
	if err != nil {
		return err
	}
	loaded := Encoder{layout: saved.Layout, label: saved.Label, notes: saved.Load()}
	values := r.Vector(saved.Values)
	r.Require(len(saved.Inputs) > 0, "the encoder has no columns")
	for _, s := range saved.Inputs {
		size := len(s.Categories)
		if size == 0 {
			size = 3
		}
		r.Require(len(values) >= size, "the encoder has too few values")
		r.Require(!slices.Contains(s.Categories, ""), "a category has no name")
		if r.Err() != nil {
			break
		}
		if len(s.Categories) == 0 {
			loaded.add(input{name: s.Name, shift: values[0], scale: values[1], fill: values[2]})
		} else {
			loaded.add(input{name: s.Name, categories: s.Categories, shares: values[:size]})
		}
		values = values[size:]
	}
	r.Require(len(values) == 0, "the encoder has too many values")
	if err := r.Err(); err != nil {
		return err
	}
	*e = loaded
	return nil
}
