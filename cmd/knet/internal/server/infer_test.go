package server

import (
	"encoding/binary"
	"fmt"
	"math"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// testdata/triton.py tests these routes with a real client.

// infer sends the members of a request, and any binary data.
func infer(s *Server, model, members string, trailer []byte) *httptest.ResponseRecorder {
	path, request := "/v2/models/"+model+"/infer", "{"+members+"}"
	if trailer == nil {
		return call(s, path, request)
	}
	return call(s, path, request+string(trailer), jsonLengthHeader, strconv.Itoa(len(request)))
}

// tensor has data in JSON, or else gives the size of its binary data.
func tensor(name, datatype, shape string, data any) string {
	form := `{"name": %q, "datatype": %q, "shape": %s, "data": %s}`
	if _, isSize := data.(int); isSize {
		form = `{"name": %q, "datatype": %q, "shape": %s, "parameters": {"binary_data_size": %d}}`
	}
	return fmt.Sprintf(form, name, datatype, shape, data)
}

func inputs(tensors ...string) string { return `"inputs": [` + strings.Join(tensors, ",") + `]` }

var (
	masses = tensor("mass", "FP64", "[2]", "[1.1, 3]")
	soils  = tensor("soil", "BYTES", "[2]", `["clay", "sand"]`)
)

func TestFormsOfOneRequest(t *testing.T) {
	s := newServer(nil, golden("ridge"))
	p := decode[[]prediction](t, call(s, "/predict", `[{"mass": 1.1, "soil": "clay"}, {"mass": 3, "soil": "sand"}]`))
	want := []any{p[0].Prediction, p[1].Prediction}
	singles := must(binary.Append(nil, le, []float32{1.1, 3}))
	for members, trailer := range map[string][]byte{
		inputs(masses, soils) + `, "outputs": null, "parameters": {"priority": 1}`:                      nil,
		inputs(soils, tensor("id", "FP16", "[]", "[]"), tensor("Mass", "FP64", "[2,1]", "[[1.1],[3]]")): nil,
		inputs(tensor("mass", "FP32", "[2,1]", "[1.100000023841858, 3.0]"), soils):                      nil,
		inputs(tensor("x", "BYTES", "[2,2]", `[["1.1", "clay"], ["3", "sand"]]`)):                       nil,
		inputs(tensor("x", "BYTES", "[2,2]", `["1.1", "clay", "3", "sand"]`)):                           nil,
		inputs(tensor("id", "INT8", "[2]", 2), soils, tensor("mass", "FP32", "[2]", 8)):                 append([]byte{1, 2}, singles...),
		inputs(masses, tensor("soil", "BYTES", "[2]", 16)):                                              []byte("\x04\x00\x00\x00clay\x04\x00\x00\x00sand"),
	} {
		got := decode[inferReply](t, infer(s, "ridge/versions/"+s.slots["ridge"].current.Load().version, `"id": "7", `+members, trailer))
		if o := got.Outputs; len(o) != 1 || !slices.Equal(o[0].Data.([]any), want) || got.ID != "7" || got.Parameters != nil {
			t.Errorf("%s gave %+v, want %v", members, got, want)
		}
	}
}

func TestBinaryOutputs(t *testing.T) {
	s := newServer(nil, golden("svm-probability"))
	p := decode[prediction](t, call(s, "/predict", tree))
	w := infer(s, "svm-probability", inputs(tensor("x", "BYTES", "[1,3]", `["10.2", "505", "clay"]`))+
		`, "parameters": {"binary_data_output": true}, "outputs": [{"name": "probabilities"}, {"name": "prediction"}]`, nil)
	var want []byte
	for _, class := range []string{"ash", "elm", "oak"} {
		want = le.AppendUint64(want, math.Float64bits(p.Probabilities[class]))
	}
	split := must(strconv.Atoi(w.Header().Get(jsonLengthHeader)))
	if got := w.Body.String()[split:]; got != string(want)+"\x03\x00\x00\x00oak" {
		t.Errorf("got %q", w.Body)
	}
}

func TestBadTensors(t *testing.T) {
	s := newServer(nil, golden("ridge"))
	mass := func(datatype, shape string, data any) string {
		return inputs(soils, tensor("mass", datatype, shape, data))
	}
	good := inputs(masses, soils)
	for _, c := range []struct {
		members, trailer string
		want             failure
	}{
		{mass("BYTES", "[2]", `["1", "x"]`), "", failure{"not a number", "mass", 2}},
		{mass("FP32", "[2]", "[1, 1e39]"), "", failure{"finite", "mass", 2}},
		{mass("FP64", "[2]", "[1, [2]]"), "", failure{"a list", "mass", 2}},
		{mass("FP64", "[2]", "[1]"), "", failure{"do not fit", "mass", 0}},
		{mass("FP64", "[2]", "[1, 2, 3]"), "", failure{"do not fit", "mass", 0}},
		{mass("FP64", "[2,1]", "[[1, 2]]"), "", failure{"do not fit", "mass", 0}},
		{mass("FP64", "[3]", "[1, 2, 3]"), "", failure{"same number of rows", "mass", 0}},
		{mass("FP64", "[2,2]", "[1, 2, 3, 4]"), "", failure{"[rows, 1]", "mass", 0}},
		{mass("FP64", "[-1]", "[1, 2]"), "", failure{"none negative", "mass", 0}},
		{mass("FP64", "[]", "[1]"), "", failure{"one or two sizes", "mass", 0}},
		{mass("FP64", "[2.5]", "[1]"), "", failure{Error: `"shape" of input 2 must be a list of whole numbers`}},
		{mass("FP64", "[2]", "null"), "", failure{"needs either", "mass", 0}},
		{mass("FP8", "[2]", "[1, 2]"), "", failure{"FP32", "mass", 0}},
		{mass("INT8", "[2]", 2), "", failure{"0 bytes left", "mass", 0}},
		{mass("INT8", "[2]", -1), "a", failure{"1 byte left", "mass", 0}},
		{mass("INT8", "[2]", 2), "abc", failure{Error: "ends with 1 byte"}},
		{mass("INT8", "[2]", 3), "abc", failure{"do not fit", "mass", 0}},
		{mass("BYTES", "[2]", 5), "\xff\xff\xff\xffa", failure{"do not fit", "mass", 0}},
		{mass("BYTES", "[2]", 9), "\x00\x00\x00\x00\x01\x00\x00\x00\xe9", failure{"not UTF-8", "mass", 2}},
		{inputs(masses), "", failure{"lacks column", "soil", 1}},
		{inputs(masses, masses), "", failure{"twice", "mass", 0}},
		{inputs(tensor("x", "FP64", "[1,3]", "[1, 2, 3]")), "", failure{Error: "[rows, 2]"}},
		{inputs("1"), "", failure{Error: "input 1 must be a JSON object"}},
		{"", "", failure{Error: `"inputs" must list`}},
		{good + "," + good, "", failure{Error: `"inputs" twice`}},
		{good + `, "id": 7`, "", failure{Error: "must be a string"}},
		{good + `, "parameters": {"interval": 2}`, "", failure{Error: "between 0 and 1"}},
		{good + `, "outputs": {}`, "", failure{Error: "must be a list"}},
		{good + `, "outputs": [{"name": "sd"}]`, "", failure{Error: `no output "sd"`}},
		{good + `, "outputs": [{"name": "prediction"}, {"name": "prediction"}]`, "", failure{Error: "twice"}},
		{good + `, "outputs": [{"name": "prediction", "parameters": {"classification": 2}}]`, "", failure{Error: "not offered"}},
	} {
		wantFailure(t, infer(s, "ridge", c.members, []byte(c.trailer)), 400, c.want)
	}
	wantFailure(t, call(s, "/v2/models/ridge/infer", "{}", jsonLengthHeader, "3"), 400, failure{Error: "has 2 bytes"})
	wantFailure(t, infer(s, "ridge", inputs(tensor("x", "FP64", "[9223372036854775807,2]", "[]")), nil), 413, failure{Error: "--max-batch"})
}

func TestShortFloats(t *testing.T) {
	half, brain := datatypes["FP16"].read([]byte{0x80, 0x4b}), datatypes["BF16"].read([]byte{0x20, 0xc0})
	if half != 15.0 || brain != -2.5 {
		t.Errorf("got %v and %v, want 15 and -2.5", half, brain)
	}
}

func TestATensorNamedAfterAColumnIsThatColumn(t *testing.T) {
	s := newServer(nil, golden("svm"))
	const request = `{"inputs": [{"name": %q, "datatype": "FP16", "shape": [1, 3], "data": [10, 505, "clay"]}]}`
	decode[inferReply](t, call(s, "/v2/models/svm/infer", fmt.Sprintf(request, "rows")))
	wantFailure(t, call(s, "/v2/models/svm/infer", fmt.Sprintf(request, "mass")), 400, failure{Error: "[rows, 1]", Column: "mass"})
}
