package ridge

import (
	"context"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
)

const (
	tileRows     = 64
	maxBatchRows = 2048
	// batchFlops keeps one product short enough for cancellation to be prompt.
	batchFlops = 3e10
)

// Nystrom minimises ‖Y − Z·A‖² + λ·tr(AᵀKA), where K is the kernel matrix of m
// landmarks and Z holds the kernel between each row and them. It keeps only the
// sums ZᵀZ and ZᵀY, so its memory does not depend on the number of rows.
type Nystrom struct {
	be           backend.Backend
	k, zz, zy    blas64.General
	work, target []float64
}

// NystromBytes returns the memory that a [Nystrom] needs, its K included.
func NystromBytes(landmarks, targets int) float64 {
	return 2*memory.Floats(landmarks, landmarks) +
		memory.Floats(landmarks+targets, max(landmarks, batchRows(landmarks))+2*targets)
}

func batchRows(m int) int {
	return max(tileRows, int(min(maxBatchRows, batchFlops/float64(m)/float64(m)))/tileRows*tileRows)
}

// NewNystrom starts a problem with the given number of targets. It keeps k, the
// kernel matrix of the landmarks, and reads its lower triangle.
func NewNystrom(be backend.Backend, k blas64.General, targets int) *Nystrom {
	return &Nystrom{be: be, k: k, zz: dense.NewLarge(k.Rows, k.Rows), zy: dense.New(k.Rows, targets)}
}

// Add takes in more rows of Z and Y, with their weights, or nil for weights of 1.
func (s *Nystrom) Add(ctx context.Context, z, y *blocks.Source, weights []float64) error {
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

// Sums returns ZᵀZ and ZᵀY, to which those over other rows may be added.
func (s *Nystrom) Sums() (zz, zy blas64.General) { return s.zz, s.zy }

// Solve returns A for the rows added so far, using the first m landmarks only.
func (s *Nystrom) Solve(ctx context.Context, lambda float64, m int) (blas64.General, error) {
	fit, err := s.Factor(ctx, lambda, m)
	if err != nil {
		return blas64.General{}, err
	}
	return fit.Coef, nil
}

// Factor is [Nystrom.Solve] with the Cholesky factor of ZᵀZ + λK, which the next call overwrites.
func (s *Nystrom) Factor(ctx context.Context, lambda float64, m int) (*Exact, error) {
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
