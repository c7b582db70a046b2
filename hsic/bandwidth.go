package hsic

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/engine/spectral"
)

// BandwidthOptions are the settings of [BestBandwidth].
type BandwidthOptions struct {
	// Seed fixes the sample of rows.
	Seed uint64
	// Backend does the linear algebra.
	Backend backend.Backend
}

// BestBandwidth returns the σ of the Gaussian kernel on the rows of x that has
// the greatest HSIC with the class labels, on a sample of 200 to 800 rows. Where
// no σ beats a vanishing one it returns the widest that comes within 1%, and if
// the sampled rows are all equal it returns 1.
//
// A bandwidth chosen this way has seen the labels, so it must not be used to
// test the same rows for independence.
func BestBandwidth(ctx context.Context, x mat.Matrix, labels []int, opts *BandwidthOptions) (float64, error) {
	o := cmp.Or(opts, &BandwidthOptions{})
	in, err := spectral.NewInput(ctx, x, labels)
	if err != nil {
		return 0, err
	}
	sigma, err := spectral.Bandwidth(ctx, auto.Or(o.Backend), in.Rows, in.Classes, o.Seed)
	return sigma * in.Unit, err
}
