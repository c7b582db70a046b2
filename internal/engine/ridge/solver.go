package ridge

import (
	"context"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/engine/passes"
)

const (
	tileRows     = 64
	maxBatchRows = 2048
	// batchFlops keeps one product short enough for cancellation to be prompt.
	batchFlops = 3e10
)

// Solver minimises ‖Y − Z·A‖² + λ·tr(AᵀKA), where K is the kernel matrix of m
// landmarks and Z holds the kernel between each row and them (the Nyström method).
// It keeps only the sums ZᵀZ and ZᵀY, so its memory does not depend on the number of rows.
type Solver struct {
	be           backend.Backend
	k, zz, zy    blas64.General
	work, target []float64
}

// SolverBytes returns the memory that a [Solver] needs, its K included.
func SolverBytes(landmarks, targets int) float64 {
	return 2*memory.Floats(landmarks, landmarks) +
		memory.Floats(landmarks+targets, max(landmarks, batchRows(landmarks))+2*targets)
}

func batchRows(m int) int {
	return max(tileRows, int(min(maxBatchRows, batchFlops/float64(m)/float64(m)))/tileRows*tileRows)
}

// NewSolver starts a problem with the given number of targets. It keeps k, the
// kernel matrix of the landmarks, and reads its lower triangle.
func NewSolver(be backend.Backend, k blas64.General, targets int) *Solver {
	return &Solver{be: be, k: k, zz: dense.NewLarge(k.Rows, k.Rows), zy: dense.New(k.Rows, targets)}
}

// Add takes in more rows of Z and Y, with their weights, or nil for weights of 1.
func (s *Solver) Add(ctx context.Context, z, y *blocks.Source, weights []float64) error {
	size := batchRows(s.k.Rows)
	for start := 0; start < z.Rows; start += size {
		rows := min(size, z.Rows-start)
		zBatch, yBatch := dense.Resize(&s.work, rows, z.Cols), dense.Resize(&s.target, rows, y.Cols)
		err := parallel.Blocks(ctx, s.be.Threads(), rows, tileRows, func(_, lo, hi int) {
			z.Read(dense.Rows(zBatch, lo, hi), start+lo)
			y.Read(dense.Rows(yBatch, lo, hi), start+lo)
			for i := lo; i < hi && weights != nil; i++ {
				root := math.Sqrt(weights[start+i])
				floats.Scale(root, dense.Row(zBatch, i))
				floats.Scale(root, dense.Row(yBatch, i))
			}
			Lift(dense.Rows(zBatch, lo, hi).Data, s.k.Data[0])
		})
		if err != nil {
			return err
		}
		s.be.Gram(blas.Trans, 1, zBatch, 1, s.zz)
		s.be.Gemm(blas.Trans, blas.NoTrans, 1, zBatch, yBatch, 1, s.zy)
	}
	return nil
}

// AddCurvatures takes in rows for the Hessian alone, which may be fewer than those of [Solver.AddSlopes].
func (s *Solver) AddCurvatures(ctx context.Context, z *blocks.Source, weights []float64) error {
	return s.Add(ctx, z, blocks.Held(dense.New(z.Rows, s.zy.Cols)), weights)
}

// AddSlopes takes in rows for the gradient alone, Zᵀ·slopes. The solution is then a Newton step.
func (s *Solver) AddSlopes(ctx context.Context, z *blocks.Source, slopes blas64.General) error {
	serial := s.be.WithThreads(1)
	sum, err := blocks.Total(ctx, z, s.be.Threads(), tileRows, s.zy.Cols, s.zy.Rows, func(sum blas64.General, lo int, block blas64.General) {
		serial.Gemm(blas.Trans, blas.NoTrans, 1, dense.Rows(slopes, lo, lo+block.Rows), block, 1, sum)
	})
	floats.Add(s.zy.Data, dense.Transpose(sum).Data)
	return err
}

// Share adds in the rows that the other processes of a group have taken in.
func (s *Solver) Share(ctx context.Context, g passes.Group) error {
	if err := g.Sum(ctx, s.zz.Data); err != nil {
		return err
	}
	return g.Sum(ctx, s.zy.Data)
}

// Scale returns the mean diagonal of ZᵀZ.
func (s *Solver) Scale() float64 { return mat.Trace(dense.Mat(s.zz)) / float64(s.zz.Rows) }

// Steps returns, side by side, the solutions under penalties that are the given shares of [Solver.Scale].
func (s *Solver) Steps(ctx context.Context, shares []float64) (blas64.General, error) {
	m, width := s.zy.Rows, s.zy.Cols
	steps := dense.New(m, len(shares)*width)
	for k, share := range shares {
		step, err := s.Solve(ctx, share*s.Scale(), m)
		if err != nil {
			return steps, err
		}
		dense.Copy(dense.Slice(steps, 0, m, k*width, (k+1)*width), step)
	}
	return steps, nil
}

// Scores returns Z·A.
func Scores(be backend.Backend, z *blocks.Source, coef blas64.General) *blocks.Source {
	serial := be.WithThreads(1)
	return z.Map(coef.Cols, func(dst, block blas64.General) { serial.Gemm(blas.NoTrans, blas.NoTrans, 1, block, coef, 0, dst) })
}

// Solve returns A for the rows added so far, using the first m landmarks only.
func (s *Solver) Solve(ctx context.Context, lambda float64, m int) (blas64.General, error) {
	fit, err := s.Factor(ctx, lambda, m)
	if err != nil {
		return blas64.General{}, err
	}
	return fit.Coef, nil
}

// Factor is [Solver.Solve] with the Cholesky factor of ZᵀZ + λK, which the next call overwrites.
func (s *Solver) Factor(ctx context.Context, lambda float64, m int) (*Exact, error) {
	var largest float64
	for i := range m {
		largest = max(largest, s.zz.Data[i*s.zz.Stride+i]+lambda*s.k.Data[i*s.k.Stride+i])
	}
	if largest < 1e-290 { // the kernel vanishes on every landmark, as a linear one does on rows of zeros
		return &Exact{Coef: dense.New(m, s.zy.Cols), Root: dense.Identity(m)}, nil
	}
	// Close landmarks make the system singular to rounding; the least jitter that works is used.
	for jitter := 1e-14; jitter < 1e-3; jitter *= 100 {
		system := dense.Resize(&s.work, m, m)
		eachRow(s.be, m, func(i int) {
			floats.AddScaledTo(dense.Row(system, i)[:i+1], dense.Row(s.zz, i)[:i+1], lambda, dense.Row(s.k, i)[:i+1])
		})
		if fit, err := SolveExact(ctx, s.be, system, dense.Rows(s.zy, 0, m), jitter*largest, nil); err == nil {
			return fit, nil
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	return nil, check.Numericalf("the ridge system on %d landmarks is not positive definite; "+
		"use a positive semidefinite kernel or a larger lambda", m)
}
