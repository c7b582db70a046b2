package columns

import (
	"context"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
)

// Design holds each row's cell in each input. It knows nothing of the target, so
// fits to different folds can share it.
type Design struct {
	be         backend.Backend
	inputs     []Input
	rows       int
	variables  []variable
	clusters   *clusters                   // nil if the rows are independent
	components func() (*components, error) // computed on first use
}

// variable is the ways in which one input is cut. A constant input has none.
type variable struct {
	// levels has a cell for each value. A number has it only if its values repeat.
	levels *axis
	// curve is the finest cut of a number into ranges.
	curve *axis
	// grids, finest first, are small enough to be crossed with others in full.
	grids []*axis
	// line is a number's amount in each row, less mean and over deviation.
	line            []float32
	mean, deviation float64
}

// axis is a partition together with the cell of each row.
type axis struct {
	partition
	// The cell of row i is merged[fine[i]], so that the cuts of an input share one long slice.
	fine, merged []int32
	basis        func() (*basis, error) // computed on first use
}

// inputsPerPass bounds the inputs whose values are held at once.
const inputsPerPass = 16

// DesignBytes returns the memory that a design takes for each row.
func DesignBytes(inputs int) float64 { return float64(8*inputs + 16*min(inputs, inputsPerPass)) }

// NewDesign cuts the inputs of the rows x.
func NewDesign(ctx context.Context, be backend.Backend, x *blocks.Source, inputs []Input) (*Design, error) {
	d := &Design{be: be.WithThreads(1), inputs: inputs, rows: x.Rows, variables: make([]variable, len(inputs))}
	d.components = sync.OnceValues(d.findComponents)
	var buffer []float64
	for first := 0; first < len(inputs); first += inputsPerPass {
		batch := inputs[first:min(len(inputs), first+inputsPerPass)]
		values := dense.Resize(&buffer, len(batch), x.Rows)
		err := x.Each(ctx, be.Threads(), blocks.Size, func(_, lo int, block blas64.General) {
			for j, in := range batch {
				for i := range block.Rows {
					values.Data[j*x.Rows+lo+i] = in.Value(dense.Row(block, i))
				}
			}
		})
		if err == nil {
			err = parallel.For(ctx, be.Threads(), len(batch), func(_, j int) {
				d.variables[first+j] = d.cut(first+j, dense.Row(values, j))
			})
		}
		if err != nil {
			return nil, err
		}
	}
	return d, nil
}

func (d *Design) cut(input int, values []float64) (v variable) {
	distinct, counts := tally(values)
	if len(distinct) == 1 {
		return v
	}
	in := d.inputs[input]
	if in.Category || len(distinct) > 2 && float64(len(distinct)) < repeatShare*float64(len(values)) {
		v.levels = newAxis(partition{input, distinct, true}, values)
	}
	if in.Category {
		if len(distinct) <= gridLevels {
			v.levels.basis = d.lazyBasis(counts, nil, nil)
			v.grids = []*axis{v.levels}
		}
		return v
	}

	amounts := make([]float64, len(distinct))
	for k, value := range distinct {
		amounts[k] = in.amount(value)
	}
	if v.mean, v.deviation = stat.PopMeanStdDev(amounts, counts); v.deviation > 1e-9 {
		v.line = make([]float32, len(values))
		for i, value := range values {
			v.line[i] = float32((in.amount(value) - v.mean) / v.deviation)
		}
	}
	cells := min(int(curveCellsPerRoot*math.Sqrt(float64(len(values)))), curveCells)
	fine, merged, lasts := newRuler(amounts, counts).merge(cells)
	edges := partition{input: input}
	for _, k := range lasts {
		edges.marks = append(edges.marks, between(distinct[k], distinct[k+1]))
	}
	if v.levels == nil {
		v.curve = newAxis(edges, values)
	} else {
		v.curve = &axis{partition: edges, fine: v.levels.fine, merged: merged}
	}
	// A curve that could mimic the line would make the fit converge slowly. With a
	// heavy tail they are unlike, and a curve barred from the line would need it to cancel.
	var straight []float64
	if stat.Correlation(fine.positions, fine.amounts, fine.counts) > lineLikeness {
		straight = fine.amounts
	}
	v.curve.basis = d.lazyBasis(fine.counts, fine.positions, straight)
	v.grids = d.coarsen(v.curve, fine)
	return v
}

// coarsen returns the grids of a number whose curve has the cells of r.
func (d *Design) coarsen(curve *axis, r ruler) (grids []*axis) {
	for _, cells := range gridCells {
		coarse, merged, lasts := r.merge(cells)
		if len(lasts) == 0 || len(grids) > 0 && len(coarse.counts) == grids[len(grids)-1].size() {
			continue
		}
		grid := &axis{
			partition: partition{input: curve.input, marks: dense.Pick(curve.marks, lasts)},
			fine:      curve.fine,
			basis:     d.lazyBasis(coarse.counts, coarse.positions, nil),
		}
		for _, cell := range curve.merged {
			grid.merged = append(grid.merged, merged[cell])
		}
		grids = append(grids, grid)
	}
	return grids
}

func (d *Design) lazyBasis(counts, positions, line []float64) func() (*basis, error) {
	return sync.OnceValues(func() (*basis, error) { return newBasis(d.be, counts, positions, line) })
}

func newAxis(p partition, values []float64) *axis {
	a := &axis{partition: p, fine: make([]int32, len(values)), merged: make([]int32, p.size())}
	for i, v := range values {
		a.fine[i] = int32(p.cell(v))
	}
	for k := range a.merged {
		a.merged[k] = int32(k)
	}
	return a
}

// between returns a number from a up to, but not including, b.
func between(a, b float64) float64 { return min(a+(b-a)/2, math.Nextafter(b, a)) }

// tally returns the distinct values in order, and how often each occurs.
func tally(values []float64) (distinct, counts []float64) {
	sorted := slices.Clone(values)
	slices.Sort(sorted)
	distinct = sorted[:0]
	for _, v := range sorted {
		if len(distinct) == 0 || v != distinct[len(distinct)-1] {
			distinct, counts = append(distinct, v), append(counts, 0)
		}
		counts[len(counts)-1]++
	}
	return slices.Clone(distinct), counts
}
