package spectral

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/pairwise"
)

// kernelTolerance is the mean error on the diagonal of K that ends the search for landmarks.
const kernelTolerance = 1e-4

// nystrom is K ≈ ZZᵀ, where Z = k(rows, landmarks)·L⁻ᵀ.
type nystrom struct {
	landmarks *pairwise.Set
	l         blas64.General
	residual  float64
}

// chooseLandmarks picks at most limit of the projected rows p. If mayQuit, it
// returns nil as soon as the tolerance looks out of reach.
func chooseLandmarks(ctx context.Context, be backend.Backend, p blas64.General, limit int, mayQuit bool,
	rng *rand.Rand,
) *nystrom {
	serial := be.WithThreads(1)
	points := pairwise.NewSet(serial, p)
	f := &factor{serial: serial, residual: slices.Repeat([]float64{1}, p.Rows), row: func(dst []float64, i int) {
		points.Gaussian(dense.Of(1, len(dst), dst), dense.Rows(p, i, i+1), 0, 0.5)
	}}
	defer f.release()
	batches := proposals{be: be, p: p, points: points, f: f}
	residual := 1.0
	for residual > kernelTolerance && len(f.pivots) < limit && ctx.Err() == nil {
		if len(f.pivots) < singlePivots {
			f.add(f.draw(rng))
		} else {
			batches.add(ctx, rng)
		}
		residual = max(0, f.trace()/float64(p.Rows))
		// The residual seldom falls faster than geometrically.
		onCourse := math.Pow(kernelTolerance, float64(len(f.pivots))/float64(limit))
		if mayQuit && len(f.pivots) >= min(limit, 12) && residual > onCourse {
			return nil
		}
	}
	if ctx.Err() != nil {
		return nil
	}
	return &nystrom{pairwise.NewSet(serial, dense.Gather(p, f.pivots)), f.triangle(), residual}
}

// lowRankStep computes Q and Ψ1 in two passes over the rows, each linear in them.
type lowRankStep struct {
	*nystrom
	be, serial backend.Backend
	rows       *blocks.Source
	classes    *Classes
	w          blas64.General // a direction per row, divided by σ
}

func (s *lowRankStep) run(ctx context.Context) (blas64.General, []float64, error) {
	q, sums, err := s.attraction(ctx)
	if err != nil {
		return q, nil, err
	}
	degree, err := s.subtractDegrees(ctx, q, s.degreeWeights(sums))
	return q, degree, err
}

// kernel returns k(block, landmarks), held in buf.
func (s *lowRankStep) kernel(block blas64.General, buf *scratch) blas64.General {
	p := dense.Resize(&buf.other, block.Rows, s.w.Rows)
	s.serial.Gemm(blas.NoTrans, blas.Trans, 1, block, s.w, 0, p)
	k := dense.Resize(&buf.kernel, block.Rows, s.l.Rows)
	s.landmarks.Gaussian(k, p, 0, 0.5)
	return k
}

// attraction returns RᵀΨR, and each class's sum of k(row, landmarks). With
// M_c = R_cᵀZ_c, S = ΣM_c, T = Σπ_c·M_c and ρ = Σπ², few M_c are held at a time:
//
//	RᵀΨR = Σ(M_c − π_c·S)(M_c − π_c·S)ᵀ = ΣM_c·M_cᵀ − TTᵀ/ρ + ρ(S − T/ρ)(S − T/ρ)ᵀ
func (s *lowRankStep) attraction(ctx context.Context) (q, sums blas64.General, err error) {
	r, p, threads := s.rows.Cols, s.l.Rows, s.be.Threads()
	q, sums = zeros(r, r), dense.New(s.classes.Count(), p)
	plain, shared := zeros(r, p), zeros(r, p)
	defer release(plain, shared)
	totals := make([]blas64.General, s.teams())
	for first := 0; first < s.classes.Count(); first += len(totals) {
		totals = totals[:min(len(totals), s.classes.Count()-first)]
		err := parallel.Try(ctx, threads, len(totals), func(_, k int) (err error) {
			totals[k], err = s.classMoments(ctx, threads/len(totals), first+k)
			return err
		})
		if err != nil {
			return q, sums, err
		}
		for k, total := range totals {
			m := dense.Rows(total, 0, r)
			s.be.Gram(blas.NoTrans, 1, m, 1, q)
			simd.Axpy(1, m.Data, plain.Data)
			simd.Axpy(s.classes.share[first+k], m.Data, shared.Data)
			copy(dense.Row(sums, first+k), dense.Row(total, r))
		}
		release(totals...)
	}
	simd.Axpy(-1/s.classes.purity, shared.Data, plain.Data)
	s.be.Gram(blas.NoTrans, -1/s.classes.purity, shared, 1, q)
	s.be.Gram(blas.NoTrans, s.classes.purity, plain, 1, q)
	return q, sums, nil
}

// teams returns how many classes to take at once: several if each alone is too small for the threads.
func (s *lowRankStep) teams() int {
	const leastWork, rowsPerThread = 1 << 22, 4 * blocks.Size
	largest, threads := floats.Max(s.classes.share)*float64(s.rows.Rows), s.be.Threads()
	if largest*float64(s.rows.Cols*s.l.Rows) < leastWork {
		return 1
	}
	return parallel.Workers(blocks.Workers(threads, s.rows.Rows), min(s.classes.Count(), int(float64(threads*rowsPerThread)/largest)))
}

// classMoments returns, borrowed, M_c and below it the sum of k(row, landmarks) over class c.
func (s *lowRankStep) classMoments(ctx context.Context, threads, c int) (blas64.General, error) {
	rows := s.rows.Slice(s.classes.start[c], s.classes.start[c+1])
	r := rows.Cols
	total, err := sumRows(ctx, threads, rows, blocks.Size, r+1, s.l.Rows,
		func(total blas64.General, _ int, block blas64.General) {
			buf := scratchPool.Get().(*scratch)
			defer scratchPool.Put(buf)
			k := s.kernel(block, buf)
			s.serial.Gemm(blas.Trans, blas.NoTrans, 1, block, k, 1, dense.Rows(total, 0, r))
			addRows(dense.Row(total, r), k)
		})
	s.be.WithThreads(threads).SolveTriangular(blas.Right, blas.Trans, s.l, dense.Rows(total, 0, r))
	return total, err
}

// degreeWeights turns sums into the matrix whose row c, times k(row, landmarks),
// is the element of Ψ1 for a row of class c.
func (s *lowRankStep) degreeWeights(sums blas64.General) blas64.General {
	plain, shared := make([]float64, sums.Cols), make([]float64, sums.Cols)
	for c, share := range s.classes.share {
		simd.Axpy(1, dense.Row(sums, c), plain)
		simd.Axpy(share, dense.Row(sums, c), shared)
	}
	for c, share := range s.classes.share {
		simd.Axpy(s.classes.purity-share, plain, dense.Row(sums, c))
		simd.Axpy(-1, shared, dense.Row(sums, c))
	}
	s.be.SolveTriangular(blas.Right, blas.Trans, s.l, sums)
	s.be.SolveTriangular(blas.Right, blas.NoTrans, s.l, sums)
	return sums
}

// subtractDegrees takes Rᵀ·Diag(Ψ1)·R from q, and returns Ψ1.
func (s *lowRankStep) subtractDegrees(ctx context.Context, q, weights blas64.General) ([]float64, error) {
	degree := make([]float64, s.rows.Rows)
	add := func(total blas64.General, lo int, block blas64.General) {
		buf := scratchPool.Get().(*scratch)
		defer scratchPool.Put(buf)
		k := s.kernel(block, buf)
		scaled := dense.Resize(&buf.other, block.Rows, block.Cols)
		s.classes.Runs(lo, lo+block.Rows, func(c, from, to int) {
			for i := from; i < to; i++ {
				degree[lo+i] = simd.Dot(dense.Row(k, i), dense.Row(weights, c))
				floats.ScaleTo(dense.Row(scaled, i), degree[lo+i], dense.Row(block, i))
			}
		})
		s.serial.Gemm(blas.Trans, blas.NoTrans, 1, block, scaled, 1, total)
	}
	total, err := sumRows(ctx, s.be.Threads(), s.rows, blocks.Size, q.Rows, q.Cols, add)
	defer release(total)
	simd.Axpy(-1, total.Data, q.Data)
	symmetrise(q)
	return degree, err
}
