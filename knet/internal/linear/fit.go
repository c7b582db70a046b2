package linear

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
)

const (
	// The path of prior variances, each that of the score of a usual row. It ends once
	// the held-out loss rises, or its gains dwindle below leastGain of it.
	firstVariance, varianceRatio, lastVariance = 1.0 / 64, 4, 5000
	leastGain                                  = 0.004

	mostCoefs     = 1 << 22 // beyond which the rarest columns have none
	largeValue    = 10      // times the usual one: a column that passes it is scaled down
	interceptSize = 0.5     // of the constant column, beside a usual row's length of 1
)

// Matrix is sparse rows. It may view those of a larger one.
type Matrix interface {
	Dims() (rows, columns int)
	Row(i int) sparse.Row
	Entries() int
}

// Problem is a task for sparse rows, whose scores add to those that other inputs gave.
type Problem struct {
	likelihood.Rows         // whose offsets are the scores so far
	Folds           []uint8 // of each row, counted from 0

	Seed    uint64
	Threads int
	Budget  memory.Budget
}

// Fitted is the mean of the fits that each left out one fold.
type Fitted struct {
	*Model
	// Scores holds those of each row by the fit that never saw it.
	Scores blas64.General
	// Before and After are the mean losses without and with them.
	Before, After float64
	// Lambda is the ridge penalty, for rows whose mean squared length is 1.
	Lambda float64
}

// Fit minimises Σ weight·loss + λ‖coefficients‖²/2, for the λ of least held-out loss.
// It returns nil if x has no entries.
func Fit(ctx context.Context, x Matrix, p *Problem) (*Fitted, error) {
	if x.Entries() == 0 {
		return nil, nil
	}
	folds, outputs := make([]*solver, int(slices.Max(p.Folds))+1), len(p.Start)
	budget := p.Budget
	const what, remedy = "the fit to the sparse columns", "raise the limit, or use fewer rows"
	err := budget.Reserve(sparse.EntryBytes*float64(x.Entries())+memory.Floats(len(p.Y), (len(folds)+2)*(outputs+1)+5), what, remedy)
	columnBytes := memory.Floats(len(folds)+1, outputs) + 100
	if err = cmp.Or(err, budget.Check(1000*columnBytes, what, remedy)); err != nil {
		return nil, err
	}
	d := newDesign(x, min(mostCoefs/outputs, int(budget.Free()*2/3/columnBytes)))
	for k := range folds {
		folds[k] = newSolver(d, p, k, seed.Stream(p.Seed, k))
	}
	best := &Fitted{Model: &Model{d.columns, d.places, dense.New(len(d.factors), outputs)}, After: math.Inf(1)}
	best.Scores = dense.New(len(p.Y), outputs)
	best.Before = p.Loss(best.Scores)
	scores, lastGain := dense.New(len(p.Y), outputs), 0.0
	for variance := firstVariance; variance < lastVariance; variance *= varianceRatio {
		err := parallel.Try(ctx, p.Threads, len(folds), func(_, k int) error {
			defer folds[k].scoreHeldOut(scores)
			return folds[k].solve(ctx, variance, tolerance)
		})
		if err != nil {
			return nil, err
		}
		loss := p.Loss(scores)
		if !(loss < best.After) {
			break
		}
		gain := min(best.Before, best.After) - loss
		best.After, best.Lambda, best.Scores, scores = loss, 1/variance, scores, best.Scores
		d.average(best.coef, folds)
		if gain < lastGain && gain < leastGain*loss {
			break
		}
		lastGain = gain
	}
	return best, nil
}

// design holds rows with only the columns in use, scaled, and then a constant one.
type design struct {
	x       *sparse.Matrix
	squares []float64 // the squared length of each row
	columns []int32
	places  map[int32]int32
	factors []float64 // by which each column was multiplied
}

// newDesign keeps at most so many columns, the commonest.
func newDesign(x Matrix, most int) *design {
	type tally struct {
		rows    int
		largest float64
	}
	rows, _ := x.Dims()
	tallies, meanExponent := map[int32]tally{}, 0.0
	for i := range rows {
		row := x.Row(i)
		for k, column := range row.Index {
			t := tallies[column]
			tallies[column] = tally{t.rows + 1, max(t.largest, math.Abs(row.Value[k]))}
		}
	}
	d := &design{columns: slices.Sorted(maps.Keys(tallies)), x: sparse.New(0)}
	if len(d.columns) > most {
		slices.SortStableFunc(d.columns, func(a, b int32) int { return tallies[b].rows - tallies[a].rows })
		d.columns = slices.Clone(d.columns[:most])
		slices.Sort(d.columns)
	}
	// One penalty serves all the columns, so one in units of its own must not drown the rest.
	for _, column := range d.columns {
		meanExponent += math.Log2(tallies[column].largest) / float64(len(d.columns))
	}
	usual := max(math.Exp2(meanExponent), 1e-150)
	for _, column := range d.columns {
		d.factors = append(d.factors, 1/max(usual, tallies[column].largest/largeValue))
	}
	d.places = placesOf(d.columns)

	var row sparse.Row
	var meanSquare float64
	for i := range rows {
		d.scaled(&row, x.Row(i))
		meanSquare += floats.Dot(row.Value, row.Value) / float64(rows)
	}
	floats.Scale(1/math.Sqrt(max(meanSquare, 1e-100)), d.factors)
	d.factors = append(d.factors, interceptSize)
	d.x.Grow(rows, x.Entries()+rows)
	for i := range rows {
		d.scaled(&row, x.Row(i))
		row.Add(len(d.columns), interceptSize)
		d.x.Append(row)
		d.squares = append(d.squares, floats.Dot(row.Value, row.Value))
	}
	return d
}

func (d *design) scaled(dst *sparse.Row, row sparse.Row) {
	dst.Reset()
	for k, column := range row.Index {
		if place, ok := d.places[column]; ok {
			dst.Add(int(place), row.Value[k]*d.factors[place])
		}
	}
}

// average stores the mean of the folds' coefficients, for the columns in their own units.
func (d *design) average(coef blas64.General, folds []*solver) {
	clear(coef.Data)
	for _, fold := range folds {
		floats.Add(coef.Data, fold.coef.Data)
	}
	for j, factor := range d.factors {
		floats.Scale(factor/float64(len(folds)), dense.Row(coef, j))
	}
}
