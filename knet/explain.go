package knet

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
)

// Affordable tells the package kernelnet how many predictions the explanation of a row may take, for
// it to be as quick as one of boosted trees. It is 0 if [Model.Shares] is about as precise.
func (m *Model) Affordable() int { return m.net.Affordable() }

// Shares tells the package kernelnet what each input adds to the worth of each row's answer. A last column holds
// the mean worth over the weighted background. The inputs begin at the ascending offsets, and progress is told
// of the rows that are done. The result is nil if m can be explained only by its predictions.
func (m *Model) Shares(ctx context.Context, x, background mat.Matrix, weights []float64, offsets []int,
	worth func(row int, answer []float64) float64, progress func(done int),
) (*mat.Dense, error) {
	rows, err := m.net.Check(x)
	starts, errStarts := m.net.Raw(ctx, 1, background)
	if err := cmp.Or(err, errStarts); err != nil {
		return nil, err
	}
	e, threads := m.net.Explainer(starts, weights, offsets), m.be.Threads()
	if e == nil {
		return nil, nil
	}
	shares, size := dense.New(rows.Count, len(offsets)+1), min(e.Block(), (rows.Count+threads-1)/threads)
	return dense.Mat(shares), parallel.Blocks(ctx, threads, rows.Count, size, func(worker, lo, hi int) {
		s := layer.Borrow()
		defer s.Release()
		own := func(row int, answer []float64) float64 { return worth(lo+row, answer) }
		if e.Explain(m.serial, dense.Rows(shares, lo, hi), m.net.Read(rows, lo, hi, s), own, s); worker == 0 {
			progress(hi)
		}
	})
}
