package main

import (
	"fmt"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/bench/internal/sets"
	"github.com/kernelnet/kernelnet/hsic"
	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/ism"
)

// threadScaling compares two threads with one on the building blocks.
func threadScaling(s *suite) {
	same := within(1e-10)
	wide := testkit.Normal(1, s.size(10_000, 200), 300)
	s.twoAgainstOne(fmt.Sprintf("Gaussian Gram, %d×300", wide.RawMatrix().Rows), same, s.gram(wide))

	x, labels := sets.Shells(s.size(30_000, 200), 20)
	s.twoAgainstOne(fmt.Sprintf("exact ISM step, %d×20", len(labels)), same, func(be backend.Backend) answer {
		return answerOf(must(ism.Fit(s.ctx, x, labels, &ism.Options{Width: 6, Sigma: 1, MaxIterations: 1, Exact: true, Backend: be})).Summary().HSIC)
	})

	for _, n := range []int{s.size(2000, 50), s.size(20_000, 100)} {
		u, v := testkit.Normal(1, n, 1), testkit.Normal(2, n, 1)
		s.twoAgainstOne(fmt.Sprintf("HSIC permutation test, %d rows", n), same, func(be backend.Backend) answer {
			r := must(hsic.Test(s.ctx, hsic.Numeric(u, nil), hsic.Numeric(v, nil), &hsic.Options{Permutations: 1000, Backend: be}))
			return answerOf(r.Statistic, r.PValue)
		})
	}
}

func (s *suite) twoAgainstOne(title string, j judge, w work) {
	if s.threads < 2 {
		return
	}
	for _, be := range s.backends {
		timings := inTurns(2, []string{"one thread", be.Name() + ", two threads"}, func(side int) timing {
			return s.time(be.WithThreads(side+1), w)
		})
		s.compare(title, timings[1:], timings[0], j)
	}
}
