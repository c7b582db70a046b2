package loop_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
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
	"github.com/kernelnet/kernelnet/knet/internal/stage/joint"
	"github.com/kernelnet/kernelnet/knet/internal/stage/projection"
)

func run(t *testing.T, p loop.Problem) *loop.State {
	t.Helper()
	p.Settings = loop.Settings{Effort: 2, Backend: auto.Or(nil).WithThreads(1), Progress: func(string, int, int) {}}
	effects := new(column.Stage)
	s, err := loop.Run(t.Context(), p, effects, joint.Stage{Of: effects}, projection.Stage{After: effects})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func problem(x *mat.Dense, targets *judge.Targets, read ...int) loop.Problem {
	p := loop.Problem{X: blocks.Held(x.RawMatrix()), Targets: targets}
	for _, j := range read {
		p.Inputs = append(p.Inputs, columns.Input{Column: j, Width: 1})
	}
	return p
}

func numbers(t *testing.T, y []float64) *judge.Targets {
	t.Helper()
	targets, err := judge.Numbers(t.Context(), y, slices.Repeat([]float64{1}, len(y)))
	if err != nil {
		t.Fatal(err)
	}
	return targets
}

func answer(s *loop.State, row ...float64) float64 {
	return s.Network.Answers(s.Serial, dense.Of(1, len(row), row), new(layer.Signals)).Data[0]
}

// Counts with an exposure need nothing but their likelihood and an offset.
func TestAnyLikelihoodServesWithAnOffset(t *testing.T) {
	const n = 600
	x, rng, y, exposures := testkit.Normal(1, n, 2), seed.Stream(2), make([]float64, n), dense.New(n, 1)
	rate := func(a, b float64) float64 { return 5 * math.Exp(math.Sin(a+b)) }
	for i := range y {
		exposures.Data[i] = x.At(i, 0) // a model without the offset would take this for an effect
		y[i] = distuv.Poisson{Lambda: rate(x.At(i, 0), x.At(i, 1)) * math.Exp(exposures.Data[i]), Src: rng}.Rand()
	}
	s := run(t, problem(x, judge.Under(likelihood.Poisson{}, y, slices.Repeat([]float64{1}, n)).After(exposures), 0, 1))
	for _, row := range [][]float64{{1, 0.5}, {0, 0}, {-0.5, -0.5}, {1, -1}} {
		if got, want := answer(s, row...), rate(row[0], row[1]); math.Abs(got/want-1) > 0.2 {
			t.Errorf("the rate at %v is %.2f, want %.2f", row, got, want)
		}
	}
}

func TestOnlyTheGivenInputsAreRead(t *testing.T) {
	x, y := testkit.Normal(1, 200, 2), make([]float64, 200)
	for i := range y {
		y[i] = x.At(i, 0) + x.At(i, 1)
	}
	s := run(t, problem(x, numbers(t, y), 1))
	if a, b, c := answer(s, -1, 1), answer(s, 1, 1), answer(s, 1, -1); a != b || math.Abs(b-c-2) > 0.5 {
		t.Errorf("the answers are %v, %v and %v", a, b, c)
	}
}

// The inputs only tell the groups apart, and the groups' targets are noise.
func TestWholeGroupsShowNoSignalInTheirNames(t *testing.T) {
	for _, n := range []int{600, 2100} {
		groups, x, y := make([]int, n), mat.NewDense(n, 2, nil), make([]float64, n)
		own, noise := testkit.Normal(1, n/10, 3), testkit.Normal(2, n, 1)
		for i := range y {
			groups[i] = i / 10
			x.SetRow(i, own.RawRowView(i / 10)[:2])
			y[i] = own.At(i/10, 2) + 0.1*noise.At(i, 0)
		}
		p := problem(x, numbers(t, y), 0, 1)
		p.Keys.Groups, p.Split = groups, split.Grouped
		layers := run(t, p).Network.Layers
		if score := layers[len(layers)-1].About().Record.Score; score > 0.15 {
			t.Errorf("%d rows: the held-out R² is %.2f", n, score)
		}
	}
}
