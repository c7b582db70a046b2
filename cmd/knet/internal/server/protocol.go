package server

import (
	"net/http"
	"strings"

	"github.com/kernelnet/kernelnet/dataset"
)

// addProtocol adds the REST routes of the Open Inference Protocol.
func (s *Server) addProtocol() {
	type object = map[string]any
	for path, v := range map[string]object{
		"/v2":              {"name": "knet", "version": s.config.Version, "extensions": []string{"binary_tensor_data"}},
		"/v2/health/live":  {"live": true},
		"/v2/health/ready": {"ready": true}, // the models are loaded before the first request
		"/v2/models":       {"models": s.names},
	} {
		route := routeMetadata
		if strings.HasPrefix(path, "/v2/health/") {
			route = routeHealth
		}
		s.get(route, path, func(*http.Request) (any, error) { return v, nil })
	}
	for _, path := range []string{"/v2/models/{model}", "/v2/models/{model}/versions/{version}"} {
		s.get(routeMetadata, path, s.metadata)
		s.get(routeHealth, path+"/ready", func(r *http.Request) (any, error) {
			_, err := s.find(r)
			return object{"name": r.PathValue("model"), "ready": true}, err
		})
		s.post(routeInfer, path+"/infer", s.infer)
	}
}

// tensorHead describes a tensor. In metadata, −1 stands for the number of records.
type tensorHead struct {
	Name     string  `json:"name"`
	Datatype string  `json:"datatype"`
	Shape    []int64 `json:"shape"`
}

type modelMetadata struct {
	Name      string       `json:"name"`
	Versions  []string     `json:"versions"`
	Platform  string       `json:"platform"`
	Inputs    []tensorHead `json:"inputs"`
	Outputs   []tensorHead `json:"outputs"`
	Classes   []string     `json:"classes,omitempty"`   // our own addition: the order of the probabilities
	Quantiles []float64    `json:"quantiles,omitempty"` // and the levels of the quantiles
}

func (s *Server) metadata(r *http.Request) (any, error) {
	m, err := s.find(r)
	if err != nil {
		return nil, err
	}
	d := modelMetadata{
		Name: m.name, Versions: []string{m.version},
		Platform: "kernelnet_" + string(m.summary.Method), Classes: m.summary.Classes, Quantiles: m.summary.Quantiles,
	}
	for _, column := range m.summary.Columns {
		d.Inputs = append(d.Inputs, tensorHead{column, "BYTES", []int64{-1}})
	}
	if m.Encoder() != nil {
		for k, input := range m.Encoder().Inputs() {
			if input.Kind == dataset.Number {
				d.Inputs[k].Datatype = "FP64"
			}
		}
	}
	for _, o := range m.outputs(new(question)) {
		d.Outputs = append(d.Outputs, o.head(-1))
	}
	return d, nil
}
