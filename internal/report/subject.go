package report

import (
	"context"
	"fmt"
	"strings"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
)

// A Wording spells an option as its reader would give it. Nil spells it as Go does.
type Wording func(fault.Option) string

// Option spells the option of the given name.
func (w Wording) Option(name string) string {
	if w == nil {
		return name
	}
	return w(fault.Option{Name: name})
}

// All returns the texts of the messages.
func (w Wording) All(messages []fault.Message) (texts []string) {
	for _, m := range messages {
		if w != nil {
			m.Text = m.Reword(w)
		}
		texts = append(texts, m.Text)
	}
	return texts
}

// A Subject is the labelled table that a report is about.
type Subject struct {
	Source  string // its name
	Table   *dataset.Table
	Options *kernelnet.Options // of the fit
	Wording Wording
}

// Fit reports on the rows that m held out of the table or, if there are none, on all its training rows.
func (s Subject) Fit(ctx context.Context, m *kernelnet.Model) (*Page, error) {
	page, err := s.start(ctx, m)
	if err != nil {
		return nil, err
	}
	v := m.HeldOut()
	if v != nil {
		page.ScoredOn = "held-out " + v.Describe()
		page.Subtitle = fmt.Sprintf("Fitted on %d rows, and scored on %d of them (%s), each by layers that had not seen it. "+
			"They helped to choose the model, so knet cv is stricter.", m.Summary().Rows, v.Pooled.Rows, v.Describe())
	} else {
		if v, err = predicted(ctx, m, s.Table, &kernelnet.EvalOptions{Weight: s.Options.Weight}); err != nil {
			return nil, err
		}
		page.ScoredOn, page.Subtitle = "the training rows", fmt.Sprintf("Fitted on %d rows.", m.Summary().Rows)
		page.Warnings = append(page.Warnings,
			"these scores are of the training rows, which flatter a model; knet cv scores rows that it has not seen")
	}
	return page, s.finish(page, v, "")
}

// Evaluation reports on how m predicts the table.
func (s Subject) Evaluation(ctx context.Context, m *kernelnet.Model, o *kernelnet.EvalOptions) (*Page, error) {
	v, err := predicted(ctx, m, s.Table, o)
	if err != nil {
		return nil, err
	}
	page, err := s.start(ctx, m)
	if err != nil {
		return nil, err
	}
	page.ScoredOn = "the given rows"
	page.Subtitle = fmt.Sprintf("Fitted on %d rows, and scored on %d given ones. Any that it was fitted on flatter it.", m.Summary().Rows, v.Pooled.Rows)
	return page, s.finish(page, v, o.By)
}

// Validation reports on a cross-validation, whose segments are those of the column by.
func (s Subject) Validation(ctx context.Context, v *kernelnet.Validation, by string) (*Page, error) {
	page, err := s.start(ctx, v.Last)
	if err != nil {
		return nil, err
	}
	page.ScoredOn, page.Notes = "out-of-fold predictions of "+v.Describe(), s.Wording.All(v.Messages)
	page.Subtitle = DescribeValidation(v) +
		". Scores are means ± sd over the folds; the pictures of the model are from the last fold."
	for _, c := range FoldColumns(v) {
		if c.Name != "" && !strings.HasPrefix(c.Key, "test_") && c.Key != "layers" {
			page.Details = append(page.Details, Fact{Name: c.Name, Value: c.String() + " ± " + c.Spread()})
		}
	}
	return page, s.finish(page, v, by)
}

// start returns a page with what it shows of the model itself.
func (s Subject) start(ctx context.Context, m *kernelnet.Model) (*Page, error) {
	about := m.Summary()
	page := &Page{
		Title: fmt.Sprintf("%s from %s, by %s", about.Label, s.Source, about.Method), Wording: s.Wording,
		Details: Facts(about), Notes: s.Wording.All(about.Messages), Layers: about.Layers, Weights: about.Weights, ScoreName: ScoreName(about),
	}
	return page, page.AddModel(ctx, m, s.Table, s.Options)
}

func (s Subject) finish(page *Page, v *kernelnet.Validation, by string) (err error) {
	if page.Forecast, err = Forecast(v, s.Table); err != nil {
		return err
	}
	page.Scores, page.Baseline, page.Listings = ScoreLines(v), BaselineName(v.Pooled), Listings(v.Pooled, by)
	page.Warnings = append(page.Warnings, s.Wording.All(v.Pooled.Warnings)...)
	page.AddPredictions(v)
	return nil
}
