package projection

import (
	"context"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/knet/internal/columns"
	"github.com/kernelnet/kernelnet/knet/internal/judge"
	"github.com/kernelnet/kernelnet/knet/internal/loop"
)

// sizing is a stage that only keeps the plan.
type sizing struct {
	fit
	folds int
}

func (z *sizing) Propose(_ context.Context, s *loop.State) error {
	z.fit = fit{State: s, plan: efforts[s.Effort], held: s.Judge.Rows}
	z.folds = z.size()
	return nil
}

func sized(t *testing.T, rows, width, classes int, limit int64) *sizing {
	t.Helper()
	z, x := new(sizing), blocks.New(rows, width, func(dst blas64.General, _ int) { dense.Copy(dst, dense.New(dst.Rows, width)) })
	_, err := loop.Run(t.Context(), loop.Problem{
		X: x, Inputs: []columns.Input{{Width: 1}}, Bytes: x.Bytes(), Settings: loop.Settings{Backend: auto.Or(nil), Effort: 3, MaxMemory: limit},
		Targets: judge.Classes(slices.Repeat(dense.Span(0, classes), rows/classes), classes, slices.Repeat([]float64{1}, rows)),
	}, z)
	if err != nil {
		t.Fatal(err)
	}
	return z
}

func TestPlanOfAWideTableYieldsToTheLimit(t *testing.T) {
	const rows, width, limit = 4000, 5000, 320 << 20
	p, left := sized(t, rows, width, 2, limit), limit-memory.Floats(rows, width)
	copies, steps := 2*memory.Floats(len(p.Sample), width), memory.Floats(width, p.rotatedWidth*p.folds*p.steps)
	if copies > left || steps > left {
		t.Errorf("the sample takes %s and the steps %s, of %s", memory.Format(copies), memory.Format(steps), memory.Format(left))
	}
}

func TestPlanOfManyClassesYieldsToTheLimit(t *testing.T) {
	const classes, limit = 50, 128 << 20
	p := sized(t, 100_000, 4, classes, limit)
	if scores := memory.Floats(p.folds*p.foldRows, classes*4*p.steps); scores > limit/2 {
		t.Errorf("the search's scores take %s", memory.Format(scores))
	}
}
