package cli

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/engine/split"
	"github.com/kernelnet/kernelnet/ism"
)

// canMemorise reports whether a projection has the columns to part classes that
// differ in nothing, and the rows to hold some out.
func canMemorise(rows, columns int) bool {
	return rows >= 10 && 10*columns > rows
}

// projectHeldOut projects each row as a new one: by a model, with the settings of m, that
// has not seen it. Each such model's axes are turned to agree best with those of m.
func projectHeldOut(ctx context.Context, m *ism.Model, x *mat.Dense, labels []int, o ism.Options) (*mat.Dense, error) {
	const folds = 5
	z, err := m.Transform(ctx, x)
	if err != nil {
		return nil, err
	}
	o.Width, o.Sigma = m.Summary().Width, m.Summary().Sigma
	rowsOf := func(a *mat.Dense, rows []int) *mat.Dense { return dense.Mat(dense.Gather(a.RawMatrix(), rows)) }
	heldOut := mat.DenseCopyOf(z)
	dealt := split.Keys{N: len(labels), Classes: labels}.Deal(split.Shuffled, folds, seed.Stream(o.Seed))
	for fold := range dealt.Count {
		train, held := dealt.Rows(fold)
		classes := dense.Pick(labels, train)
		if len(held) == 0 || slices.Min(classes) == slices.Max(classes) {
			continue
		}
		other, err := ism.Fit(ctx, rowsOf(x, train), classes, &o)
		if err != nil {
			return nil, err
		}
		own, err := other.Transform(ctx, x)
		if err != nil {
			return nil, err
		}
		var product, u, v, rotation, turned mat.Dense
		var svd mat.SVD
		if product.Mul(rowsOf(own, train).T(), rowsOf(z, train)); !svd.Factorize(&product, mat.SVDThin) {
			return nil, check.Inputf("the coordinates are not finite; scale the columns")
		}
		svd.UTo(&u)
		svd.VTo(&v)
		rotation.Mul(&u, v.T())
		turned.Mul(own, &rotation)
		for _, row := range held {
			heldOut.SetRow(row, turned.RawRowView(row))
		}
	}
	return heldOut, nil
}
