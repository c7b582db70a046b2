package timeline

import (
	"slices"

	"github.com/kernelnet/kernelnet/internal/base/container"
)

// SavedLevel is a [Level] in a file's header. docs/model-format.md describes it.
type SavedLevel struct {
	Period
	Knots   container.Matrix `json:"knots"`
	Values  container.Matrix `json:"values"`
	Doubts  container.Matrix `json:"doubts"`
	Cycles  []float64        `json:"cycles,omitempty"`
	Seasons container.Matrix `json:"seasons,omitzero"`
}

// Save appends l's arrays to a payload.
func (l *Level) Save(w *container.Writer) *SavedLevel {
	s := &SavedLevel{Period: l.Period, Knots: w.Vector(l.knots), Values: w.Matrix(l.values), Doubts: w.Vector(l.doubts)}
	if s.Cycles = l.cycles; len(l.cycles) > 0 {
		s.Seasons = w.Matrix(l.seasons)
	}
	return s
}

// Load returns a level of so many scores. What is wrong is left in r.
func (s *SavedLevel) Load(r *container.Reader, scores int) *Level {
	l := &Level{s.Period, r.Vector(s.Knots), r.Matrix(s.Values), r.Vector(s.Doubts), s.Cycles, r.Matrix(s.Seasons)}
	n := len(l.knots)
	r.Require(l.First < l.Last && n > 1 && slices.IsSorted(l.knots) && l.values.Rows == n && l.values.Cols == scores &&
		len(l.doubts) == n && slices.Min(l.doubts) >= 0, "its level in time has the wrong shape")
	r.Require(len(l.cycles) == 0 || slices.Min(l.cycles) > 0 && l.seasons.Rows == waves*len(l.cycles) && l.seasons.Cols == scores,
		"its seasons have the wrong shape")
	return l
}

// SavedEntities is [Entities] in a file's header.
type SavedEntities struct {
	Period
	Memory float64          `json:"memory"`
	States container.Matrix `json:"states"`
}

// Save appends e's arrays to a payload.
func (e *Entities) Save(w *container.Writer) *SavedEntities {
	return &SavedEntities{e.Period, e.memory, w.Matrix(e.states)}
}

// Load returns effects on so many scores. What is wrong is left in r.
func (s *SavedEntities) Load(r *container.Reader, scores int) *Entities {
	e := &Entities{s.Period, s.Memory, r.Matrix(s.States)}
	r.Require(e.First < e.Last && e.memory > 0 && e.states.Cols == scores, "its groups' effects have the wrong shape")
	return e
}
