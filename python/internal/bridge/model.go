package bridge

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/gp"
	"github.com/kernelnet/kernelnet/ica"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/ism"
	"github.com/kernelnet/kernelnet/knet"
	"github.com/kernelnet/kernelnet/reduce"
	"github.com/kernelnet/kernelnet/svm"
)

// description is what Python keeps of a model, beside the array "importances".
type description struct {
	Summary kernelnet.Summary `json:"summary"`
	// Features names the columns of X, used or not. A sparse matrix is one, of SparseWidth.
	Features    []string          `json:"features"`
	SparseWidth int               `json:"sparse_width"`
	Parameters  map[string]any    `json:"parameters"`
	Metadata    map[string]string `json:"metadata"`
	Components  []string          `json:"components"`
	// Details are the method's own summary, or those of the clusters.
	Details any `json:"details"`
	// Spellings has the model's name for each class that a fit was given.
	Spellings []string `json:"spellings"`
}

// present returns the reply that hands over a new model.
func (r *request) present(m *kernelnet.Model, spellings []string) reply {
	d := description{Summary: m.Summary(), Spellings: spellings, Metadata: m.Metadata(), Components: m.Components()}
	d.Summary.Notes = r.wording().All(d.Summary.Messages)
	d.Features = features(m, d.Summary.Columns)
	d.Parameters = parametersOf(m, d.Features)
	shares := map[string]float64{}
	for _, weight := range d.Summary.Weights {
		shares[weight.Column] = weight.Share
	}
	var importances []float64
	for _, name := range d.Features {
		importances = append(importances, shares[name])
	}
	if len(d.Features) == 1 && m.Encoder() != nil && m.Encoder().Inputs()[0].Kind == dataset.Sparse {
		d.SparseWidth = m.Encoder().Width()
		if network, ok := m.Estimator().(*knet.Model); ok {
			importances = network.ColumnWeights()
		}
	}
	arrays := []ndarray{vector("importances", importances)}
	switch own := m.Estimator().(type) {
	case *svm.Model:
		d.Details, arrays = own.Summary(), append(arrays, indices("support", own.Support()))
	case *ica.Model:
		d.Details = own.Summary()
	case *ism.Model:
		d.Details = own.Summary()
	case *reduce.Model:
		d.Details = own.Summary()
	}
	return reply{Result: &d, Arrays: arrays, held: &held{model: m}}
}

// features returns the columns of the training table but its labels, and the weights and groups that fit adds.
func features(m *kernelnet.Model, inputs []string) []string {
	if m.Encoder() == nil {
		return inputs
	}
	layout, label := m.Encoder().Layout()
	var labels []string
	_ = json.Unmarshal([]byte(m.Metadata()[labelsKey]), &labels) // which a lone label lacks
	layout = slices.DeleteFunc(layout, func(name string) bool {
		return name != label && slices.Contains(labels, name) && !slices.Contains(inputs, name)
	})
	if last := len(layout) - 1; last > 0 && layout[last-1] == label && !slices.Contains(inputs, layout[last]) &&
		strings.TrimRight(layout[last], "_") == weightName {
		layout = layout[:last]
	}
	group := m.Summary().Group
	return slices.DeleteFunc(layout, func(name string) bool {
		return name == label || name == group && strings.TrimRight(name, "_") == groupName && !slices.Contains(inputs, name)
	})
}

// attributes returns the numbers of a fitted method, in the units of its encoded columns.
func attributes(_ context.Context, r *request) (reply, error) {
	var arrays []ndarray
	switch m := r.held().model.Estimator().(type) {
	case *svm.Model:
		pairs := len(m.Classes()) * len(m.Classes()) / 2
		need := 2 * memory.Floats(m.Summary().SupportVectors, m.Columns()+pairs)
		if err := memory.Check(need, int64(r.Settings.MaxMemory), "writing out the support vectors", useLess); err != nil {
			return reply{}, err
		}
		samples, coefficients, intercepts := m.Expansion()
		arrays = []ndarray{stacked("samples", samples), stacked("coefficients", coefficients), vector("intercepts", intercepts)}
	case *gp.Model:
		samples, coefficients := m.Expansion()
		arrays = []ndarray{stacked("samples", samples), vector("coefficients", coefficients)}
	case *reduce.Model:
		landmarks, weights := m.Expansion()
		arrays = []ndarray{matrix("samples", landmarks), matrix("coefficients", weights)}
	case *ism.Model:
		arrays = []ndarray{matrix("projection", m.Projection())}
	case *ica.Model:
		arrays = []ndarray{matrix("mixing", m.Mixing()), matrix("unmixing", m.Unmixing()), vector("mean", m.Mean())}
	}
	return reply{Arrays: arrays}, nil
}
