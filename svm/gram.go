package svm

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/kernelmat"
	"github.com/kernelnet/kernelnet/svm/internal/smo"
)

// A tile of kernel values, 1 MiB at most, is used while it is in cache. Tiles start at
// multiples of their width, which is one of every panel width of the vector code.
const (
	tileRows, fastTileCols = 256, 480
	slowTileCols           = 16   // without a block path, so that cancelling stays prompt
	sparseTileCols         = 1920 // spreads the cost of looking up a row's columns
)

func tileBytes(n int) float64 { return memory.Floats(min(n, tileRows), min(n, fastTileCols)) }

// gram is the kernel matrix of a task's positions, computed on demand.
type gram struct {
	diagonal []float64
	bytes    float64 // that it holds
	tileCols int
	cheap    bool // a value costs about as much as reading it back from memory

	// rows prepares the rows at some positions, using buf.
	rows func(positions []int, buf *[]float64) tiler
	// sum, which only a linear kernel has, prepares one row: the weighted sum of those.
	sum func(positions []int, weights []float64) tiler
	// subset, which only rows of numbers have, tabulates some of the positions.
	subset func(positions []int) (*gram, error)
	// exact, which only a gram in single precision has, returns Σ beta[i]·k(vectors[i], ·)
	// at some positions.
	exact func(at, vectors []int, beta []float64) ([]float64, error)
	// own, which only such a gram may have, serves several pairs of classes.
	own *ownClass
}

// tiler fills dst with the prepared rows from top on, and the columns from left on.
type tiler func(dst blas64.General, top, left int)

// newSolver returns the fastest solver for problems of up to n variables.
func (g *gram) newSolver(n int, bytes float64) *smo.Solver {
	switch {
	case g.nests(n):
		return smo.NewNested(n, bytes)
	case g.exact != nil:
		return smo.NewSingle(n, bytes)
	}
	return smo.New(n, bytes)
}

// nests reports whether problems of up to n variables are solved faster by [smo.NewNested].
// A linear kernel sums rows cheaply however wide they are, but must repay its subsets.
func (g *gram) nests(n int) bool {
	return g.cheap && n > 3*smo.SubsetSize || g.sum != nil && n > 6*smo.SubsetSize
}

// checkDiagonal names the first of the caller's rows at which the kernel overflows.
func (g *gram) checkDiagonal(rows []int) error {
	for i, row := range rows {
		if check.Vector("", g.diagonal[i:i+1]) != nil {
			return check.Inputf("the kernel is %v between row %d and itself; "+
				"scale the data, or choose parameters that keep it below 1e150", g.diagonal[i], row+1)
		}
	}
	return nil
}

// sampleGram tabulates k on the given samples.
func sampleGram[T any](k kernelmat.Kernel[T], samples []T, rows []int, be backend.Backend) (*gram, error) {
	source, err := kernelmat.NewSourceOf(k, dense.Pick(samples, rows), nil, be)
	if err != nil {
		return nil, err
	}
	g := &gram{diagonal: source.Diagonal(), tileCols: slowTileCols}
	g.rows = func(positions []int, _ *[]float64) tiler {
		return func(dst blas64.General, top, left int) {
			for i := range dst.Rows {
				source.Block(dense.Rows(dst, i, i+1), positions[top+i], left)
			}
		}
	}
	return g, nil
}

// partMatrix shows the solver the block of a gram that belongs to one part.
type partMatrix struct {
	threads  func() int
	gram     *gram
	part     part
	diagonal []float64
	tiles    []tile

	positions []int
	prepared  []float64
	subset    *partMatrix
}

// tile is a stretch of the gram's columns, and the variable of the first.
type tile struct {
	span
	variable int
}

func (m *partMatrix) use(k *gram, p part) {
	m.gram, m.part, m.diagonal, m.tiles = k, p, m.diagonal[:0], m.tiles[:0]
	for _, run := range p.runs {
		for lo, hi := run.lo, 0; lo < run.hi; lo = hi {
			hi = min(run.hi, lo-lo%k.tileCols+k.tileCols)
			m.tiles = append(m.tiles, tile{span{lo, hi}, len(m.diagonal)})
			m.diagonal = append(m.diagonal, k.diagonal[lo:hi]...)
		}
	}
}

func (m *partMatrix) Diagonal() []float64 { return m.diagonal }

func (m *partMatrix) Threads() int { return m.threads() }

func (m *partMatrix) positionsOf(variables []int) []int {
	m.positions = m.positions[:0]
	for _, variable := range variables {
		m.positions = append(m.positions, m.part.position(variable))
	}
	return m.positions
}

// visit computes n prepared rows, a strip at a time, and passes each
// row's part in each tile to use. Within a tile the rows come in order.
func (m *partMatrix) visit(ctx context.Context, tiles []tile, fill tiler, n int, use func(row, variable int, values []float64)) error {
	const threadsWork = 1 << 15 // kernel values that repay waking a thread
	threads, height := m.Threads(), min(tileRows, tileRows*fastTileCols/m.gram.tileCols)
	if m.gram.cheap { // it has no operands worth reusing, so a strip stays in the first-level cache
		threads, height = min(threads, n*len(m.diagonal)/threadsWork), simd.StripHeight
	}
	return parallel.For(ctx, threads, len(tiles), func(_, i int) {
		t := tiles[i]
		buf := dense.Borrow(min(n, height), t.len())
		defer buf.Release()
		for top := 0; top < n && ctx.Err() == nil; top += height {
			strip := dense.Rows(buf.General, 0, min(height, n-top))
			fill(strip, top, t.lo)
			for r := range strip.Rows {
				use(top+r, t.variable, dense.Row(strip, r))
			}
		}
	})
}

func (m *partMatrix) Rows(ctx context.Context, dst []smo.Row, variables []int) error {
	if m.gram.own == nil {
		return m.compute(ctx, m.tiles, dst, variables)
	}
	first := 0 // the variable at which a run starts
	for _, run := range m.part.runs {
		isOwn := func(variable int) bool { return first <= variable && variable < first+run.len() }
		var rows []smo.Row
		var missing []int
		for i, variable := range variables {
			if !isOwn(variable) || !m.gram.own.recall(dst[i].Single[first:], m.part.position(variable)) {
				rows, missing = append(rows, dst[i]), append(missing, variable)
			}
		}
		tiles := slices.DeleteFunc(slices.Clone(m.tiles), func(t tile) bool { return !isOwn(t.variable) })
		if err := m.compute(ctx, tiles, rows, missing); err != nil {
			return err
		}
		for i, variable := range missing {
			if isOwn(variable) {
				m.gram.own.keep(m.part.position(variable), rows[i].Single[first:][:run.len()])
			}
		}
		first += run.len()
	}
	return nil
}

// compute fills in some tiles of the variables' rows.
func (m *partMatrix) compute(ctx context.Context, tiles []tile, dst []smo.Row, variables []int) error {
	fill := m.gram.rows(m.positionsOf(variables), &m.prepared)
	return m.visit(ctx, tiles, fill, len(dst), func(row, variable int, values []float64) { dst[row].Set(variable, values) })
}

func (m *partMatrix) AddRows(ctx context.Context, dst []float64, variables []int, weights []float64) error {
	var fill tiler
	if positions := m.positionsOf(variables); m.gram.sum != nil {
		fill, weights = m.gram.sum(positions, weights), []float64{1}
	} else {
		fill = m.gram.rows(positions, &m.prepared)
	}
	return m.visit(ctx, m.tiles, fill, len(weights), func(row, variable int, values []float64) {
		simd.Axpy(weights[row], values, dst[variable:])
	})
}

func (m *partMatrix) Subset(variables []int) (smo.Matrix, error) {
	k, err := m.gram.subset(m.positionsOf(variables))
	if err != nil {
		return nil, err
	}
	if m.subset == nil {
		m.subset = &partMatrix{threads: m.threads}
	}
	m.subset.use(k, part{runs: [2]span{{0, len(variables)}}})
	return m.subset, nil
}
