package report

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/internal/base/cell"
)

// FoldColumn is one figure in every fold that has it.
type FoldColumn struct {
	Figure // whose Value is the mean
	SD     float64
	InFold map[int]float64
}

// Spread writes the deviation in the format of the mean.
func (c *FoldColumn) Spread() string { return c.Text(c.SD) }

// FoldColumns lists the figures of the folds of v.
func FoldColumns(v *kernelnet.Validation) []*FoldColumn {
	var columns []*FoldColumn
	for fold, result := range v.Folds {
		for _, f := range foldFigures(result) {
			at := slices.IndexFunc(columns, func(c *FoldColumn) bool { return c.Key == f.Key })
			if at < 0 {
				at, columns = len(columns), append(columns, &FoldColumn{Figure: f, InFold: map[int]float64{}})
			}
			columns[at].InFold[fold] = f.Value
		}
	}
	for _, c := range columns {
		var values []float64
		for fold := range v.Folds {
			if value, ok := c.InFold[fold]; ok {
				values = append(values, value)
			}
		}
		if c.Value = values[0]; slices.Min(values) < slices.Max(values) {
			c.Value, c.SD = stat.PopMeanStdDev(values, nil)
		}
	}
	return columns
}

// foldFigures lists a fold's figures. Those without a name are not printed.
func foldFigures(fold kernelnet.Fold) []Figure {
	train := Figures(fold.Train)[0]
	figures := []Figure{{"train_" + train.Key, "train " + train.Name, train.format, train.Value}}
	for i, s := range Figures(fold.Test) {
		s.Key, s.Name = "test_"+s.Key, "test "+s.Name
		if i > 0 && s.Key != "test_r2" {
			s.Name = ""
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
			Figure{"layers", "layers", "%.3g", float64(len(layers))}, Figure{"min_sigma", "min σ", "%.3g", narrowest},
			Figure{"hsic", "H*", "%.3f", last.HSIC})
		if fold.Test.Classes != nil {
			figures = append(figures, Figure{"cosine_ratio", "C", "%.3f", last.CosineRatio})
		}
	}
	return append(figures, Figure{"fit_seconds", "fit seconds", "%.3f", fold.FitTime.Seconds()})
}

// DescribeValidation says which rows were tested, and how they were dealt.
func DescribeValidation(v *kernelnet.Validation) string {
	split := string(v.Split)
	if v.Split == kernelnet.Time && v.Time != "" {
		split += ", by " + cell.Quote(v.Time)
	}
	if v.Groups != "" {
		split += ", grouped by " + cell.Quote(v.Group)
	}
	return fmt.Sprintf("%d rows tested in %s (split %s: %s)", v.Pooled.Rows, cell.Count(len(v.Folds), "fold"), split, v.Describe())
}
