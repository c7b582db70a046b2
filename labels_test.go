package kernelnet_test

import (
	"bytes"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

func TestEachLabelIsFittedToTheRowsThatHaveIt(t *testing.T) {
	loans := changed(must(dataset.Builtin("credit")).Rows(dense.Span(0, 300)), "debt", func(row int, v float64) float64 {
		return []float64{math.NaN(), v}[min(row%3, 1)]
	})
	sideBySide := &kernelnet.Options{Effort: 1, MaxMemory: 8 << 30, Backend: auto.Default().WithThreads(2)}
	var m *kernelnet.Model
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for cores, threadsEach := range map[int]int{2: 2, 4: 1} { // the two threads are all the cores, or are divided
		runtime.GOMAXPROCS(cores)
		m = reloaded(t, must(kernelnet.FitLabels(t.Context(), loans, []string{"debt", "status"}, sideBySide)))
		for k, want := range []struct {
			label, other string
			rows         int
		}{{"debt", "status", 200}, {"status", "debt", 300}} {
			part := m.Parts()[k]
			alone := must(kernelnet.Fit(t.Context(), loans, &kernelnet.Options{
				Effort: 1, Label: want.label, Ignore: []string{want.other}, Backend: auto.Default().WithThreads(threadsEach),
			}))
			if s := part.Summary(); s.Rows != want.rows || slices.Contains(s.Columns, want.other) || !bytes.Equal(marshal(t, part), marshal(t, alone)) {
				t.Errorf("the model of %s is %+v", want.label, s)
			}
			if rows := must(part.Evaluate(t.Context(), loans, "")).Rows; rows != want.rows {
				t.Errorf("%s is scored on %d rows", want.label, rows)
			}
		}
	}
	_, err := m.Predict(t.Context(), loans, nil)
	wantError(t, err, fault.ErrInput, "one of its Parts")
	_, err = kernelnet.Join(m, m.Parts()[0])
	wantError(t, err, fault.ErrOption, "given twice")
}
