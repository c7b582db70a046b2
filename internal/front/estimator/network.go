package estimator

import (
	"context"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
	"github.com/kernelnet/kernelnet/internal/front/score"
	"github.com/kernelnet/kernelnet/knet"
)

var network = Method{Fit: fitNetwork, Load: loader[mat.Matrix](describeNetwork)}

func fitNetwork(ctx context.Context, p *Problem) (Fitted, error) {
	x := p.Samples.(mat.Matrix)
	if sparse.Is(x) && p.Network.Method == knet.Paper {
		return Fitted{}, errDenseOnly(string(knet.Paper))
	}
	m, held, err := knet.Train(ctx, knet.Task{X: x, Labels: p.Labels, Values: p.Values, Roles: p.Roles, Table: p.Table}, &p.Network)
	if err != nil {
		return Fitted{}, err
	}
	return Fitted{adapt[mat.Matrix](m, describeNetwork), held}, nil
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

// Roles locates the columns of the rows' time, group and exposure, by their names, among the encoded ones.
// The dates alongside the time count among its slow parts.
func (in *Input) Roles(time, group, exposure string, alongside []string) (r knet.Roles) {
	if in.Encoder == nil {
		return r
	}
	for _, column := range in.Encoder.Inputs() {
		switch all := dense.Span(column.Offset, column.Offset+column.Width); column.Name {
		case "": // a column may be so named, but no role is
		case exposure:
			r.Exposure = all
		case group:
			r.Group = all
		case time:
			r.Time, r.Dated = slices.Insert(slices.DeleteFunc(all, in.isQuick), 0, column.Offset), column.Kind == dataset.Date
		}
	}
	for _, column := range in.Encoder.Inputs() {
		if r.Time != nil && slices.Contains(alongside, column.Name) {
			r.Time = append(r.Time, column.Offset)
			r.Time = append(r.Time, slices.DeleteFunc(dense.Span(column.Offset, column.Offset+column.Width), in.isQuick)...)
		}
	}
	return r
}

// isQuick reports whether an encoded column is anything but a date's place in its month or year.
func (in *Input) isQuick(column int) bool {
	name := in.Encoder.Name(column)
	return !strings.HasSuffix(name, "month)") && !strings.HasSuffix(name, " (day of year)")
}

// Texts locates the free text among the encoded columns.
func (in *Input) Texts() (texts []knet.Text) {
	for _, column := range in.Encoder.Inputs() {
		if column.Kind == dataset.Text {
			texts = append(texts, knet.Text{Column: column.Offset, Width: column.Width})
		}
	}
	return texts
}

// Codes returns the number of values of each encoded column that holds codes.
func (in *Input) Codes() map[int]int {
	codes := map[int]int{}
	for _, column := range in.Encoder.Inputs() {
		if column.Kind == dataset.Code {
			codes[column.Offset] = len(column.Categories) + 1 // the last may be for missing cells
		}
	}
	return codes
}

// NameTerms names the inputs of a column layer's terms, which give their first encoded columns.
func (in *Input) NameTerms(terms [][]int) (named [][]string) {
	whole := map[int]string{-1: "sparse columns"} // the inputs whose columns have no terms of their own
	for _, column := range in.Encoder.Inputs() {
		if column.Kind == dataset.Category || column.Kind == dataset.Text {
			whole[column.Offset] = column.Name
		}
	}
	for _, term := range terms {
		var names []string
		for _, column := range term {
			name, ok := whole[column]
			if !ok {
				name = in.Encoder.Name(column)
			}
			names = append(names, name)
		}
		named = append(named, names)
	}
	return named
}

func describeNetwork(m *knet.Model) Description {
	d := Description{
		Probabilities: m.Classes() != nil, Layers: m.Layers(), Easier: m.Easier(), Stop: m.Stop(), ColumnWeights: m.DoColumnWeights,
	}
	if loss, power, threshold := m.Loss(); loss != "" {
		d.Loss, d.Values = score.Loss{Name: string(loss), Power: power, Threshold: threshold}, map[string]float64{}
		if d.Loss.Levels = m.Levels(); d.Loss.Levels != nil {
			threshold, d.Loss.Threshold = 0, 0
		}
		d.addNonZero(map[string]float64{"power": power, "huber_threshold": threshold})
	}
	if m.Method() == knet.Paper && d.Stop == knet.AtLimit {
		d.Notes.Addf("the network stopped at its limit of %d layers; %s sets another", len(d.Layers), check.Option("Depth"))
	}
	return d
}

// Ordered locates the named inputs, which must be numbers or dates, among the encoded columns. It also
// returns the columns of those dates' cycles. The option is the one that names them.
func (in *Input) Ordered(names []string, option string) (columns, cycles []int, err error) {
	for _, name := range names {
		inputs := in.Encoder.Inputs()
		at := slices.IndexFunc(inputs, func(column dataset.Input) bool { return column.Name == name })
		if at < 0 || inputs[at].Kind != dataset.Number && inputs[at].Kind != dataset.Date {
			return nil, nil, check.Optionf("column %s is no input of numbers or dates; make it one, or leave it out of %s",
				check.Column(name), check.Option(option))
		}
		own := inputs[at]
		if columns = append(columns, own.Offset); own.Kind == dataset.Date {
			cycles = append(cycles, dense.Span(own.Offset+1, own.Offset+own.Width)...)
		}
	}
	return columns, cycles, nil
}
