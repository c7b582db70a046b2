package knet

import (
	"testing"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/memory"
)

func TestPlanOfAWideTableYieldsToTheLimit(t *testing.T) {
	const rows, columns, limit = 4000, 5000, 320 << 20
	p, err := newPlan(size{rows, columns, columns, 2, memory.Floats(rows, columns)}, &Options{Backend: auto.Or(nil), Effort: defaultEffort, MaxMemory: limit})
	if err != nil {
		t.Fatal(err)
	}
	left := limit - memory.Floats(rows, columns)
	sample, steps := 2*memory.Floats(p.sampleRows, columns), memory.Floats(columns, p.rotatedWidth*p.folds*p.steps)
	if sample > left || steps > left {
		t.Errorf("the sample takes %s and the steps %s, of %s", memory.Format(sample), memory.Format(steps), memory.Format(left))
	}
}

func TestPlanOfManyClassesYieldsToTheLimit(t *testing.T) {
	const rows, columns, classes, limit = 100_000, 4, 50, 128 << 20
	p, err := newPlan(size{rows, columns, columns, classes, memory.Floats(rows, columns)}, &Options{Backend: auto.Or(nil), Effort: defaultEffort, MaxMemory: limit})
	if err != nil {
		t.Fatal(err)
	}
	if scores := memory.Floats(p.folds*p.foldRows, classes*4*p.steps); scores > limit/2 {
		t.Errorf("the search's scores take %s", memory.Format(scores))
	}
}
