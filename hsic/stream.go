package hsic

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/crosscov"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// Two tiles of this size stay in the second-level cache.
const tileRows, tileColumns = 64, 512

// kernelSums is what one pass over the kernel matrices leaves.
type kernelSums struct {
	diagonals, rows [][]float64 // of each matrix
	squares         []float64   // of each matrix
	product         float64     // the sum of their elementwise product
}

func sources(all []*prepared) []*kernelmat.Source {
	list := make([]*kernelmat.Source, len(all))
	for i, v := range all {
		list[i] = v.source
	}
	return list
}

// stream reads the lower triangles tile by tile.
func (r *run) stream(ctx context.Context, matrices []*kernelmat.Source) (*kernelSums, error) {
	n, _ := matrices[0].Dims()
	diagonals, shifts := make([][]float64, len(matrices)), make([][]float64, len(matrices))
	for m, source := range matrices {
		diagonals[m] = source.Diagonal()
		// HSIC of two variables ignores a constant added to a kernel. Taking one
		// off keeps the digits of a wide kernel, whose values are all alike.
		if len(matrices) == 2 {
			shift := -diagonals[m][0]
			shifts[m] = slices.Repeat([]float64{shift}, tileColumns)
			floats.AddConst(shift, diagonals[m])
		}
	}
	strips := (n + tileRows - 1) / tileRows
	workers := make([]streamWorker, parallel.Workers(r.Backend.Threads(), strips))
	for w := range workers {
		workers[w] = streamWorker{matrices: matrices, shifts: shifts}
		workers[w].squares = make([]float64, len(matrices))
		for range matrices {
			workers[w].rows = append(workers[w].rows, make([]float64, n))
		}
	}
	err := parallel.Blocks(ctx, len(workers), n, tileRows, func(worker, lo, hi int) {
		workers[worker].add(lo, hi, lo, hi)
		for from := 0; from < lo && ctx.Err() == nil; from += tileColumns {
			workers[worker].add(lo, hi, from, min(lo, from+tileColumns))
		}
		if worker == 0 {
			r.Progress("measuring", hi*(hi/tileRows+1)/(strips+1), n)
		}
	})
	if err != nil {
		return nil, err
	}
	total := &workers[0].kernelSums
	total.diagonals = diagonals
	for _, w := range workers[1:] {
		total.product += w.product
		floats.Add(total.squares, w.squares)
		for m := range matrices {
			floats.Add(total.rows[m], w.rows[m])
		}
	}
	if !(math.Abs(total.product+floats.Sum(total.squares)) <= math.MaxFloat64) {
		return nil, crosscov.Overflow()
	}
	return total, nil
}

type streamWorker struct {
	kernelSums
	matrices []*kernelmat.Source
	shifts   [][]float64
	buffers  [2][]float64
}

// add counts one tile, and its mirror image unless it is on the diagonal.
func (w *streamWorker) add(lo, hi, from, to int) {
	copies := 2.0
	if from == lo {
		copies = 1
	}
	var product []float64
	for m, source := range w.matrices {
		tile := dense.Resize(&w.buffers[min(m, 1)], hi-lo, to-from)
		source.Block(tile, lo, from)
		for i := range tile.Rows {
			row := dense.Row(tile, i)
			if w.shifts[m] != nil {
				simd.Axpy(1, w.shifts[m][:len(row)], row)
			}
			w.rows[m][lo+i] += simd.Sum(row)
			if from != lo {
				simd.Axpy(1, row, w.rows[m][from:to])
			}
		}
		w.squares[m] += copies * simd.Dot(tile.Data, tile.Data)
		switch m {
		case 0:
			product = tile.Data
		case len(w.matrices) - 1:
			w.product += copies * simd.Dot(product, tile.Data)
		default:
			simd.Mul(product, tile.Data)
		}
	}
}

// summary centres the sums of two variables.
func (k *kernelSums) summary() *crosscov.Summary {
	n := float64(len(k.rows[0]))
	s := &crosscov.Summary{Rows: n}
	var means [2]float64
	var diagonals [2][]float64
	for a := range 2 {
		means[a] = simd.Sum(k.rows[a]) / (n * n)
		diagonals[a] = slices.Clone(k.diagonals[a])
		floats.AddScaled(diagonals[a], -2/n, k.rows[a])
		floats.AddConst(means[a], diagonals[a])
		s.Trace[a] = simd.Sum(diagonals[a])
	}
	for a := range 2 {
		for b := range 2 {
			raw := k.product
			if a == b {
				raw = k.squares[a]
			}
			s.Inner[a][b] = raw - 2/n*simd.Dot(k.rows[a], k.rows[b]) + n*n*means[a]*means[b]
			s.Diagonals[a][b] = simd.Dot(diagonals[a], diagonals[b])
		}
		s.Inner[a][a] = max(s.Inner[a][a], 0)
	}
	return s
}

// moments returns dHSIC = mean(ΠK) + Π mean(K) − 2·mean(Π row means), with the
// moments of each matrix.
func (k *kernelSums) moments() moments {
	n := float64(len(k.rows[0]))
	m := moments{rows: n}
	rowProducts, meanProduct := slices.Repeat([]float64{1}, len(k.rows[0])), 1.0
	for v, rows := range k.rows {
		mean := simd.Sum(rows) / (n * n)
		m.diagonal = append(m.diagonal, simd.Sum(k.diagonals[v])/n)
		m.mean = append(m.mean, mean)
		m.square = append(m.square, k.squares[v]/(n*n))
		m.rowSquare = append(m.rowSquare, simd.Dot(rows, rows)/(n*n*n))
		meanProduct *= mean
		for i, sum := range rows {
			rowProducts[i] *= sum / n
		}
	}
	m.statistic = k.product/(n*n) + meanProduct - 2*simd.Sum(rowProducts)/n
	return m
}
