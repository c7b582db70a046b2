package estimator

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/knet"
)

var network = newMethod(fitNetwork, describeNetwork)

func fitNetwork(ctx context.Context, x mat.Matrix, p *Problem) (*knet.Model, error) {
	if p.Labels == nil {
		return knet.FitRegression(ctx, x, p.Values, &p.Network)
	}
	return knet.Fit(ctx, x, p.Labels, &p.Network)
}

// Categories locates the categories among the encoded columns.
func (in *Input) Categories() (categories []knet.Category) {
	for _, column := range in.Encoder.Inputs() {
		if column.Kind == dataset.Code || column.Kind == dataset.Category && column.Width > 1 {
			categories = append(categories, knet.Category{Column: column.Offset, Width: column.Width})
		}
	}
	return categories
}

// NameTerms names the inputs of a column layer's terms, which give their first encoded columns.
func (in *Input) NameTerms(terms [][]int) (named [][]string) {
	names := in.Encoder.Names()
	for _, column := range in.Encoder.Inputs() {
		if column.Kind == dataset.Category {
			names[column.Offset] = column.Name
		}
	}
	for _, term := range terms {
		named = append(named, dense.Pick(names, term))
	}
	return named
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
