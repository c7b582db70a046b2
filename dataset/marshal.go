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
		for _, text := range append([]string{in.Name}, in.Categories...) {
			if !utf8.ValidString(text) {
				return nil, check.Inputf("%s in column %s is not UTF-8 and cannot be saved; convert the table's text",
					cell.Quote(text), check.Column(in.Name))
			}
		}
		s := savedInput{Name: in.Name, Categories: in.Categories}
		values = append(values, in.save(&s)...)
		saved.Inputs = append(saved.Inputs, s)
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
	take := func(n int) []float64 {
		r.Require(len(values) >= n, "the encoder has too few values")
		taken := make([]float64, n)
		values = values[copy(taken, values):]
		return taken
	}
	for _, s := range saved.Inputs {
		r.Require(!slices.Contains(s.Categories, ""), "a category has no name")
		loaded.add(s.Name, s.load(take))
	}
	r.Require(len(values) == 0, "the encoder has too many values")
	if err := r.Err(); err != nil {
		return err
	}
	*e = loaded
	return nil
}

// load returns the encoding of s, whose numbers take supplies in order.
func (s savedInput) load(take func(n int) []float64) encoding {
	if len(s.Categories) > 0 {
		return &category{indexLevels(s.Categories), take(len(s.Categories))}
	}
	v := take(3)
	return number{v[0], v[1], v[2]}
}
