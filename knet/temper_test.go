package knet_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/knet"
)

func TestFewRowsGiveNoCertainty(t *testing.T) {
	for from := range uint64(60) {
		rows, classes := 3+int(from%10), 2+int(from/50)
		x, labels := testkit.Normal(from, rows, 4), make([]int, rows)
		for i := range labels {
			labels[i] = i % classes
			x.Set(i, 0, x.At(i, 0)+float64(labels[i])*float64(from%7))
		}
		m, err := knet.Fit(t.Context(), x, labels, nil)
		if err != nil {
			t.Fatal(err)
		}
		p, err := m.Probabilities(t.Context(), x)
		if err != nil {
			t.Fatal(err)
		}
		if least := mat.Min(p); !(least >= math.Ldexp(1, -rows-1)/float64(classes)) {
			t.Errorf("seed %d: %d rows give a probability of %v", from, rows, least)
		}
	}
}
