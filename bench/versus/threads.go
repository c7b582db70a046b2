package main

import (
	"fmt"
	"math"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/bench/internal/sets"
	"github.com/kernelnet/kernelnet/hsic"
	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/ism"
)

// threadScaling compares two threads with one.
func threadScaling(s *suite) error {
	if s.threads < 2 {
		return nil
	}
	wide := testkit.Normal(1, s.size(10_000, 200), 300)
	x, labels := sets.Shells(s.size(30_000, 200), 20)
	small, large := s.size(2000, 50), s.size(20_000, 100)
	permuting := func(n int) work {
		u, v := testkit.Normal(1, n, 1), testkit.Normal(2, n, 1)
		return func(be backend.Backend) (answer, error) {
			r, err := hsic.Test(s.ctx, hsic.Numeric(u, nil), hsic.Numeric(v, nil), &hsic.Options{Permutations: 1000, Backend: be})
			return func() []float64 { return []float64{r.Statistic, r.PValue} }, err
		}
	}
	for _, op := range []struct {
		name string
		run  work
	}{
		{fmt.Sprintf("Gaussian Gram, %d×300", wide.RawMatrix().Rows), s.gram(wide)},
		{fmt.Sprintf("exact ISM step, %d×20", len(labels)), func(be backend.Backend) (answer, error) {
			m, err := ism.Fit(s.ctx, x, labels, &ism.Options{Width: 6, Sigma: 1, MaxIterations: 1, Exact: true, Backend: be})
			return func() []float64 { return []float64{m.Summary().HSIC} }, err
		}},
		{fmt.Sprintf("HSIC permutation test, %d rows", small), permuting(small)},
		{fmt.Sprintf("HSIC permutation test, %d rows", large), permuting(large)},
	} {
		if err := s.twoAgainstOne(op.name, op.run, within(1e-10)); err != nil {
			return err
		}
	}
	return nil
}

// fitScaling returns a comparison of two threads with one for each of the main fits.
func fitScaling() (all []comparison) {
	for _, w := range sets.Workloads {
		all = append(all, comparison{"two-" + w.Name, func(s *suite) error {
			if s.threads < 2 {
				return nil
			}
			fit, err := w.Prepare(s.ctx, s.data, s.small)
			if err != nil {
				return err
			}
			return s.twoAgainstOne(w.Name+" fit", func(be backend.Backend) (answer, error) {
				score, err := fit(be)
				return func() []float64 {
					if loss, err := score(); err == nil {
						return []float64{loss}
					}
					return []float64{math.NaN()}
				}, err
			}, sameLoss)
		}})
	}
	return all
}

func (s *suite) twoAgainstOne(title string, w work, j judge) error {
	for _, be := range s.backends {
		timings, err := inTurns(2, []string{"one thread", be.Name() + ", two threads"}, func(side int) (timing, error) {
			return s.time(be.WithThreads(side+1), w)
		})
		if err != nil {
			return err
		}
		s.compare(title, timings[1:], timings[0], goal{atLeast: 1.7}, j)
	}
	return nil
}
