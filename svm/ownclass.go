package svm

import (
	"slices"
	"sync/atomic"
)

// ownClass keeps, by position, the part of a kernel row that lies in the sample's own class.
// That part is the same against every rival, and a support vector of one pair is often one of
// others. A value does not depend on who computed it, so neither does the model.
type ownClass struct {
	rows []atomic.Pointer[[]float32]
	room atomic.Int64 // bytes
}

func newOwnClass(positions int, bytes float64) *ownClass {
	o := &ownClass{rows: make([]atomic.Pointer[[]float32], positions)}
	o.room.Store(int64(bytes))
	return o
}

// recall copies a position's values to dst, if it has them.
func (o *ownClass) recall(dst []float32, position int) bool {
	kept := o.rows[position].Load()
	if kept != nil {
		copy(dst, *kept)
	}
	return kept != nil
}

func (o *ownClass) keep(position int, values []float32) {
	if o.room.Add(-4*int64(len(values))) >= 0 {
		o.rows[position].Store(new(slices.Clone(values)))
	}
}
