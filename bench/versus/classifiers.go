package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/bench/internal/sets"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/knet"
	"github.com/kernelnet/kernelnet/svm"
)

type classifier interface {
	Classify(context.Context, mat.Matrix) ([]int, error)
	ClassifyRow([]float64) (int, error)
}

// trainer fits one kind of classifier.
type trainer func(ctx context.Context, d *sets.Split, be backend.Backend) (classifier, error)

func network(opts knet.Options) trainer {
	return func(ctx context.Context, d *sets.Split, be backend.Backend) (classifier, error) {
		opts.Backend = be
		return knet.Fit(ctx, d.X, d.Labels, &opts)
	}
}

func searchedSVM(ctx context.Context, d *sets.Split, be backend.Backend) (classifier, error) {
	return svm.Fit(ctx, d.X, d.Labels, &svm.Options{Backend: be})
}

// fixedSVM has C = 10 and γ = 1/columns.
func fixedSVM(ctx context.Context, d *sets.Split, be backend.Backend) (classifier, error) {
	return svm.Fit(ctx, d.X, d.Labels, &svm.Options{Kernel: sets.UnitGamma(d.X), C: 10, Backend: be})
}

// classify times fitting and prediction on each backend. Both answer with the
// labels of the test rows.
func (s *suite) classify(d *sets.Split, train trainer) (fits, predictions []timing, err error) {
	models := map[string]classifier{}
	fits, err = s.onBackends(func(be backend.Backend) (_ answer, err error) {
		models[be.Name()], err = train(s.ctx, d, be)
		return answerOf(), err
	})
	if err != nil {
		return nil, nil, err
	}
	predictions, err = s.onBackends(func(be backend.Backend) (answer, error) {
		labels, err := models[be.Name()].Classify(s.ctx, d.TestX)
		return func() []float64 { return numbers(labels) }, err
	})
	for i, p := range predictions {
		fits[i].Answer = p.Answer
	}
	return fits, predictions, err
}

func column(v []float64) *mat.Dense { return mat.NewDense(len(v), 1, v) }

func problem(d *sets.Split) inputs {
	return inputs{"x": d.X, "y": column(numbers(d.Labels)), "test": d.TestX}
}

// paperKNet compares the published KNet with its NumPy form, on the first folds of
// ten of each of the paper's sets. Depth varies with the seed, so each fold has its own.
func paperKNet(s *suite) error {
	var bySet [][]timing
	peer := len(s.backends)
	for _, name := range sets.Paper {
		t, err := s.load("paper", name)
		if errors.Is(err, fs.ErrNotExist) {
			fmt.Fprintln(os.Stderr, "left out:", err)
			continue
		} else if err != nil {
			return err
		}
		byFold := make([][]timing, s.size(3, 1))
		for fold := range byFold {
			if byFold[fold], err = s.paperFold(t, fold); err != nil {
				return err
			}
		}
		sides := average(byFold, stat.Mean)
		s.compare("`knet-paper` fit, "+name, sides[:peer], sides[peer], goal{atLeast: 6}, similarAccuracy)
		bySet = append(bySet, sides)
	}
	if len(bySet) == 0 {
		return fmt.Errorf("the paper's sets: %w", fs.ErrNotExist)
	}
	sides := average(bySet, stat.GeometricMean)
	title := fmt.Sprintf("`knet-paper` fit, geometric mean of %d sets", len(bySet))
	s.compare(title, sides[:peer], sides[peer], goal{atLeast: 20}, similarAccuracy)
	s.compareBackends(title, sides[:peer], 0.5, similarAccuracy)
	return nil
}

// paperFold times each backend and then the peer. They answer with the training
// and the test accuracy.
func (s *suite) paperFold(t *dataset.Table, fold int) ([]timing, error) {
	d, err := sets.Cyclic(t, 10, fold)
	if err != nil {
		return nil, err
	}
	var all mat.Dense
	all.Stack(d.X, d.TestX)
	d.TestX = &all
	sides, _, err := s.classify(d, network(knet.Options{Method: knet.Paper, Seed: uint64(fold)}))
	if err != nil {
		return nil, err
	}
	in := problem(d)
	in["seed"] = column([]float64{float64(fold)})
	peer, err := s.peer("knet", in)
	if err != nil {
		return nil, err
	}
	sides = append(sides, peer[0])
	for i, side := range sides {
		train, test := side.Answer[:len(d.Labels)], side.Answer[len(d.Labels):]
		sides[i].Answer = []float64{sets.Accuracy(train, numbers(d.Labels)), sets.Accuracy(test, numbers(d.TestLabels))}
	}
	return sides, nil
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

// load returns a set, or under -small a few hundred evenly spaced rows of it.
func (s *suite) load(group, name string) (*dataset.Table, error) {
	t, err := sets.Load(s.ctx, s.data, group, name)
	if err != nil || !s.small {
		return t, err
	}
	return sets.Thin(t, 400), nil
}

// againstSVC compares our SVM with scikit-learn's, and returns the latter's fit.
func (s *suite) againstSVC(name string, d *sets.Split, fitGoal, predictGoal float64) (timing, error) {
	fits, predictions, err := s.classify(d, fixedSVM)
	if err != nil {
		return timing{}, err
	}
	peer, err := s.peer("svc", problem(d))
	if err != nil {
		return timing{}, err
	}
	s.compare("SVM fit, "+name, fits, peer[0], goal{atLeast: fitGoal}, sameLabels(d.TestLabels))
	s.compare("SVM prediction, "+name, predictions, peer[1], goal{atLeast: predictGoal}, sameLabels(d.TestLabels))
	return peer[0], nil
}

func letterSVM(s *suite) error {
	t, err := s.load("classes", "letter")
	if err != nil {
		return err
	}
	d, err := sets.Holdout(t, func(row int) bool { return row >= t.Len()*3/4 })
	if err != nil {
		return err
	}
	_, err = s.againstSVC("letter", d, 3, 10)
	return err
}

// letterFits returns four fifths of letter, and the default KNet's fits of it.
func (s *suite) letterFits() (*sets.Split, []timing, error) {
	t, err := s.load("classes", "letter")
	if err != nil {
		return nil, nil, err
	}
	d, err := sets.Cyclic(t, 5, 0)
	if err == nil && s.letter == nil {
		s.letter, _, err = s.classify(d, network(knet.Options{}))
	}
	return d, s.letter, err
}

func letterKNet(s *suite) error {
	d, fits, err := s.letterFits()
	if err == nil {
		s.compareBackends("`knet` fit, letter", fits, 0.5, accurate(d.TestLabels, 0.975))
	}
	return err
}

func letterGrid(s *suite) error {
	d, networks, err := s.letterFits()
	if err != nil {
		return err
	}
	machines, _, err := s.classify(d, searchedSVM)
	if err != nil {
		return err
	}
	peer, err := s.peer("svc_grid", problem(d))
	if err != nil {
		return err
	}
	s.compare("`knet` fit, letter", networks, peer[0], goal{atLeast: 3}, accurate(d.TestLabels, 0.975))
	s.compare("SVM with its search, letter", machines, peer[0], goal{}, accurate(d.TestLabels, 0.975))
	return nil
}

// fashionMNIST sets both the SVM and the default KNet against one fit of SVC.
func fashionMNIST(s *suite) error {
	d, err := sets.FashionMNIST(s.fashion, s.size(60_000, 300), s.size(10_000, 200))
	if err != nil {
		return err
	}
	peer, err := s.againstSVC("Fashion-MNIST", d, 8, 30)
	if err != nil {
		return err
	}
	fits, _, err := s.classify(d, network(knet.Options{}))
	if err == nil {
		s.compare("`knet` fit, Fashion-MNIST", fits, peer, goal{atLeast: 4}, accurate(d.TestLabels, 0.89))
	}
	return err
}

// rowAllocations counts the allocations of one-row predictions from many goroutines.
func rowAllocations(s *suite) error {
	d, err := sets.Cyclic(dataset.Spiral(600, 0), 5, 0)
	if err != nil {
		return err
	}
	const goroutines = 32
	calls := s.size(2000, 200)
	for i, train := range []trainer{network(knet.Options{}), network(knet.Options{Method: knet.Paper}), fixedSVM} {
		for _, be := range s.backends {
			model, err := train(s.ctx, d, be)
			if err != nil {
				return err
			}
			var before, after runtime.MemStats
			errs := make([]error, goroutines)
			for range 2 { // the first round warms the pools
				runtime.ReadMemStats(&before)
				var wg sync.WaitGroup
				for g := range goroutines {
					wg.Go(func() {
						for call := 0; call < calls && errs[g] == nil; call++ {
							_, errs[g] = model.ClassifyRow(d.TestX.RawRowView(g))
						}
					})
				}
				wg.Wait()
				runtime.ReadMemStats(&after)
			}
			if err := errors.Join(errs...); err != nil {
				return err
			}
			// Starting the goroutines allocates a little, far less than once a call.
			each := float64(after.Mallocs-before.Mallocs) / float64(goroutines*calls)
			work := fmt.Sprintf("%s, one row, %d goroutines", []string{"`knet`", "`knet-paper`", "SVM"}[i], goroutines)
			printRow(work, be.Name(), "", "", "", "", "no allocation: "+met(each < 0.05), fmt.Sprintf("%.3f allocations a row", each))
		}
	}
	return nil
}
