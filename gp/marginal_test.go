package gp

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/kernelmat"
)

func TestLogLikelihoodOfTwoPoints(t *testing.T) {
	byFormula := func(p [3]float64) float64 { // a variance, a bandwidth and a noise
		a, b := p[0]+p[2], p[0]*math.Exp(-1/(2*p[1]*p[1]))
		return -(a*(1+4)-2*b*2)/(a*a-b*b)/2 - math.Log(a*a-b*b)/2 - math.Log(2*math.Pi)
	}
	at := [3]float64{3, 0.8, 0.5}
	kernel := kernelmat.Scaled[[]float64]{Factor: at[0], Kernel: kernelmat.Gaussian{Sigma: at[1]}}
	value, slopes, err := LogLikelihood(t.Context(), mat.NewDense(2, 1, []float64{0, 1}), []float64{1, 2},
		&Options{Kernel: kernel, Noise: at[2], ZeroMean: true})
	if err != nil || math.Abs(value-byFormula(at)) > 1e-12 || len(slopes) != len(at) {
		t.Fatalf("got %v, %v, %v; want %v", value, slopes, err, byFormula(at))
	}
	const step = 1e-7
	for i, got := range slopes {
		moved := at
		moved[i] *= math.Exp(step)
		if want := (byFormula(moved) - byFormula(at)) / step; math.Abs(got-want) > 1e-5 {
			t.Errorf("slope %d is %v, want %v", i, got, want)
		}
	}
}
