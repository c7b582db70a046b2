package columns

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/knet/internal/timeline"
)

// Timed are effects that go on beyond the training period.
type Timed struct {
	// Level adds to the effect of the input Time.
	Time  int
	Level *timeline.Level
	// Entities, if set, are the effect of the input Group.
	Group    int
	Entities *timeline.Entities
}

// With returns a copy of m that has those effects.
func (m *Model) With(t Timed) *Model {
	c := *m
	if c.timed = t; t.Entities != nil {
		c.tables = slices.DeleteFunc(slices.Clone(m.tables), func(own table) bool {
			return len(own.axes) == 1 && m.partitions[own.axes[0]].input == t.Group
		})
	}
	return &c
}

// Shifted returns a copy of m with a constant added to its scores.
func (m *Model) Shifted(by []float64) *Model {
	c := *m
	c.intercept = floats.AddTo(make([]float64, len(by)), m.intercept, by)
	return &c
}

// Stretch returns how many times the usual error to expect of a row, for its distance in time.
func (m *Model) Stretch(row []float64) float64 {
	if m.timed.Level == nil {
		return 1
	}
	return m.timed.Level.Stretch(m.inputs[m.timed.Time].Value(row))
}

// add adds to each input's own effects on so many outputs, given the inputs' values.
func (t *Timed) add(own, values []float64, outputs int) {
	if t.Level != nil {
		t.Level.Add(own[t.Time*outputs:][:outputs], values[t.Time])
	}
	if t.Entities != nil {
		t.Entities.Add(own[t.Group*outputs:][:outputs], int(values[t.Group]), values[t.Time])
	}
}
