package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/cmd/knet/internal/report"
	"github.com/kernelnet/kernelnet/dataset"
)

// reportFit scores the rows that the fit held out or, if there are none, the training rows.
func (a *app) reportFit(
	ctx context.Context, path, source string, m *kernelnet.Model, t *dataset.Table, o *kernelnet.Options,
) error {
	page, err := a.modelPage(ctx, source, m, t, o)
	if err != nil {
		return err
	}
	v := m.HeldOut()
	if v != nil {
		page.ScoredOn = "held-out " + v.Describe()
		page.Subtitle = fmt.Sprintf("Fitted on %d rows, and scored on %d of them (%s), each by layers that had not seen it. "+
			"They helped to choose the model, so knet cv is stricter.", m.Summary().Rows, v.Pooled.Rows, v.Describe())
	} else {
		if v, err = report.OnTrainingRows(ctx, m, t, o.Weight); err != nil {
			return err
		}
		page.ScoredOn, page.Subtitle = "the training rows", fmt.Sprintf("Fitted on %d rows.", m.Summary().Rows)
		page.Warnings = append(page.Warnings,
			"these scores are of the training rows, which flatter a model; knet cv scores rows that it has not seen")
	}
	page.Listings = listings(v.Pooled, "")
	return a.writeReport(ctx, path, page, v, t)
}

func (a *app) reportValidation(
	ctx context.Context, f *cvFlags, source string, v *kernelnet.Validation, t *dataset.Table,
) error {
	page, err := a.modelPage(ctx, source, v.Last, t, &f.options)
	if err != nil {
		return err
	}
	page.ScoredOn, page.Notes = "out-of-fold predictions of "+v.Describe(), allWorded(v.Messages)
	page.Listings = listings(v.Pooled, f.cv.By)
	page.Subtitle = describeValidation(v) +
		". Scores are means ± sd over the folds; the pictures of the model are from the last fold."
	for _, c := range foldColumns(v) {
		if c.name != "" && !strings.HasPrefix(c.key, "test_") && c.key != "layers" {
			page.Details = append(page.Details, report.Fact{Name: c.name, Value: c.String() + " ± " + c.spread()})
		}
	}
	return a.writeReport(ctx, f.report, page, v, t)
}

// modelPage starts a report with what it shows of the model itself.
func (a *app) modelPage(
	ctx context.Context, source string, m *kernelnet.Model, t *dataset.Table, o *kernelnet.Options,
) (*report.Page, error) {
	a.progress("drawing the report", 0, 0)
	s := m.Summary()
	page := &report.Page{
		Title:   fmt.Sprintf("%s from %s, by %s", s.Label, filepath.Base(source), s.Method),
		Details: modelFacts(s), Notes: allWorded(s.Messages), Layers: s.Layers, Weights: s.Weights, ScoreName: scoreName(s),
	}
	return page, page.AddModel(ctx, m, t, o)
}

func (a *app) writeReport(ctx context.Context, path string, page *report.Page, v *kernelnet.Validation, t *dataset.Table) (err error) {
	if page.Forecast, err = report.Forecast(v, t); err != nil {
		return err
	}
	page.Scores, page.Baseline = scoreLines(v), baselineName(v.Pooled)
	page.Warnings = append(page.Warnings, allWorded(v.Pooled.Warnings)...)
	page.AddPredictions(v)
	return a.writeTo(ctx, path, page.Write)
}
