package joint

import (
	"context"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/algebra"
	"github.com/kernelnet/kernelnet/internal/engine/pairwise"
	"github.com/kernelnet/kernelnet/internal/engine/ridge"
	"github.com/kernelnet/kernelnet/internal/engine/spectral"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
)

const tileRows = 64

// neighbourhood is the leave-one-out loss of a joint layer on a few rows, with its gradient.
type neighbourhood struct {
	loss     float64
	gradient []float64
}

// differentiate fits the rows, projected to p, exactly. With C = K + λ/weights and A = C⁻¹Y,
// row i is predicted without itself as Yᵢ − Aᵢ/C⁻¹ᵢᵢ. The loss then changes by ½·tr(Γ·dC), where
//
//	Γ = V·Aᵀ + A·Vᵀ − 2·C⁻¹·Diag(Uᵢ·Aᵢ/C⁻¹ᵢᵢ)·C⁻¹      V = C⁻¹·U
//
// and Uᵢ is the loss's derivative in that prediction, over C⁻¹ᵢᵢ. ISM's matrix Q for this Γ
// is the gradient in W.
func (h *neighbourhood) differentiate(ctx context.Context, be backend.Backend, j *fit, m metric,
	p blas64.General, rows []int,
) error {
	n := len(rows)
	scratch := dense.Borrow(4*n, n)
	defer scratch.Release()
	square := func(k int) blas64.General { return dense.Rows(scratch.General, k*n, (k+1)*n) }
	distances, gamma, inverse, work := square(0), square(1), square(2), square(3)

	y, weights := dense.Gather(j.responses, rows), dense.Pick(j.weights, rows)
	pairwise.NewSet(be, p).SquaredDistances(distances, p, 0)
	for i := range n {
		layer.Matern32.Apply(dense.Row(gamma, i)[:i+1], dense.Row(distances, i)[:i+1], 1)
	}
	exact, err := ridge.SolveExact(ctx, be, gamma, y, m.lambda, weights)
	if err != nil {
		return err
	}
	ridge.Invert(be, inverse, exact.Root, work)

	h.loss, h.gradient = 0, make([]float64, p.Cols+sharedParameters)
	shared := h.gradient[p.Cols:]
	u, step, e := dense.New(n, y.Cols), make([]float64, y.Cols), j.Targets.Expansion()
	for i, row := range rows {
		pivot, a, slope := dense.Row(inverse, i)[i], dense.Row(exact.Coef, i), dense.Row(u, i)
		floats.AddScaledTo(step, dense.Row(y, i), -1/pivot, a)
		floats.Scale(m.length, step)
		h.loss += j.lossAt(e, slope, step, row)
		shared[inLength] -= floats.Dot(slope, step)
		floats.Scale(-m.length/pivot, slope)
		floats.ScaleTo(dense.Row(work, i), -2*floats.Dot(slope, a)/pivot, dense.Row(inverse, i))
	}
	v := algebra.Product(be, blas.NoTrans, blas.NoTrans, inverse, u)
	form := spectral.NewForm(p, 1)
	var factor float64
	for lo := 0; lo < n; lo += tileRows { // only the lower triangle is needed
		hi := min(n, lo+tileRows)
		tile := dense.Slice(gamma, lo, hi, 0, hi)
		be.Gemm(blas.NoTrans, blas.NoTrans, 1, dense.Rows(inverse, lo, hi), dense.Slice(work, 0, n, 0, hi), 0, tile)
		be.Gemm(blas.NoTrans, blas.Trans, 1, dense.Rows(v, lo, hi), dense.Rows(exact.Coef, 0, hi), 1, tile)
		be.Gemm(blas.NoTrans, blas.Trans, 1, dense.Rows(exact.Coef, lo, hi), dense.Rows(v, 0, hi), 1, tile)
		for i := lo; i < hi; i++ {
			shared[inLambda] += dense.Row(gamma, i)[i] * m.lambda / weights[i] / 2
			slopes := dense.Row(distances, i)[:i]
			factor = layer.Matern32.Slope(slopes, slopes, 1)
			ridge.Lift(slopes, 1)
			simd.Mul(dense.Row(gamma, i)[:i], slopes)
		}
		form.Add(be, 0, tile, lo, 0)
	}
	shared[inScale] = floats.Sum(floats.ScaleTo(h.gradient[:p.Cols], factor, form.Diagonal()))
	return nil
}
