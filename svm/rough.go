package svm

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/traits"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// On wide rows a fit is mostly matrix products, which take half as long in single
// precision. The kernel is then about as exact as in LIBSVM's cache. Each solution
// is audited in double precision, and the fit starts again if one has drifted.
const (
	roughColumns, roughRows = 64, 2048 // the least that repay the audit
	// roughShare is the part of the tolerance that is set aside for rounding.
	roughShare = 0.25
	// auditRows is the number of support vectors whose decision values are audited.
	auditRows = 48
)

var errTooRough = errors.New("single precision cannot meet the tolerance")

// mayBeRough reports whether single precision would save time, and is likely to pass.
func (t *task) mayBeRough(k kernelmat.Vector, columns int) bool {
	n := t.largestPart()
	drift := 0x1p-25 * t.C / t.scale * floats.Max(t.weights) * math.Sqrt(float64(n))
	return traits.Of(k).Profile != nil && simd.Current() != simd.Portable &&
		columns >= roughColumns && n >= roughRows && drift <= t.Tolerance
}

// roughPoints is rows less their mean and over σ, in single precision.
type roughPoints struct {
	x      denseRows
	rows   []int // of x, by position
	mean   []float64
	sigma  float64
	norms  []float64   // squared, by position
	panels [][]float32 // packed, by tile
}

// roughGram is [denseRows.gram] in single precision, for a kernel with a profile.
func (x denseRows) roughGram(ctx context.Context, k kernelmat.Vector, rows []int, be backend.Backend,
	budget memory.Budget) (*gram, error) {
	g := &gram{diagonal: make([]float64, len(rows)), bytes: memory.Floats(len(rows), x.Cols/2+8), tileCols: fastTileCols}
	if err := budget.Check(g.bytes, "the SVM's copy of the rows", remedyForMemory); err != nil {
		return nil, err
	}
	described := traits.Of(k)
	p := &roughPoints{x: x, rows: rows, sigma: described.Sigma(), norms: make([]float64, len(rows))}
	if err := p.pack(ctx, be.Threads()); err != nil {
		return nil, err
	}
	if !(floats.Sum(p.norms) < 0x1p60) { // a product might overflow
		return nil, errTooRough
	}
	described.Profile.Value(g.diagonal, g.diagonal, 1)
	g.rows = func(positions []int, _ *[]float64) tiler {
		batch := p.convert(nil, positions)
		return func(dst blas64.General, top, left int) {
			p.squaredDistances(dst, batch[top*x.Cols:], positions[top:], left)
			for i := range dst.Rows {
				described.Profile.Value(dense.Row(dst, i), dense.Row(dst, i), 1)
			}
		}
	}
	g.exact = func(at, vectors []int, beta []float64) ([]float64, error) {
		return x.expand(k, dense.Pick(rows, at), dense.Pick(rows, vectors), beta, be)
	}
	return g, nil
}

func (p *roughPoints) pack(ctx context.Context, threads int) error {
	const meanRows = 256 // any point amid the rows will do
	p.mean = dense.ColumnMeans(dense.Gather(p.x.raw(), dense.Thin(p.rows, meanRows)))
	p.panels = make([][]float32, (len(p.rows)+fastTileCols-1)/fastTileCols)
	buffers := make([][]float32, parallel.Workers(threads, len(p.panels)))
	return parallel.For(ctx, threads, len(p.panels), func(w, tile int) {
		d, positions := p.x.Cols, dense.Span(tile*fastTileCols, min((tile+1)*fastTileCols, len(p.rows)))
		buffers[w] = p.convert(buffers[w][:0], positions)
		for i, position := range positions {
			var norm float64
			for _, v := range buffers[w][i*d:][:d] {
				norm += float64(v) * float64(v)
			}
			p.norms[position] = norm
		}
		p.panels[tile] = simd.Aligned[float32](fastTileCols * d)
		simd.Pack(simd.Current(), p.panels[tile], buffers[w], d, true, d, len(positions))
	})
}

// convert appends the points at the given positions to dst.
func (p *roughPoints) convert(dst []float32, positions []int) []float32 {
	dst, moved := slices.Grow(dst, len(positions)*p.x.Cols), make([]float64, p.x.Cols)
	for _, position := range positions {
		floats.Scale(1/p.sigma, floats.SubTo(moved, p.row(position), p.mean))
		dst = dst[:len(dst)+len(moved)]
		simd.Narrow(dst[len(dst)-len(moved):], moved)
	}
	return dst
}

func (p *roughPoints) row(position int) []float64 { return dense.Row(p.x.raw(), p.rows[position]) }

var roughTiles = sync.Pool{New: func() any { return new([tileRows * fastTileCols]float32) }}

// squaredDistances fills dst with ‖a‖² + ‖b‖² − 2a·b, for the points a of a batch and
// the points b from left on, which lie in one tile.
func (p *roughPoints) squaredDistances(dst blas64.General, batch []float32, positions []int, left int) {
	const (
		depth     = 128    // columns summed at once; longer sums round more
		cancelled = 0x1p-8 // the share of ‖a‖² + ‖b‖² below which too many digits are lost
	)
	products := roughTiles.Get().(*[tileRows * fastTileCols]float32)
	defer roughTiles.Put(products)
	level, d := simd.Current(), p.x.Cols
	width := simd.PanelWidth[float32](level)
	skipped := left % width // a product starts with a whole panel
	panels := p.panels[left/fastTileCols][(left%fastTileCols-skipped)*d:]
	for column := 0; column < d; column += depth {
		b := simd.Block[float32]{
			Level: level, M: dst.Rows, N: skipped + dst.Cols, K: min(depth, d-column),
			A: batch[column:], ARow: d, AStep: 1,
			B: panels[column*width:], BStep: width, BPanel: width * d,
			C: products[:], CRow: fastTileCols,
		}
		b.Product(-2, float32(min(column, 1)))
	}
	for i := range dst.Rows {
		out := dense.Row(dst, i)
		simd.Widen(out, products[i*fastTileCols+skipped:][:len(out)])
		if !simd.FinishDistances(out, p.norms[left:], p.norms[positions[i]], cancelled) {
			continue
		}
		for j, v := range out {
			if v < 0 {
				out[j] = p.exactDistance(positions[i], left+j)
			}
		}
	}
}

func (p *roughPoints) exactDistance(a, b int) float64 {
	difference := dense.Borrow(1, p.x.Cols)
	defer difference.Release()
	copy(difference.Data, p.row(a))
	simd.Axpy(-1, p.row(b), difference.Data)
	return simd.Dot(difference.Data, difference.Data) / (p.sigma * p.sigma)
}

// expand returns Σ beta[i]·k(row vectors[i], ·) at the given rows.
func (x denseRows) expand(k kernelmat.Vector, at, vectors []int, beta []float64, be backend.Backend) ([]float64, error) {
	basis, err := kernelmat.NewBasis(k, dense.Mat(dense.Gather(x.raw(), at)), be)
	if err != nil {
		return nil, err
	}
	const height = 64
	sums, tile := make([]float64, len(at)), dense.New(height, len(at))
	var buf []float64
	for lo := 0; lo < len(vectors); lo += height {
		batch := x.gather(&buf, vectors[lo:min(lo+height, len(vectors))])
		basis.Block(dense.Rows(tile, 0, batch.Rows), batch, 0)
		for i := range batch.Rows {
			simd.Axpy(beta[lo+i], dense.Row(tile, i), sums)
		}
	}
	return sums, nil
}

// audit compares the solver's Kβ with the exact one, at some support vectors of a part.
func (g *gram) audit(p part, beta, fitted []float64, tolerance float64) error {
	var variables, positions []int
	for i, b := range beta {
		if b != 0 {
			variables, positions = append(variables, i), append(positions, p.position(i))
		}
	}
	if variables == nil {
		return nil
	}
	exact, err := g.exact(dense.Thin(positions, auditRows), positions, dense.Pick(beta, variables))
	if err != nil {
		return err
	}
	// A violation is the difference of two values, and either may have drifted twice as
	// far as any in the sample.
	drift := floats.Distance(exact, dense.Pick(fitted, dense.Thin(variables, auditRows)), math.Inf(1))
	if !(4*drift <= roughShare*tolerance) {
		return errTooRough
	}
	return nil
}
