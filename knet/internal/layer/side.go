package layer

import (
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/knet/internal/columns"
)

// Side is a small column model with one score, which adjusts another part of a network.
type Side struct {
	Model *columns.Model // nil if the score is the same for every row
	Link  Link
	// The score is Shift plus Gain times the model's.
	Shift, Gain float64
}

func (m Side) at(row []float64, s *Signals) float64 {
	if m.Model == nil {
		return m.Shift
	}
	learned := dense.Resize(&s.steps, 1, 1).Data
	m.Link.Learn(m.Model, learned, row, &s.columns)
	return m.Shift + m.Gain*learned[0]
}

type savedSide struct {
	Columns *columns.Saved `json:"columns,omitempty"`
	Limit   float64        `json:"limit,omitempty"`
	Shift   float64        `json:"shift"`
	Gain    float64        `json:"gain,omitempty"`
}

func (m Side) save(w *container.Writer) savedSide {
	saved := savedSide{Limit: m.Link.Limit, Shift: m.Shift, Gain: m.Gain}
	if m.Model != nil {
		saved.Columns = m.Model.Save(w)
	}
	return saved
}

func (saved savedSide) load(r *container.Reader) Side {
	m := Side{Link: Link{Limit: saved.Limit}, Shift: saved.Shift, Gain: saved.Gain}
	if saved.Columns != nil {
		m.Model = saved.Columns.Load(r)
	}
	return m
}

// reads reports whether a loaded side suits rows of so many columns.
func (m Side) reads(columns int) bool {
	return m.Model == nil || m.Model.Reads(columns) && m.Model.Outputs() == 1
}
