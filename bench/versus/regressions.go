package main

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/gp"
	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// regression compares a fit with a peer's on n×8 rows of a smooth, noisy function.
// Both answer with their predictions on 100 fresh rows.
func (s *suite) regression(title, peer string, n int, g goal, j judge,
	fit func(x *mat.Dense, y []float64, be backend.Backend) (*gp.Model, error),
) error {
	x, y, test := testkit.Normal(1, n, 8), testkit.Normal(2, n, 1).RawMatrix().Data, testkit.Normal(3, 100, 8)
	for i := range y {
		y[i] /= 10
		for j, v := range x.RawRowView(i) {
			y[i] += math.Sin(v * 2 / float64(j+2))
		}
	}
	ours := func(be backend.Backend) (answer, error) {
		m, err := fit(x, y, be)
		return func() []float64 {
			predictions, _ := m.Predict(s.ctx, test) // none, after an error, are judged wrong
			return predictions
		}, err
	}
	return s.against(fmt.Sprintf("%s, %d×8", title, n), ours, peer, inputs{"x": x, "y": column(y), "test": test}, g, j)
}

func kernelRidge(s *suite) error {
	return s.regression("exact kernel ridge", "ridge", s.size(5000, 200), goal{atLeast: 1.5}, within(1e-8),
		func(x *mat.Dense, y []float64, be backend.Backend) (*gp.Model, error) {
			return gp.FitRidge(s.ctx, x, y, &gp.RidgeOptions{Kernel: unitGamma(x), Lambda: 0.1, Backend: be})
		})
}

// gaussianProcess allows a fifth of the noise, as two optimisers stop apart.
func gaussianProcess(s *suite) error {
	return s.regression("optimised GP, a length scale a column", "gp", s.size(1000, 150), goal{atLeast: 5}, within(0.02),
		func(x *mat.Dense, y []float64, be backend.Backend) (*gp.Model, error) {
			return gp.Fit(s.ctx, x, y, &gp.Options{Kernel: kernelmat.ARD{Kernel: kernelmat.Gaussian{}}, Backend: be})
		})
}
