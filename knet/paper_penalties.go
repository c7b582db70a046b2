package knet

import (
	"context"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/spectral"
)

// Penalties returns, for each of the labelled rows x, the penalty of the paper's
// Theorem 2 in layer i, counted from 0:
//
//	Dⱼ = Σₖ Γⱼₖ·K(Wᵀrⱼ, Wᵀrₖ)/σ²
//
// The layer's objective charges Dⱼ for the squared length of row j's projection.
// It is high for a row among its own class, and negative for one among others.
// Only a model of the method Paper has penalties.
func (m *Model) Penalties(ctx context.Context, x mat.Matrix, labels []int, i int) ([]float64, error) {
	if m.method != Paper {
		return nil, check.Optionf("only the method %s has penalties; fit with it", Paper)
	}
	if i < 0 || i >= len(m.layers) {
		return nil, check.Optionf("there is no layer %d; the network has %d, counted from 0", i, len(m.layers))
	}
	l := m.layers[i]
	projected, err := m.mapRows(ctx, x, l.w.Cols, func(x blas64.General, s *scratch) blas64.General {
		return l.project(m.serial, m.forward(x, i, s), s)
	})
	if err != nil {
		return nil, err
	}
	p := projected.RawMatrix()
	names, class, err := check.Labels(labels, p.Rows)
	if err != nil {
		return nil, err
	}
	order, classes := spectral.SortClasses(class, len(names))
	penalties, err := spectral.Penalties(ctx, m.be, dense.Gather(p, order), classes, l.record.Sigma)
	if err != nil {
		return nil, err
	}
	return spectral.Unsort(penalties, order), nil
}
