package projection

import (
	"context"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/ridge"
	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/knet/internal/columns"
	"github.com/kernelnet/kernelnet/knet/internal/judge"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
	"github.com/kernelnet/kernelnet/knet/internal/loop"
)

type stageFunc func(s *loop.State) error

func (f stageFunc) Propose(_ context.Context, s *loop.State) error { return f(s) }

// halves returns rows whose class is nearly the sign of their first column.
func halves(from uint64, n, width int) (x blas64.General, labels []int) {
	x, labels = testkit.Normal(from, n, width).RawMatrix(), make([]int, n)
	for i, noise := range testkit.Normal(from+1, n, 1).RawMatrix().Data {
		if dense.Row(x, i)[0]+noise/10 > 0 {
			labels[i] = 1
		}
	}
	return x, labels
}

// Most rows are easy here, so thinning alone would leave no more than there are landmarks.
func TestHeldRowsDoNotSpoilAFitOnManyLandmarks(t *testing.T) {
	const rows, width, landmarks = 2100, 40, 1200
	x, labels := halves(1, rows, width)
	test, truth := halves(3, 2000, width)
	p := loop.Problem{
		X: blocks.Held(x), Targets: judge.Classes(labels, 2, slices.Repeat([]float64{1}, rows)),
		Settings: loop.Settings{Effort: 2, MaxMemory: 1 << 30, Backend: auto.Default(), Progress: func(string, int, int) {}},
	}
	for j := range width {
		p.Inputs = append(p.Inputs, columns.Input{Column: j, Width: 1})
	}
	l := &layer.Landmark{Head: layer.Head{
		Record: layer.Record{Kernel: string(layer.Gaussian)}, Input: layer.Scaled, Projection: layer.Identity(width),
	}}
	mistakes := func() (count float64) {
		scores := dense.New(len(truth), 1)
		ridge.Scores(p.Backend, l.Features(blocks.Held(test)), l.Coef).Read(scores, 0)
		for i, score := range scores.Data {
			if score > 0 != (truth[i] == 1) {
				count++
			}
		}
		return count
	}
	var exact float64
	_, err := loop.Run(t.Context(), p, stageFunc(func(s *loop.State) error {
		n, faint := &fit{State: s, pool: s.Trials[0].Train, held: s.Trials[0].Held, spread: 9}, setting{sigma: 1, lambda: 1e-5}
		if _, _, err := n.fitExact(t.Context(), l, faint, dense.Span(0, rows), nil); err != nil {
			return err
		}
		exact = mistakes()
		r, err := n.fitRound(t.Context(), l, faint, n.pool, landmarks, false)
		if err != nil {
			return err
		}
		return n.finish(t.Context(), r)
	}))
	if err != nil {
		t.Fatal(err)
	}
	if got := mistakes(); got > 1.15*exact {
		t.Errorf("the layer makes %v mistakes, and an exact fit %v", got, exact)
	}
}
