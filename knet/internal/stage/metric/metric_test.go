package metric

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
	"github.com/kernelnet/kernelnet/internal/engine/split"
	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/knet/internal/columns"
	"github.com/kernelnet/kernelnet/knet/internal/judge"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
	"github.com/kernelnet/kernelnet/knet/internal/loop"
	"github.com/kernelnet/kernelnet/knet/internal/stage/column"
)

func ones(n int) []float64 { return slices.Repeat([]float64{1}, n) }

func TestGradientIsThatOfTheObjective(t *testing.T) {
	const n = 110 // over two strips
	codes, y := testkit.Normal(1, n, 4).RawMatrix(), testkit.Normal(2, n, 1).RawMatrix().Data
	f := &fit{
		State:  &loop.State{Serial: auto.Default().WithThreads(1)},
		design: design{owners: []int{0, 0, 1, 2}, roles: []role{amount, rank, flag, amount}, inputs: 3},
		loss:   &likelihood.Rows{Likelihood: likelihood.Gaussian{}, Y: y, Weights: ones(n), Start: []float64{0}},

		leftOut: 0.4,
	}
	at, rng := f.start(1, 0.3, seed.Stream(3)), seed.Stream(4)
	at[stretchOfAll][0] = 0.5 // so that no pair is within the rounded corner
	for _, group := range at {
		for k := range group {
			group[k] += 0.3 * rng.NormFloat64()
		}
	}
	evidence := func() float64 {
		k, c := f.kernel(at, 1), mat.NewSymDense(n, nil)
		b := k.batch(f.Serial, codes)
		for i := range n {
			for j := range i + 1 {
				r := floats.Distance(dense.Row(b.points, i), dense.Row(b.points, j), 2)
				a := at[amplitudes]
				matern := (math.Exp(a[0]) + math.Exp(a[1])*(1+r) + math.Exp(a[2])*(1+r+r*r/3)) * math.Exp(-r)
				c.SetSym(i, j, 1+matern+floats.Dot(dense.Row(b.weighted, i), dense.Row(b.weighted, j)))
			}
			c.SetSym(i, i, c.At(i, i)+k.noise)
		}
		law, _ := distmv.NewNormal(make([]float64, n), c, nil)
		objective := (1 - f.leftOut) * law.LogProb(y)
		for i := range n { // p(yᵢ | the rest) = p(y)/p(the rest)
			others := slices.Delete(dense.Span(0, n), i, i+1)
			rest, _ := law.MarginalNormal(others, nil)
			objective += f.leftOut * (law.LogProb(y) - rest.LogProb(dense.Pick(y, others)))
		}
		return objective
	}
	s := sites{dense.Span(0, n), slices.Repeat([]site{{precision: 1, freedom: 1}}, n), dense.Of(n, 1, slices.Clone(y))}
	gradient, err := f.newWorkspace(n).differentiate(t.Context(), at, f.kernel(at, 1), codes, s, 0)
	if err != nil {
		t.Fatal(err)
	}
	for g, group := range at {
		const h = 1e-5
		k := len(group) - 1
		group[k] += h
		above := evidence()
		group[k] -= 2 * h
		want := (above - evidence()) / (2 * h)
		if group[k] += h; math.Abs(gradient[g][k]-want) > 1e-4*(1+math.Abs(want)) {
			t.Errorf("group %d: the gradient is %v, and differences give %v", g, gradient[g][k], want)
		}
	}
}

func TestASiteMatchesTheMomentsOfItsRow(t *testing.T) {
	m := newMatcher(&likelihood.Rows{Likelihood: likelihood.Logistic{}, Y: []float64{1}, Weights: ones(1), Start: []float64{0}})
	for _, prior := range []distuv.Normal{{Mu: 0, Sigma: 1}, {Mu: -2, Sigma: 2}, {Mu: 3, Sigma: 3}} {
		moment := func(power float64) float64 {
			return quad.Fixed(func(s float64) float64 { return math.Pow(s, power) * prior.Prob(s) / (1 + math.Exp(-s)) }, -30, 30, 400, nil, 0)
		}
		wantMean := moment(1) / moment(0)
		wantVariance := moment(2)/moment(0) - wantMean*wantMean
		m.mean[0] = prior.Mu
		s := m.match(0, prior.Variance())
		variance := 1 / (1/prior.Variance() + s.precision)
		mean := variance * (prior.Mu/prior.Variance() + s.precision*m.at[0])
		if math.Abs(mean-wantMean) > 0.02 || math.Abs(variance/wantVariance-1) > 0.02 {
			t.Errorf("from %+v, the mean and variance are %.3f and %.3f, want %.3f and %.3f", prior, mean, variance, wantMean, wantVariance)
		}
	}
}

// ripples returns rows of three numbers, and a function of the first two.
func ripples(from uint64, n int) (x blas64.General, scores []float64) {
	x = testkit.Normal(from, n, 3).RawMatrix()
	for _, row := range dense.Split(x) {
		scores = append(scores, math.Sin(2*(row[0]+row[1]))+row[0]/2)
	}
	return x, scores
}

// fitted returns the network that the stage makes alone, after it has been saved and loaded.
func fitted(t *testing.T, x blas64.General, targets *judge.Targets, threads int) *layer.Network {
	t.Helper()
	p := loop.Problem{
		X: blocks.Held(x), Targets: targets, Inputs: []columns.Input{{Column: 0, Width: 1}, {Column: 1, Width: 1}, {Column: 2, Width: 1}},
		Settings: loop.Settings{Effort: 2, MaxMemory: 1 << 30, Backend: auto.Default().WithThreads(threads), Progress: func(string, int, int) {}},
	}
	s, err := loop.Run(t.Context(), p, Stage{After: new(column.Stage)})
	if err != nil {
		t.Fatal(err)
	}
	s.Network.ColumnWeights = ones(x.Cols)
	saved, err := s.Network.Marshal()
	if err != nil {
		t.Fatal(err)
	}
	n, err := layer.Unmarshal(saved, s.Serial)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func scoresOf(n *layer.Network, x blas64.General) []float64 {
	scores := dense.New(x.Rows, 1)
	n.Scores(auto.Default().WithThreads(1), blocks.Held(x)).Read(scores, 0)
	floats.AddConst(n.Output.Offset[0], scores.Data)
	return scores.Data
}

func TestExpertsShareALargeTable(t *testing.T) {
	x, y := ripples(1, 3500)
	floats.AddScaled(y, 0.1, testkit.Normal(3, len(y), 1).RawMatrix().Data)
	test, want := ripples(2, 200)
	n := fitted(t, x, judge.Standardised(y, ones(len(y)), 0, 1), 1)
	got := scoresOf(n, test)
	if experts := len(n.Layers[0].(*layer.Experts).Each); experts < 2 {
		t.Errorf("there is %d expert", experts)
	}
	if miss := floats.Distance(got, want, 2) / math.Sqrt(200); miss > 0.06 {
		t.Errorf("the function is missed by %.3f, under a noise of 0.1", miss)
	}
	if other := scoresOf(fitted(t, x, judge.Standardised(y, ones(len(y)), 0, 1), 3), test); !floats.EqualApprox(got, other, 1e-8) {
		t.Error("three threads give another model")
	}
	be, signals, row := auto.Default().WithThreads(1), new(layer.Signals), dense.Rows(test, 7, 8)
	if alone := n.Answers(be, row, signals).Data[0]; math.Abs(alone-got[7]) > 1e-9 {
		t.Errorf("a row gets %v alone, and %v among others", alone, got[7])
	}
}

func TestCountsAreFittedBeyondTheirOffsets(t *testing.T) {
	x, logs := ripples(1, 400)
	offsets, counts := testkit.Normal(3, 400, 1).RawMatrix(), make([]float64, 400)
	for i := range counts {
		counts[i] = distuv.Poisson{Lambda: 20 * math.Exp(logs[i]+offsets.Data[i]), Src: seed.Stream(4, i)}.Rand()
	}
	test, want := ripples(2, 200)
	floats.AddConst(math.Log(20), want)
	got := scoresOf(fitted(t, x, judge.Under(likelihood.Poisson{}, counts, ones(400)).After(offsets), 1), test)
	if miss := floats.Distance(got, want, 2) / math.Sqrt(200); miss > 0.25 {
		t.Errorf("the log rate, whose deviation is 0.9, is missed by %.3f", miss)
	}
}

func TestAnOutclassedClassifierNeedsAProvenGain(t *testing.T) {
	const n = 100
	class := slices.Repeat([]int{0, 1}, n/2)
	j := judge.New(judge.Classes(class, 2, ones(n)), dense.Span(0, n), 1)
	j.Loss = 0.1
	f := &fit{State: &loop.State{Trials: make([]loop.Fold, 5)}}
	f.Split = split.Shuffled
	noGain := judge.Mix{Share: evenShare, Loss: j.Loss, Merit: j.Loss}
	for loss, want := range map[float64]bool{0.12: true, 0.3: false} {
		if got := f.wanted(j, judge.Mix{Loss: loss}, noGain, true); got != want {
			t.Errorf("a layer of loss %v beside %v: wanted is %v", loss, j.Loss, got)
		}
	}
}
