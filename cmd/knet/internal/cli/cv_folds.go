package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet"
)

// foldColumn is one figure in every fold that has it.
type foldColumn struct {
	figure // whose value is the mean
	sd     float64
	inFold map[int]float64
}

func (c *foldColumn) spread() string { return c.text(c.sd) }

func foldColumns(v *kernelnet.Validation) []*foldColumn {
	var columns []*foldColumn
	for fold, result := range v.Folds {
		for _, f := range foldFigures(result) {
			at := slices.IndexFunc(columns, func(c *foldColumn) bool { return c.key == f.key })
			if at < 0 {
				at, columns = len(columns), append(columns, &foldColumn{figure: f, inFold: map[int]float64{}})
			}
			columns[at].inFold[fold] = f.value
		}
	}
	for _, c := range columns {
		var values []float64
		for fold := range v.Folds {
			if value, ok := c.inFold[fold]; ok {
				values = append(values, value)
			}
		}
		if c.value = values[0]; slices.Min(values) < slices.Max(values) {
			c.value, c.sd = stat.PopMeanStdDev(values, nil)
		}
	}
	return columns
}

// foldFigures lists a fold's figures. Those without a name are not printed.
func foldFigures(fold kernelnet.Fold) []figure {
	train := scores(fold.Train)[0]
	figures := []figure{{"train_" + train.key, "train " + train.name, train.format, train.value}}
	for i, s := range scores(fold.Test) {
		s.key, s.name = "test_"+s.key, "test "+s.name
		if i > 0 && s.key != "test_r2" {
			s.name = ""
		}
		figures = append(figures, s)
	}
	if layers := fold.Summary.Layers; layers != nil {
		last := layers[len(layers)-1]
		var narrowest float64
		for _, l := range layers {
			if l.Sigma > 0 { // a linear layer has no bandwidth
				narrowest = min(cmp.Or(narrowest, l.Sigma), l.Sigma)
			}
		}
		figures = append(figures,
			figure{"layers", "layers", "%.3g", float64(len(layers))}, figure{"min_sigma", "min σ", "%.3g", narrowest},
			figure{"hsic", "H*", "%.3f", last.HSIC})
		if fold.Test.Classes != nil {
			figures = append(figures, figure{"cosine_ratio", "C", "%.3f", last.CosineRatio})
		}
	}
	return append(figures, figure{"fit_seconds", "fit seconds", "%.3f", fold.FitTime.Seconds()})
}

func validationJSON(v *kernelnet.Validation, columns []*foldColumn) map[string]any {
	perFold := make([]map[string]any, len(v.Folds))
	for i, fold := range v.Folds {
		perFold[i] = map[string]any{"train_rows": fold.Train.Rows, "test_rows": fold.Test.Rows}
	}
	result := map[string]any{
		"method": v.Folds[0].Summary.Method, "folds": len(v.Folds), "split": v.Split, "per_fold": perFold,
	}
	addVerdict(result, v.Pooled)
	for _, s := range scores(v.Pooled) {
		result["test_"+s.key] = s.value // stays only if no fold has the score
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
		result["known"] = validationJSON(v.Known, foldColumns(v.Known))
	}
	for _, c := range columns {
		result[c.key], result[c.key+"_sd"] = c.value, c.sd
		for fold, value := range c.inFold {
			perFold[fold][c.key] = value
		}
	}
	return result
}

func printFolds(w io.Writer, columns []*foldColumn, folds int) {
	row := func(heading any, text func(c *foldColumn) string) {
		fmt.Fprint(w, heading)
		for _, c := range columns {
			if c.name != "" {
				fmt.Fprint(w, "\t", text(c))
			}
		}
		fmt.Fprintln(w)
	}
	row("fold", func(c *foldColumn) string { return c.name })
	for fold := range folds {
		row(fold+1, func(c *foldColumn) string {
			if value, ok := c.inFold[fold]; ok {
				return c.text(value)
			}
			return "-"
		})
	}
	row("mean", func(c *foldColumn) string { return c.String() })
	row("sd", func(c *foldColumn) string { return c.spread() })
}
