package report

import (
	"github.com/kernelnet/kernelnet"
)

// MetricsJSON returns the object that knet eval prints.
func (w Wording) MetricsJSON(m *kernelnet.Metrics) map[string]any {
	object := scoresJSON(m)
	w.addVerdict(object, m)
	return object
}

func scoresJSON(m *kernelnet.Metrics) map[string]any {
	object := map[string]any{}
	for _, s := range Figures(m) {
		object[s.Key] = s.Value
	}
	return object
}

// addVerdict adds the keys that cv and eval share.
func (w Wording) addVerdict(object map[string]any, m *kernelnet.Metrics) {
	add := func(applies bool, key string, value any) {
		if applies {
			object[key] = value
		}
	}
	object["rows"], object["baseline"], object["beats_baseline"] = m.Rows, scoresJSON(m.Baseline), m.BeatsBaseline
	add(m.Warnings != nil, "warnings", w.All(m.Warnings))
	add(m.Classes != nil, "classes", m.Classes)
	add(m.Classes != nil, "confusion", m.Confusion)
	add(m.WeightedConfusion != nil, "weighted_confusion", m.WeightedConfusion)
	add(m.Decisions != nil, "thresholds", m.Decisions)
	add(m.HasAUC && m.Positive != "", "positive", m.Positive)
	add(m.Cheapest != nil, "cheapest", m.Cheapest)
	add(m.BreakEven != nil, "break_even", m.BreakEven)
	add(m.Segments != nil, "segments", segmentsJSON(m.Segments))
	add(m.Quantiles != nil, "quantiles", m.Quantiles)
	add(m.Loss != "", "loss", m.Loss)
	add(m.Power != 0, "power", m.Power)
	add(m.Interval > 0, "interval", m.Interval)
}

func segmentsJSON(segments []kernelnet.Segment) (list []map[string]any) {
	for _, s := range segments {
		object := scoresJSON(s.Metrics)
		object["segment"], object["rows"], object["baseline"] = s.Name, s.Rows, scoresJSON(s.Baseline)
		list = append(list, object)
	}
	return list
}

// ValidationJSON returns the object that knet cv prints.
func (w Wording) ValidationJSON(v *kernelnet.Validation) map[string]any {
	perFold := make([]map[string]any, len(v.Folds))
	for i, fold := range v.Folds {
		perFold[i] = map[string]any{"train_rows": fold.Train.Rows, "test_rows": fold.Test.Rows}
	}
	result := map[string]any{
		"method": v.Folds[0].Summary.Method, "folds": len(v.Folds), "split": v.Split, "per_fold": perFold,
	}
	w.addVerdict(result, v.Pooled)
	for _, s := range Figures(v.Pooled) {
		result["test_"+s.Key] = s.Value // stays only if no fold has the score
	}
	for key, value := range map[string]string{"time": v.Time, "group": v.Group, "groups": v.Groups} {
		if value != "" {
			result[key] = value
		}
	}
	if needsPooledR2(v) {
		result["pooled_r2"] = v.Pooled.R2
	}
	if v.Known != nil {
		result["known"] = w.ValidationJSON(v.Known)
	}
	for _, c := range FoldColumns(v) {
		result[c.Key], result[c.Key+"_sd"] = c.Value, c.SD
		for fold, value := range c.InFold {
			perFold[fold][c.Key] = value
		}
	}
	return result
}
