package rff

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/container"
)

const kind = "rff"

type header struct {
	Frequencies container.Matrix `json:"frequencies"`
	Phases      container.Matrix `json:"phases"`
}

// MarshalBinary implements [encoding.BinaryMarshaler].
func (m *Map) MarshalBinary() ([]byte, error) {
	if m.Columns() == 0 {
		return nil, check.ErrEmptyModel
	}
	var w container.Writer
	return w.Finish(kind, header{w.Matrix(m.omega), w.Vector(m.phase)})
}

// UnmarshalBinary implements [encoding.BinaryUnmarshaler]. The map then runs on
// the default backend, under the default memory limit.
func (m *Map) UnmarshalBinary(data []byte) error {
	var h header
	r, err := container.Open(data, kind, &h)
	if err != nil {
		return err
	}
	loaded := Map{omega: r.Matrix(h.Frequencies), phase: r.Vector(h.Phases)}
	r.Require(len(loaded.omega.Data) > 0 && loaded.omega.Cols == len(loaded.phase),
		"its frequencies and phases do not agree")
	r.Require(max(floats.Norm(loaded.omega.Data, math.Inf(1)),
		floats.Norm(loaded.phase, math.Inf(1))) <= check.MaxMagnitude, "its numbers are too large")
	if err := r.Err(); err != nil {
		return err
	}
	*m = *loaded.WithBackend(nil)
	return nil
}
