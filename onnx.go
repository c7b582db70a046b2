package kernelnet

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/atomicfile"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/onnx"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
	"github.com/kernelnet/kernelnet/internal/front/estimator"
	"github.com/kernelnet/kernelnet/knet"
)

// An ONNXFile is a model as a graph of ONNX's standard operators, from raw columns to predictions.
type ONNXFile struct {
	Data    []byte      `json:"-"`
	Inputs  []ONNXInput `json:"inputs"`
	Outputs []string    `json:"outputs"`
}

// An ONNXInput is a vector with an element for each row.
type ONNXInput struct {
	// Name is that of the column.
	Name string `json:"name"`
	// Kind is "number" for doubles, "time" for doubles that are Unix seconds, or "category"
	// for strings. A blank is NaN, or the empty string.
	Kind string `json:"kind"`
}

var onnxKinds = map[dataset.Kind]string{
	dataset.Number: "number", dataset.Date: "time", dataset.Category: "category", dataset.Code: "category",
}

// ONNX exports a model that has a label. The outputs are "prediction" and, if m has them, "probabilities"
// in the order of [Model.Classes]. Those of several quantiles or labels are named as "knet predict" names
// its columns. Free text, sparse rows and kernels on strings or graphs cannot be exported.
func (m *Model) ONNX(ctx context.Context) (*ONNXFile, error) {
	x := export{columns: map[string]onnx.Value{}, model: onnx.Model{Metadata: map[string]string{}}}
	for _, part := range m.Parts() {
		if err := x.addInputs(part); err != nil {
			return nil, err
		}
	}
	for _, part := range m.Parts() {
		if err := x.addOutputs(ctx, part, m.parts != nil); err != nil {
			return nil, err
		}
	}
	var err error
	if x.Data, err = x.model.Marshal(); err != nil {
		return nil, err
	}
	return &x.ONNXFile, nil
}

// Save writes the graph to a file. It refuses to replace one that is neither empty nor such an export.
func (f *ONNXFile) Save(path string) error {
	if err := atomicfile.Spare(path, "model exported to ONNX", onnx.Holds); err != nil {
		return err
	}
	return atomicfile.WriteBytes(context.Background(), path, f.Data)
}

// export is a file in the making.
type export struct {
	ONNXFile
	model   onnx.Model
	columns map[string]onnx.Value
}

func (x *export) addInputs(m *Model) error {
	switch {
	case m.estimator == nil:
		return m.errNoMethod()
	case m.task != "":
		return m.errNoLabel("an export to ONNX")
	case m.Encoder() == nil:
		return check.Inputf("the kernel compares the %s in column %s, which ONNX's operators cannot; only a model of numbers, "+
			"categories and dates can be exported", m.input.Kind, check.Column(m.input.Column))
	}
	for _, in := range m.Encoder().Inputs() {
		own, element := ONNXInput{in.Name, onnxKinds[in.Kind]}, onnx.Double
		if own.Kind == "category" {
			element = onnx.String
		}
		switch _, met := x.columns[in.Name]; {
		case in.Name == "":
			return check.Inputf("a column has no name, which an input of ONNX needs; name it, and fit again")
		case !met:
			x.columns[in.Name] = onnx.Input(in.Name, element)
			x.Inputs, x.model.Inputs = append(x.Inputs, own), append(x.model.Inputs, x.columns[in.Name])
		case !slices.Contains(x.Inputs, own):
			return check.Inputf("the labels' models read column %s as different kinds, and an input of ONNX has one; name it in %s or %s",
				check.Column(in.Name), check.Option("Categorical"), check.Option("Numeric"))
		}
	}
	return nil
}

func (x *export) addOutputs(ctx context.Context, m *Model, several bool) error {
	var columns []onnx.Value
	for _, name := range m.input.Columns() {
		columns = append(columns, x.columns[name])
	}
	answers, err := m.Encoder().ONNX(columns, func(rows onnx.Value) onnx.Value { return estimator.ONNX(ctx, m.estimator, rows) })
	if err != nil {
		return err
	}
	answers = answers.FailIf(answers.Sub(answers).IsNaN(), "the prediction overflows; check that the values are in the units of the training rows")
	prefix, levels := "", []float64(nil)
	if several {
		prefix = m.label + "_"
	}
	if n, ok := m.Estimator().(*knet.Model); ok {
		levels = n.Levels()
	}
	switch {
	case m.classes != nil:
		x.add(prefix+"prediction", answers.ArgMax().Take(onnx.Column(onnx.String, m.classes)))
		names, _ := json.Marshal(m.classes)
		x.model.Metadata[prefix+"classes"] = string(names)
	case len(levels) > 1:
		x.add(prefix+"prediction", answers.Col(likelihood.NearestMedian(levels)))
		for k, level := range levels {
			x.add(prefix+"q"+cell.Format(level), answers.Col(k))
		}
	default:
		x.add(prefix+"prediction", answers)
	}
	switch {
	case !m.hasProbabilities():
	case several:
		for k, class := range m.classes {
			x.add(prefix+class, answers.Col(k))
		}
	default:
		x.add("probabilities", answers)
	}
	return ctx.Err()
}

// add numbers a name that is taken, as ONNX has one set of names for inputs and outputs.
func (x *export) add(name string, v onnx.Value) {
	unique := name
	for n := 1; x.columns[unique] != (onnx.Value{}) || slices.Contains(x.Outputs, unique); n++ {
		unique = name + "." + strconv.Itoa(n)
	}
	x.Outputs, x.model.Outputs = append(x.Outputs, unique), append(x.model.Outputs, onnx.Output{Name: unique, Value: v})
}
