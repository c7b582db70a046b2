package judge

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
)

const (
	ridgeGain = 4   // starts the search for the gain that turns a ridge fit into logits
	lightRows = 0.5 // of the weight of the commonest class's rows, below which another's are evened
)

// Classes returns targets that are judged by log loss. The classes run from 0 to count-1,
// and none is empty. It keeps both slices.
func Classes(class []int, count int, weights []float64) *Targets {
	var l likelihood.Likelihood = likelihood.Multinomial{}
	if count == 2 {
		l = likelihood.Logistic{}
	}
	y := make([]float64, len(class))
	for i, c := range class {
		y[i] = float64(c)
	}
	t := &Targets{
		Rows: likelihood.Rows{Likelihood: l, Y: y, Weights: weights, Start: l.Start(y, weights)},
		kind: classes{}, Classes: class, Scale: 1, Width: count,
	}
	t.weigh()
	t.variance = 1 - floats.Dot(t.shares, t.shares)
	return t
}

// Evened is like [Classes], but lets the rows of a rare class count in full. Weighted down to
// their true share, as when the common class was thinned, they would be lost in the
// penalties. The odds are put right in the output.
func Evened(class []int, count int, weights []float64) *Targets {
	t := Classes(class, count, weights)
	common, rarity := floats.MaxIdx(t.shares), make([]float64, count)
	for c, share := range t.shares {
		if ratio := share / t.shares[common] * max(1, t.Counts[common]/t.Counts[c]); ratio < lightRows {
			rarity[c] = math.Log(ratio)
		}
	}
	if floats.Min(rarity) == 0 {
		return t
	}
	for row, c := range class {
		weights[row] *= math.Exp(-rarity[c])
	}
	t = Classes(class, count, weights)
	t.rarity = rarity
	return t
}

type classes struct{}

func (classes) link(*Targets) likelihood.Likelihood { return likelihood.Multinomial{} }

// ridgeMap adds the base rates back, so that the logits follow the fitted probabilities.
func (classes) ridgeMap(t *Targets) (float64, []float64) {
	bias := slices.Clone(t.Start)
	t.Answer(bias)
	floats.AddConst(-1/float64(t.Width), bias)
	return ridgeGain * float64(t.Width/t.Outputs()), bias // the log odds are a difference of two logits
}

func (classes) calibrate(rows *likelihood.Rows, scores blas64.General, threads int) likelihood.Calibration {
	// As in Platt scaling, there is one imagined miss.
	c := likelihood.Calibrator{Rows: *rows, Along: rows.Start, Doubt: 1 / float64(len(rows.Y)+2), Tolerance: 1e-6, Threads: threads}
	return c.Fit(scores, 1)
}

func (classes) hits(rows *likelihood.Rows, scores blas64.General) (sum float64) {
	logits := make([]float64, scores.Cols)
	for row, y := range rows.Y {
		rows.Base(logits, row)
		floats.Add(logits, dense.Row(scores, row))
		best := floats.MaxIdx(logits)
		if len(logits) == 1 && logits[0] > 0 {
			best = 1
		}
		if best == int(y) {
			sum += rows.Weights[row]
		}
	}
	return sum / floats.Sum(rows.Weights)
}

func (c classes) describe(j *Judge, record *layer.Record) {
	answers := j.Answers()
	sums, all := dense.New(answers.Cols, answers.Cols), make([]float64, answers.Cols)
	for i, y := range j.held.Y {
		floats.Add(dense.Row(sums, int(y)), dense.Row(answers, i))
		floats.Add(all, dense.Row(answers, i))
	}
	record.Score = c.hits(&j.held, j.Scores)
	if within := simd.Dot(sums.Data, sums.Data); within > 0 {
		record.CosineRatio = simd.Dot(all, all)/within - 1
	}
}

// hardness does not count a fitted probability that overshoots 0 or 1.
func (classes) hardness(miss []float64, y float64) (loss, margin float64) {
	if len(miss) == 1 {
		miss = []float64{-miss[0], miss[0]}
	}
	first, second := math.Inf(-1), math.Inf(-1)
	for c, m := range miss {
		p, short := -m, -m
		if c == int(y) {
			p, short = 1-m, m
		}
		loss += max(short, 0) * max(short, 0)
		first, second = max(first, p), max(second, min(first, p))
	}
	return loss, first - second
}
