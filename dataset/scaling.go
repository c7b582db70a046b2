package dataset

import "slices"

// Scaling returns, for each encoded column, the shift and the scale with which a
// number v becomes (v − shift)/scale. A category's column, of zeros and ones, has
// 0 and 1. A scale of zero marks a column that was constant in training, and
// stays so.
func (e *Encoder) Scaling() (shift, scale []float64) {
	for _, in := range e.inputs {
		if in.categories == nil {
			shift, scale = append(shift, in.shift), append(scale, in.scale)
		}
		for range in.categories {
			shift, scale = append(shift, 0), append(scale, 1)
		}
	}
	return shift, scale
}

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
