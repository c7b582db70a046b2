package ica

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

const (
	angles    = 12 // tried for each pair of sources, over a quarter turn
	maxSweeps = 8
	// These gradients end a descent, at an angle far below the sampling error. The
	// plain contrast is about a hundredth of the normalised one.
	plainTolerance, normalisedTolerance = 1e-6, 2e-5
)

// randomRotation turns every pair of d axes by a random angle.
func randomRotation(rng *rand.Rand, d int) blas64.General {
	r := dense.Identity(d)
	for a := range d {
		for b := range a {
			turn(dense.Row(r, a), dense.Row(r, b), 2*math.Pi*rng.Float64())
		}
	}
	return r
}

func turn(a, b []float64, angle float64) {
	sin, cos := math.Sincos(angle)
	for i := range a {
		a[i], b[i] = cos*a[i]+sin*b[i], cos*b[i]-sin*a[i]
	}
}

// sweep turns each pair of sources to the best of a grid of angles, until none
// moves. Looking at the whole circle steps over the local minima that would trap
// a descent.
func sweep(ctx context.Context, be backend.Backend, white, rotation blas64.General, f factor, nb neighbours) error {
	pair := newContrast(be, dense.New(white.Rows, 2), f, nb)
	lastMoved := make([]int, rotation.Rows) // the round, by source
	var noise float64
	for round := 0; round < maxSweeps && slices.Max(lastMoved) >= round-1; round++ {
		for a := range rotation.Rows {
			for b := range a {
				if max(lastMoved[a], lastMoved[b]) < round-1 {
					continue
				}
				be.Gemm(blas.NoTrans, blas.Trans, 1, white, dense.Gather(rotation, []int{a, b}), 0, pair.white)
				angle, gain, err := bestAngle(ctx, pair)
				if err != nil {
					return err
				}
				if gain > noise {
					turn(dense.Row(rotation, a), dense.Row(rotation, b), angle)
					lastMoved[a], lastMoved[b] = round, round
				}
			}
		}
		// Later rounds ignore gains within the sampling error, or Gaussian sources would never rest.
		noise = 0.1 / float64(white.Rows)
	}
	return nil
}

// bestAngle returns the turn that most lowers the contrast of two sources, and by how much.
func bestAngle(ctx context.Context, pair *contrast) (best, gain float64, err error) {
	var unturned float64
	for k := range angles {
		angle := float64(k) * math.Pi / 2 / angles
		sin, cos := math.Sincos(angle)
		v, err := pair.value(ctx, dense.Of(2, 2, []float64{cos, sin, -sin, cos}))
		if err != nil {
			return 0, 0, err
		}
		if k == 0 {
			unturned = v
		}
		if unturned-v > gain+1e-9*unturned {
			best, gain = angle, unturned-v
		}
	}
	return best, gain, nil
}

// descent is the outcome of [descend].
type descent struct {
	rotation  blas64.General
	contrast  float64
	steps     int
	converged bool
}

// chart gives the rotations near origin the coordinates of a skew-symmetric
// matrix A, through the Cayley transform (I − A)⁻¹(I + A)·origin.
type chart struct {
	origin            *mat.Dense
	inverse, rotation mat.Dense // (I − A)⁻¹, and the rotation, at the last point
}

func (c *chart) move(point []float64) blas64.General {
	d := c.origin.RawMatrix().Rows
	m := dense.Mat(dense.Identity(d))
	for a := range d {
		for b := range a {
			m.Set(a, b, -point[0])
			m.Set(b, a, point[0])
			point = point[1:]
		}
	}
	_ = c.inverse.Inverse(m) // no singular value of I − A is below 1
	c.rotation.Product(&c.inverse, m.T(), c.origin)
	return c.rotation.RawMatrix()
}

// pullBack turns a gradient G in the rotation R into one in the coordinates:
// the skew part of (I − A)⁻ᵀ·G·(origin + R)ᵀ.
func (c *chart) pullBack(dst []float64, gradient blas64.General) {
	var sum, g mat.Dense
	sum.Add(c.origin, &c.rotation)
	g.Product(c.inverse.T(), dense.Mat(gradient), sum.T())
	for a := range gradient.Rows {
		for b := range a {
			dst[0], dst = g.At(a, b)-g.At(b, a), dst[1:]
		}
	}
}

// descend minimises the contrast from a rotation by L-BFGS. It calls stepped, one
// call at a time, after each gradient.
func descend(ctx context.Context, c *contrast, from blas64.General, maxSteps int, stepped func()) (descent, error) {
	around := chart{origin: dense.Mat(from)}
	tolerance := plainTolerance
	if c.metric != nil {
		tolerance = normalisedTolerance
	}
	var last []float64
	// An error can only be the context's, which Status reports.
	value := func(point []float64) float64 {
		last = append(last[:0], point...)
		v, _ := c.value(ctx, around.move(point))
		return v
	}
	result, err := optimize.Minimize(optimize.Problem{
		Func: value,
		Grad: func(dst, point []float64) {
			if len(last) == 0 || !floats.Equal(point, last) {
				value(point)
			}
			g, _ := c.gradient(ctx, around.rotation.RawMatrix())
			around.pullBack(dst, g)
			stepped()
		},
		Status: func() (optimize.Status, error) { return optimize.NotTerminated, ctx.Err() },
	}, make([]float64, from.Rows*(from.Rows-1)/2), &optimize.Settings{
		GradientThreshold: tolerance,
		Converger:         &optimize.FunctionConverge{Relative: 1e-3, Iterations: 10},
		MajorIterations:   maxSteps + 1, // the start counts as one
	}, &optimize.LBFGS{Linesearcher: &optimize.MoreThuente{DecreaseFactor: 1e-4}})
	if ctx.Err() != nil {
		return descent{}, ctx.Err()
	}
	if result == nil {
		return descent{}, err
	}
	// A line search fails only where rounding hides any further fall.
	return descent{around.move(result.X), result.F, max(0, result.MajorIterations-1),
		result.Status != optimize.IterationLimit}, nil
}
