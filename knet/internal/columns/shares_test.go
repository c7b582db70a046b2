package columns

import (
	"testing"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/combin"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/testkit"
)

func TestSplitsAreShapleyValues(t *testing.T) {
	random := func(rows int) blas64.General { return testkit.Normal(uint64(rows), rows, 2).RawMatrix() }
	m := &Model{intercept: []float64{1, 2}, slopes: random(4), partitions: []partition{
		{0, []float64{0.5, 2.5}, false}, {1, []float64{0, 1, 2}, true}, {2, []float64{0, 3}, true}, {3, []float64{1.5}, false},
	}}
	for j := range 4 {
		m.inputs = append(m.inputs, Input{Column: j, Width: 1, High: 3})
	}
	m.tables = []table{
		{[]int{1}, nil, random(3)}, {[]int{0, 1}, nil, random(9)}, {[]int{0, 2, 3}, nil, random(12)},
		{[]int{0, 1, 2}, &partition{marks: []float64{0, 3, 4, 7, 8, 11, 16}, exact: true}, random(7)},
	}
	x, rng := dense.New(60, 4), seed.Stream(1)
	for i := range x.Data {
		x.Data[i] = float64(rng.IntN(4)) // some have no cell
	}
	players := []int{0, 1, 2, 0}
	p, got := m.Splitter(x, players), make([]float64, 3*2)
	for to := 1; to < x.Rows; to++ {
		want := make([]float64, len(got))
		for _, order := range combin.Permutations(3, 3) {
			mixed, scores := dense.Gather(x, []int{to - 1, to - 1, to - 1, to - 1}), dense.New(4, 2)
			for step, player := range order {
				for j, owner := range players {
					for later := step + 1; owner == player && later < 4; later++ {
						dense.Row(mixed, later)[j] = dense.Row(x, to)[j]
					}
				}
			}
			m.Eval(scores, mixed, new(Scratch))
			steps, turns := make([]float64, len(got)), make([]int, 3)
			for step, player := range order {
				floats.SubTo(steps[2*player:][:2], dense.Row(scores, step+1), dense.Row(scores, step))
				turns[player] = step
			}
			if p.Split(got, to-1, to, turns); !floats.EqualApprox(got, steps, 1e-12) {
				t.Fatalf("in the order %v: got %v, want %v", order, got, steps)
			}
			floats.AddScaled(want, 1.0/6, steps)
		}
		if p.Split(got, to-1, to, nil); !floats.EqualApprox(got, want, 1e-12) {
			t.Fatalf("from %v to %v: got %v, want %v", dense.Row(x, to-1), dense.Row(x, to), got, want)
		}
	}
}
