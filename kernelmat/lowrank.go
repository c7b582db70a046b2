package kernelmat

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/simd"
)

// LowRank approximates a kernel matrix K by Factor·Factorᵀ.
type LowRank struct {
	// Factor has a row for each sample and a column for each pivot. If K is zero,
	// there is no pivot and one column of zeros.
	Factor *mat.Dense
	// Pivots are the samples whose rows of K are reproduced exactly. Taken in this
	// order, their rows of Factor are the Cholesky factor of their kernel matrix.
	Pivots []int
	// Residual is the trace of K − Factor·Factorᵀ as a share of the trace of K.
	Residual float64
}

// PivotedCholesky factors a symmetric, positive semidefinite source until the
// Residual is at most tolerance, the rank is maxRank (0 for no limit), or only
// rounding error is left. Time and memory are linear in the number of samples.
func PivotedCholesky(ctx context.Context, src *Source, tolerance float64, maxRank int) (*LowRank, error) {
	if err := src.requireSymmetric("a pivoted Cholesky factor"); err != nil {
		return nil, err
	}
	if err := check.NonNegative("the tolerance", tolerance); err != nil {
		return nil, err
	}
	if err := check.NonNegative("the maximum rank", maxRank); err != nil {
		return nil, err
	}
	if maxRank == 0 {
		maxRank = src.rows
	}
	return factorize(ctx, src, dense.Span(0, src.rows), tolerance, maxRank)
}

// Nystrom returns the factor that reproduces the rows of the given landmarks.
// Landmarks that add nothing, such as duplicates, are left out of the Pivots.
func Nystrom(ctx context.Context, src *Source, landmarks []int) (*LowRank, error) {
	if err := src.requireSymmetric("a Nyström factor"); err != nil {
		return nil, err
	}
	if len(landmarks) == 0 || slices.Min(landmarks) < 0 || slices.Max(landmarks) >= src.rows {
		return nil, check.Optionf("the landmarks must be one or more sample numbers from 0 to %d", src.rows-1)
	}
	return factorize(ctx, src, landmarks, 0, len(landmarks))
}

const (
	candidateCount = 64    // samples that compete to be the pivots of one pass
	passRank       = 32    // the most pivots in one pass
	pivotShare     = 0.1   // a pivot's least share of the largest residual
	roundingFloor  = 1e-13 // a residual that is noise, relative to the largest diagonal
	passColumns    = 2048
)

// factorization is a Cholesky factor in progress. Each pass over the samples
// adds several pivots, so that most of the work is in matrix products.
type factorization struct {
	src      *Source
	lt       blas64.General // the factor, transposed so that it can grow
	maxRank  int
	pivots   []int
	residual []float64 // the diagonal of K − L·Lᵀ
}

func factorize(ctx context.Context, src *Source, allowed []int, tolerance float64, maxRank int) (*LowRank, error) {
	f := &factorization{src: src, lt: dense.New(0, src.rows), maxRank: min(maxRank, src.rows), residual: src.Diagonal()}
	trace, largest := floats.Sum(f.residual), max(floats.Max(f.residual), 0)
	left := trace
	for {
		if worst := floats.MinIdx(f.residual); f.residual[worst] < -mercerTolerance*largest {
			return nil, f.indefinite(worst)
		}
		if len(f.pivots) >= maxRank || len(f.pivots) > 0 && left <= tolerance*trace {
			break
		}
		pivots, triangle := f.choosePivots(f.candidates(allowed), roundingFloor*largest, min(passRank, maxRank-len(f.pivots)))
		if len(pivots) == 0 {
			break
		}
		added, err := f.extend(ctx, pivots, triangle)
		if err != nil {
			return nil, err
		}
		for r, pivot := range pivots {
			f.pivots = append(f.pivots, pivot)
			if left -= simd.Dot(dense.Row(added, r), dense.Row(added, r)); left <= tolerance*trace {
				break
			}
		}
	}
	rank := len(f.pivots)
	factor := dense.New(src.rows, max(rank, 1))
	if rank == 0 {
		return &LowRank{Factor: dense.Mat(factor), Residual: min(1, trace/minParameter)}, ctx.Err()
	}
	for lo := 0; lo < src.rows; lo += narrowTile {
		hi := min(src.rows, lo+narrowTile)
		transposeInto(dense.Rows(factor, lo, hi), dense.Slice(f.lt, 0, rank, lo, hi))
	}
	return &LowRank{dense.Mat(factor), f.pivots, max(left, 0) / trace}, nil
}

// candidates returns the sample of largest residual from each of several runs
// of the allowed samples. The best overall would often be near copies of one another.
func (f *factorization) candidates(allowed []int) []int {
	var best []int
	for run := range slices.Chunk(allowed, (len(allowed)+candidateCount-1)/candidateCount) {
		best = append(best, slices.MaxFunc(run, func(a, b int) int { return cmp.Compare(f.residual[a], f.residual[b]) }))
	}
	return best
}

// rowsOf returns the samples' rows of the factor so far, with room for spare more columns.
func (f *factorization) rowsOf(samples []int, spare int) blas64.General {
	rows := dense.New(len(samples), len(f.pivots)+spare)
	for i, sample := range samples {
		for r := range f.pivots {
			rows.Data[i*rows.Stride+r] = f.lt.Data[r*f.lt.Stride+sample]
		}
	}
	return rows
}

// choosePivots continues the factorisation on the candidates alone. It returns
// the pivots and the Cholesky factor of their residual matrix.
func (f *factorization) choosePivots(candidates []int, floor float64, most int) ([]int, blas64.General) {
	rank := len(f.pivots)
	rows, residual := f.rowsOf(candidates, most), dense.Pick(f.residual, candidates)
	floor = max(floor, pivotShare*floats.Max(residual))
	var pivots []int
	triangle := dense.New(most, most)
	for step := range most {
		best := floats.MaxIdx(residual)
		if !(residual[best] > floor) {
			break
		}
		root, pivotRow := math.Sqrt(residual[best]), dense.Row(rows, best)[:rank+step]
		copy(dense.Row(triangle, step), pivotRow[rank:])
		dense.Row(triangle, step)[step] = root
		pivots, residual[best] = append(pivots, candidates[best]), 0
		for c, sample := range candidates {
			if row := dense.Row(rows, c); residual[c] > floor {
				v := (f.src.at(sample, candidates[best]) - simd.Dot(pivotRow, row[:rank+step])) / root
				row[rank+step] = v
				residual[c] -= v * v
			}
		}
	}
	return pivots, dense.Slice(triangle, 0, len(pivots), 0, len(pivots))
}

// extend computes the factor's columns for the pivots, and returns them as rows.
func (f *factorization) extend(ctx context.Context, pivots []int, triangle blas64.General) (blas64.General, error) {
	n, rank, count := f.src.rows, len(f.pivots), len(pivots)
	if need := (rank + count) * n; need > cap(f.lt.Data) {
		what := fmt.Sprintf("a factor of rank %d for %d samples", rank+count, n)
		total := f.src.input + 2*memory.Floats(rank+count, n)
		if err := memory.Check(total, f.src.maxMemory, what, "lower the rank or raise the tolerance"); err != nil {
			return blas64.General{}, err
		}
		f.lt.Data = append(make([]float64, 0, min(max(2*need, 16*n), f.maxRank*n)), f.lt.Data...)
	}
	f.lt = dense.Of(rank+count, n, f.lt.Data)
	added, known := dense.Rows(f.lt, rank, rank+count), f.rowsOf(pivots, 0)
	serial, width := f.src.be.WithThreads(1), passColumns
	if f.src.slow {
		width = sampleTile
	}
	err := parallel.Try(ctx, f.src.be.Threads(), (n+width-1)/width, func(_, task int) error {
		lo, hi := task*width, min(n, (task+1)*width)
		block := dense.Slice(added, 0, count, lo, hi)
		f.src.gather(block, pivots, lo)
		if err := f.src.checkValues(block, func(r int) int { return pivots[r] }, lo); err != nil {
			return err
		}
		if rank > 0 {
			serial.Gemm(blas.NoTrans, blas.NoTrans, -1, known, dense.Slice(f.lt, 0, rank, lo, hi), 1, block)
		}
		serial.SolveTriangular(blas.Left, blas.NoTrans, triangle, block)
		for r := range count {
			residual := f.residual[lo:hi]
			for j, v := range dense.Row(block, r) {
				residual[j] -= v * v
			}
		}
		return nil
	})
	for _, pivot := range pivots {
		f.residual[pivot] = 0
	}
	return added, err
}

// indefinite explains a negative residual at the given sample.
func (f *factorization) indefinite(sample int) error {
	samples := append(slices.Clone(f.pivots), sample)
	k, values := dense.New(len(samples), len(samples)), make([]float64, len(samples))
	for i, a := range samples {
		for j, b := range samples[:i+1] {
			k.Data[i*k.Stride+j] = f.src.at(a, b)
		}
	}
	if err := f.src.be.EigenSym(k, values); err != nil {
		return err
	}
	return notMercer(values[len(values)-1])
}
