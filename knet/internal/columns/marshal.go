package columns

import (
	"slices"

	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/knet/internal/timeline"
)

// Saved is a model's part of a file's header. docs/model-format.md describes it.
type Saved struct {
	Inputs     []Input          `json:"inputs"`
	Partitions []savedPartition `json:"partitions"`
	Intercept  container.Matrix `json:"intercept"`
	Slopes     container.Matrix `json:"slopes"`
	Tables     []savedTable     `json:"tables"`

	Time     int                     `json:"time,omitempty"`
	Level    *timeline.SavedLevel    `json:"level,omitempty"`
	Group    int                     `json:"group,omitempty"`
	Entities *timeline.SavedEntities `json:"entities,omitempty"`
}

type savedPartition struct {
	Input int              `json:"input"`
	Marks container.Matrix `json:"marks"`
	Exact bool             `json:"exact,omitempty"`
}

type savedTable struct {
	Axes    []int            `json:"axes"`
	Keys    container.Matrix `json:"keys,omitzero"`
	Effects container.Matrix `json:"effects"`
}

// Save appends m's arrays to a payload.
func (m *Model) Save(w *container.Writer) *Saved {
	saved := &Saved{Inputs: m.inputs, Intercept: w.Vector(m.intercept), Slopes: w.Matrix(m.slopes)}
	for _, p := range m.partitions {
		saved.Partitions = append(saved.Partitions, savedPartition{p.input, w.Vector(p.marks), p.exact})
	}
	for _, t := range m.tables {
		s := savedTable{Axes: t.axes, Effects: w.Matrix(t.effects)}
		if t.keys != nil {
			s.Keys = w.Vector(t.keys.marks)
		}
		saved.Tables = append(saved.Tables, s)
	}
	if m.timed.Level != nil {
		saved.Time, saved.Level = m.timed.Time, m.timed.Level.Save(w)
	}
	if m.timed.Entities != nil {
		saved.Group, saved.Entities = m.timed.Group, m.timed.Entities.Save(w)
	}
	return saved
}

// Load returns the saved model, which must not be used unless it [Model.Reads] the rows.
func (saved *Saved) Load(r *container.Reader) *Model {
	m := &Model{inputs: saved.Inputs, intercept: r.Vector(saved.Intercept), slopes: r.Matrix(saved.Slopes)}
	for _, p := range saved.Partitions {
		m.partitions = append(m.partitions, partition{p.Input, r.Vector(p.Marks), p.Exact})
	}
	for _, s := range saved.Tables {
		t := table{axes: s.Axes, effects: r.Matrix(s.Effects)}
		if keys := r.Vector(s.Keys); len(keys) > 0 {
			t.keys = &partition{marks: keys, exact: true}
		}
		m.tables = append(m.tables, t)
	}
	if m.timed.Time, m.timed.Group = saved.Time, saved.Group; saved.Level != nil {
		m.timed.Level = saved.Level.Load(r, m.Outputs())
	}
	if saved.Entities != nil {
		m.timed.Entities = saved.Entities.Load(r, m.Outputs())
	}
	return m
}

// Reads reports whether m's arrays agree with each other, and with rows of so many columns.
func (m *Model) Reads(columns int) bool {
	ok := m.Outputs() > 0 && m.slopes.Rows == len(m.inputs) && m.slopes.Cols == m.Outputs()
	ok = ok && min(m.timed.Time, m.timed.Group) >= 0 && max(m.timed.Time, m.timed.Group) < len(m.inputs)
	for _, in := range m.inputs {
		ok = ok && in.Column >= 0 && in.Width > 0 && in.Column <= columns-in.Width
	}
	for _, p := range m.partitions {
		ok = ok && p.input >= 0 && p.input < len(m.inputs) && slices.IsSorted(p.marks)
	}
	for _, t := range m.tables {
		cells := 1.0
		for _, axis := range t.axes {
			if axis < 0 || axis >= len(m.partitions) {
				return false
			}
			cells *= float64(m.partitions[axis].size())
		}
		ok = ok && cells < mostKeys && len(t.axes) <= mostAxes && t.effects.Cols == m.Outputs()
		if t.keys != nil {
			cells = float64(t.keys.size())
		}
		ok = ok && float64(t.effects.Rows) == cells
	}
	return ok
}
