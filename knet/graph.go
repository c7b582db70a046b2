package knet

import (
	"context"

	"github.com/kernelnet/kernelnet/internal/base/onnx"
)

// ONNX serves the export of the package kernelnet. It returns the probabilities of the rows x,
// or their target, or all its [Model.Quantiles].
func (m *Model) ONNX(_ context.Context, x onnx.Value) onnx.Value { return m.net.Graph(x) }
