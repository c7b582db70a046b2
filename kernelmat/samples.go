package kernelmat

import (
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/traits"
)

// validateSamples checks the samples that could make one of our kernels panic.
func validateSamples[T any](k Kernel[T], samples []T) error {
	if len(samples) == 0 {
		return check.Inputf("there are no samples; pass at least one")
	}
	rows, _ := any(samples).([][]float64)
	for i, row := range rows {
		if len(row) != len(rows[0]) {
			return check.Inputf("row %d has %d columns but row 1 has %d; pass rows of one width",
				i+1, len(row), len(rows[0]))
		}
	}
	graphs, _ := any(samples).([]Graph)
	for i, g := range graphs {
		if err := g.validate(); err != nil {
			return check.Inputf("graph %d %w", i+1, err)
		}
	}
	return walk(k, func(t traits.Traits) error {
		table, ok := t.Self.(*Precomputed)
		if !ok {
			return nil
		}
		n, _ := table.Matrix.Dims()
		for i, row := range any(samples).([]int) {
			if row < 0 || row >= n {
				return check.Inputf("sample %d is %d; pass row numbers of the precomputed matrix, from 0 to %d",
					i+1, row, n-1)
			}
		}
		return nil
	})
}

// view is a kernel between fixed samples x and y.
type view struct {
	block func(dst blas64.General, i, j int)
	self  func(i int) float64 // k(xᵢ, xᵢ)
}

// boundSamples is a kernel prepared against fixed samples y. A nil x means y.
type boundSamples[T any] func(x []T) view

// sampleBinder is a kernel on samples with a faster path than Eval.
type sampleBinder[T any] interface {
	bindSamples(y []T) boundSamples[T]
}

func bindSamples[T any](k Kernel[T], y []T) boundSamples[T] {
	if own, ok := describe(k).Self.(sampleBinder[T]); ok {
		return own.bindSamples(y)
	}
	return func(x []T) view {
		if table, ok := k.(traits.Table[T]); ok && x == nil {
			return storedView(table.Values)
		}
		if x == nil {
			x = y
		}
		return view{
			self: func(i int) float64 { return k.Eval(x[i], x[i]) },
			block: func(dst blas64.General, i, j int) {
				for r := range dst.Rows {
					out := dense.Row(dst, r)
					for c := range out {
						out[c] = k.Eval(x[i+r], y[j+c])
					}
				}
			},
		}
	}
}

func storedView(values blas64.General) view {
	return view{
		self: func(i int) float64 { return dense.Row(values, i)[i] },
		block: func(dst blas64.General, i, j int) {
			dense.Copy(dst, dense.Slice(values, i, i+dst.Rows, j, j+dst.Cols))
		},
	}
}

// ownView returns the matrix of k on the samples of a derivation.
func ownView[T any](k Kernel[T], d traits.Derivation) view {
	if vector, ok := k.(Vector); ok {
		rows := d.Rows()
		v, _ := rowView(vector, rows, rows, d.Backend)
		return v
	}
	return bindSamples(k, d.Samples.([]T))(nil)
}
