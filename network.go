package kernelnet

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/knet"
)

// network is the estimator of KNet and KNetPaper.
type network struct{ *knet.Model }

func fitNetwork(ctx context.Context, p *problem, o *Options) (_ estimator, err error) {
	settings := &knet.Options{
		Method: knet.Method(o.Method), Effort: o.Effort, Sigma: o.Sigma, Lambda: o.Lambda,
		Width: o.Width, Depth: o.Depth, Features: o.Features,
		ClassWeights: p.classWeights, Balanced: o.Balanced, NoScale: o.NoScale,
		Seed: o.Seed, MaxMemory: o.MaxMemory, Backend: o.Backend, Progress: o.Progress,
	}
	var n network
	if p.labels != nil {
		n.Model, err = knet.Fit(ctx, p.rows, p.labels, settings)
	} else {
		n.Model, err = knet.FitRegression(ctx, p.rows, p.values, settings)
	}
	return n, err
}

func loadNetwork(data []byte) (estimator, error) {
	n := network{new(knet.Model)}
	return n, n.UnmarshalBinary(data)
}

func (n network) predict(ctx context.Context, s samples, _ Spread) (*Predictions, error) {
	return predictWith[mat.Matrix](ctx, n.Model, s.rows, true)
}

func (n network) predictRow(row []float64) (Prediction, error) {
	return predictRowWith(n.Model, row, true)
}

func (n network) shape() (int, []int)                      { return n.Columns(), n.Classes() }
func (n network) withBackend(be backend.Backend) estimator { return network{n.WithBackend(be)} }
func (n network) unwrap() any                              { return n.Model }

func (n network) describe(s *Summary) {
	s.Layers, s.Stop, s.Probabilities = n.Layers(), n.Stop(), n.Classes() != nil
	if n.Method() == knet.Paper && s.Stop == knet.AtLimit {
		s.Notes = append(s.Notes, fmt.Sprintf("the network stopped at its limit of %d layers; Options.Depth sets another", len(s.Layers)))
	}
}
