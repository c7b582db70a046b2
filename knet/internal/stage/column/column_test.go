package column

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/knet/internal/columns"
	"github.com/kernelnet/kernelnet/knet/internal/judge"
	"github.com/kernelnet/kernelnet/knet/internal/loop"
)

// The folds differ in their few large targets, so their geometric mean is too low.
func TestEffectsThatMultiplyAddUpToTheTargets(t *testing.T) {
	const rows = 1000
	multiplied := false
	for from := range uint64(5) {
		x, y, rng := dense.New(rows, 2), make([]float64, rows), seed.Stream(from)
		for i, row := range dense.Split(x) {
			row[0], row[1] = rng.NormFloat64(), rng.NormFloat64()
			y[i] = math.Exp(row[0] + row[1] + 1.5*rng.NormFloat64())
		}
		targets, err := judge.Numbers(t.Context(), y, slices.Repeat([]float64{1}, rows))
		if err != nil {
			t.Fatal(err)
		}
		c := new(Stage)
		s, err := loop.Run(t.Context(), loop.Problem{
			X: blocks.Held(x), Targets: targets, Inputs: []columns.Input{{Column: 0, Width: 1}, {Column: 1, Width: 1}},
			Settings: loop.Settings{Effort: 1, MaxMemory: 1 << 30, Backend: auto.Default(), Progress: func(string, int, int) {}},
		}, c)
		if err != nil {
			t.Fatal(err)
		} else if c.Layer.Link.Unit == 0 {
			continue
		}
		multiplied = true
		answers, err := s.Network.Scores(s.Serial, s.X).Collect(t.Context(), 1)
		s.Network.Output.Answer(answers)
		if ratio := floats.Sum(answers.Data) / floats.Sum(y); err != nil || math.Abs(ratio-1) > 0.002 {
			t.Errorf("the answers add up to %.3f of the targets, with the error %v", ratio, err)
		}
	}
	if !multiplied {
		t.Error("no layer had a log link")
	}
}
