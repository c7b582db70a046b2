package main

import (
	"fmt"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/bench/internal/sets"
)

// regression compares a fit with a peer's on n×8 rows of a smooth, noisy function.
// Both answer with their predictions on 100 fresh rows.
func (s *suite) regression(title, peer string, n int, g goal, j judge, fit sets.Regression) error {
	x, y := sets.Waves(n, 1)
	test, _ := sets.Waves(100, 3)
	ours := func(be backend.Backend) (answer, error) {
		m, err := fit(s.ctx, x, y, be)
		return func() []float64 {
			predictions, _ := m.Predict(s.ctx, test) // none, after an error, are judged wrong
			return predictions
		}, err
	}
	return s.against(fmt.Sprintf("%s, %d×8", title, n), ours, peer, inputs{"x": x, "y": column(y), "test": test}, g, j)
}

func kernelRidge(s *suite) error {
	return s.regression("exact kernel ridge", "ridge", s.size(5000, 200), goal{atLeast: 1.5}, within(1e-8), sets.ExactRidge)
}

// gaussianProcess allows a fifth of the noise, as two optimisers stop apart.
func gaussianProcess(s *suite) error {
	return s.regression("optimised GP, a length scale a column", "gp", s.size(1000, 150), goal{atLeast: 5}, within(0.02),
		sets.OptimisedGP)
}
