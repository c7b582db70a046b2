package multiscale

import (
	"context"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/crosscov"
	"github.com/kernelnet/kernelnet/internal/engine/permute"
)

// PValue tests independence without permutations, in one pass over the rows. It joins
// the p-values of all pairs of kernels by Simes' rule.
//
// Each is read from the χ² mixture of the kernels' eigenvalues. That law's tail is too
// light when a few rare rows decide the statistic, so the larger of two p-values is
// taken: one has the exact variance over permutations, and the other replaces each
// squared covariance with its [Deviance].
func PValue(ctx context.Context, be backend.Backend, x, y *Basis) (float64, error) {
	if x.Cols == 0 || y.Cols == 0 {
		return 1, nil
	}
	m, err := momentsOf(ctx, be, x, y)
	if err != nil {
		return 0, err
	}
	n := float64(x.Rows)
	squares, deviances := m.cross, m.fourth
	for i, sum := range m.cross.Data {
		squares.Data[i] = sum * sum
		if x.persistence != nil && y.persistence != nil {
			squares.Data[i] /= Inflation(x.persistence[i/y.Cols] * y.persistence[i%y.Cols])
		}
		deviances.Data[i] = squares.Data[i] * Deviance(m.fourth.Data[i]/n)
	}
	var pValues, priors []float64
	for a, first := range x.Scales {
		for b, second := range y.Scales {
			even := crosscov.Summary{Rows: n} // as if both diagonals were constant
			for side, s := range []Scale{first, second} {
				even.Trace[side], even.Inner[side][side] = n*floats.Sum(s.Weights), n*n*floats.Dot(s.Weights, s.Weights)
				even.Diagonals[side][side] = even.Trace[side] * even.Trace[side] / n
			}
			exact, p := even, 1.0
			exact.Diagonals[0][0], exact.Diagonals[1][1] = m.diagonals[0][a], m.diagonals[1][b]
			exact.Inner[0][1], even.Inner[0][1] = Weigh(squares, first, second), Weigh(deviances, first, second)
			if !exact.Degenerate() && !even.Degenerate() {
				p = crosscov.Tail(first.Weights, second.Weights, min(exact.Score(), even.Score()), 1e-4)
			}
			pValues, priors = append(pValues, p), append(priors, first.Prior*second.Prior)
		}
	}
	return permute.Simes(pValues, priors), nil
}

// Deviance returns the factor that turns a squared z-score into the deviance of a
// Poisson count, given the ratio of its terms' observed to their expected mean square.
// For the coincidences of rare events that ratio is the count over its expectation, and
// the result is the G statistic. Where no row stands out, both are near 1.
func Deviance(ratio float64) float64 {
	if ratio < 1.001 {
		return 1
	}
	return 2 * (ratio*math.Log(ratio) - ratio + 1) / ((ratio - 1) * (ratio - 1))
}

// moments are sums over rows of the features f and g of two bases.
type moments struct {
	cross, fourth blas64.General // of fⱼ·gₖ, and of its square
	diagonals     [2][]float64   // of each kernel's squared diagonal

	be      backend.Backend
	bases   [2]*Basis
	second  *blocks.Source
	counts  []float64 // how many rows each stands for; nil for one
	buffers [4][]float64
}

func momentsOf(ctx context.Context, be backend.Backend, x, y *Basis) (*moments, error) {
	first, second := x.Source, y.Source
	var counts []float64
	if a, b := x.levels, y.levels; a != nil && b != nil && a.Count()*b.Count() < x.Rows {
		// Two columns meet in a small table, whose cells stand for the rows.
		counts = make([]float64, a.Count()*b.Count())
		for i, level := range a.Codes {
			counts[int(level)*b.Count()+int(b.Codes[i])]++
		}
		left, right := make([]uint8, len(counts)), make([]uint8, len(counts))
		for i := range counts {
			left[i], right[i] = uint8(i/b.Count()), uint8(i%b.Count())
		}
		first, second = a.source(left), b.source(right)
	}
	return blocks.Reduce(ctx, first, be.Threads(), blocks.Size, func() *moments {
		return &moments{
			cross: dense.New(x.Cols, y.Cols), fourth: dense.New(x.Cols, y.Cols),
			diagonals: [2][]float64{make([]float64, len(x.Scales)), make([]float64, len(y.Scales))},
			be:        be.WithThreads(1), bases: [2]*Basis{x, y}, second: second, counts: counts,
		}
	})
}

func (m *moments) Add(lo int, block blas64.General) {
	f, g := dense.Resize(&m.buffers[0], block.Rows, block.Cols), dense.Resize(&m.buffers[1], block.Rows, m.second.Cols)
	dense.Copy(f, block)
	m.second.Read(g, lo)
	m.be.Gemm(blas.Trans, blas.NoTrans, 1, f, m.counted(g, lo), 1, m.cross)
	simd.Mul(f.Data, f.Data)
	simd.Mul(g.Data, g.Data)
	m.be.Gemm(blas.Trans, blas.NoTrans, 1, f, m.counted(g, lo), 1, m.fourth)
	diagonal := dense.Resize(&m.buffers[2], f.Rows, 1)
	for side, squares := range []blas64.General{f, g} {
		for s, scale := range m.bases[side].Scales {
			for i := range diagonal.Data {
				diagonal.Data[i] = simd.Dot(dense.Row(squares, i), scale.Weights)
			}
			m.diagonals[side][s] += simd.Dot(diagonal.Data, m.counted(diagonal, lo).Data)
		}
	}
}

// counted returns the rows of a, each times the number that it stands for.
func (m *moments) counted(a blas64.General, lo int) blas64.General {
	if m.counts == nil {
		return a
	}
	scaled := dense.Resize(&m.buffers[3], a.Rows, a.Cols)
	for i := range a.Rows {
		floats.ScaleTo(dense.Row(scaled, i), m.counts[lo+i], dense.Row(a, i))
	}
	return scaled
}

func (m *moments) Merge(other *moments) {
	floats.Add(m.cross.Data, other.cross.Data)
	floats.Add(m.fourth.Data, other.fourth.Data)
	floats.Add(m.diagonals[0], other.diagonals[0])
	floats.Add(m.diagonals[1], other.diagonals[1])
}

// Differences tests each basis for a difference between its first m rows and the rest.
func Differences(ctx context.Context, be backend.Backend, bases []*Basis, m int, serial bool) ([]float64, error) {
	n, each := bases[0].Rows, be.WithThreads(max(1, be.Threads()/len(bases)))
	label, pValues := Split(m, n-m), make([]float64, len(bases))
	lo, hi := 0, m // the larger sample
	if 2*m < n {
		lo, hi = m, n
	}
	if serial {
		label.Persist(lo, hi)
	}
	return pValues, parallel.Try(ctx, be.Threads(), len(bases), func(_, i int) (err error) {
		if serial {
			bases[i].Persist(lo, hi)
		}
		pValues[i], err = PValue(ctx, each, bases[i], label)
		return err
	})
}
