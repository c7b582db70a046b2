package dataset

import "slices"

// Unscaled returns a copy of e that leaves numbers in their own units. If e
// standardises them, the copy still subtracts their mean.
func (e *Encoder) Unscaled() *Encoder {
	c := *e
	c.inputs = slices.Clone(e.inputs)
	for k, in := range c.inputs {
		if in.scale != 0 {
			c.inputs[k].scale = 1
		}
	}
	return &c
}
