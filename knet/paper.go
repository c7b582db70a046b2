package knet

import (
	"context"
	"errors"

	"gonum.org/v1/gonum/blas/blas64"
)

// fitPaper trains m on the raw rows x (m.scaling applies to them), whose classes
// are indices into m.classes. It sets layers (record, w, omega, phase), the last
// layer's nearest-centre coef = 2·centresᵀ and bias = −‖centre‖², output (by
// calibrateGain on a sample of the scores), columnWeights and depthStop.
func (m *Model) fitPaper(ctx context.Context, x blas64.General, class []int, o *Options) error {
	return errors.ErrUnsupported
}
