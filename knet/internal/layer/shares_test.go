package layer

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend_pure"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/knet/internal/columns"
)

var serial = backend_pure.New().WithThreads(1)

// largeNetwork has random layers that are large enough for single precision. They read four columns, and not the fifth.
func largeNetwork(classes int) *Network {
	const points = 1100
	var draws uint64
	random := func(rows, cols int) blas64.General {
		draws++
		return testkit.Normal(draws, rows, cols).RawMatrix()
	}
	free, w := FreeScores(classes), random(5, 3)
	clear(dense.Row(w, 4))
	n := &Network{Output: Output{Gain: 0.1, Offset: make([]float64, classes), Likelihood: likelihood.Multinomial{}}}
	n.scaling = scaling{mean: make([]float64, 5), factor: []float64{1, 2, 1, 0.5, 1}}
	for _, kernel := range []Activation{Gaussian, Matern32} {
		l := &Landmark{Head: Head{Record: Record{Kernel: string(kernel), Sigma: 2}, Input: Scaled, Projection: Projection{W: w}}, Coef: random(points, free)}
		l.SetLandmarks(serial, random(points, 3))
		l.Join(0.7, 0.5, classes)
		n.Layers = append(n.Layers, l)
	}
	l := &Experts{Metric: Metric{[]float64{1, 0, 0.5, 1, 1, 0.2, 0, 1}, random(8, 2), [3]float64{1, 0.7, 0.2}}, Centres: random(3, 8)}
	for j := range 4 {
		l.Codebook = append(l.Codebook, Coder{Input: columns.Input{Column: j, Width: 1}, Knots: []float64{-5, 0, 5}, Table: random(3, 2)})
	}
	l.Places = make([]float32, 4*points)
	for i, row := range dense.Split(random(points, 4)) {
		l.Codebook.Read(l.Places[4*i:], row)
	}
	for range l.Centres.Rows {
		l.Each = append(l.Each, Expert{Members: dense.Span(0, points), Coef: random(points, free), Linear: random(8, free), Bias: random(1, free)})
	}
	l.Prepare(serial)
	l.Join(0.9, 0.5, classes)
	n.Layers = append(n.Layers, l)
	return n
}

func TestFinishedNetworksAnswerAsInTraining(t *testing.T) {
	x := testkit.Normal(99, 50, 5).RawMatrix()
	for classes := 2; classes <= 3; classes++ {
		n := largeNetwork(classes)
		finished := n.On(serial)
		got, want := finished.Answers(serial, x, new(Signals)), n.Answers(serial, x, new(Signals))
		if alone := finished.Answers(serial, dense.Rows(x, 7, 8), new(Signals)); !floats.EqualApprox(got.Data, want.Data, 1e-5) ||
			!floats.EqualApprox(alone.Data, dense.Row(got, 7), 1e-12) {
			t.Errorf("got %v, and alone %v; want %v", dense.Row(got, 7), alone.Data, dense.Row(want, 7))
		}
		n.Old, n.Layers = true, n.Layers[:2]
		if !floats.Equal(n.On(serial).Answers(serial, x, new(Signals)).Data, n.Answers(serial, x, new(Signals)).Data) {
			t.Error("a stored network does not keep its precision")
		}
	}
}

// Between two rows that are close, an input's Shapley value is the mean of what it changes first and last.
func TestSharesOfASmallStep(t *testing.T) {
	logit := func(_ int, p []float64) float64 { return math.Log(p[1] / (1 - p[1])) }
	for classes := 2; classes <= 3; classes++ {
		n := largeNetwork(classes)
		finished := n.On(serial)
		worth := func(row []float64) float64 {
			return logit(0, n.Answers(serial, dense.Of(1, 5, row), new(Signals)).Data)
		}
		for _, from := range dense.Split(testkit.Normal(98, 5, 5).RawMatrix()) {
			to, want := floats.ScaleTo(make([]float64, 5), 1.01, from), make([]float64, 5)
			for j := range want {
				first, last := slices.Clone(from), slices.Clone(to)
				first[j], last[j] = to[j], from[j]
				want[j] = (worth(first) - worth(from) + worth(to) - worth(last)) / 2
			}
			for _, net := range []*Network{n, finished} {
				got := dense.New(1, 6)
				net.Explainer(dense.Of(1, 5, from), []float64{1}, dense.Span(0, 5)).Explain(serial, got, dense.Of(1, 5, to), logit, new(Signals))
				if !(floats.Distance(got.Data[:5], want, 1) < 0.01*floats.Norm(want, 1)) || got.Data[4] != 0 || math.Abs(floats.Sum(got.Data)-worth(to)) > 1e-5 {
					t.Errorf("%d classes: got %v, want %v and %v", classes, got.Data, want, worth(from))
				}
			}
		}
	}
}
