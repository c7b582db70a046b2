package server

import (
	"fmt"
	"math"
	"slices"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/rawjson"
)

// output is a tensor that an answer can fill.
type output struct {
	name    string
	width   int                                    // 0 for a vector
	numbers func(*kernelnet.Explanation) []float64 // of one row; nil for the class
	binary  bool
}

// outputs lists what m gives for a question.
func (m *model) outputs(q *question) (all []output) {
	type answer = *kernelnet.Explanation
	add := func(given bool, name string, width int, numbers func(answer) []float64) {
		if given {
			all = append(all, output{name: name, width: width, numbers: numbers})
		}
	}
	classes := len(m.summary.Classes)
	add(classes > 0, "prediction", 0, nil)
	add(classes == 0, "prediction", 0, func(e answer) []float64 { return []float64{e.Value} })
	add(m.summary.Probabilities, "probabilities", classes, func(e answer) []float64 { return e.Probabilities })
	add(len(m.summary.Quantiles) > 1, "quantiles", len(m.summary.Quantiles), func(e answer) []float64 { return e.Quantiles })
	add(m.Components() != nil, "components", len(m.Components()), func(e answer) []float64 { return e.Components })
	add(q.Spread != kernelnet.NoSpread, "sd", 0, func(e answer) []float64 { return []float64{e.SD} })
	add(q.Interval != 0, "lower", 0, func(e answer) []float64 { return []float64{e.Lower} })
	add(q.Interval != 0, "upper", 0, func(e answer) []float64 { return []float64{e.Upper} })
	add(q.Novelty, "novelty", 0, func(e answer) []float64 { return []float64{e.Novelty} })
	add(q.explains(), "base", 0, func(e answer) []float64 { return []float64{e.Base} })
	add(q.explains(), "shares", len(m.summary.Columns), func(e answer) []float64 { return e.Shares })
	return all
}

// chooseOutputs returns those that a request lists, in its order, or else all.
func chooseOutputs(all []output, wanted rawjson.Value, allBinary bool) (chosen []output, err error) {
	if wanted != nil && !wanted.IsList() {
		return nil, check.Inputf(`"outputs" of the request must be a list`)
	}
	var names []string
	for i := range all {
		all[i].binary, names = allBinary, append(names, all[i].name)
	}
	for object := range wanted.Elements() {
		name, binary, topClasses := "", allBinary, 0
		err := fields{"name": &name, "parameters": fields{"binary_data": &binary, "classification": &topClasses}}.
			read(fmt.Sprint("output ", len(chosen)+1), object)
		at := slices.Index(names, name)
		switch {
		case err != nil:
			return nil, err
		case at < 0:
			return nil, check.Inputf("there is no output %s; there are %s, and the parameters sd, interval, novelty and explain add more",
				cell.Quote(name), cell.List(names))
		case slices.ContainsFunc(chosen, func(o output) bool { return o.name == name }):
			return nil, check.Inputf("the request lists the output %q twice; keep one", name)
		case topClasses != 0:
			return nil, check.Inputf(`the classification extension is not offered; the output "prediction" names the class`)
		}
		all[at].binary = binary
		chosen = append(chosen, all[at])
	}
	if chosen == nil {
		return all, nil
	}
	return chosen, nil
}

func (o output) head(rows int) tensorHead {
	head := tensorHead{o.name, "FP64", []int64{int64(rows)}}
	if o.numbers == nil {
		head.Datatype = "BYTES"
	}
	if o.width > 0 {
		head.Shape = append(head.Shape, int64(o.width))
	}
	return head
}

type outputTensor struct {
	tensorHead
	Parameters map[string]int `json:"parameters,omitempty"`
	Data       any            `json:"data,omitzero"`
}

// write returns the tensor of all the answers. Binary data go at the end of trailer.
func (o output) write(answers []kernelnet.Explanation, trailer *[]byte) outputTensor {
	texts, numbers := []string{}, []float64{}
	for i := range answers {
		if o.numbers == nil {
			texts = append(texts, answers[i].Class)
		} else {
			numbers = append(numbers, o.numbers(&answers[i])...)
		}
	}
	t := outputTensor{tensorHead: o.head(len(answers))}
	switch {
	case o.binary:
		start := len(*trailer)
		for _, text := range texts {
			*trailer = append(le.AppendUint32(*trailer, uint32(len(text))), text...)
		}
		for _, x := range numbers {
			*trailer = le.AppendUint64(*trailer, math.Float64bits(x))
		}
		t.Parameters = map[string]int{"binary_data_size": len(*trailer) - start}
	case o.numbers == nil:
		t.Data = texts
	default:
		t.Data = numbers
	}
	return t
}
