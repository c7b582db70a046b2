package main

import (
	"cmp"
	"fmt"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/seed"
)

// timeFit takes the command's own time for training on train.npy. It answers with the loss on test.npy.
func (p program) timeFit(be backend.Backend, flags string, peak *float64) timing {
	seconds := p.run(be, "fit train.npy -o model "+flags, peak).FitSeconds
	scores := p.run(be, "eval model test.npy", nil)
	return timing{Seconds: seconds, Answer: []float64{cmp.Or(scores.RMSE, 1-scores.Accuracy)}}
}

// growth compares each backend's time on n rows with its time on 10n.
func (s *suite) growth(title string, n int, measure func(be backend.Backend, rows int) timing, j judge) {
	for _, be := range s.backends {
		few, many := measure(be, n), measure(be, 10*n)
		few.Side, many.Side = be.Name(), fmt.Sprint(10*n, " rows")
		s.compare(fmt.Sprintf("%s, %d rows", title, n), []timing{few}, many, j)
	}
}

// spiralGrowth resamples the paper's spiral, with a jitter of 1% of each column's
// standard deviation, and fits it under a memory limit.
func spiralGrowth(s *suite) {
	knet, spiral := s.build(true), s.load("paper", "spiral").Columns()
	draw := func(rows int, from uint64) *mat.Dense {
		rng, m := seed.Stream(from), mat.NewDense(rows, len(spiral), nil)
		jitters := make([]float64, len(spiral))
		for j, c := range spiral[:len(spiral)-1] {
			jitters[j] = stat.StdDev(c.Numbers, nil) / 100
		}
		for i := range rows {
			source := rng.IntN(len(spiral[0].Numbers))
			for j, c := range spiral {
				m.Set(i, j, c.Numbers[source]+jitters[j]*rng.NormFloat64())
			}
		}
		return m
	}
	var peak float64
	s.growth("`knet-paper` fit, spiral", s.size(100_000, 50), func(be backend.Backend, rows int) timing {
		s.save(inputs{"train": draw(rows, 1), "test": draw(s.size(20_000, 100), 2)})
		return knet.timeFit(be, "--max-memory 2GiB --method knet-paper", &peak)
	}, func(few, many []float64) (string, bool) {
		return fmt.Sprintf("accuracy %.4f and %.4f; %s", 1-few[0], 1-many[0], peakText(peak)), !(peak > 2<<30)
	})
}
