package permute

import (
	"context"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/simd"
)

const (
	stripRows    = 128
	stripColumns = 512
	// maxVectors bounds the vectors of one pass, and with them the time between
	// two looks at the context.
	maxVectors = 2048
)

// Forms evaluates a statistic that is a sum of quadratic forms wᵀKw, where the
// vectors w depend on the arrangement. The forms of many arrangements are one
// matrix product for each tile of K, and K is never held.
type Forms struct {
	// Block fills dst with the part of the symmetric K that starts at (i, j).
	Block func(dst blas64.General, i, j int)
	// Vectors is the number of vectors of one arrangement.
	Vectors int
	// Fill writes the vectors of an arrangement to the rows of w.
	Fill func(w blas64.General, order []int32)

	Backend  backend.Backend
	Budget   memory.Budget
	Progress func(stage string, done, total int)
}

// Evaluate returns the statistic of each arrangement of the plan.
func (f Forms) Evaluate(ctx context.Context, plan Plan) ([]float64, error) {
	n, threads := plan.rows, f.Backend.Threads()
	each := memory.Floats(f.Vectors, n)
	if err := f.Budget.Check(each, "one permutation", "raise the limit"); err != nil {
		return nil, err
	}
	room := min(f.Budget.Free()/4, 256<<20)
	batch := max(1, min(int(room/each), maxVectors/f.Vectors, plan.Count))

	statistics := make([]float64, plan.Count)
	vectors := dense.New(batch*f.Vectors, n)
	strips := (n + stripRows - 1) / stripRows
	sums := dense.New(strips, vectors.Rows)
	workers := make([]formWorker, threads)
	err := plan.Run(ctx, 1, batch, f.Progress, func(_, lo, hi int) error {
		w := dense.Rows(vectors, 0, (hi-lo)*f.Vectors)
		err := parallel.For(ctx, threads, hi-lo, func(worker, i int) {
			if workers[worker].order == nil {
				workers[worker].order = make([]int32, n)
			}
			order := workers[worker].order
			plan.Fill(order, lo+i, 0)
			f.Fill(dense.Rows(w, i*f.Vectors, (i+1)*f.Vectors), order)
		})
		if err != nil {
			return err
		}
		err = parallel.For(ctx, threads, strips, func(worker, i int) {
			strip := strips - 1 - i // the longest first, so that the workers end together
			workers[worker].strip(ctx, f, dense.Row(sums, strip), w, strip*stripRows)
		})
		for strip := range strips {
			for v, sum := range dense.Row(sums, strip)[:w.Rows] {
				statistics[lo+v/f.Vectors] += sum
			}
		}
		return err
	})
	return statistics, err
}

type formWorker struct {
	order         []int32
	tile, product []float64
}

// strip stores what the rows of K from lo on, and their mirror image, add to each form.
func (s *formWorker) strip(ctx context.Context, f Forms, sums []float64, w blas64.General, lo int) {
	be := f.Backend.WithThreads(1)
	hi := min(w.Cols, lo+stripRows)
	product := dense.Resize(&s.product, w.Rows, hi-lo)
	multiply := func(from, to int, alpha, beta float64) {
		tile := dense.Resize(&s.tile, hi-lo, to-from)
		f.Block(tile, lo, from)
		be.Gemm(blas.NoTrans, blas.Trans, alpha, dense.Slice(w, 0, w.Rows, from, to), tile, beta, product)
	}
	multiply(lo, hi, 1, 0)
	for from := 0; from < lo && ctx.Err() == nil; from += stripColumns {
		multiply(from, min(lo, from+stripColumns), 2, 1)
	}
	for v := range w.Rows {
		sums[v] = simd.Dot(dense.Row(product, v), dense.Row(w, v)[lo:hi])
	}
}
