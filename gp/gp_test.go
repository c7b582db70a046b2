package gp

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/engine/traits"
	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// wave returns normal rows, and the sine of twice their first column plus noise.
func wave(from uint64, rows, columns int, noise float64) (*mat.Dense, []float64) {
	x, y := testkit.Normal(from, rows, columns), testkit.Normal(from+1000, rows, 1).RawMatrix().Data
	for i := range y {
		y[i] = math.Sin(2*x.At(i, 0)) + noise*y[i]
	}
	return x, y
}

// letterCounts returns random words, and how often each holds "ab".
func letterCounts(from uint64, n int) (words []string, counts []float64) {
	rng := seed.Stream(from)
	for range n {
		word := make([]byte, 12)
		for i := range word {
			word[i] = "ab\xff"[rng.IntN(3)]
		}
		words, counts = append(words, string(word)), append(counts, float64(strings.Count(string(word), "ab")))
	}
	return words, counts
}

func mapSlice[T, U any](s []T, f func(T) U) []U {
	out := make([]U, len(s))
	for i, v := range s {
		out[i] = f(v)
	}
	return out
}

func failure[T any](_ T, err error) error { return err }

type userKernel struct{ kernelmat.Gaussian }

func TestGradientMatchesFiniteDifferences(t *testing.T) {
	check := func(k kernelmat.Vector, rows int) {
		x, y := wave(1, rows, 2, 0.3)
		x.SetRow(5, x.RawRowView(2))
		l := newEvidence(newProblem(data[[]float64]{samples: dense.Split(x.RawMatrix()), y: y}, false, run{}, 0), false)
		logs := mapSlice(append(valuesOf(traits.Parameters(k)), 0.3), math.Log)
		value := func(logs []float64) float64 {
			values := mapSlice(logs, math.Exp)
			return must(l.value(t.Context(), traits.WithValues(k, values), values[len(values)-1]))
		}
		want := fd.Gradient(nil, value, logs, &fd.Settings{Formula: fd.Central, Step: 1e-5})
		value(logs)
		wantClose(t, fmt.Sprint(k), must(l.gradient(t.Context())), want, 1e-5)
	}
	for _, expr := range []string{
		"gaussian(sigma=1.5)", "laplacian(sigma=2)", "matern12(sigma=2)", "matern32(sigma=2)", "matern52(sigma=2)",
		"rq(sigma=2, alpha=0.7)", "periodic(period=1.3, sigma=0.9)", "delta + 2", "0.3*linear", "polynomial(gamma=0.3, coef0=2)",
		"normalized(polynomial(degree=2) + 2*gaussian(sigma=1))", "matern32(sigma=[1, 2])*linear*(3*rq(sigma=1))",
	} {
		check(kernel("%s", expr), 30)
		check(kernel("ard(%s, scales=[0.8, 1.7])", expr), 30)
	}
	check(kernelmat.ARD{Kernel: kernelmat.Sum[[]float64]{userKernel{kernelmat.Gaussian{Sigma: 1}}, kernel("rq(sigma=1)")}, Scales: []float64{1, 2}}, 30)
	check(kernel("2*matern52(sigma=[1, 2])*periodic(period=3) + normalized(linear + 1)"), 210) // several tiles
}

func TestLengthScalesFindTheRelevantColumn(t *testing.T) {
	x, y := wave(1, 120, 3, 0.1)
	m := must(Fit(t.Context(), x, y, nil))
	scales := m.Kernel().(kernelmat.Scaled[[]float64]).Kernel.(kernelmat.ARD).Scales
	if noise := math.Sqrt(m.Summary().Noise); min(scales[1], scales[2]) < 10*scales[0] || math.Abs(noise-0.1) > 0.02 {
		t.Errorf("got scales %v and a noise of %v", scales, noise)
	}
	test, truth := wave(2, 1000, 3, 0.1)
	p, covered := must(m.Posterior(t.Context(), test)), 0
	for i, v := range truth {
		if math.Abs(v-p.Mean[i]) < 1.96*p.NoisySD[i] {
			covered++
		}
	}
	if covered < 900 || covered > 985 {
		t.Errorf("the 95%% interval covers %d of 1000 new targets", covered)
	}
}

func TestSearchReportsItsLimits(t *testing.T) {
	x, y := wave(1, 80, 2, 0.1)
	s := must(Fit(t.Context(), x, y, &Options{MaxIterations: 2, TuningRows: 50, Noise: 0.02})).Summary()
	if s.Converged || s.TuningRows != 50 || s.Rows != 80 || s.Noise != 0.02 {
		t.Errorf("got %+v", s)
	}
}

func TestNoiselessProcessInterpolates(t *testing.T) {
	x, y := wave(1, 40, 1, 0)
	m := must(Fit(t.Context(), x, y, &Options{Noiseless: true}))
	wantClose(t, "training targets", must(m.Predict(t.Context(), x)), y, 1e-4)
}

func TestVarianceStaysBetweenZeroAndThePrior(t *testing.T) {
	m := must(Fit(t.Context(), column(0, 1e-7, 1, 2), []float64{0, 0, 1, 2}, &Options{Kernel: kernel("gaussian(sigma=50)"), FixKernel: true, Noise: 1e-12}))
	p := must(m.Posterior(t.Context(), column(0, 5e-8, 1e-7, 0.5, 1, 2, 1e6)))
	if floats.HasNaN(p.SD) || floats.Min(p.SD) < 0 || floats.Max(p.SD[:6]) > 1e-4 || p.SD[6] != 1 || floats.Min(p.NoisySD) < 1e-6 {
		t.Errorf("got %+v", p)
	}
}

func TestSingularMatrixGetsBoundedJitter(t *testing.T) {
	for _, expr := range []string{"gaussian(sigma=1)", "3*gaussian(sigma=1)", "0.7*gaussian(sigma=1)"} {
		m := must(Fit(t.Context(), column(2, 2, 5), []float64{1, 3, 7}, &Options{Kernel: kernel("%s", expr), FixKernel: true, Noiseless: true}))
		if got, jitter := must(m.PredictRow([]float64{2})), m.Summary().Jitter; math.Abs(got-2) > 1e-4 || jitter <= 0 || jitter > 1e-6 {
			t.Errorf("%s: got %v with a jitter of %v", expr, got, jitter)
		}
	}
}

// methods fits each kind of model with its defaults.
var methods = map[string]func(context.Context, mat.Matrix, []float64) (*Model, error){
	"process": func(ctx context.Context, x mat.Matrix, y []float64) (*Model, error) { return Fit(ctx, x, y, nil) },
	"ridge":   func(ctx context.Context, x mat.Matrix, y []float64) (*Model, error) { return FitRidge(ctx, x, y, nil) },
	"landmarks": func(ctx context.Context, x mat.Matrix, y []float64) (*Model, error) {
		return FitRidge(ctx, x, y, &RidgeOptions{Landmarks: 20})
	},
}

func TestPredictionsFollowTheTargetsUnits(t *testing.T) {
	x, y := wave(1, 50, 1, 0.2)
	rescale := func(v []float64, shift float64) []float64 {
		return mapSlice(v, func(v float64) float64 { return 1000*v + shift })
	}
	for name, fit := range methods {
		m, large := must(fit(t.Context(), x, y)), must(fit(t.Context(), x, rescale(y, 1e6)))
		wantClose(t, name, must(large.Predict(t.Context(), x)), rescale(must(m.Predict(t.Context(), x)), 1e6), 1e-8)
		if name == "process" {
			wantClose(t, name, must(large.Posterior(t.Context(), x)).SD, rescale(must(m.Posterior(t.Context(), x)).SD, 0), 1e-5)
		}
	}
}

func TestDegenerateData(t *testing.T) {
	x, y := wave(1, 30, 1, 0.2)
	var padded mat.Dense
	padded.Augment(x, column(slices.Repeat([]float64{0.1}, 30)...))
	for name, fit := range methods {
		predict := func(x *mat.Dense, y []float64) []float64 {
			return must(must(fit(t.Context(), x, y)).Predict(t.Context(), x))
		}
		constant := slices.Repeat([]float64{0.1}, 30)
		wantClose(t, name+", constant target", predict(x, constant), constant, 0)
		wantClose(t, name+", constant column", predict(&padded, y), predict(x, y), 1e-4)
		wantClose(t, name+", constant rows", predict(column(4, 4, 4), []float64{1, 2, 6}), []float64{3, 3, 3}, 1e-6)
		wantClose(t, name+", one row", predict(column(4), []float64{7}), []float64{7}, 0)
		if wide := predict(testkit.Normal(1, 3, 100), y[:3]); floats.HasNaN(wide) {
			t.Errorf("%s, more columns than rows: %v", name, wide)
		}
	}
}

func TestBadInputIsNamed(t *testing.T) {
	ctx, x, y := t.Context(), column(1, 2), []float64{1, 2}
	for _, fit := range methods {
		wantError(t, failure(fit(ctx, nil, y)), fault.ErrInput, "nil")
		wantError(t, failure(fit(ctx, x, y[:1])), fault.ErrInput, "2 rows but 1 targets")
		wantError(t, failure(fit(ctx, x, []float64{1, math.NaN()})), fault.ErrInput, "position 2")
		m := must(fit(ctx, x, y))
		wantError(t, failure(m.Predict(ctx, testkit.Normal(1, 1, 2))), fault.ErrInput, "2 columns")
		wantError(t, failure(m.PredictRow([]float64{math.Inf(1)})), fault.ErrInput, "+Inf")
	}
	wantError(t, failure(Fit(ctx, x, y, &Options{Kernel: kernelmat.Sigmoid{}})), fault.ErrOption, "eigenvalue of -0.0908")
	wantError(t, failure(FitRidge(ctx, x, y, &RidgeOptions{Kernel: kernelmat.Sigmoid{}, Lambda: 10})), fault.ErrOption, "eigenvalue of -0.0908")
	wantError(t, failure(Fit(ctx, x, y, &Options{Noise: -1})), fault.ErrOption, "Options.Noise")
	wantError(t, failure(new(Model).Predict(ctx, x)), fault.ErrInput, "fit or load")
	wantError(t, new(Model).Factor(ctx, 0), fault.ErrInput, "fit or load")

	cubic := must(FitRidge(ctx, x, y, &RidgeOptions{Kernel: kernel("polynomial")}))
	wantError(t, failure(cubic.Predict(ctx, column(1, 1e149))), fault.ErrInput, "row 2")
	wantError(t, failure(cubic.Posterior(ctx, x)), fault.ErrOption, "Gaussian process")

	large, targets := wave(1, 60000, 2, 0)
	wantError(t, failure(Fit(ctx, large, targets, &Options{MaxMemory: 4 << 20})), fault.ErrMemory, "higher limit")
	wantError(t, failure(FitRidge(ctx, large, targets, &RidgeOptions{MaxMemory: 512 << 20})), fault.ErrMemory, "landmarks")
}

func TestCancellingStopsTheSearch(t *testing.T) {
	x, y := wave(1, 60, 2, 0.1)
	ctx, cancel := context.WithCancel(t.Context())
	steps := 0
	_, err := Fit(ctx, x, y, &Options{Progress: func(string, int, int) { steps++; cancel() }})
	if !errors.Is(err, context.Canceled) || steps != 1 {
		t.Errorf("got error %v after %d steps", err, steps)
	}
}

func TestRidgeFindsAFinePattern(t *testing.T) {
	x, test := testkit.Normal(1, 150, 1), column(-0.5, -0.1, 0.2, 0.6)
	fine := func(x *mat.Dense) []float64 {
		return mapSlice(x.RawMatrix().Data, func(v float64) float64 { return math.Sin(20 * v) })
	}
	wantClose(t, "sin 20x", must(must(FitRidge(t.Context(), x, fine(x), nil)).Predict(t.Context(), test)), fine(test), 0.02)
}

func TestLandmarksApproachTheExactFit(t *testing.T) {
	x, y := wave(1, 600, 2, 0.1)
	opts := &RidgeOptions{Kernel: kernel("gaussian(sigma=1.5)"), Lambda: 0.1}
	exact := must(must(FitRidge(t.Context(), x, y, opts)).Predict(t.Context(), x))
	opts.Landmarks, opts.MaxMemory = 100, 2<<20 // too little for the exact route
	m := must(FitRidge(t.Context(), x, y, opts))
	if gap := rmse(must(m.Predict(t.Context(), x)), exact); gap > 0.01 || len(m.coef) != 100 {
		t.Errorf("%d landmarks are %v from the exact fit", len(m.coef), gap)
	}
}

func TestLandmarksWithoutFeaturesPredictTheMean(t *testing.T) {
	x := column(0, 0, 0, 0)
	m := must(FitRidge(t.Context(), x, []float64{1, 2, 3, 6}, &RidgeOptions{Kernel: kernelmat.Linear{}, Landmarks: 2}))
	wantClose(t, "predictions", must(m.Predict(t.Context(), column(0, 5))), []float64{3, 3}, 1e-12)
}

func TestSeedFixesTheModelOnAnyThreads(t *testing.T) {
	x, y := wave(1, 250, 2, 0.1)
	predict := func(threads int) []float64 {
		opts := &RidgeOptions{Landmarks: 30, TuningRows: 60, Seed: 7, Backend: auto.Default().WithThreads(threads)}
		return must(must(FitRidge(t.Context(), x, y, opts)).Predict(t.Context(), x))
	}
	wantClose(t, "7 threads against 1", predict(7), predict(1), 1e-7)
}

func TestStringsAreFittedAndSaved(t *testing.T) {
	words, counts := letterCounts(1, 60)
	test, want := letterCounts(2, 20)
	k := must(kernelmat.ParseOf[string]("spectrum(length=2) + subsequence(length=3)"))
	for name, m := range map[string]*ModelOf[string]{
		"process":   must(FitOf(t.Context(), k, words, counts, nil)),
		"ridge":     must(FitRidgeOf(t.Context(), kernelmat.Spectrum{Length: 2}, words, counts, nil)),
		"landmarks": must(FitRidgeOf(t.Context(), kernelmat.Spectrum{Length: 2}, words, counts, &RidgeOptions{Landmarks: 30})),
	} {
		got := must(m.Predict(t.Context(), test))
		wantClose(t, name, got, want, 1e-3)
		var loaded ModelOf[string]
		data := must(m.MarshalBinary())
		if err := loaded.UnmarshalBinary(data); err != nil {
			t.Fatal(err)
		}
		wantClose(t, name+" after loading", must(loaded.Predict(t.Context(), test)), got, 0)
		wantError(t, new(ModelOf[kernelmat.Graph]).UnmarshalBinary(data), fault.ErrModelFile, "not of type")
	}
}

func TestGraphsAreFittedAndSaved(t *testing.T) {
	path := func(nodes int) kernelmat.Graph {
		g := kernelmat.Graph{Labels: make([]int, nodes)}
		for i := 1; i < nodes; i++ {
			g.Edges = append(g.Edges, [2]int{i - 1, i})
		}
		return g
	}
	m := must(FitOf(t.Context(), kernelmat.WeisfeilerLehman{Rounds: 1}, mapSlice([]int{3, 4, 6, 9}, path), []float64{3, 4, 6, 9}, nil))
	var loaded ModelOf[kernelmat.Graph]
	if err := loaded.UnmarshalBinary(must(m.MarshalBinary())); err != nil {
		t.Fatal(err)
	}
	wantClose(t, "nodes", must(loaded.Posterior(t.Context(), mapSlice([]int{5, 12}, path))).Mean, []float64{5, 12}, 1e-3)
}

func TestSavedModelsPredictTheSameBits(t *testing.T) {
	x, y := wave(1, 50, 2, 0.1)
	for name, fit := range methods {
		m, loaded := must(fit(t.Context(), x, y)), new(Model)
		data := must(m.MarshalBinary())
		if err := loaded.UnmarshalBinary(data); err != nil || loaded.Summary() != m.Summary() {
			t.Fatalf("%s: loaded %+v, %v", name, loaded.Summary(), err)
		}
		want := must(m.Predict(t.Context(), x))
		wantClose(t, name, must(loaded.WithBackend(nil).Predict(t.Context(), x)), want, 0)
		wantClose(t, name+", one row", []float64{must(loaded.PredictRow(x.RawRowView(3)))}, want[3:4], 1e-9)
		if name == "process" {
			wantError(t, loaded.Factor(t.Context(), 8*50*50-1), fault.ErrMemory, "the mean alone")
			wantClose(t, "sd", must(loaded.Posterior(t.Context(), x)).SD, must(m.Posterior(t.Context(), x)).SD, 0)
		}
		wantError(t, loaded.UnmarshalBinary(data[:len(data)-9]), fault.ErrModelFile, "truncated")
	}
	_, err := must(FitRidge(t.Context(), x, y, &RidgeOptions{Kernel: userKernel{kernelmat.Gaussian{Sigma: 1}}})).MarshalBinary()
	wantError(t, err, fault.ErrOption, "cannot be saved")
}
