package columns

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
)

const (
	// A correction takes a term whose gain passes its price by correctionPrice.
	correctionPrice, correctionIterations = 2, 10
	// cellNumbers is how many numbers it keeps for each cell and output, its model included.
	cellNumbers = 10
)

// Correction is a sum of terms that is learned from rows which are not in memory. The
// design's rows only set the cells. One pass gathers every term's sums at once, so the
// terms' Newton steps overlap, and the caller must choose the length of each in turn.
type Correction struct {
	fit
	layout *Model // has a table for each term
	starts []int  // of each term's sums
}

// CellBytes returns the memory that a correction takes for each cell of a term.
func CellBytes(outputs int) float64 { return float64(8 * cellNumbers * outputs) }

// NewCorrection has terms for the codes, for the other inputs, and then for the given sets of inputs, as far
// as the bytes allow. Codes gives the number of levels of an input that has more than the design saw.
func (d *Design) NewCorrection(outputs int, sets [][]int, codes map[int]int, bytes float64) (*Correction, error) {
	c := &Correction{starts: []int{0}, fit: fit{
		Design: d, Problem: Problem{Rows: likelihood.Rows{Start: make([]float64, outputs)}},
		kronecker: kronecker{be: d.be}, residual: dense.New(outputs, 1), unexplained: 1,
	}}
	for i := range d.rows {
		c.rows = append(c.rows, int32(i))
	}
	cells := make([]int32, d.rows)
	for _, s := range c.shapes(sets, codes) {
		t, err := c.newTerm(s, cells)
		if err != nil {
			return nil, err
		}
		need := CellBytes(outputs) * float64(t.size)
		if t.coefficients() == 0 || need > bytes {
			continue
		}
		bytes, t.cells, t.lonely = bytes-need, nil, nil
		c.admit(t)
		c.starts = append(c.starts, c.starts[len(c.starts)-1]+2*outputs*t.size)
	}
	c.layout = d.Mean(c.fitted())
	return c, nil
}

func (c *Correction) shapes(sets [][]int, codes map[int]int) []shape {
	var shapes []shape
	for j, v := range c.variables {
		if v.curve != nil && v.curve.size() > 2 {
			shapes = append(shapes, shape{kind: smooth, axes: [3]*axis{v.curve}})
		}
		if count := codes[c.inputs[j].Column]; v.levels != nil && count > v.levels.size() {
			v.levels = v.levels.withCodes(count)
		}
		if at := len(shapes); v.levels != nil {
			if codes[c.inputs[j].Column] > 0 {
				at = 0
			}
			shapes = slices.Insert(shapes, at, shape{kind: independent, axes: [3]*axis{v.levels}})
		}
	}
	spiky := make([]bool, len(c.inputs))
	for _, set := range sets {
		constant := slices.ContainsFunc(set, func(j int) bool { return c.variables[j].levels == nil && c.variables[j].grids == nil })
		if len(set) > 1 && !constant {
			shapes = c.appendCrosses(shapes, spiky, set...)
		}
	}
	return shapes
}

// withCodes returns the levels of a category with a cell for each code below count.
func (a *axis) withCodes(count int) *axis {
	wide := &axis{partition: partition{a.input, make([]float64, count), true}, fine: a.fine}
	for code := range wide.marks {
		wide.marks[code] = float64(code)
	}
	for _, code := range a.marks {
		wide.merged = append(wide.merged, int32(max(code, 0)))
	}
	return wide
}

// NewSums returns empty sums. Those over different rows add up element by element.
func (c *Correction) NewSums() []float64 { return make([]float64, c.starts[len(c.terms)]+2) }

// cellSums returns term k's part of the sums, with a row for each output.
func (c *Correction) cellSums(sums []float64, k int) (slopes, curvatures blas64.General) {
	outputs := len(c.Start)
	both := dense.Of(2*outputs, c.terms[k].size, sums[c.starts[k]:c.starts[k+1]])
	return dense.Rows(both, 0, outputs), dense.Rows(both, outputs, 2*outputs)
}

// Add takes in the rows x, with their weighted slopes and curvatures along each output.
func (c *Correction) Add(ctx context.Context, threads int, sums []float64, x, slopes, curvatures blas64.General) error {
	noise := sums[len(sums)-2:]
	noise[0], noise[1] = noise[0]+simd.Dot(slopes.Data, slopes.Data), noise[1]+simd.Sum(curvatures.Data)
	located := c.newLocator(x)
	if err := parallel.For(ctx, threads, len(located.cells), func(_, p int) { located.cut(p) }); err != nil {
		return err
	}
	slopes, curvatures = dense.Transpose(slopes), dense.Transpose(curvatures)
	return parallel.For(ctx, threads, len(c.terms), func(_, k int) {
		cellSlopes, cellCurvatures := c.cellSums(sums, k)
		cells := located.term(k)
		for o := range slopes.Rows {
			g, h := dense.Row(cellSlopes, o), dense.Row(cellCurvatures, o)
			slope, curvature := dense.Row(slopes, o), dense.Row(curvatures, o)
			for i, cell := range cells {
				if cell >= 0 {
					g[cell] += slope[i]
					h[cell] += curvature[i]
				}
			}
		}
	})
}

// locator finds the cells of some rows.
type locator struct {
	*Model
	x     blas64.General
	cells [][]int32 // in each partition that has been cut
}

func (c *Correction) newLocator(x blas64.General) locator {
	return locator{c.layout, x, make([][]int32, len(c.layout.partitions))}
}

func (l locator) cut(p int) {
	partition, values := &l.partitions[p], make([]float64, l.x.Rows)
	l.inputs[partition.input].values(values, l.x)
	l.cells[p] = make([]int32, l.x.Rows)
	partition.cells(l.cells[p], values)
}

// term returns each row's cell in term k, or −1.
func (l locator) term(k int) []int32 {
	t := &l.tables[k]
	for _, p := range t.axes {
		if l.cells[p] == nil {
			l.cut(p)
		}
	}
	if len(t.axes) == 1 {
		return l.cells[t.axes[0]]
	}
	return l.locate(t, make([]int32, l.x.Rows), func(p int) []int32 { return l.cells[p] }, new([]float64))
}

// Step moves each term that the sums give enough evidence for, the most evident first. Choose is
// given the change that a whole Newton step makes to the rows x, and returns the length to take.
func (c *Correction) Step(ctx context.Context, all []float64, x blas64.General, choose func(change blas64.General) float64) error {
	c.noise = max(all[len(all)-2]/max(all[len(all)-1], minCurvature), minNoise)
	var moving []int
	for k, t := range c.terms {
		s := c.project(all, k)
		t.scales, t.freedom = nil, 0 // so that a resumed fit needs only the coefficients
		if c.weigh(t, s, correctionIterations); t.gain > correctionPrice+c.price(t.shape) {
			c.update(t, s)
			moving = append(moving, k)
		}
	}
	slices.SortStableFunc(moving, func(a, b int) int { return cmp.Compare(c.terms[b].gain, c.terms[a].gain) })
	change := dense.New(x.Rows, len(c.Start))
	for _, k := range moving {
		if err := ctx.Err(); err != nil {
			return err
		}
		t := c.terms[k]
		cells, effects := c.newLocator(x).term(k), make([]float64, t.size)
		clear(change.Data)
		for o := range change.Cols {
			c.kronecker.apply(effects, dense.Row(t.step, o), blas.Trans, t.functions)
			for i, cell := range cells {
				if cell >= 0 {
					dense.Row(change, i)[o] = effects[cell]
				}
			}
		}
		floats.AddScaled(t.coef.Data, choose(change), t.step.Data)
	}
	return nil
}

// project returns term k's sums along its coefficients.
func (c *Correction) project(all []float64, k int) sums {
	t, outputs := c.terms[k], len(c.Start)
	cellSlopes, cellCurvatures := c.cellSums(all, k)
	s := sums{cellCurvatures, dense.New(outputs, t.coefficients()), dense.New(outputs, t.coefficients())}
	for o := range outputs {
		c.kronecker.apply(dense.Row(s.slopes, o), dense.Row(cellSlopes, o), blas.NoTrans, t.functions)
		c.kronecker.apply(dense.Row(s.curvatures, o), dense.Row(cellCurvatures, o), blas.NoTrans, t.squares)
	}
	return s
}

// Coefficients returns all that has been learned.
func (c *Correction) Coefficients() (all []float64) {
	for _, t := range c.terms {
		all = append(all, t.coef.Data...)
	}
	return all
}

// Restore goes on from what [Correction.Coefficients] returned.
func (c *Correction) Restore(all []float64) {
	for _, t := range c.terms {
		all = all[copy(t.coef.Data, all):]
	}
}

// Model returns the terms that have moved, and the sets of inputs that they read.
func (c *Correction) Model() (*Model, [][]int) {
	moved := c.fit
	moved.terms = slices.DeleteFunc(slices.Clone(c.terms), func(t *term) bool { return floats.Norm(t.coef.Data, 1) == 0 })
	result := moved.fitted()
	return c.Mean(result), Leading(result)
}
