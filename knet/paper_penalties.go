package knet

import (
	"context"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/engine/spectral"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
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
	if err := m.checkLayer(i); err != nil {
		return nil, err
	}
	l, ok := m.net.Layers[i].(*layer.Fourier)
	if !ok {
		return nil, check.Optionf("only the method %s has penalties; fit with it", Paper)
	}
	projected, err := m.mapRows(ctx, x, l.Width(), func(x blas64.General, s *layer.Signals) blas64.General {
		return m.net.Projected(m.serial, x, i, s)
	})
	if err != nil {
		return nil, err
	}
	p := projected.RawMatrix()
	names, class, err := check.Labels(labels, p.Rows)
	if err != nil {
		return nil, err
	}
	return spectral.Penalties(ctx, m.be, p, class, len(names), l.Record.Sigma)
}
