// Package onnxrun runs exported models in ONNX Runtime, for tests.
package onnxrun

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"testing"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/onnx"
)

//go:embed run.py
var script string

// Runtime is a Python process.
type Runtime struct {
	requests *json.Encoder
	replies  *json.Decoder
}

// Start returns a runtime that ends with the test. It skips the test unless
// KNET_ONNX_PYTHON names a Python that has the packages onnxruntime and onnx.
func Start(t *testing.T) *Runtime {
	t.Helper()
	python := os.Getenv("KNET_ONNX_PYTHON")
	if python == "" {
		t.Skip("KNET_ONNX_PYTHON names no Python with ONNX Runtime; .ci/run onnx installs one")
	}
	ctx, stop := context.WithCancel(t.Context())
	cmd := exec.CommandContext(ctx, python, "-c", script)
	cmd.Stderr = os.Stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		stop()
		_ = cmd.Wait() // it reports only that the process was stopped
	})
	return &Runtime{json.NewEncoder(in), json.NewDecoder(out)}
}

// Output holds numbers or strings, row after row.
type Output struct {
	Shape   []int
	Numbers []float64
	Texts   []string
}

// Run checks a model against the standard, and runs it with the default options. Each input
// is a []float64 or a []string.
func (r *Runtime) Run(model []byte, inputs map[string]any) (map[string]Output, error) {
	texts := map[string][]string{} // since JSON has no NaN
	for name, column := range inputs {
		texts[name], _ = column.([]string)
		numbers, _ := column.([]float64)
		for _, v := range numbers {
			texts[name] = append(texts[name], fmt.Sprint(v))
		}
	}
	if err := r.requests.Encode(map[string]any{"model": model, "inputs": texts}); err != nil {
		return nil, err
	}
	var reply struct {
		Outputs map[string]Output
		Error   string
	}
	if err := r.replies.Decode(&reply); err != nil || reply.Error == "" {
		return reply.Outputs, err
	}
	return nil, errors.New(reply.Error)
}

// Eval returns what a function makes of a matrix.
func (r *Runtime) Eval(t *testing.T, x blas64.General, f func(onnx.Value) onnx.Value) []float64 {
	t.Helper()
	var m onnx.Model
	inputs := map[string]any{}
	for j, column := range dense.Split(dense.Transpose(x)) {
		inputs[fmt.Sprint("x", j)], m.Inputs = column, append(m.Inputs, onnx.Input(fmt.Sprint("x", j), onnx.Double))
	}
	m.Outputs = []onnx.Output{{Name: "y", Value: f(onnx.Join(m.Inputs...))}}
	data, err := m.Marshal()
	if err != nil {
		t.Fatal(err)
	}
	outputs, err := r.Run(data, inputs)
	if err != nil {
		t.Fatal(err)
	}
	return outputs["y"].Numbers
}
