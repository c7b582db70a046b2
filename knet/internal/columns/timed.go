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

// add adds to the own effects of the time and the group. Like the inputs' values, those are runs of
// so many rows. The buffer has room for the outputs.
func (t *Timed) add(own func(input int) []float64, values []float64, rows int, buf []float64) {
	flush := func(to []float64) {
		for c, v := range buf {
			to[c*rows], buf[c] = to[c*rows]+v, 0
		}
	}
	clear(buf)
	for i := 0; t.Level != nil && i < rows; i++ {
		t.Level.Add(buf, values[t.Time*rows+i])
		flush(own(t.Time)[i:])
	}
	for i := 0; t.Entities != nil && i < rows; i++ {
		t.Entities.Add(buf, int(values[t.Group*rows+i]), values[t.Time*rows+i])
		flush(own(t.Group)[i:])
	}
}
