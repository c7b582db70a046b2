package svm

import (
	"context"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// A tile of kernel values, 1 MiB, is used while it is in cache. Kernels without a
// block path get narrower tiles, so that cancelling stays prompt. Tiles start at
// multiples of their width, which is one of every panel width of the vector code.
const (
	tileRows, fastTileCols = 256, 480
	slowTileCols           = 16
)

func tileBytes(n int) float64 { return memory.Floats(min(n, tileRows), min(n, fastTileCols)) }

// gram is the kernel matrix of a task's positions, computed on demand.
type gram struct {
	diagonal []float64
	bytes    float64 // that it holds
	tileCols int

	// block fills dst with the given rows, from the given column on.
	block func(dst blas64.General, rows []int, from int, s *scratch)
}

// scratch is the memory of one goroutine that fills tiles.
type scratch struct{ tile, samples []float64 }

// vectorGram tabulates k on the given rows of x.
func vectorGram(k kernelmat.Vector, x blas64.General, rows []int, be backend.Backend, budget memory.Budget) (*gram,
	error) {
	// The basis keeps a packed copy beside the gathered one.
	t := &gram{diagonal: make([]float64, len(rows)), bytes: memory.Floats(len(rows), 2*x.Cols+8), tileCols: fastTileCols}
	if err := budget.Check(t.bytes, "the SVM's copy of the rows", remedyForMemory); err != nil {
		return nil, err
	}
	x = dense.Gather(x, rows)
	basis, err := kernelmat.NewBasis(k, dense.Mat(x), be)
	if err != nil {
		return nil, err
	}
	for i, row := range rows {
		t.diagonal[i] = k.Eval(dense.Row(x, i), dense.Row(x, i))
		if check.Vector("", t.diagonal[i:i+1]) != nil {
			return nil, check.Inputf("the kernel is %v between row %d and itself; "+
				"scale the data, or choose parameters that keep it below 1e150", t.diagonal[i], row+1)
		}
	}
	t.block = func(dst blas64.General, rows []int, from int, s *scratch) {
		batch := dense.Resize(&s.samples, len(rows), x.Cols)
		for i, row := range rows {
			copy(dense.Row(batch, i), dense.Row(x, row))
		}
		basis.Block(dst, batch, from)
	}
	return t, nil
}

// sampleGram tabulates k on the given samples.
func sampleGram[T any](k kernelmat.Kernel[T], samples []T, rows []int, be backend.Backend) (*gram, error) {
	source, err := kernelmat.NewSourceOf(k, dense.Pick(samples, rows), nil, be)
	if err != nil {
		return nil, err
	}
	return &gram{
		diagonal: source.Diagonal(),
		tileCols: slowTileCols,
		block: func(dst blas64.General, rows []int, from int, _ *scratch) {
			for i, row := range rows {
				source.Block(dense.Rows(dst, i, i+1), row, from)
			}
		},
	}, nil
}

// partMatrix shows the solver the block of a gram that belongs to one part.
type partMatrix struct {
	gram      *gram
	part      part
	diagonal  []float64
	positions []int
	scratch   []scratch // one for each thread that this part may use
}

func (m *partMatrix) use(k *gram, p part) {
	m.gram, m.part, m.diagonal = k, p, m.diagonal[:0]
	for _, run := range p.runs {
		m.diagonal = append(m.diagonal, k.diagonal[run.lo:run.hi]...)
	}
}

func (m *partMatrix) Diagonal() []float64 { return m.diagonal }

func (m *partMatrix) Rows(ctx context.Context, dst [][]float64, variables []int) error {
	m.positions = m.positions[:0]
	for _, variable := range variables {
		m.positions = append(m.positions, m.part.position(variable))
	}
	offset := 0
	for _, run := range m.part.runs {
		skew := run.lo % m.gram.tileCols
		err := parallel.Blocks(ctx, len(m.scratch), skew+run.len(), m.gram.tileCols, func(w, lo, hi int) {
			lo, hi = max(lo-skew, 0), hi-skew
			s := &m.scratch[w]
			for top := 0; top < len(dst); top += tileRows {
				rows := m.positions[top:min(top+tileRows, len(dst))]
				tile := dense.Resize(&s.tile, len(rows), hi-lo)
				m.gram.block(tile, rows, run.lo+lo, s)
				for i := range rows {
					copy(dst[top+i][offset+lo:], dense.Row(tile, i))
				}
			}
		})
		if err != nil {
			return err
		}
		offset += run.len()
	}
	return nil
}
