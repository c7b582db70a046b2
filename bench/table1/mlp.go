package main

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/knet"
)

// objective is the loss that an MLP descends.
type objective string

const (
	crossEntropy objective = "CE"
	squaredError objective = "MSE"
)

const (
	batchRows    = 32
	learningRate = 0.02
	momentum     = 0.9
	maxGradient  = 1 // in norm; without it the deepest networks diverge
	enoughLoss   = 0.005
)

// affine is one layer of an MLP. Its weights and biases, and their gradients, are
// views of the network's flat vectors.
type affine struct {
	w, dw       blas64.General // inputs × outputs
	b, db       []float64
	relu        bool
	out, delta  blas64.General
	outs, diffs []float64 // the storage of out and delta
}

type mlp struct {
	layers               []affine
	parameters, gradient []float64
	objective            objective
	be                   backend.Backend
}

// newMLP mirrors a KNet. Each of its layers becomes a linear map to the layer's
// width, then as many ReLU units as it has features. A linear map to the classes
// ends the network.
func newMLP(inputs, classes int, shape []knet.Layer, o objective, rng *rand.Rand, be backend.Backend) *mlp {
	sizes := []int{inputs}
	for _, l := range shape {
		sizes = append(sizes, l.Width, l.Features)
	}
	sizes = append(sizes, classes)
	count := 0
	for i, size := range sizes[1:] {
		count += (sizes[i] + 1) * size
	}
	m := &mlp{parameters: make([]float64, count), gradient: make([]float64, count), objective: o, be: be}
	at := 0
	for i, out := range sizes[1:] {
		in := sizes[i]
		l := affine{
			w: dense.Of(in, out, m.parameters[at:]), dw: dense.Of(in, out, m.gradient[at:]),
			b: m.parameters[at+in*out:][:out], db: m.gradient[at+in*out:][:out],
			relu: i%2 == 1,
		}
		variance := 1 / float64(in) // Kaiming's, doubled where a ReLU halves it
		if l.relu {
			variance *= 2
		}
		for j := range l.w.Data {
			l.w.Data[j] = math.Sqrt(variance) * rng.NormFloat64()
		}
		m.layers, at = append(m.layers, l), at+(in+1)*out
	}
	return m
}

// forward returns the output for x, which is valid until the next call. Under
// cross-entropy it is a softmax.
func (m *mlp) forward(x blas64.General) blas64.General {
	for i := range m.layers {
		l := &m.layers[i]
		l.out = dense.Resize(&l.outs, x.Rows, l.w.Cols)
		for r := range x.Rows {
			copy(dense.Row(l.out, r), l.b)
		}
		m.be.Gemm(blas.NoTrans, blas.NoTrans, 1, x, l.w, 1, l.out)
		for j := 0; l.relu && j < len(l.out.Data); j++ {
			l.out.Data[j] = max(l.out.Data[j], 0)
		}
		x = l.out
	}
	for r := 0; m.objective == crossEntropy && r < x.Rows; r++ {
		row := dense.Row(x, r)
		floats.AddConst(-floats.LogSumExp(row), row)
		simd.Exp(row)
	}
	return x
}

// backward sets the gradient of the mean loss on a batch, and returns that loss.
func (m *mlp) backward(x blas64.General, labels []int) (loss float64) {
	out, last := m.forward(x), &m.layers[len(m.layers)-1]
	last.delta = dense.Resize(&last.diffs, out.Rows, out.Cols)
	dense.Copy(last.delta, out)
	for r, label := range labels {
		// For both losses, the slope at the last linear map is output − one-hot label.
		miss := dense.Row(last.delta, r)
		miss[label]--
		if m.objective == crossEntropy {
			loss -= math.Log(dense.Row(out, r)[label])
		} else {
			loss += simd.Dot(miss, miss) / 2
		}
	}
	floats.Scale(1/float64(x.Rows), last.delta.Data)

	for i := len(m.layers) - 1; i >= 0; i-- {
		l, in := &m.layers[i], x
		if i > 0 {
			below := &m.layers[i-1]
			in, below.delta = below.out, dense.Resize(&below.diffs, x.Rows, l.w.Rows)
			m.be.Gemm(blas.NoTrans, blas.Trans, 1, l.delta, l.w, 0, below.delta)
			for j := 0; below.relu && j < len(in.Data); j++ {
				if in.Data[j] == 0 {
					below.delta.Data[j] = 0
				}
			}
		}
		m.be.Gemm(blas.Trans, blas.NoTrans, 1, in, l.delta, 0, l.dw)
		clear(l.db)
		for r := range x.Rows {
			simd.Axpy(1, dense.Row(l.delta, r), l.db)
		}
	}
	return loss / float64(x.Rows)
}

// train runs stochastic gradient descent with momentum, at a rate that falls
// linearly to zero, until the loss is small or the epochs are spent.
func (m *mlp) train(ctx context.Context, x blas64.General, labels []int, epochs int, rng *rand.Rand) error {
	velocity := make([]float64, len(m.parameters))
	var batchLabels []int
	for epoch := range epochs {
		var loss float64
		for rows := range slices.Chunk(rng.Perm(x.Rows), batchRows) {
			batchLabels = batchLabels[:0]
			for _, row := range rows {
				batchLabels = append(batchLabels, labels[row])
			}
			loss += m.backward(dense.Gather(x, rows), batchLabels) * float64(len(rows)) / float64(x.Rows)
			floats.Scale(momentum, velocity)
			simd.Axpy(min(1, maxGradient/math.Sqrt(simd.Dot(m.gradient, m.gradient))), m.gradient, velocity)
			simd.Axpy(-learningRate*(1-float64(epoch)/float64(epochs)), velocity, m.parameters)
		}
		if loss < enoughLoss || ctx.Err() != nil {
			break
		}
	}
	return ctx.Err()
}

func (m *mlp) classify(x blas64.General) []int {
	out, labels := m.forward(x), make([]int, x.Rows)
	for r := range labels {
		labels[r] = floats.MaxIdx(dense.Row(out, r))
	}
	return labels
}
