package multiscale

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/crosscov"
	"github.com/kernelnet/kernelnet/internal/engine/permute"
	"github.com/kernelnet/kernelnet/internal/engine/sample"
)

// PValue tests independence without permutations, in one pass over the rows. It joins
// the p-values of all pairs of kernels by Cauchy's rule. The persistence is that of the
// variables' product; unless it is 0, both bases need [Basis.Persist].
//
// Each is read from the χ² mixture of the kernels' eigenvalues. That law's tail is too
// light when a few rare rows decide the statistic, so the larger of two p-values is
// taken: one has the exact variance over permutations, and the other replaces each
// squared covariance with its [Deviance].
func PValue(ctx context.Context, be backend.Backend, x, y *Basis, persistence float64) (float64, error) {
	if x.Cols == 0 || y.Cols == 0 {
		return 1, nil
	}
	m, err := momentsOf(ctx, be, x, y)
	if err != nil {
		return 0, err
	}
	n := float64(x.Rows)
	squares, deviances, shortfalls := m.cross, m.fourth, dense.New(x.Cols, y.Cols)
	for i, sum := range m.cross.Data {
		squares.Data[i] = sum * sum
		j, k := i/y.Cols, i%y.Cols
		if persistence > 0 {
			squares.Data[i] /= Inflation(min(persistence, x.persistence[j]*y.persistence[k]))
		}
		deviances.Data[i] = squares.Data[i] * Deviance(m.fourth.Data[i]/n)
		if x.discounts != nil { // which allows for a few rows' deciding too
			squares.Data[i] *= x.discounts[j]
			deviances.Data[i] = min(deviances.Data[i], squares.Data[i])
		}
		if a, b := m.kurtoses[0][j]/n, m.kurtoses[1][k]/n; min(a, b) > rareKurtosis {
			shortfalls.Data[i] = n * (1 - meanDeviance(n/(a*b)))
		}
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
				if exact.Score() > 1 { // only coincidences are cut, and so only they are owed the mean that goes
					even.Inner[0][1] += Weigh(shortfalls, first, second)
				}
				p = crosscov.Tail(first.Weights, second.Weights, min(exact.Score(), even.Score()), 1e-4)
			}
			pValues, priors = append(pValues, p), append(priors, first.Prior*second.Prior)
		}
	}
	// A χ² keeps half of its tail for too few coincidences, and rare events cannot have too
	// few. If next to none are expected, the deviance needs that half for its own error.
	p := permute.Cauchy(pValues, priors)
	if a, b := m.kurtoses[0][0]/n, m.kurtoses[1][0]/n; min(a, b) > rareKurtosis && persistence == 0 && x.discounts == nil {
		expected := n / (a * b)
		p *= 1 - min(expected, 0.5)*max(0, 1-p/min(math.Exp(-expected), 0.5))
	}
	return p, nil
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

// rareKurtosis is the mean fourth power from which a feature marks a rare event. That
// event's share of the rows is about its inverse.
const rareKurtosis = 4

// meanDeviance is the mean of a squared z-score times its [Deviance], for a Poisson count
// of the given mean. It is far below 1 for events that seldom meet.
func meanDeviance(expected float64) (mean float64) {
	if expected > 20 {
		return 1
	}
	chance := math.Exp(-expected)
	for count := 0.0; count < 6+4*expected; count++ {
		mean += chance * (count - expected) * (count - expected) / expected * Deviance(count/expected)
		chance *= expected / (count + 1)
	}
	return mean
}

// Linear tests two sets of features for independence under their own kernels, in one pass
// unless the p-value is small and a few rare rows may have made it so.
func Linear(ctx context.Context, be backend.Backend, x, y sample.Features) (*crosscov.Covariance, float64, error) {
	c, err := crosscov.OfFeatures(ctx, be, x, y)
	if err != nil {
		return nil, 0, err
	}
	p, err := c.PValue(be)
	kurtosis := c.Rows * c.Diagonals[0][0] / (c.Trace[0] * c.Trace[0]) * c.Rows * c.Diagonals[1][1] / (c.Trace[1] * c.Trace[1])
	if err != nil || p > 0.05 || !(kurtosis > max(rareKurtosis*rareKurtosis, c.Rows/100)) {
		return c, p, err
	}
	first, errX := Principal(ctx, be, &x.Source, 1e-6)
	second, errY := Principal(ctx, be, &y.Source, 1e-6)
	if err := cmp.Or(errX, errY); err != nil {
		return nil, 0, err
	}
	careful, err := PValue(ctx, be, first, second, 0)
	return c, max(p, careful), err
}

// moments are sums over rows of the features f and g of two bases.
type moments struct {
	cross, fourth blas64.General // of fⱼ·gₖ, and of its square
	diagonals     [2][]float64   // of each kernel's squared diagonal
	kurtoses      [2][]float64   // of each feature's fourth power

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
			kurtoses:  [2][]float64{make([]float64, x.Cols), make([]float64, y.Cols)},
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
		simd.Mul(squares.Data, squares.Data)
		simd.Axpy(float64(f.Rows), dense.ColumnMeans(m.counted(squares, lo)), m.kurtoses[side])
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
	for side := range m.bases {
		floats.Add(m.diagonals[side], other.diagonals[side])
		floats.Add(m.kurtoses[side], other.kurtoses[side])
	}
}
