package server

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/rawjson"
)

// jsonLengthHeader says where the JSON of a body ends, and its binary tensors begin.
const jsonLengthHeader = "Inference-Header-Content-Length"

type inferReply struct {
	ModelName    string            `json:"model_name"`
	ModelVersion string            `json:"model_version"`
	ID           string            `json:"id"`
	Parameters   map[string]string `json:"parameters,omitempty"`
	Outputs      []outputTensor    `json:"outputs"`
}

// infer answers the protocol's inference request.
func (s *Server) infer(ctx context.Context, m *model, r *http.Request, body []byte, room *claim) (reply, error) {
	request, binary, err := splitBody(body, r.Header.Get(jsonLengthHeader))
	if err != nil {
		return reply{}, err
	}
	answer := inferReply{ModelName: m.name, ModelVersion: m.version}
	var settings, inputs, wanted rawjson.Value
	err = fields{"id": &answer.ID, "parameters": &settings, "inputs": &inputs, "outputs": &wanted}.read("the request", request)
	if err != nil {
		return reply{}, err
	}
	q, allBinary, err := settingsOf(settings)
	if err != nil {
		return reply{}, err
	}
	outputs, err := chooseOutputs(m.outputs(q), wanted, allBinary)
	if err != nil {
		return reply{}, err
	}
	rows, err := s.readTensors(m, inputs, binary)
	if err != nil {
		return reply{}, err
	}
	answers, err := s.answerAll(ctx, m, q, rows, room)
	if err != nil {
		return reply{}, err
	}
	if notes := notesOf(answers); notes != "" {
		answer.Parameters = map[string]string{"notes": notes}
	}
	var trailer []byte
	for _, o := range outputs {
		if o.binary && trailer == nil {
			trailer = []byte{} // clients need the header even for no records
		}
		answer.Outputs = append(answer.Outputs, o.write(answers, &trailer))
	}
	return reply{answer, trailer, []served{{m, q, rows, answers}}}, nil
}

func splitBody(body []byte, jsonLength string) (request rawjson.Value, binary []byte, err error) {
	n := len(body)
	if jsonLength != "" {
		if n, err = strconv.Atoi(jsonLength); err != nil || n < 0 || n > len(body) {
			return nil, nil, check.Inputf("%s is %s, and the body has %s; give the length of its JSON",
				jsonLengthHeader, cell.Quote(jsonLength), cell.Count(len(body), "byte"))
		}
	}
	request, err = parseJSON(body[:n])
	return request, body[n:], err
}

// settingsOf reads the parameters of a request. Clients add their own, which are ignored.
func settingsOf(settings rawjson.Value) (q *question, allBinary bool, err error) {
	given, known := map[string]*rawjson.Value{}, fields{"binary_data_output": &allBinary}
	for name := range parameters {
		given[name] = new(rawjson.Value)
		known[name] = given[name]
	}
	if err := known.read("parameters", settings); err != nil {
		return nil, false, err
	}
	q = new(question)
	for name, value := range given {
		if *value == nil {
			continue
		}
		if len(*value) > mostInField {
			return nil, false, check.Optionf("the parameter %s is over %d bytes long", name, mostInField)
		}
		text, isString := cellOf(*value).(string)
		if !isString {
			text = string(*value)
		}
		if err := q.set(name, text); err != nil {
			return nil, false, err
		}
	}
	return q, allBinary, nil
}

// notesOf gives the notes as one text, since a parameter cannot be a list. One that
// several records share is given once.
func notesOf(answers []kernelnet.Explanation) string {
	var notes, lines []string
	counts := map[string]int{}
	for i := range answers {
		for _, note := range answers[i].Notes {
			if counts[note]++; counts[note] == 1 {
				notes, lines = append(notes, note), append(lines, inRecord(i+1, note))
			}
		}
	}
	for k, note := range notes {
		if more := counts[note] - 1; more > 0 {
			lines[k] += " (and in " + cell.Count(more, "later record") + ")"
		}
	}
	return strings.Join(lines, "\n")
}

// mostInField bounds the bytes of a name, an ID, a shape or a parameter.
const mostInField = 4 << 10

// fields says where the members of an object go: to a *rawjson.Value as they are, to
// other fields, or to a pointer for encoding/json. Unlike a struct, it refuses a
// repeated key and leaves the data of a tensor unparsed.
type fields map[string]any

// read takes null for absent, in the object and its members.
func (f fields) read(what string, object rawjson.Value) error {
	if object != nil && !object.IsObject() {
		return check.Inputf("%s must be a JSON object", what)
	}
	seen := make([]string, 0, 8)
	for key, value := range object.Members() {
		if f[key] == nil || string(value) == "null" {
			continue
		}
		if slices.Contains(seen, key) {
			return check.Inputf("%s gives %q twice; keep one", what, key)
		}
		seen = append(seen, key)
		switch into := f[key].(type) {
		case *rawjson.Value:
			*into = value
		case fields:
			if err := into.read(key+" of "+what, value); err != nil {
				return err
			}
		default:
			if len(value) > mostInField {
				return check.Inputf("%q of %s is over %d bytes long", key, what, mostInField)
			}
			if !decodeField(value, into) {
				return check.Inputf("%q of %s must be %s", key, what, formOf(into))
			}
		}
	}
	return nil
}

// decodeField spares encoding/json the names and shapes, of which a request has some for each column.
func decodeField(value rawjson.Value, field any) bool {
	switch field := field.(type) {
	case *string:
		if value[0] == '"' {
			*field = value.Unquote()
		}
		return value[0] == '"'
	case *[]int64:
		for element := range value.Elements() {
			n, err := strconv.ParseInt(string(element), 10, 64)
			if *field = append(*field, n); err != nil {
				return false
			}
		}
		return value.IsList()
	}
	return json.Unmarshal(value, field) == nil
}

func formOf(field any) string {
	switch field.(type) {
	case *string:
		return "a string"
	case *bool:
		return "true or false"
	case *[]int64:
		return "a list of whole numbers"
	}
	return "a whole number"
}
