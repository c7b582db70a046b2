package spectral

import (
	"context"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/simd"
)

// scatterRows is the block of [Measure], long enough to pay for a pass over the scatter.
const scatterRows = 4 * blocks.Size

// Moments holds the first and second moments of labelled rows F.
type Moments struct {
	// Centres has the mean of each class as a row.
	Centres blas64.General

	rows    *blocks.Source
	classes *Classes
	mean    []float64
	// scatter is the smaller of FcᵀFc and FcFcᵀ, Fc being F centred. They have the
	// same nonzero eigenvalues. Only the latter comes with Fc, as centred.
	scatter, centred blas64.General
}

// Measure takes the moments of rows in one pass. The mean of the rows must not
// dwarf their spread.
func Measure(ctx context.Context, be backend.Backend, rows *blocks.Source, classes *Classes) (*Moments, error) {
	m := &Moments{rows: rows, classes: classes, mean: make([]float64, rows.Cols)}
	serial, wide := be.WithThreads(1), rows.Rows < rows.Cols
	split := rows.Cols // the sum has FᵀF above this row, and below it the sums of the classes
	var err error
	if wide {
		if m.centred, err = rows.Collect(ctx, be.Threads()); err != nil {
			return nil, err
		}
		rows, split = blocks.Held(m.centred), 0
	}
	total, err := sumRows(ctx, be.Threads(), rows, scatterRows, split+classes.Count(), rows.Cols,
		func(total blas64.General, lo int, block blas64.General) {
			classes.Runs(lo, lo+block.Rows, func(k, from, to int) {
				addRows(dense.Row(total, split+k), dense.Rows(block, from, to))
			})
			if !wide {
				serial.Gram(blas.Trans, 1, block, 1, dense.Rows(total, 0, split))
			}
		})
	if err != nil {
		return nil, err
	}
	m.Centres = dense.Clone(dense.Rows(total, split, total.Rows))
	for k, share := range classes.share {
		floats.Scale(1/classes.size(k), dense.Row(m.Centres, k))
		simd.Axpy(share, dense.Row(m.Centres, k), m.mean)
	}
	if !wide {
		m.scatter = dense.Rows(total, 0, split)
		be.Gram(blas.Trans, -float64(rows.Rows), dense.Of(1, rows.Cols, m.mean), 1, m.scatter)
		return m, nil
	}
	for i := range rows.Rows {
		floats.Sub(dense.Row(m.centred, i), m.mean)
	}
	m.scatter = borrow(rows.Rows, rows.Rows)
	return m, parallel.Abandonable(ctx, func() error {
		be.Gram(blas.NoTrans, 1, m.centred, 0, m.scatter)
		return nil
	})
}

// Release gives up the second moments, after which only Centres may be used.
func (m *Moments) Release() {
	release(m.scatter)
	m.scatter, m.centred = blas64.General{}, blas64.General{}
}

func addRows(sum []float64, a blas64.General) {
	for i := range a.Rows {
		simd.Axpy(1, dense.Row(a, i), sum)
	}
}

// contrasts returns YcᵀF.
func (m *Moments) contrasts() blas64.General {
	b := dense.Clone(m.Centres)
	for k := range b.Rows {
		floats.Sub(dense.Row(b, k), m.mean)
		floats.Scale(m.classes.size(k), dense.Row(b, k))
	}
	return b
}

// noise is the variation that rounding alone can leave in the scatter.
func (m *Moments) noise() float64 {
	return 1e-13 * float64(m.rows.Rows) * simd.Dot(m.mean, m.mean)
}

// Alignment returns H* = ‖YcᵀFc‖² / (‖FcᵀFc‖·‖YcᵀYc‖), which is 0 for constant rows.
func (m *Moments) Alignment() float64 {
	spread := math.Sqrt(simd.Dot(m.scatter.Data, m.scatter.Data))
	if spread <= m.noise() {
		return 0
	}
	// YcᵀYc is n·(Diag(π) − ππᵀ).
	labels := m.classes.purity * (1 + m.classes.purity)
	for _, share := range m.classes.share {
		labels -= 2 * share * share * share
	}
	b := m.contrasts().Data
	return min(1, simd.Dot(b, b)/spread/(float64(m.rows.Rows)*math.Sqrt(labels)))
}

// CosineRatio returns the sum of the rows' inner products between classes over
// that within classes.
func (m *Moments) CosineRatio() float64 {
	var within float64
	for k, share := range m.classes.share {
		within += share * share * simd.Dot(dense.Row(m.Centres, k), dense.Row(m.Centres, k))
	}
	if within == 0 {
		return 0
	}
	return simd.Dot(m.mean, m.mean)/within - 1
}
