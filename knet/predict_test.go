package knet

import (
	"errors"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
)

func TestOverflowInALoadedModelIsAnError(t *testing.T) {
	x, labels := drawn(1, 40, 5, ringOf)
	for _, method := range []Method{RidgeWeighted, Paper} {
		altered := fitted(t, x, labels, &Options{Method: method, Depth: 1})
		var coef []float64
		switch l := altered.net.Layers[0].(type) {
		case *layer.Fourier:
			coef = l.Coef.Data
		case *layer.Landmark:
			coef = l.Coef.Data
		case *layer.Column:
			l.Gain = 1e300
		}
		for i := range coef {
			coef[i] = 1e300
		}
		altered.net.Output.Gain = math.MaxFloat64
		saved, err := altered.MarshalBinary()
		var m Model
		if err := errors.Join(err, m.UnmarshalBinary(saved)); err != nil {
			t.Fatal(err)
		}
		_, probabilities := m.Probabilities(t.Context(), x)
		_, classify := m.Classify(t.Context(), x)
		_, classifyRow := m.ClassifyRow(x.RawRowView(0))
		for i, err := range []error{probabilities, classify, classifyRow, m.ProbabilitiesRow(make([]float64, 3), x.RawRowView(0))} {
			if !errors.Is(err, fault.ErrNumerical) {
				t.Errorf("%s, call %d: error = %v", method, i, err)
			}
		}
	}
}

func TestEmptyModelIsRefused(t *testing.T) {
	var m Model
	x, _ := drawn(1, 2, 5, ringOf)
	_, classify := m.Classify(t.Context(), x)
	_, transform := m.Transform(t.Context(), x)
	_, marshal := m.MarshalBinary()
	for i, err := range []error{classify, transform, marshal} {
		if !errors.Is(err, fault.ErrInput) {
			t.Errorf("call %d: error = %v", i, err)
		}
	}
}

func TestOutputCountsAgainstTheLimitOfTheFit(t *testing.T) {
	x, labels := drawn(1, 40, 5, ringOf)
	m := fitted(t, x, labels, &Options{MaxMemory: 4 << 20})
	if _, err := m.Probabilities(t.Context(), mat.NewDense(70_000, 5, nil)); !errors.Is(err, fault.ErrMemory) {
		t.Errorf("4.3 MiB of rows and probabilities under a limit of 4 MiB: error = %v", err)
	}
}
