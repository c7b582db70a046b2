package timeline

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/algebra"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
	"github.com/kernelnet/kernelnet/internal/engine/ridge"
)

// Lengths are shares of the training period.
const (
	// The rows are pooled in at most mostBins equal bins, and in fewer for many scores.
	// That bounds the cost, and leaves finer patterns to the calendar's own columns.
	mostBins, leastBins = 192, 48
	slopeMemory         = 0.25 // over which a passing slope fades
	spellMemory         = 0.03 // over which a spell of high or low values fades
	harmonicDecay       = 1.25 // the k-th harmonic of a season is expected to be k⁻ᵈᵉᶜᵃʸ of the first

	// tuningSteps of the variances' fixed point stop short of its end, where a part that
	// the rows say little about would get no variance at all.
	tuningSteps = 20
	// The variances stay within these multiples of that of the bins, for the factorisation's sake.
	leastVariance, mostVariance = 1e-9, 100

	// A forecast is tabulated from firstReach beyond the period, doubling every other knot.
	firstReach, reaches = 1.0 / 512, 32
)

// In a year or two, a season and a wandering path can explain the same values. The variances
// are tuned from a start that favours each, and the fits averaged by their likelihoods.
var seasonBiases = []float64{0.03, 30}

// paths are the kernels of the level's parts, between places in the period. Each
// varies by about 1 within it.
var paths = []func(a, b float64) float64{
	// A straight line.
	func(a, b float64) float64 { return 12 * (a - 0.5) * (b - 0.5) },
	// A slope that wanders and fades: an integrated Ornstein–Uhlenbeck process.
	fromEnd(func(d float64) float64 { return 4.5 * (d + slopeMemory*math.Expm1(-d/slopeMemory)) }),
	// A random walk.
	fromEnd(func(d float64) float64 { return 3 * d }),
	// Spells.
	func(a, b float64) float64 { return math.Exp(-math.Abs(a-b) / spellMemory) },
}

// fromEnd returns the kernel of the process with a variogram that is 0 at the end of the period.
func fromEnd(variogram func(distance float64) float64) func(a, b float64) float64 {
	return func(a, b float64) float64 {
		return variogram(math.Abs(a-1)) + variogram(math.Abs(b-1)) - variogram(math.Abs(a-b))
	}
}

// levelFit holds what the scores share: the bins, and the kernel of each part between them.
type levelFit struct {
	*Level
	be      backend.Backend
	places  []float64
	waves   []blas64.General // of each cycle: each bin's means, times their expected sizes
	kernels []blas64.General // of the paths, then the cycles, and last the shocks of single bins
}

// FitLevel learns the level. It may have a season of each of the given lengths.
func FitLevel(ctx context.Context, be backend.Backend, e *Evidence, cycles []float64) (*Level, error) {
	scores := e.Slopes.Cols
	f := &levelFit{Level: &Level{Period: e.Period, cycles: cycles}, be: be.WithThreads(1)}
	bins := f.pool(e, max(leastBins, int(mostBins/math.Cbrt(float64(scores)))))
	f.layOut(scores)
	for score := range scores {
		values, precisions := make([]float64, len(bins)), make([]float64, len(bins))
		var rows int
		for b, members := range bins {
			var s sums
			for _, row := range members {
				s.add(e, row, score)
			}
			values[b], precisions[b] = e.observe(s)
			rows += len(members)
		}
		if err := f.solve(ctx, score, values, precisions, float64(rows)/floats.Sum(precisions)); err != nil {
			return nil, err
		}
	}
	return f.Level, nil
}

// pool returns the rows of each bin that has any, and sets its place and waves.
func (f *levelFit) pool(e *Evidence, count int) [][]int {
	bins := make([][]int, count)
	for row, t := range e.Times {
		if e.Contains(t) {
			bins[e.Part(t, count)] = append(bins[e.Part(t, count)], row)
		}
	}
	bins = slices.DeleteFunc(bins, func(rows []int) bool { return rows == nil })
	for range f.cycles {
		f.waves = append(f.waves, dense.New(len(bins), waves))
	}
	for b, rows := range bins {
		times := dense.Pick(e.Times, rows)
		f.places = append(f.places, e.Place(stat.Mean(times, nil)))
		for c, cycle := range f.cycles {
			mean := dense.Row(f.waves[c], b)
			for _, t := range times {
				w := wavesAt(t / cycle)
				floats.AddScaled(mean, 1/float64(len(times)), w[:])
			}
			scaleWaves(mean)
		}
	}
	return bins
}

func scaleWaves(w []float64) {
	for k := range w {
		w[k] *= math.Pow(float64(1+k/2), -harmonicDecay)
	}
}

// layOut sets the kernels, and the knots of the result.
func (f *levelFit) layOut(scores int) {
	for _, path := range paths {
		f.kernels = append(f.kernels, between(f.places, f.places, path))
	}
	for _, w := range f.waves {
		f.kernels = append(f.kernels, algebra.Product(f.be, blas.NoTrans, blas.Trans, w, w))
	}
	f.kernels = append(f.kernels, dense.Identity(len(f.places)))

	f.knots = slices.Clone(f.places)
	for k := range reaches {
		reach := firstReach * math.Exp2(float64(k)/2)
		f.knots = append(f.knots, -reach, 1+reach)
	}
	slices.Sort(f.knots)
	f.knots = slices.Compact(f.knots)
	f.values, f.doubts = dense.New(len(f.knots), scores), make([]float64, len(f.knots))
	f.seasons = dense.New(len(f.cycles)*waves, scores)
}

func between(a, b []float64, kernel func(a, b float64) float64) blas64.General {
	k := dense.New(len(a), len(b))
	for i := range a {
		for j := range b {
			k.Data[i*k.Stride+j] = kernel(a[i], b[j])
		}
	}
	return k
}

// solve fits one score to the bins' values, and tabulates it. A single row has the variance rowNoise.
func (f *levelFit) solve(ctx context.Context, score int, values, precisions []float64, rowNoise float64) error {
	mean, spread := stat.PopMeanVariance(values, nil)
	floats.AddConst(-mean, values)
	spread += 1 / floats.Sum(precisions)
	var fits []tuned
	var shares []float64
	for _, bias := range seasonBiases[:1+min(len(f.cycles), 1)] {
		fit, err := f.tune(ctx, values, precisions, spread, bias)
		if err != nil {
			return err
		}
		fits, shares = append(fits, fit), append(shares, fit.logLikelihood(values))
	}
	likelihood.Softmax(shares)
	for k, fit := range fits {
		f.tabulate(score, fit, shares[k], mean, spread, rowNoise)
	}
	return nil
}

// tuned is the variance of each part, with the solution under those.
type tuned struct {
	variances []float64
	*ridge.Exact
}

// logLikelihood returns −½·yᵀK⁻¹y − ½·log det K.
func (t tuned) logLikelihood(values []float64) float64 {
	sum := -floats.Dot(values, t.Coef.Data) / 2
	for i := range values {
		sum -= math.Log(dense.Row(t.Root, i)[i])
	}
	return sum
}

// tabulate adds a share of one fit to the level of a score.
func (f *levelFit) tabulate(score int, solved tuned, share, mean, spread, rowNoise float64) {
	variances := solved.variances
	kernel := func(a, b float64) float64 {
		sum := mostVariance * spread // of the constant
		for p, path := range paths {
			sum += variances[p] * path(a, b)
		}
		return sum
	}
	cross := between(f.knots, f.places, kernel)
	for k := range f.knots {
		dense.Row(f.values, k)[score] += share * (mean + simd.Dot(dense.Row(cross, k), solved.Coef.Data))
	}
	prior := make([]float64, len(f.knots))
	for c, w := range f.waves {
		variance := variances[len(paths)+c]
		coef := algebra.Product(f.be, blas.Trans, blas.NoTrans, w, solved.Coef).Data
		scaleWaves(coef)
		for k, v := range coef {
			dense.Row(f.seasons, c*waves+k)[score] += share * variance * v
		}
		// A season and the paths may be told apart only poorly, and their sum still be known well.
		atKnots := dense.New(len(f.knots), waves)
		for k, u := range f.knots {
			own := wavesAt((f.First + u*(f.Last-f.First)) / f.cycles[c])
			scaleWaves(own[:])
			copy(dense.Row(atKnots, k), own[:])
			prior[k] += variance * floats.Dot(own[:], own[:])
		}
		f.be.Gemm(blas.NoTrans, blas.Trans, variance, atKnots, w, 1, cross)
	}
	f.be.SolveTriangular(blas.Right, blas.Trans, solved.Root, cross)
	shocks := variances[len(variances)-1]
	for k, u := range f.knots {
		doubt := prior[k] + kernel(u, u) - simd.Dot(dense.Row(cross, k), dense.Row(cross, k))
		f.doubts[k] += share * max(0, doubt) / (rowNoise + shocks) / float64(f.values.Cols)
	}
}

// tune finds the variance of each part, starting from even shares of the spread, with the
// seasons' bias times the paths'. With α = K⁻¹y,
// MacKay's fixed point multiplies that of the part Kₚ by αᵀKₚα / tr(K⁻¹Kₚ).
func (f *levelFit) tune(ctx context.Context, values, precisions []float64, spread, bias float64) (tuned, error) {
	n := len(values)
	variances := slices.Repeat([]float64{spread / float64(len(paths)+1)}, len(f.kernels))
	floats.Scale(min(1, 1/bias), variances[:len(paths)])
	floats.Scale(min(1, bias), variances[len(paths):][:len(f.cycles)])
	k, inverse, work := dense.New(n, n), dense.New(n, n), dense.New(n, n)
	for step := 0; ; step++ {
		clear(k.Data)
		floats.AddConst(mostVariance*spread, k.Data)
		for p, part := range f.kernels {
			simd.Axpy(variances[p], part.Data, k.Data)
		}
		solved, err := ridge.SolveExact(ctx, f.be, k, dense.Of(n, 1, values), 1, precisions)
		if err != nil || step == tuningSteps {
			return tuned{variances, solved}, err
		}
		ridge.Invert(f.be, inverse, solved.Root, work)
		for p, part := range f.kernels {
			var found float64
			for i, alpha := range solved.Coef.Data {
				found += alpha * simd.Dot(dense.Row(part, i), solved.Coef.Data)
			}
			if expected := simd.Dot(part.Data, inverse.Data); expected > 0 {
				variances[p] = max(leastVariance*spread, min(variances[p]*found/expected, mostVariance*spread))
			}
		}
	}
}
