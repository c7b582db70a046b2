package layer

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend_pure"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
	"github.com/kernelnet/kernelnet/internal/testkit/onnxrun"
	"github.com/kernelnet/kernelnet/knet/internal/columns"
)

func TestEveryKindOfLayerHasAnONNXGraph(t *testing.T) {
	for kind, load := range loaders {
		if _, ok := load(savedLayer{Record: Record{Kind: kind}}, new(container.Reader), 1).(exported); !ok {
			t.Errorf("a layer of the kind %q has no method graph, so a model with one cannot be exported", kind)
		}
	}
}

// These layers are put together here, since only a large or an odd table would give them.
func TestONNXOfRareLayers(t *testing.T) {
	runtime, rng, be := onnxrun.Start(t), seed.Stream(1), backend_pure.New().WithThreads(1)
	random := func(rows, cols int) blas64.General {
		a := dense.New(rows, cols)
		for i := range a.Data {
			a.Data[i] = rng.NormFloat64()
		}
		return a
	}
	x := random(3000, 2)
	for i, row := range dense.Split(x) {
		row[1] = float64(i%5 - 1)
	}
	odd := []float64{0, math.Copysign(0, -1), 1e-42, -1e-46, 1 - 1e-9, 2, -0.1, 3e38, 1e100, -1e100}
	for i, v := range odd {
		dense.Row(x, i)[0] = v
	}

	experts := &Experts{
		Codebook: Codebook{
			{Input: columns.Input{Width: 1}, Knots: []float64{-1, 0, 2}, Table: random(3, 2)},
			{
				Input:  columns.Input{Column: 1, Width: 1, Category: true},
				Levels: []float64{0, 2}, Values: []float64{0.3, 1, 0}, Knots: []float64{0, 1}, Table: random(2, 1),
			},
		},
		Metric: Metric{[]float64{1, 0, 2}, random(3, 1), [3]float64{1, 0.7, 0.2}}, Centres: random(5, 3), Places: make([]float32, 2*200),
	}
	dense.Row(experts.Centres, 2)[0] = 100 // so that no row is this expert's
	for i := range 200 {
		experts.Codebook.Read(experts.Places[2*i:], dense.Row(x, i))
	}
	for k := range experts.Centres.Rows {
		experts.Each = append(experts.Each, Expert{Members: dense.Span(10*k, 150), Coef: random(150-10*k, 1), Linear: random(3, 1), Bias: random(1, 1)})
	}
	experts.Prepare(be)
	linked := *experts
	linked.Link, linked.Gain = Link{Unit: 2, Limit: 1.5}, 0.5

	recall := &Recall{Head: Head{Projection: Identity(2)}, Effects: random(100, 1)}
	for i := range recall.Effects.Rows {
		recall.Keys = append(recall.Keys, recall.Key(dense.Row(x, i)))
	}
	slices.Sort(recall.Keys)

	for name, l := range map[string]Layer{"experts": experts, "linked experts": &linked, "recall": recall, "sum": &Sum{Head{Projection: Projection{W: random(2, 1)}}}} {
		n := &Network{Layers: []Layer{l}, Output: Output{Gain: 1, Offset: []float64{0}, Likelihood: likelihood.Gaussian{}}}
		n.scaling = scaling{mean: []float64{0, 0}, factor: []float64{1, 1}}
		if got, want := runtime.Eval(t, x, n.Graph), n.Answers(be, x, new(Signals)).Data; !floats.EqualApprox(got, want, 1e-6) {
			t.Errorf("%s: got %v, want %v", name, got[:len(odd)], want[:len(odd)])
		}
	}
}
