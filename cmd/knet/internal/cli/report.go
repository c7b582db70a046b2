package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/cmd/knet/internal/report"
	"github.com/kernelnet/kernelnet/dataset"
)

func (a *app) reportFit(ctx context.Context, path, source string, m *kernelnet.Model, t *dataset.Table, seconds float64) error {
	page, err := a.modelPage(ctx, source, m, t)
	if err != nil {
		return err
	}
	metrics, err := m.Evaluate(ctx, t, "")
	if err != nil {
		return err
	}
	page.Subtitle = fmt.Sprintf("Fitted on %d rows. Training rows flatter a model; knet cv scores it on rows it has not seen.", metrics.Rows)
	for _, s := range scores(metrics) {
		page.Headline = append(page.Headline, report.Fact{Name: "training " + s.name, Value: fmt.Sprintf(s.format, s.value)})
	}
	if layers := page.Layers; layers != nil {
		page.Headline = append(page.Headline, report.Fact{Name: "layers", Value: fmt.Sprint(len(layers))},
			report.Fact{Name: "H*", Value: fmt.Sprintf("%.3f", layers[len(layers)-1].HSIC)})
	}
	page.Details = append(page.Details, report.Fact{Name: "fit seconds", Value: fmt.Sprintf("%.3g", seconds)})
	page.ScoredOn, page.Classes, page.Confusion = "the training rows", metrics.Classes, metrics.Confusion
	return a.writeTo(ctx, path, page.Write)
}

func (a *app) reportValidation(ctx context.Context, path, source string, v *kernelnet.Validation, t *dataset.Table, columns []*foldColumn) error {
	page, err := a.modelPage(ctx, source, v.Last, t)
	if err != nil {
		return err
	}
	page.Subtitle = describeValidation(v) + ". Scores are means ± sd over the folds; the pictures of the model are from the last fold."
	for _, c := range columns {
		fact := report.Fact{Name: c.name, Value: fmt.Sprintf(c.format+" ± "+c.format, c.value, c.sd)}
		switch {
		case c.name == "":
		case slices.Contains([]string{"min_sigma", "cosine_ratio", "fit_seconds"}, c.key):
			page.Details = append(page.Details, fact)
		default:
			page.Headline = append(page.Headline, fact)
		}
	}
	page.ScoredOn, page.Classes, page.Confusion = "out-of-fold predictions", v.Pooled.Classes, v.Pooled.Confusion
	page.Actual, page.Predicted, page.Notes = v.Truth.Values, v.Predictions.Values, allWorded(v.Messages)
	return a.writeTo(ctx, path, page.Write)
}

// modelPage starts a report with what it shows of the model itself.
func (a *app) modelPage(ctx context.Context, source string, m *kernelnet.Model, t *dataset.Table) (*report.Page, error) {
	s := m.Summary()
	page := &report.Page{
		Title:   fmt.Sprintf("%s on %s", s.Method, filepath.Base(source)),
		Details: modelFacts(s), Notes: allWorded(s.Messages), Layers: s.Layers, Weights: s.Weights, ScoreName: scoreName(s),
	}
	return page, page.AddModel(ctx, m, t, a.seed, a.be)
}
