package gp

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// With a landmark at each distinct row, the sparse process is the exact one.
func TestSparseProcessIsExactOnEnoughLandmarks(t *testing.T) {
	c, x, test := readPeers(t)
	var twice mat.Dense
	twice.Stack(x, x)
	y := slices.Concat(c.Y, mapSlice(c.Y, func(v float64) float64 { return v + math.Sin(99*v)/3 }))
	k := kernel("3*matern32(sigma=1.5)")
	for name, o := range map[string]Options{
		"plain":   {Kernel: k, Noise: 0.2},
		"noise":   {Kernel: k},
		"trend":   {Kernel: k, Noise: 0.2, Trend: &Trend{Linear: true}},
		"spline":  {Kernel: kernelmat.ThinPlate{}, Noise: 0.2},
		"classes": {Kernel: k, Classify: true},
	} {
		y, tolerance := y, 1e-4
		if o.FixKernel = true; o.Classify {
			y = slices.Repeat(c.Classes, 2)
		}
		exact := must(Fit(t.Context(), &twice, y, &o))
		o.Landmarks = 99
		sparse := reloaded(Fit(t.Context(), &twice, y, &o))
		got, want := must(sparse.Joint(t.Context(), test, 0)), must(exact.Joint(t.Context(), test, 0))
		wantClose(t, name+" means", got.Mean, want.Mean, tolerance)
		wantClose(t, name+" covariance", mat.DenseCopyOf(got.Covariance).RawMatrix().Data,
			mat.DenseCopyOf(want.Covariance).RawMatrix().Data, tolerance)
		wantClose(t, name+" sd", must(sparse.Posterior(t.Context(), test)).NoisySD,
			must(exact.Posterior(t.Context(), test)).NoisySD, tolerance)
		wantClose(t, name+" bound", []float64{sparse.Summary().LogLikelihood}, []float64{exact.Summary().LogLikelihood},
			tolerance)
	}
}

func TestBoundIsTheTextbookFormula(t *testing.T) {
	x, y := wave(1, 40, 2, 0.3)
	k := kernel("2*gaussian(sigma=1)")
	m := must(Fit(t.Context(), x, y, &Options{Kernel: k, FixKernel: true, ZeroMean: true, Landmarks: 12}))
	z := testkit.Matrix(m.support.Samples)
	cross := must(kernelmat.CrossGram(t.Context(), k, z, x, nil))
	var solved, q mat.Dense
	must(0, solved.Solve(must(kernelmat.Gram(t.Context(), k, z, nil)), cross))
	q.Mul(cross.T(), &solved)
	bound := func(noise float64) float64 {
		covariance := mat.NewSymDense(40, slices.Clone(q.RawMatrix().Data))
		for i := range 40 {
			covariance.SetSym(i, i, q.At(i, i)+noise)
		}
		normal, _ := distmv.NewNormal(make([]float64, 40), covariance, nil)
		return normal.LogProb(y) - (2*40-mat.Trace(&q))/(2*noise)
	}
	low, high := 0.01, 10.0
	for high-low > 1e-5 { // a ternary search for the peak
		if third := (high - low) / 3; bound(low+third) < bound(high-third) {
			low += third
		} else {
			high -= third
		}
	}
	wantClose(t, "highest bound", []float64{m.Summary().LogLikelihood}, []float64{bound(low)}, 1e-6)
}

// With few landmarks, the noise that maximises the bound is several times the true one.
func TestFewLandmarksDoNotInflateTheNoise(t *testing.T) {
	x, y := wave(1, 1000, 2, 0.1)
	o := &Options{Kernel: kernel("gaussian(sigma=1)"), FixKernel: true, Landmarks: 20, TuningRows: 200}
	m := must(Fit(t.Context(), x, y, o))
	if noise := m.Summary().Noise; noise < 0.007 || noise > 0.014 {
		t.Errorf("the noise is %v, want about 0.01", noise)
	}
}

func TestAProcessTooLargeBecomesSparse(t *testing.T) {
	x, y := wave(1, 3000, 1, 0.2)
	test, fresh := wave(2, 1000, 1, 0.2)
	m := must(Fit(t.Context(), x, y, &Options{MaxMemory: 8 << 20, TuningRows: 200}))
	p := must(m.Posterior(t.Context(), test))
	z := floats.DivTo(make([]float64, 1000), floats.SubTo(fresh, fresh, p.Mean), p.NoisySD)
	if spread := stat.StdDev(z, nil); m.Summary().Landmarks == 0 || math.Abs(spread-1) > 0.07 ||
		stat.Mean(p.NoisySD, nil) > 0.22 {
		t.Errorf("%+v: the standardised errors spread by %v", m.Summary(), spread)
	}
}
