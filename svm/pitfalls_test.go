package svm

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/kernelmat"
)

var unitGaussian = kernelmat.Gaussian{Sigma: 1}

func column(values ...float64) *mat.Dense { return mat.NewDense(len(values), 1, values) }

func TestIndefiniteKernelIsReported(t *testing.T) {
	m := must(Fit(t.Context(), column(1, 2), []int{0, 1}, &Options{Kernel: kernelmat.Sigmoid{}, C: 1}))
	if s := m.Summary(); !s.Indefinite || !s.Converged {
		t.Errorf("summary %+v, want an indefinite kernel and an end", s)
	}
}

func TestSolverStopsAtItsLimit(t *testing.T) {
	x := testkit.Matrix([][]float64{{0.1, 3e7}, {0.2, 3e7}, {0.3, 6e7}, {0.4, 6e7}})
	opts := &Options{Kernel: kernelmat.Polynomial{Degree: 3}, C: 1000, MaxIterations: 5000}
	if s := must(Fit(t.Context(), x, []int{0, 1, 0, 1}, opts)).Summary(); s.Iterations > 5000 || s.Converged != (s.Iterations < 5000) {
		t.Errorf("on unscaled columns, summary %+v", s)
	}
	x, labels := blobs(1, 100, 2, 2, 0)
	if s := must(Fit(t.Context(), x, labels, &Options{Kernel: unitGaussian, C: 1000, MaxIterations: 20})).Summary(); s.Converged || s.Iterations != 20 {
		t.Errorf("with 20 iterations, summary %+v", s)
	}
}

// cancelling is a kernel that cancels a context once it has been used for a while.
type cancelling struct {
	calls  *int
	cancel func()
}

func (k cancelling) Eval(a, b float64) float64 {
	if *k.calls++; *k.calls == 10_000 {
		k.cancel()
	}
	return math.Exp(-(a - b) * (a - b))
}

func TestCancellingStopsAFit(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	x, labels := blobs(1, 4000, 1, 2, 0)
	k := cancelling{new(int), cancel}
	_, err := FitOf(ctx, k, x.RawMatrix().Data, labels, &Options{C: 1, Backend: auto.Default().WithThreads(1)})
	if !errors.Is(err, context.Canceled) || *k.calls > 10_000+tileRows*slowTileCols {
		t.Errorf("error %v after %d kernel values", err, *k.calls)
	}
}

func TestLabelIsTheMostProbableClass(t *testing.T) {
	m := must(Fit(t.Context(), column(0, 1, 10, 11, 20, 21), []int{7, 7, 3, 3, 5, 5}, &Options{Kernel: unitGaussian, C: 1, Probability: true}))
	queries := column(floats.Span(make([]float64, 121), -5, 25)...)
	p, labels := must(m.Probabilities(t.Context(), queries)), must(m.Classify(t.Context(), queries))
	for i, label := range labels {
		row := p.RawRowView(i)
		if label != m.Classes()[floats.MaxIdx(row)] || math.Abs(floats.Sum(row)-1) > 1e-12 || floats.Min(row) < 0 {
			t.Fatalf("at %v: label %d with probabilities %v", queries.At(i, 0), label, row)
		}
	}
	if got := must(m.Classify(t.Context(), column(0.5, 10.5, 20.5))); !slices.Equal(got, []int{7, 3, 5}) {
		t.Errorf("the classes' own centres are labelled %v", got)
	}
}

func TestAwkwardDataGetsAModel(t *testing.T) {
	for name, c := range map[string]struct {
		x      *mat.Dense
		labels []int
		want   []int
	}{
		"a class of one row": {column(0, .1, .2, .3, .4, 5, 5.1, 5.2, 5.3, 5.4, 9), []int{0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 2}, []int{0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 2}},
		"two rows":           {column(0, 1), []int{0, 1}, []int{0, 1}},
		"constant rows":      {column(3, 3, 3, 3, 3), []int{0, 1, 1, 1, 1}, []int{1, 1, 1, 1, 1}},
		"far from zero":      {column(1.7e9, 1.7e9+1, 1.7e9+10, 1.7e9+11), []int{0, 0, 1, 1}, []int{0, 0, 1, 1}},
	} {
		for _, probability := range []bool{false, true} {
			m := must(Fit(t.Context(), c.x, c.labels, &Options{Probability: probability}))
			if got := must(m.Classify(t.Context(), c.x)); !slices.Equal(got, c.want) {
				t.Errorf("%s, probability %v: labels %v, want %v", name, probability, got, c.want)
			}
		}
	}
}

func TestConstantColumnChangesNothing(t *testing.T) {
	x, labels := blobs(1, 60, 2, 2, 1)
	var wider mat.Dense
	wider.Augment(x, column(slices.Repeat([]float64{42}, 60)...))
	opts := &Options{Tolerance: 1e-9}
	want := must(must(Fit(t.Context(), x, labels, opts)).Decisions(t.Context(), x))
	if got := must(must(Fit(t.Context(), &wider, labels, opts)).Decisions(t.Context(), &wider)); !mat.EqualApprox(got, want, 1e-6) {
		t.Error("a constant column changes the decision values")
	}
}

func TestRegressionFollowsTheTargetsScale(t *testing.T) {
	x := testkit.Normal(1, 80, 2)
	predict := func(f func(v float64) float64) []float64 {
		y := make([]float64, 80)
		for i := range y {
			y[i] = f(math.Sin(2 * x.At(i, 0)))
		}
		return must(must(FitRegression(t.Context(), x, y, &Options{Tolerance: 1e-8})).Predict(t.Context(), x))
	}
	plain, scaled := predict(func(v float64) float64 { return v }), predict(func(v float64) float64 { return 1000*v + 1e6 })
	for i, constant := range predict(func(float64) float64 { return 0.1 }) {
		if constant != 0.1 || math.Abs(scaled[i]-(1000*plain[i]+1e6)) > 1e-2 || math.Abs(plain[i]-math.Sin(2*x.At(i, 0))) > 0.2 {
			t.Fatalf("row %d: %v for a constant 0.1, %v scaled and %v plain", i, constant, scaled[i], plain[i])
		}
	}
}

func TestThreadsDoNotChangeTheModel(t *testing.T) {
	for _, classes := range []int{2, 4} {
		x, labels := blobs(1, 200, 3, classes, 1)
		var want []byte
		for _, threads := range []int{1, 2, 7} {
			m := must(Fit(t.Context(), x, labels, &Options{Seed: 7, Probability: true, Backend: auto.Default().WithThreads(threads)}))
			got := must(m.MarshalBinary())
			if want != nil && !slices.Equal(got, want) {
				t.Errorf("%d classes: %d threads give another model", classes, threads)
			}
			want = got
		}
	}
}

func TestManyFitsAtOnce(t *testing.T) {
	x, labels := blobs(1, 200, 3, 3, 2)
	opts := &Options{Kernel: unitGaussian, C: 1}
	want := must(Fit(t.Context(), x, labels, opts)).Summary()
	var wg sync.WaitGroup
	for range 200 {
		wg.Go(func() {
			if m, err := Fit(t.Context(), x, labels, opts); err != nil || m.Summary() != want {
				t.Errorf("a concurrent fit differs, with the error %v", err)
			}
		})
	}
	wg.Wait()
}

func TestSmallCacheGivesTheSameSolution(t *testing.T) {
	x, labels := blobs(1, 1500, 5, 2, 0.7)
	fit := func(limit int64) float64 {
		return must(Fit(t.Context(), x, labels, &Options{Kernel: unitGaussian, C: 1, Tolerance: 1e-5, MaxMemory: limit})).Summary().Objective
	}
	if small, large := fit(6<<20), fit(0); math.Abs(small-large) > 1e-6 { // the matrix has 17 MiB
		t.Errorf("objective %v in 6 MiB, and %v without a limit", small, large)
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	ctx := t.Context()
	x, labels := blobs(1, 40, 2, 2, 2)
	y := mat.Col(nil, 0, x)
	fit := func(x mat.Matrix, labels []int, opts *Options) error { return second(Fit(ctx, x, labels, opts)) }
	ids := make([]int, 5000)
	for i := range ids {
		ids[i] = i
	}
	cubic := &Options{Kernel: kernelmat.Polynomial{Degree: 3}, C: 1}
	classifier, regression := must(Fit(ctx, x, labels, cubic)), must(FitRegression(ctx, x, y, cubic))
	for _, c := range []struct {
		err, kind error
		text      string
	}{
		{fit(nil, nil, nil), fault.ErrInput, "nil"},
		{fit(x, labels[1:], nil), fault.ErrInput, "39 labels"},
		{fit(x, make([]int, 40), nil), fault.ErrInput, "one class"},
		{fit(column(1, math.Inf(1)), []int{0, 1}, nil), fault.ErrInput, "row 2, column 1"},
		{fit(column(1e100, 1), []int{1, 0}, cubic), fault.ErrInput, "row 1 and itself"},
		{fit(testkit.Normal(1, 5000, 1), ids, nil), fault.ErrInput, "IDs"},
		{fit(x, labels, &Options{C: -1}), fault.ErrOption, "C is -1"},
		{fit(x, labels, &Options{Epsilon: 1}), fault.ErrOption, "regression only"},
		{fit(x, labels, &Options{ClassWeights: map[int]float64{10: 0}}), fault.ErrOption, "class 10"},
		{fit(x, labels, &Options{Kernel: kernelmat.Gaussian{Sigma: -1}}), fault.ErrOption, "-1"},
		{fit(x, labels, &Options{MaxMemory: 10_000}), fault.ErrMemory, "knet method"},
		{second(FitRegression(ctx, x, y, &Options{Probability: true})), fault.ErrOption, "classification only"},
		{second(FitOf[string](ctx, nil, []string{"a", "b"}, []int{0, 1}, nil)), fault.ErrOption, "nil"},
		{second(classifier.Probabilities(ctx, x)), fault.ErrOption, "without probabilities"},
		{second(classifier.Predict(ctx, x)), fault.ErrOption, "Classify"},
		{second(regression.ClassifyRow([]float64{1, 2})), fault.ErrOption, "Predict"},
		{second(classifier.Classify(ctx, column(1))), fault.ErrInput, "1 columns"},
		{second(classifier.ClassifyRow([]float64{1, math.NaN()})), fault.ErrInput, "NaN"},
		{second(classifier.ClassifyRow([]float64{1e140, 1})), fault.ErrInput, "overflows"},
		{second(new(Model).ClassifyRow(nil)), fault.ErrInput, "empty"},
	} {
		if !errors.Is(c.err, c.kind) || !strings.Contains(c.err.Error(), c.text) {
			t.Errorf("got the error %v, want %v with %q", c.err, c.kind, c.text)
		}
	}
}

func second[T any](_ T, err error) error { return err }
