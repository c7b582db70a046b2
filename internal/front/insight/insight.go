// Package insight says more of a prediction than its value: how far off it may be,
// which inputs caused it, and whether the row is like the training rows.
//
// It sees a method only through its predictions of encoded rows, so it serves them all.
package insight

import (
	"context"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
)

// A Kit is what a fit keeps for those answers. A part that the fit could not
// provide is nil or has no rows.
type Kit struct {
	// Background is a few encoded rows that stand for all the training rows.
	Background blas64.General
	// Shares holds the weight of each background row. They add up to 1.
	Shares []float64
	// Novelty gives the p-value of a row of a [Kit.View].
	Novelty   interface{ P(row []float64) float64 }
	Intervals *Intervals

	sparse *sparseKit // in place of Background, if the rows are sparse
}

// Bounds on the training rows that a kit is learned from, which keep its cost apart
// from the size of the table.
const (
	mostRows, leastRows = 2000, 200
	mostCells           = 1 << 20
)

// Learn returns the background and the novelty test of the rows x, which e encoded and
// whose weights may be nil. The time names an input, or none. It also returns
// the [Kit.View] of x, in which no row has seen itself.
func Learn(e *dataset.Encoder, x mat.Matrix, weights []float64, time string, from uint64, be backend.Backend) (k Kit, view *mat.Dense) {
	k, view = LearnBackground(e, x, weights, from)
	k.Novelty, _ = LearnDetector(context.Background(), e, view, time, Small, from, be) // only its context can fail it
	return k, view
}

// LearnBackground is [Learn] without the novelty test.
func LearnBackground(e *dataset.Encoder, x mat.Matrix, weights []float64, from uint64) (k Kit, view *mat.Dense) {
	inputs := viewInputs(e)
	total, _ := x.Dims()
	n := min(mostRows, max(leastRows, mostCells/viewWidth(inputs)))
	rows := seed.Sample(seed.Stream(from, total), total, n)
	wide, isSparse := x.(*sparse.Matrix)
	if isSparse {
		k.sparse, view = learnSparse(e, wide, rows)
	} else {
		view = x.(*mat.Dense)
	}
	sample := dense.Gather(view.RawMatrix(), rows)
	kept := blurred(inputs, sample)
	typical, typicalKept, standFor := sample, kept, []float64(nil)
	if weights != nil {
		rows, standFor = weightedSample(weights, n, seed.Stream(from, total, 1))
		typical = dense.Gather(view.RawMatrix(), rows)
		typicalKept = blurred(inputs, typical)
	}
	picked, shares := chooseBackground(typical, typicalKept, standFor)
	if k.Shares = shares; isSparse {
		k.sparse.keep(wide.Pick(dense.Pick(rows, picked)), dense.Gather(typicalKept, picked))
	} else {
		k.Background = dense.Gather(typicalKept, picked)
	}
	return k, view
}

// View returns encoded rows as Novelty and Intervals take them. Dense rows stay as they
// are, and in sparse ones a few numbers stand for each input that is wide.
func (k Kit) View(x mat.Matrix) *mat.Dense {
	if wide, ok := x.(*sparse.Matrix); ok {
		return k.sparse.view(wide, func(int) int32 { return 0 })
	}
	return x.(*mat.Dense)
}

// PValues returns the novelty of each row of a view.
func (k Kit) PValues(ctx context.Context, view *mat.Dense, be backend.Backend) ([]float64, error) {
	if d, ok := k.Novelty.(*Detector); ok && d.Machine == nil {
		p, err := d.Scores(ctx, view, be)
		for i, score := range p {
			p[i] = d.POfScore(score)
		}
		return p, err
	}
	p := make([]float64, view.RawMatrix().Rows)
	return p, parallel.For(ctx, auto.Or(be).Threads(), len(p), func(_, i int) { p[i] = k.Novelty.P(view.RawRowView(i)) })
}

// HasBackground reports whether the fit kept rows to explain against.
func (k Kit) HasBackground() bool { return k.Background.Rows > 0 || k.sparse != nil }

// A RowExplainer is [Explainer.Explain] for one row of a matrix that an encoder gave.
type RowExplainer func(ctx context.Context, shares []float64, x mat.Matrix, row int, whole float64, predict Predictor) (float64, error)

// Typical returns the background and its weights or, without one, a row of missing cells.
func (k Kit) Typical(e *dataset.Encoder) (rows mat.Matrix, weights []float64) {
	switch {
	case k.sparse != nil:
		return k.sparse.background, k.Shares
	case e.IsSparse():
		zeros := sparse.New(e.Width())
		zeros.Append(sparse.Row{})
		return zeros, equalShares(1)
	case k.Background.Rows == 0:
		return dense.Mat(blank(e)), equalShares(1)
	}
	return dense.Mat(k.Background), k.Shares
}

// Explainer returns an explainer against the [Kit.Typical] rows. It is not safe for concurrent use.
func (k Kit) Explainer(e *dataset.Encoder, budget int) RowExplainer {
	background, weights := k.Typical(e)
	if wide, ok := background.(*sparse.Matrix); ok {
		return newSparseExplainer(e.Inputs(), wide, weights, budget).explain
	}
	explainer := NewExplainer(e.Inputs(), background.(*mat.Dense).RawMatrix(), weights, budget)
	return func(ctx context.Context, shares []float64, x mat.Matrix, row int, whole float64, predict Predictor) (float64, error) {
		return explainer.Explain(ctx, shares, x.(*mat.Dense).RawRowView(row), whole, predict)
	}
}

// blank returns the encoding of a row whose cells are all missing.
func blank(e *dataset.Encoder) blas64.General {
	row, record := dense.New(1, e.Width()), map[string]string{}
	for _, in := range e.Inputs() {
		record[in.Name] = ""
	}
	_ = e.EncodeRecord(row.Data, record, nil) // an empty cell is never refused
	return row
}

// A Predictor appends one number for each encoded row to dst.
type Predictor func(ctx context.Context, dst []float64, x mat.Matrix) ([]float64, error)

func column(dst []float64, x blas64.General, j int) []float64 {
	dst = dst[:0]
	for i := range x.Rows {
		dst = append(dst, x.Data[i*x.Stride+j])
	}
	return dst
}

// copyInput copies the encoded columns of one input.
func copyInput(dst, src []float64, in dataset.Input) {
	copy(dst[in.Offset:][:in.Width], src[in.Offset:])
}
