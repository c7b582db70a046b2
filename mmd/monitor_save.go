package mmd

import (
	"slices"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/rff"
)

const monitorKind = "monitor"

type savedMonitor struct {
	monitorState
	Joint     container.Blob   `json:"joint"`
	Reference container.Matrix `json:"reference"`
	Quarters  container.Matrix `json:"quarters"`
}

// MarshalBinary implements [encoding.BinaryMarshaler]. A monitor that is loaded goes on
// as the saved one would have.
func (m *Monitor) MarshalBinary() ([]byte, error) {
	if m.tests == nil {
		return nil, check.ErrEmptyModel
	}
	var joint []byte
	if m.joint != nil {
		var err error
		if joint, err = m.joint.MarshalBinary(); err != nil {
			return nil, err
		}
	}
	var w container.Writer
	return w.Finish(monitorKind, savedMonitor{m.state, w.Blob(joint), w.Vector(m.reference), w.Matrix(m.quarters)})
}

// UnmarshalBinary implements [encoding.BinaryUnmarshaler].
func (m *Monitor) UnmarshalBinary(data []byte) error {
	var s savedMonitor
	r, err := container.Open(data, monitorKind, &s)
	if err != nil {
		return err
	}
	loaded := Monitor{state: s.monitorState, reference: r.Vector(s.Reference), quarters: r.Matrix(s.Quarters)}
	if joint := r.Blob(s.Joint); len(joint) > 0 {
		loaded.joint = new(rff.Map)
		if err := loaded.joint.UnmarshalBinary(joint); err != nil {
			return err
		}
	}
	if s.Raised == nil {
		loaded.state.Raised = make([]int, len(s.Fired))
	}
	r.Require(len(loaded.state.Raised) == len(s.Fired) &&
		!slices.ContainsFunc(s.Raised, func(w int) bool { return w < 0 || w >= windows }), "its alarms are out of range")
	positive := func(weights []float64) bool { return len(weights) == 0 || slices.Min(weights) > 0 }
	for _, c := range s.Columns {
		ragged := slices.ContainsFunc(c.Table, func(row []float64) bool { return len(row) != len(c.Weights) })
		r.Require(len(c.Table) == len(c.Tops) && !ragged && (c.Tops == nil || len(c.Tops) > 0) &&
			positive(c.Weights) && c.Inflation >= 1 && c.BlankInflation >= 0 && positive(c.Buckets) &&
			slices.IsSorted(c.Known) && (c.PartOf == nil || *c.PartOf >= 0 && *c.PartOf < loaded.Columns()),
			"a column's features do not agree")
	}
	if r.Err() != nil {
		return r.Err()
	}
	loaded.layOut()
	r.Require(loaded.joint == nil || loaded.joint.Columns() == loaded.inputs &&
		len(loaded.joint.Phases()) == jointFeatures &&
		len(s.JointWeights) > 0 && positive(s.JointWeights), "its joint features do not fit its columns")
	r.Require(len(s.Columns) > 0 && len(s.Fired) == len(s.Columns)+1 && s.Every > 0 && s.ReferenceRows > 0 && s.Seen >= 0,
		"its counts are out of range")
	r.Require(len(loaded.reference) == len(loaded.row) && loaded.quarters.Cols == len(loaded.row) &&
		loaded.quarters.Rows == windows*(quarters+1), "its sums do not fit its columns")
	if r.Err() == nil {
		*m = loaded
	}
	return r.Err()
}
