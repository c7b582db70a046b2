package columns

import (
	"cmp"
	"slices"
)

// singles lists the terms in which no inputs interact.
func (f *fit) singles() (shapes []shape) {
	for j, v := range f.variables {
		if slices.Contains(f.Without, j) {
			continue
		}
		if v.line != nil {
			shapes = append(shapes, shape{kind: line, input: j})
		}
		if v.curve != nil && v.curve.size() > 2 {
			shapes = append(shapes, shape{kind: smooth, axes: [3]*axis{v.curve}})
		}
		if v.levels != nil {
			shapes = append(shapes, shape{kind: independent, axes: [3]*axis{v.levels}})
		}
	}
	if f.wantsPlane() && len(f.Without) == 0 {
		shapes = append(shapes, shape{kind: plane})
	}
	return shapes
}

// interactions lists pairs of the inputs that matter most, and triples that extend
// the best pairs found so far.
func (f *fit) interactions() (shapes []shape) {
	gains, spiky := make([]float64, len(f.inputs)), make([]bool, len(f.inputs))
	var pairs []*term
	for _, t := range f.terms {
		for _, j := range t.inputs() {
			gains[j] += t.gain
		}
		axes := t.used()
		if len(axes) == 1 && t.kind == independent && t.gain > spikyGain {
			spiky[axes[0].input] = true
		}
		if len(axes) == 2 {
			pairs = append(pairs, t)
		}
	}
	var leading []int
	for j, v := range f.variables {
		if (v.levels != nil || v.grids != nil) && !slices.Contains(f.Alone, j) && !slices.Contains(f.Without, j) {
			leading = append(leading, j)
		}
	}
	slices.SortStableFunc(leading, func(a, b int) int { return cmp.Compare(gains[b], gains[a]) })
	slices.SortStableFunc(pairs, func(a, b *term) int { return cmp.Compare(b.gain, a.gain) })

	// Half of the allowance goes to each order.
	allowance := min(screenedPerTerm*f.mostTerms(), mostScreened) / 2
	for k := 1; k < len(leading) && len(shapes) < allowance; k++ {
		for _, other := range leading[:k] {
			shapes = f.appendCrosses(shapes, spiky, other, leading[k])
		}
	}
	allowance += len(shapes)
	for _, pair := range pairs[:min(len(pairs), extendedPairs)] {
		a, b := pair.axes[0].input, pair.axes[1].input
		for _, third := range leading[:min(len(leading), extendingInputs)] {
			if third != a && third != b && len(shapes) < allowance {
				shapes = f.appendCrosses(shapes, spiky, a, b, third)
			}
		}
	}
	return shapes
}

// appendCrosses appends the terms of the given inputs together: a smooth one if
// they all have grids, and one of independent cells if any has many levels that matter.
func (f *fit) appendCrosses(shapes []shape, spiky []bool, inputs ...int) []shape {
	slices.Sort(inputs)
	if s, ok := f.grid(inputs); ok {
		shapes = append(shapes, s)
	}
	s, sparse, size := shape{kind: independent}, false, 1.0
	for k, j := range inputs {
		switch v := f.variables[j]; {
		case f.inputs[j].Category || spiky[j] && !sparse && v.levels.size() > gridLevels:
			s.axes[k], sparse = v.levels, sparse || v.levels.size() > gridLevels
		case v.grids == nil:
			return shapes
		default:
			s.axes[k] = v.grids[len(v.grids)-1]
		}
		size *= float64(s.axes[k].size())
	}
	if sparse && size < mostKeys {
		shapes = append(shapes, s)
	}
	return shapes
}

// grid returns the smooth term on the finest grid of the inputs that the rows can fill.
func (f *fit) grid(inputs []int) (shape, bool) {
	most := max(leastGrid, min(len(f.rows)/rowsPerCell, mostGrid, 4*mostGrid/len(f.Start)))
	var left [3][]*axis
	for k, j := range inputs {
		if left[k] = f.variables[j].grids; left[k] == nil {
			return shape{}, false
		}
	}
	for {
		s, size, widest := shape{kind: smooth}, 1, -1
		for k := range inputs {
			s.axes[k] = left[k][0]
			size *= s.axes[k].size()
			if len(left[k]) > 1 && (widest < 0 || s.axes[k].size() > s.axes[widest].size()) {
				widest = k
			}
		}
		if size <= most || widest < 0 {
			return s, size <= mostGrid
		}
		left[widest] = left[widest][1:]
	}
}
