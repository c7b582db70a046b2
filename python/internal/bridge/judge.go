package bridge

import (
	"bytes"
	"context"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/internal/report"
)

// scored returns the request's model, the labelled table to score it on, and how.
func (r *request) scored() (*kernelnet.Model, report.Subject, *kernelnet.EvalOptions, error) {
	m := r.model()
	s := report.Subject{Source: "X", Options: &kernelnet.Options{Backend: r.Settings.backend()}, Wording: r.wording()}
	how, err := bind[kernelnet.EvalOptions](r.Validation, &r.Settings)
	if err != nil {
		return nil, s, nil, err
	}
	s.Table, _, err = r.labelled(s.Options, m.Reading())
	how.Label, how.Weight = s.Options.Label, s.Options.Weight
	return m, s, how, err
}

func evaluate(ctx context.Context, r *request) (reply, error) {
	m, s, how, err := r.scored()
	if err != nil {
		return reply{}, err
	}
	metrics, err := m.EvaluateWith(ctx, s.Table, how)
	if err != nil {
		return reply{}, err
	}
	scores := s.Wording.MetricsJSON(metrics)
	scores["notes"] = append([]string{}, s.Wording.All(metrics.Messages)...)
	return reply{Result: scores}, nil
}

func draw(ctx context.Context, r *request) (reply, error) {
	m, s, how, err := r.scored()
	if err != nil {
		return reply{}, err
	}
	var page *report.Page
	if r.Trained {
		page, err = s.Fit(ctx, m)
	} else {
		page, err = s.Evaluation(ctx, m, how)
	}
	if err != nil {
		return reply{}, err
	}
	return withPage(s.Wording.MetricsJSON(page.Metrics), page)
}

func crossValidate(ctx context.Context, r *request) (reply, error) {
	t, opts, _, err := r.training()
	if err != nil {
		return reply{}, err
	}
	how, err := bind[kernelnet.CVOptions](r.Validation, &r.Settings)
	if err != nil {
		return reply{}, err
	}
	v, err := kernelnet.CrossValidate(ctx, t, opts, how)
	if err != nil {
		return reply{}, err
	}
	page, err := report.Subject{Source: "X", Table: t, Options: opts, Wording: r.wording()}.Validation(ctx, v, how.By)
	if err != nil {
		return reply{}, err
	}
	return withPage(r.wording().ValidationJSON(v), page)
}

func withPage(scores map[string]any, page *report.Page) (reply, error) {
	var html bytes.Buffer
	err := page.Write(&html)
	return reply{Result: scores, Arrays: []ndarray{blob("html", html.Bytes())}}, err
}
