package columns

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
)

// fit is the state of one fit to some rows. Its matrices have a row for each
// output and a column for each of those rows.
type fit struct {
	*Design
	Problem
	rows       []int32
	y, weights []float64
	terms      []*term

	at, trial expansion
	residual  blas64.General // the slopes, as a sweep's quadratic model has them
	// The last sweep's change in the scores, and the fall in the slopes that it made.
	moved, fell blas64.General

	// noise divides the log likelihood. unexplained is the share of a row's noise
	// that the terms have not absorbed, which is all that a term can learn from.
	noise, unexplained float64

	// byCluster lists the places in rows of each cluster, whose errors have the correlation likeness.
	byCluster [][]int32
	likeness  float64

	crossFloor float64 // the least variance of a pair of categories

	kronecker kronecker
	sorter    sorter
	buffers   buffers
}

type buffers struct {
	cells, cellCurvatures, slopes, curvatures []float64
	z, d, room, parts, unit                   []float64
}

// expansion is the weighted loss at some scores, with its derivatives.
type expansion struct {
	scores, slopes, curvatures blas64.General
	loss                       float64
}

func newExpansion(outputs, rows int) expansion {
	return expansion{dense.New(outputs, rows), dense.New(outputs, rows), dense.New(outputs, rows), 0}
}

// measureNoise compares the spread of the slopes with what the curvatures promise.
// Their ratio is the noise times the share of it that is unexplained.
func (f *fit) measureNoise() {
	slopes, curvature := f.at.slopes.Data, simd.Sum(f.at.curvatures.Data)
	ratio := simd.Dot(slopes, slopes) / curvature
	f.measureLikeness(ratio)
	if f.Dispersed() {
		var freedom float64
		for _, t := range f.terms {
			freedom += t.freedom
		}
		f.unexplained = max(1-freedom/float64(len(f.rows)), minUnexplained)
		f.noise = max(ratio/f.unexplained, minNoise)
		return
	}
	// Uneven weights make the rows worth fewer than their total weight.
	f.noise = 0
	for c := range f.at.curvatures.Rows {
		f.noise += simd.Dot(dense.Row(f.at.curvatures, c), f.weights) / curvature
	}
	f.unexplained = max(minUnexplained, min(ratio/f.noise, 1))
}

func (f *fit) ones(n int) []float64 {
	if len(f.buffers.unit) < n {
		f.buffers.unit = slices.Repeat([]float64{1}, max(n, len(f.rows)))
	}
	return f.buffers.unit[:n]
}

// sums are what a term needs to know of the rows, with a row for each output.
type sums struct {
	cellCurvatures     blas64.General
	slopes, curvatures blas64.General // along each coefficient
}

// gather returns t's sums of the residual, held in f's buffers.
func (f *fit) gather(t *term) sums {
	b, outputs := &f.buffers, f.residual.Rows
	s := sums{
		dense.Resize(&b.cellCurvatures, outputs, t.size),
		dense.Resize(&b.slopes, outputs, t.coefficients()),
		dense.Resize(&b.curvatures, outputs, t.coefficients()),
	}
	cellSlopes := dense.Resize(&b.cells, outputs, t.size)
	f.sumCells(t, cellSlopes, s.cellCurvatures)
	for c := range outputs {
		f.kronecker.apply(dense.Row(s.slopes, c), dense.Row(cellSlopes, c), blas.NoTrans, t.functions)
		f.kronecker.apply(dense.Row(s.curvatures, c), dense.Row(s.cellCurvatures, c), blas.NoTrans, t.squares)
	}
	return s
}

// weigh tunes t's variances to what the other terms leave.
func (f *fit) weigh(t *term, s sums, iterations int) {
	z := dense.Resize(&f.buffers.z, s.slopes.Rows, s.slopes.Cols)
	d := dense.Resize(&f.buffers.d, z.Rows, z.Cols)
	floats.ScaleTo(z.Data, 1/f.noise, s.slopes.Data)
	// The term's own share of what is absorbed is given back to it.
	share := min(1, f.unexplained+t.freedom/float64(len(f.rows)*z.Rows))
	floats.ScaleTo(d.Data, share/f.noise, s.curvatures.Data)
	for c := range z.Rows {
		for k := range t.company {
			dense.Row(z, c)[k] /= f.inflation(t, k)
			dense.Row(d, c)[k] /= f.inflation(t, k)
		}
	}
	for k, v := range t.coef.Data {
		z.Data[k] += d.Data[k] * v
	}
	for c := range z.Rows {
		for _, k := range t.lonely {
			dense.Row(z, c)[k], dense.Row(d, c)[k] = 0, 0
		}
	}
	room := dense.Resize(&f.buffers.room, 2, z.Cols)
	t.tune(evidence{z, d, dense.Row(room, 0), dense.Row(room, 1)}, iterations)
}

// update sets t's step to a Newton step on its coefficients alone, and takes the
// step out of the residual.
func (f *fit) update(t *term, s sums) {
	changes := dense.Resize(&f.buffers.cells, t.coef.Rows, t.size)
	t.freedom, t.absorbed = 0, 0
	for c := range t.coef.Rows {
		coef, step, change := dense.Row(t.coef, c), dense.Row(t.step, c), dense.Row(changes, c)
		slopes, curvatures := dense.Row(s.slopes, c), dense.Row(s.curvatures, c)
		var rise, bend float64
		for k, variance := range t.variances {
			precision := f.noise * f.inflation(t, k) / variance
			slope, inverse := slopes[k]-precision*coef[k], 1/(curvatures[k]+precision)
			step[k] = slope * inverse
			rise += slope * step[k]
			bend += precision * step[k] * step[k]
			t.freedom += curvatures[k] * inverse
			if t.company != nil {
				t.absorbed += curvatures[k] * inverse * (1 + t.company[k])
			}
		}
		f.kronecker.apply(change, step, blas.Trans, t.functions)
		// The functions are only roughly orthogonal under the curvatures, so the length is searched.
		for k, h := range dense.Row(s.cellCurvatures, c) {
			bend += h * change[k] * change[k]
		}
		if bend > 0 {
			floats.Scale(rise/bend, step)
			floats.Scale(rise/bend, change)
		} else {
			clear(change)
		}
	}
	f.spreadCells(t, changes)
}

// sweep takes one Newton step: it updates each term in turn on the quadratic
// model of the loss, and then moves. It returns the fall in the penalised loss.
func (f *fit) sweep(ctx context.Context, tune bool) (float64, error) {
	if tune {
		f.measureNoise()
	}
	copy(f.residual.Data, f.at.slopes.Data)
	for _, t := range f.terms {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		s := f.gather(t)
		if tune && t.kind != constant {
			f.weigh(t, s, sweepIterations)
		}
		f.update(t, s)
	}
	return f.move(), nil
}

// drop removes the terms that do not earn their place.
func (f *fit) drop(useless func(*term) bool) {
	before := len(f.terms)
	f.terms = slices.DeleteFunc(f.terms, func(t *term) bool {
		if t.kind == constant || !useless(t) {
			return false
		}
		effects := dense.Resize(&f.buffers.cells, 1, t.size).Data
		for c := range t.coef.Rows {
			f.kronecker.apply(effects, dense.Row(t.coef, c), blas.Trans, t.functions)
			t.spread(dense.Row(f.at.scores, c), f.ones(len(f.rows)), effects, 0, t.rows())
		}
		return true
	})
	if len(f.terms) == before {
		return
	}
	for _, t := range f.terms {
		clear(t.last.Data)
	}
	clear(f.moved.Data)
	clear(f.fell.Data)
	f.expand(&f.at)
}
