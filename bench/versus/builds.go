package main

import (
	"cmp"
	"fmt"
	"io/fs"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/bench/internal/sets"
)

// builds compares the program with and without -tags netlib, each left to choose its backend.
func builds(s *suite) error {
	if len(auto.Available()) == 1 {
		return fmt.Errorf("the netlib build: %w; run with -tags netlib", fs.ErrNotExist)
	}
	plain, errPlain := s.buildWith("")
	letter, errLetter := s.classified("classes", "letter")
	face, errFace := s.classified("paper", "face")
	if err := cmp.Or(errPlain, errLetter, errFace, s.build()); err != nil {
		return err
	}
	for _, fit := range []struct {
		title, flags string
		rows         *mat.Dense
		rounds       int // shorter fits are noisier
	}{
		{"`knet` fit, letter", "--task classify", letter, 2},
		{"`knet-paper` fit, face", "--task classify --method knet-paper", face, 15},
		{"SVM fit, letter", "--task classify --method svm --kernel gaussian(sigma=2.83) --C 10", letter, 10},
		{"exact kernel ridge", "--method ridge --kernel gaussian(sigma=2) --lambda 0.1", joined(sets.Waves(s.size(5000, 200), 1)), 10},
		{"optimised GP", "--method gp --kernel gaussian", joined(sets.Waves(s.size(1000, 150), 1)), 10},
	} {
		if err := s.save(inputs{"train": fit.rows, "some": mat.DenseCopyOf(fit.rows.Slice(0, 100, 0, fit.rows.RawMatrix().Cols))}); err != nil {
			return err
		}
		timings, err := inTurns(s.size(fit.rounds, 1), []string{"default build", "netlib build"}, func(side int) (timing, error) {
			return s.timeFit([]string{plain, s.program}[side], fit.flags)
		})
		if err != nil {
			return err
		}
		s.compare(fit.title, timings[:1], timings[1], goal{atMost: 1.03, eitherBuild: true}, sameLoss)
	}
	return nil
}

// timeFit takes the command's own time for training. It answers with the loss on some of the rows.
func (s *suite) timeFit(program, flags string) (timing, error) {
	var result struct {
		Seconds  float64 `json:"fit_seconds"`
		Accuracy float64 `json:"accuracy"`
		RMSE     float64 `json:"rmse"`
	}
	if err := s.execute(program, fmt.Sprintf("fit train.npy -o model --threads %d %s", s.threads, flags), &result, nil); err != nil {
		return timing{}, err
	}
	err := s.execute(program, "eval model some.npy", &result, nil)
	return timing{Seconds: result.Seconds, Answer: []float64{cmp.Or(result.RMSE, 1-result.Accuracy)}}, err
}

// classified returns four fifths of a set, with the number of the class last.
func (s *suite) classified(group, name string) (*mat.Dense, error) {
	t, err := s.load(group, name)
	if err != nil {
		return nil, err
	}
	d, err := sets.Cyclic(t, 5, 0)
	if err != nil {
		return nil, err
	}
	return joined(d.X, numbers(d.Labels)), nil
}

func joined(x *mat.Dense, y []float64) *mat.Dense {
	var rows mat.Dense
	rows.Augment(x, column(y))
	return &rows
}
