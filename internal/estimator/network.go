package estimator

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/knet"
)

var network = newMethod(fitNetwork, describeNetwork)

func fitNetwork(ctx context.Context, x mat.Matrix, p *Problem) (*knet.Model, error) {
	if p.Labels == nil {
		return knet.FitRegression(ctx, x, p.Values, &p.Network)
	}
	return knet.Fit(ctx, x, p.Labels, &p.Network)
}

func describeNetwork(m *knet.Model) Description {
	d := Description{
		Probabilities: m.Classes() != nil, Layers: m.Layers(), Stop: m.Stop(), ColumnWeights: m.ColumnWeights(),
	}
	if m.Method() == knet.Paper && d.Stop == knet.AtLimit {
		d.Notes.Addf("the network stopped at its limit of %d layers; %s sets another", len(d.Layers), check.Option("Depth"))
	}
	return d
}
