package metric

import (
	"context"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/algebra"
	"github.com/kernelnet/kernelnet/internal/engine/ridge"
)

// workspace holds the matrices of a search's batches.
type workspace struct {
	*design
	posterior
	distances, gamma blas64.General
	// leftOut is the share in the objective of the rows' log likelihoods given all the others. The rest
	// is the marginal likelihood, which is steadier, but is misled where the labels are no Gaussian process.
	leftOut float64
}

func (f *fit) newWorkspace(size int) *workspace {
	p := posterior{matcher: newMatcher(f.loss), be: f.Serial, k: square(size), root: square(size)}
	return &workspace{&f.design, p, square(size), square(size), f.leftOut}
}

// square returns a matrix whose rows keep out of each other's cache sets.
func square(n int) blas64.General { return dense.Slice(dense.NewLarge(n, ((n+7)/8|1)*8), 0, n, 0, n) }

// differentiate returns the gradient of a batch's objective, and then revises its sites.
// With C = K + noises, the objective changes by ½·tr(Γ·dC).
func (w *workspace) differentiate(ctx context.Context, at parameters, k *kernel, codes blas64.General, s sites, revisions int) (parameters, error) {
	b := k.batch(w.be, codes)
	k.fill(w.be, w.k, w.distances, b)
	w.sites, w.scale = s, k.noise
	if err := w.settle(ctx, revisions); err != nil {
		return at, err
	}
	w.polish(revisions)
	pivots := w.formGamma()
	var byNoise float64
	for i := 0; i < len(s.each) && w.Dispersed(); i++ {
		byNoise += dense.Row(w.gamma, i)[i] * k.noise / s.each[i].precision / 2
	}
	g := w.gradient(w.be, at, k, b, w.gamma, w.distances)
	g[noise][0] = byNoise
	w.revise(pivots)
	return g, nil
}

// formGamma stores the lower triangle of Γ, and returns the diagonal d of C⁻¹. With A = C⁻¹·targets,
// Γ is AAᵀ − C⁻¹ for the marginal likelihood. For the rows left out it is UAᵀ + AUᵀ − C⁻¹·Diag(v)·C⁻¹,
// where U = C⁻¹·(A/d) and v = (A² + d)/d². A site counts in C⁻¹ and d once for each of its scores.
func (w *workspace) formGamma() (pivots []float64) {
	n := w.k.Rows
	borrowed := dense.Borrow(n, w.k.Stride)
	defer borrowed.Release()
	work, inverse := dense.Slice(borrowed.General, 0, n, 0, n), w.gamma
	ridge.Invert(w.be, inverse, w.root, work)

	pivots = make([]float64, n)
	misses := dense.Clone(w.coef)
	for i, own := range w.each {
		d, a := dense.Row(inverse, i)[i], dense.Row(w.coef, i)
		pivots[i] = d
		floats.Scale(1/d, dense.Row(misses, i))
		floats.ScaleTo(dense.Row(work, i), math.Sqrt(floats.Dot(a, a)+own.freedom*d)/d, dense.Row(inverse, i))
	}
	// Both objectives' products with A are the symmetric part of one.
	u := algebra.Product(w.be, blas.NoTrans, blas.NoTrans, inverse, misses)
	floats.Scale(w.leftOut, u.Data)
	floats.AddScaled(u.Data, (1-w.leftOut)/2, w.coef.Data)

	roots := make([]float64, n)
	for i := 0; i < n && w.coef.Cols > 1; i++ {
		row := dense.Row(inverse, i)[:i+1]
		roots[i] = math.Sqrt(w.each[i].freedom)
		floats.Mul(row, roots[:i+1])
		floats.Scale(roots[i], row)
	}
	w.be.Gram(blas.Trans, -w.leftOut, work, w.leftOut-1, w.gamma)
	w.be.Gemm(blas.NoTrans, blas.Trans, 1, u, w.coef, 1, w.gamma)
	w.be.Gemm(blas.NoTrans, blas.Trans, 1, w.coef, u, 1, w.gamma)
	return pivots
}
