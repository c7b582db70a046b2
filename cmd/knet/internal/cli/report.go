package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/cmd/knet/internal/report"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/folds"
	"github.com/kernelnet/kernelnet/knet"
)

// maxReportRows bounds the rows that a report passes through every layer.
const maxReportRows = 2000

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
	page.Notes = flagTerms(allWorded(m.Summary().Messages))
	if metrics.Classes == nil {
		sample, target, err := a.sampleRows(t, m.Summary().Label, dataset.Regress)
		if err != nil {
			return err
		}
		p, err := m.Predict(ctx, sample, nil)
		if err != nil {
			return err
		}
		page.Actual, page.Predicted = target.Values, p.Values
	}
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
		case c.jsonOnly:
		case slices.Contains([]string{"min_sigma", "cosine_ratio", "fit_seconds"}, c.key):
			page.Details = append(page.Details, fact)
		default:
			page.Headline = append(page.Headline, fact)
		}
	}
	page.ScoredOn, page.Classes, page.Confusion = "out-of-fold predictions", v.Pooled.Classes, v.Pooled.Confusion
	page.Actual, page.Predicted, page.Notes = v.Truth.Values, v.Predictions.Values, flagTerms(allWorded(v.Messages))
	return a.writeTo(ctx, path, page.Write)
}

func flagTerms(notes []string) (reworded []string) {
	for _, note := range notes {
		reworded = append(reworded, inFlagTerms(note))
	}
	return reworded
}

// modelPage starts a report with what it shows of the model itself.
func (a *app) modelPage(ctx context.Context, source string, m *kernelnet.Model, t *dataset.Table) (*report.Page, error) {
	s := m.Summary()
	page := &report.Page{
		Title:   fmt.Sprintf("%s on %s", s.Method, filepath.Base(source)),
		Details: modelFacts(s), Layers: s.Layers, ScoreName: scoreName(s),
	}
	for _, w := range s.Weights {
		page.Weights = append(page.Weights, report.Weight(w))
	}
	network, ok := m.Estimator().(*knet.Model)
	if !ok {
		return page, nil
	}
	task := dataset.Classify
	if s.Classes == nil {
		task = dataset.Regress
	}
	sample, target, err := a.sampleRows(t, s.Label, task)
	if err != nil {
		return nil, err
	}
	x, err := m.Encoder().Encode(sample, nil)
	if err != nil {
		return nil, err
	}
	return page, page.AddNetwork(ctx, network, x, report.Points{Classes: target.Classes, Labels: target.Labels, Targets: target.Values}, a.be)
}

// sampleRows returns some labelled rows of t in random order, with their labels.
func (a *app) sampleRows(t *dataset.Table, label string, task dataset.Task) (*dataset.Table, *dataset.Target, error) {
	t, err := t.Labelled(label)
	if err != nil {
		return nil, nil, err
	}
	all, err := t.Target(label, task)
	if err != nil {
		return nil, nil, err
	}
	rows := seed.Sample(seed.Stream(a.seed), t.Len(), maxReportRows)
	return t.Rows(rows), folds.Subset(all, rows), nil
}
