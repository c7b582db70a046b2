package hsic

import (
	"context"
	"math"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/multiscale"
	"github.com/kernelnet/kernelnet/internal/engine/sample"
)

// setTarget starts the residual as the leading principal components of the target's features.
func (s *selector) setTarget(ctx context.Context, target Variable, n int) (Kernel, error) {
	v := &prepared{name: "the target"}
	if err := s.openOne(ctx, v, target); err != nil {
		return Kernel{}, err
	}
	if v.set.Len() != n {
		return Kernel{}, check.Inputf("there are %d rows but %d targets; pass one target per row", n, v.set.Len())
	}
	if v.constant {
		return Kernel{}, check.Inputf("the target is constant, so it depends on no column; pass one that varies")
	}
	s.target = v.set
	if err := s.approximate(ctx, []*prepared{v}); err != nil {
		return Kernel{}, err
	}
	components, err := multiscale.Principal(ctx, s.Backend, &v.features.Source, 0.01)
	if err != nil {
		return Kernel{}, err
	}
	if components.Cols == 0 {
		return Kernel{}, check.Inputf("the target is all but constant, so it depends on no column; pass one that varies")
	}
	features, err := firstColumns(components.Source, maxCategories).Collect(ctx, s.Backend.Threads())
	if err != nil {
		return Kernel{}, err
	}
	s.residual = dense.Transpose(features)
	for j, variances := 0, components.Scales[0].Weights; j < s.residual.Rows; j++ {
		floats.Scale(math.Sqrt(variances[j]/variances[0]), dense.Row(s.residual, j))
	}
	s.variance = simd.Dot(s.residual.Data, s.residual.Data)
	name, bandwidth := sample.Describe(v.set)
	return Kernel{name, bandwidth}, nil
}

// basis is a list of orthonormal vectors.
type basis [][]float64

// remove subtracts from v its projection on the basis.
func (b basis) remove(v []float64) {
	for _, unit := range b {
		simd.Axpy(-simd.Dot(unit, v), unit, v)
	}
}

// with returns the basis extended by what is new in the rows of f, which it keeps.
func (b basis) with(f blas64.General) basis {
	for j := range f.Rows {
		v := dense.Row(f, j)
		before := simd.Dot(v, v)
		b.remove(v)
		if after := simd.Dot(v, v); after > 1e-8*before {
			floats.Scale(1/math.Sqrt(after), v)
			b = append(b, v)
		}
	}
	return b
}

// absorb regresses the features out of the residual. It stops at half as many
// features as rows, beyond which little but rounding would be left to select on.
func (s *selector) absorb(features blas64.General) {
	known := len(s.basis)
	s.basis = s.basis.with(dense.Rows(features, 0, min(features.Rows, s.residual.Cols/2-known)))
	for i := range s.residual.Rows {
		s.basis[known:].remove(dense.Row(s.residual, i))
	}
	if simd.Dot(s.residual.Data, s.residual.Data) < 1e-16*s.variance {
		clear(s.residual.Data)
	}
}

// explained is the adjusted R² of the regression so far.
func (s *selector) explained() float64 {
	freedom := float64(s.residual.Cols - 1)
	return 1 - simd.Dot(s.residual.Data, s.residual.Data)/s.variance*freedom/(freedom-float64(len(s.basis)))
}

// interaction returns the products of two columns' features, less whatever either
// column explains alone. For correlated columns that is most of them.
func (s *selector) interaction(a, b int) blas64.General {
	first, second := &s.columns[a], &s.columns[b]
	product := products(first.features(leadFeatures), second.features(leadFeatures))
	alone := basis{}.with(first.features(maxCategories)).with(second.features(maxCategories))
	for i := range product.Rows {
		row := dense.Row(product, i)
		before := simd.Dot(row, row)
		if alone.remove(row); simd.Dot(row, row) < 1e-8*before {
			clear(row)
		}
	}
	return product
}

// evidenceOf weighs the dependence between centred features and the residual.
func (s *selector) evidenceOf(features blas64.General) float64 {
	return evidence(float64(features.Cols)*meanProducts(features, s.residual), spectrumOf(features), spectrumOf(s.residual))
}

// pValueOf tests centred features against the residual, and allows for a family of so
// many. Unlike their evidence, it holds for rare values too.
func (s *selector) pValueOf(ctx context.Context, features blas64.General, family, persistence float64) float64 {
	var bases [2]*multiscale.Basis
	for i, rows := range []blas64.General{features, s.residual} {
		var err error
		if bases[i], err = multiscale.Principal(ctx, s.Backend, blocks.Held(dense.Transpose(rows)), 1e-6); err != nil {
			return 1 // only a cancelled context can fail here, which choose reports
		}
		if persistence > 0 {
			bases[i].Persist()
		}
	}
	p, err := multiscale.PValue(ctx, s.Backend, bases[0], bases[1], persistence)
	if err != nil {
		return 1
	}
	return min(p*family, 1)
}
