package smo

import (
	"context"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/testkit/property"
)

// stored is a Matrix that counts the rows that it is asked for.
type stored struct {
	rows  [][]float64
	asked int
}

func gaussian(from uint64, n int) *stored {
	rng, k := seed.Stream(from), new(stored)
	points := make([]complex128, n)
	for i := range points {
		points[i] = complex(rng.NormFloat64(), float64(rng.IntN(3)))
		if i > 0 && rng.IntN(10) == 0 {
			points[i] = points[i-1]
		}
	}
	for _, a := range points {
		row := make([]float64, n)
		for j, b := range points {
			row[j] = math.Exp(-real(a-b)*real(a-b) - imag(a-b)*imag(a-b))
		}
		k.rows = append(k.rows, row)
	}
	return k
}

func (k *stored) Diagonal() (diagonal []float64) {
	for i, row := range k.rows {
		diagonal = append(diagonal, row[i])
	}
	return diagonal
}

func (k *stored) Threads() int { return 2 }

func (k *stored) Rows(_ context.Context, dst []Row, indices []int) error {
	for at, i := range indices {
		dst[at].Set(0, k.rows[i])
	}
	k.asked += len(indices)
	return nil
}

func (k *stored) Subset(indices []int) (Matrix, error) {
	subset := new(stored)
	for _, i := range indices {
		subset.rows = append(subset.rows, dense.Pick(k.rows[i], indices))
	}
	return subset, nil
}

func (k *stored) AddRows(_ context.Context, dst []float64, indices []int, weights []float64) error {
	for at, i := range indices {
		floats.AddScaled(dst, weights[at], k.rows[i])
	}
	return nil
}

// randomProblem returns a classification if epsilon is zero. A tenth is held out.
func randomProblem(from uint64, n int, cost, epsilon float64) *Problem {
	rng := seed.Stream(from, 1)
	p := &Problem{Epsilon: epsilon, Tolerance: 1e-7, MaxIterations: 1e7}
	for range n {
		y, lower, upper := rng.NormFloat64(), -cost, cost
		if epsilon == 0 {
			y = math.Copysign(1, y)
			lower, upper = min(0, y*cost), max(0, y*cost)
		}
		if rng.IntN(10) == 0 {
			lower, upper = 0, 0
		}
		p.Y, p.Lower, p.Upper = append(p.Y, y), append(p.Lower, lower), append(p.Upper, upper)
	}
	return p
}

// Primal and dual objectives meet only at the optimum, whatever found it.
func TestDualityGapCloses(t *testing.T) {
	property.Check(t, 100, func(t *rapid.T) {
		from := rapid.Uint64().Draw(t, "seed")
		cost := rapid.Float64Range(0.01, 5).Draw(t, "cost")
		epsilon := rapid.SampledFrom([]float64{0, 0.3}).Draw(t, "epsilon")
		s := New(80, rapid.SampledFrom([]float64{0, 1e9}).Draw(t, "bytes"))
		if rapid.Bool().Draw(t, "nested") {
			s = around(New(48, 1e9))
		}
		for _, n := range rapid.SliceOfN(rapid.IntRange(1, 80), 2, 2).Draw(t, "orders") {
			k := gaussian(from, n)
			s.Use(k)
			for _, cost := range []float64{cost, 2 * cost} { // the second starts warm
				p := randomProblem(from, n, cost, epsilon)
				result, err := s.Solve(context.Background(), p)
				if err != nil || !result.Converged || result.Indefinite {
					t.Fatalf("result %+v, error %v", result, err)
				}
				var primal float64
				for i, beta := range s.Beta() {
					fitted := floats.Dot(k.rows[i], s.Beta())
					if beta < p.Lower[i] || beta > p.Upper[i] || math.Abs(fitted-s.Fitted()[i]) > 1e-9 {
						t.Fatalf("variable %d is %v, with Kβ = %v for %v", i, beta, s.Fitted()[i], fitted)
					}
					miss := p.Y[i] - fitted - result.Intercept
					primal += beta*fitted/2 + p.Upper[i]*max(0, miss-epsilon) - p.Lower[i]*max(0, -miss-epsilon)
				}
				if gap, sum := primal+result.Objective, floats.Sum(s.Beta()); math.Abs(gap) > 1e-4 || math.Abs(sum) > 1e-9 {
					t.Fatalf("duality gap %g, Σβ = %g", gap, sum)
				}
			}
		}
	})
}

func TestCacheServesLaterProblemsWithinItsBytes(t *testing.T) {
	const n = 200
	solve := func(bytes float64) (asked, kept int) {
		k, s := gaussian(1, n), New(n, bytes)
		s.Use(k)
		for from := range uint64(3) {
			s.Reset()
			if _, err := s.Solve(t.Context(), randomProblem(from, n, 1, 0)); err != nil {
				t.Fatal(err)
			}
		}
		return k.asked, s.cache.recent.Len()
	}
	if asked, _ := solve(1e9); asked > n {
		t.Errorf("a large cache asked for %d rows of %d", asked, n)
	}
	if asked, kept := solve(MinBytes(n) + 10*8*n); asked <= n || kept != minRows+10 {
		t.Errorf("a cache of %d rows asked for %d and kept %d", minRows+10, asked, kept)
	}
}
