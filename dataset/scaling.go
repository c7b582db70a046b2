package dataset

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
