package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/bench/internal/sets"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/knet"
)

// paperKNet compares the published KNet with its NumPy form, on the first folds of
// ten of each of the paper's sets. Depth varies with the seed, so each fold has its own.
func paperKNet(s *suite) {
	var bySet [][]timing
	peer := len(s.backends)
	for _, name := range sets.Paper {
		t, err := sets.Load(s.ctx, s.data, "paper", name)
		if errors.Is(err, fs.ErrNotExist) {
			fmt.Fprintln(os.Stderr, "left out:", err)
			continue
		}
		check(err)
		byFold := make([][]timing, s.size(3, 1))
		for fold := range byFold {
			byFold[fold] = s.paperFold(sets.Thin(t, s.size(t.Len(), 400)), fold)
		}
		sides := average(byFold, stat.Mean)
		s.compare("`knet-paper` fit, "+name, sides[:peer], sides[peer], similarAccuracy)
		bySet = append(bySet, sides)
	}
	if len(bySet) == 0 {
		check(fmt.Errorf("the paper's sets: %w", fs.ErrNotExist))
	}
	sides := average(bySet, stat.GeometricMean)
	title := fmt.Sprintf("`knet-paper` fit, geometric mean of %d sets", len(bySet))
	s.compare(title, sides[:peer], sides[peer], similarAccuracy)
	s.compareBackends(title, sides[:peer], similarAccuracy)
}

// paperFold times each backend and then the peer. They answer with the training
// and the test accuracy.
func (s *suite) paperFold(t *dataset.Table, fold int) []timing {
	d := must(sets.Cyclic(t, 10, fold))
	var all mat.Dense
	all.Stack(d.X, d.TestX)
	d.TestX = &all
	sides, _ := s.classify(d, network(knet.Options{Method: knet.Paper, Seed: uint64(fold)}))
	in := problem(d)
	in["seed"] = column([]float64{float64(fold)})
	sides = append(sides, s.peer("knet", in)[0])
	for i, side := range sides {
		train, test := side.Answer[:len(d.Labels)], side.Answer[len(d.Labels):]
		sides[i].Answer = []float64{sets.Accuracy(train, numbers(d.Labels)), sets.Accuracy(test, numbers(d.TestLabels))}
	}
	return sides
}

// average joins each side's timings in several runs, with the given mean of their
// seconds and the arithmetic mean of their answers.
func average(runs [][]timing, mean func(x, weights []float64) float64) (sides []timing) {
	for i, first := range runs[0] {
		var seconds []float64
		answers := make([]float64, len(first.Answer))
		for _, run := range runs {
			seconds = append(seconds, run[i].Seconds)
			floats.AddScaled(answers, 1/float64(len(runs)), run[i].Answer)
		}
		sides = append(sides, timing{first.Side, mean(seconds, nil), answers})
	}
	return sides
}

// similarAccuracy holds only the training accuracy to agreement: the two sides draw
// different random features, and two of the sets cannot be learned.
func similarAccuracy(ours, theirs []float64) (string, bool) {
	text := fmt.Sprintf("train %.3f against %.3f, test %.3f against %.3f", ours[0], theirs[0], ours[1], theirs[1])
	return text, ours[0] >= theirs[0]-0.03
}
