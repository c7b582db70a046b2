package tablestat

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/kernelnet/kernelnet/hsic"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/permute"
)

const (
	// fewestBlanks is how many rows must have, and how many lack, a variable for its
	// being missing to be tested.
	fewestBlanks = 5
	// blanksShare is the part of the level that goes to that test.
	blanksShare = 0.1
)

// joinBlanks joins to the p-value of two variables' complete rows the tests of whether
// one is missing according to the other's value. That both are missing in the same rows,
// as in a form left empty, does not count as dependence.
func joinBlanks(ctx context.Context, whole frame, groups []Group, p float64) (float64, error) {
	quiet := *whole.Options
	quiet.Note = nil
	pValues, weights := []float64{p}, []float64{1}
	var sides []int
	for side, g := range groups {
		other, f := groups[1-side], whole
		f.Options = &quiet
		missing := make([]bool, f.table.Len())
		for _, name := range g.Columns {
			for _, row := range f.blanks(name) {
				missing[row] = true
			}
		}
		f.inputs, f.kept = nil, nil
		if err := f.encodeGroups([]Group{other}); err != nil {
			return 0, err
		}
		if f.kept != nil {
			missing = dense.Pick(missing, f.kept)
		}
		present := len(slices.DeleteFunc(slices.Clone(missing), func(m bool) bool { return m }))
		if min(present, len(missing)-present) < fewestBlanks {
			continue
		}
		variable, err := f.variable(other)
		if err != nil {
			return 0, err
		}
		res, err := hsic.Test(ctx, hsic.Categorical(missing), variable, f.hsicOptions())
		if err != nil {
			return 0, err
		}
		weights[0] -= blanksShare
		pValues, weights, sides = append(pValues, res.PValue), append(weights, blanksShare), append(sides, side)
	}
	for i, side := range sides {
		if pValues[i+1] <= blanksShare*whole.Alpha {
			whole.notef("whether %s is missing depends on %s (p = %.3g); in the complete rows alone, p = %.3g",
				cell.Group(groups[side].Columns), cell.Group(groups[1-side].Columns), pValues[i+1], p)
		}
	}
	return permute.Simes(pValues, weights), nil
}

// addBlankColumns appends to the encoding, for each column with missing cells, one that
// marks them. A mark is as far from no mark as two categories are from each other.
func (s *samples) addBlankColumns() error {
	s.marks = map[string]int{}
	var blanks [][]int
	for _, in := range s.inputs {
		if rows := s.blanks(in.Name); rows != nil {
			s.marks[in.Name] = s.x.Cols + len(blanks)
			blanks = append(blanks, rows)
		}
	}
	if blanks == nil {
		return nil
	}
	if err := s.reserve(s.x.Cols + 2*len(blanks)); err != nil {
		return err
	}
	wider := dense.New(s.x.Rows, s.x.Cols+len(blanks))
	dense.Copy(wider, s.x)
	for i, rows := range blanks {
		for _, row := range rows {
			dense.Row(wider, row)[s.x.Cols+i] = math.Sqrt2
		}
	}
	s.x = wider
	s.notef("a missing cell counts as a value of its own, in %s", cell.List(slices.Sorted(maps.Keys(s.marks))))
	return nil
}
