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
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
)

// A Kit is what a fit keeps for those answers. A part that the fit could not
// provide is nil or has no rows.
type Kit struct {
	// Background is a few encoded rows that stand for all the training rows.
	Background blas64.General
	Novelty    *Novelty
	Intervals  *Intervals
}

// Bounds on the training rows that a kit is learned from, which keep its cost apart
// from the size of the table.
const (
	mostRows, leastRows = 2000, 200
	mostCells           = 1 << 20
)

// Learn returns the background and the novelty test of the rows x, which e encoded.
func Learn(e *dataset.Encoder, x blas64.General, from uint64, be backend.Backend) Kit {
	n := min(mostRows, max(leastRows, mostCells/x.Cols))
	sample := dense.Gather(x, seed.Sample(seed.Stream(from, x.Rows), x.Rows, n))
	background := dense.Clone(chooseBackground(sample))
	forgetLoneLevels(e, sample, x)
	return Kit{Background: background, Novelty: learnNovelty(e, sample, be)}
}

// Blank returns the encoding of a row whose cells are all missing.
func Blank(e *dataset.Encoder) blas64.General {
	row, record := dense.New(1, e.Width()), map[string]string{}
	for _, in := range e.Inputs() {
		record[in.Name] = ""
	}
	_ = e.EncodeRecord(row.Data, record, nil) // an empty cell is never refused
	return row
}

// A Predictor appends one number for each encoded row to dst.
type Predictor func(ctx context.Context, dst []float64, x *mat.Dense) ([]float64, error)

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
