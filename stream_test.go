package kernelnet_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/gp"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
)

// inBatches yields the rows from lo to hi-1 of t, so many at a time.
func inBatches(t *dataset.Table, lo, hi, size int) iter.Seq2[*dataset.Table, error] {
	return func(yield func(*dataset.Table, error) bool) {
		for rows := range slices.Chunk(dense.Span(lo, hi), size) {
			if !yield(t.Rows(rows), nil) {
				return
			}
		}
	}
}

func streamed(t *dataset.Table) iter.Seq2[*dataset.Table, error] {
	return inBatches(t, 0, t.Len(), 1000)
}

const (
	shopCount, shopNoise = 3000, 0.5
	// tight is a limit under which 60,000 rows of shops are streamed, with a sample of under a third.
	tight = 10 << 20
)

// shops has an effect of variance 1 for each of many shops, in whose order the rows are.
func shops(from uint64, n int) *dataset.Table {
	rng, effects := seed.Stream(from), seed.Stream(0, 0)
	shop, price, sales := make([]string, n), make([]float64, n), make([]float64, n)
	var effect float64
	for i := range n {
		if shop[i] = fmt.Sprint("s", i*shopCount/n); i == 0 || shop[i] != shop[i-1] {
			effect = effects.NormFloat64()
		}
		price[i] = 4 * rng.Float64()
		sales[i] = effect + math.Sin(2*price[i]) + shopNoise*rng.NormFloat64()
	}
	return must(dataset.New(dataset.Column{Name: "shop", Texts: shop}, dataset.Column{Name: "price", Numbers: price},
		dataset.Column{Name: "sales", Numbers: sales}))
}

func requirePasses(t *testing.T, m *kernelnet.Model, rows int) {
	t.Helper()
	if s := m.Summary(); s.Rows != rows || !strings.Contains(strings.Join(s.Notes, "\n"), "in passes") {
		t.Fatalf("the fit to %d rows made no passes over %d: %q", s.Rows, rows, s.Notes)
	}
}

func TestFitStreamOfFewRowsIsFit(t *testing.T) {
	for _, c := range []modelCase{cases[0], cases[3], cases[6]} {
		data := c.data(1, 45)
		got := must(kernelnet.FitStream(t.Context(), inBatches(data.table(t), 0, 45, 7), &c.options))
		if !bytes.Equal(marshal(t, got), marshal(t, c.mustFit(t, data, nil))) {
			t.Errorf("%s: the models differ", c.name)
		}
	}
}

// With k rows of each shop, the best possible squared error is σ²·(1 + 1/(k + σ²)).
func TestPassesLearnFromEveryRow(t *testing.T) {
	const n = 60_000
	t.Setenv("TMPDIR", t.TempDir())
	m := must(kernelnet.FitStream(t.Context(), streamed(shops(1, n)), &kernelnet.Options{Effort: 1, MaxMemory: tight}))
	requirePasses(t, m, n)
	scores := must(m.Evaluate(t.Context(), shops(2, 3*shopCount), ""))
	best := shopNoise * math.Sqrt(1+1/(n/shopCount+shopNoise*shopNoise))
	if scores.RMSE > 1.025*best || math.Abs(scores.Coverage-0.9) > 0.025 || len(scores.Notes) > 0 {
		t.Errorf("RMSE %.4f against a best of %.4f, coverage %.3f, notes %q", scores.RMSE, best, scores.Coverage, scores.Notes)
	}
	if left := must(os.ReadDir(os.TempDir())); len(left) > 0 {
		t.Errorf("%s was left behind", left[0].Name())
	}
}

// The latest rows judge the passes, and they alone have the last of the shops.
func TestPassesEndOnTheRowsThatJudgedThem(t *testing.T) {
	const n = 60_000
	table := shops(1, n)
	columns := []dataset.Column{{Name: "day"}, must(table.Column("shop")), must(table.Column("price")), must(table.Column("sales"))}
	for i := range n {
		columns[0].Numbers = append(columns[0].Numbers, float64(i/100))
	}
	o := &kernelnet.Options{Effort: 1, MaxMemory: tight, Time: "day", Group: kernelnet.None, Ignore: []string{"day"}}
	m := must(kernelnet.FitStream(t.Context(), streamed(must(dataset.New(columns...))), o))
	requirePasses(t, m, n)
	latest := shops(2, 10*shopCount).Rows(dense.Span(19*shopCount/2, 10*shopCount))
	if got, held := must(m.Evaluate(t.Context(), latest, "")).RMSE, m.HeldOut().Pooled.RMSE; got > 1.25*shopNoise || held < 1 {
		t.Errorf("the last shops have an RMSE of %.3f, and had %.3f while they were held out", got, held)
	}
}

// discs has classes by distance from the origin, sorted, and then a few rows of a far one.
func discs(from uint64, n, far int) *dataset.Table {
	rng := seed.Stream(from)
	rows := make([][]float64, n)
	for i := range rows {
		x, y := rng.NormFloat64(), rng.NormFloat64()
		if rows[i] = []float64{x, y, min(1, math.Floor(math.Hypot(x, y)))}; i < far {
			rows[i] = []float64{8 + x/10, 8 + y/10, 2}
		}
	}
	slices.SortStableFunc(rows, func(a, b []float64) int { return int(a[2] - b[2]) })
	return must(dataset.FromMatrix(dense.Mat(dense.Stack(rows)), []string{"x", "y", "class"}))
}

func TestPassesOverSortedClassesKeepTheRareOne(t *testing.T) {
	const n = 120_000
	m := must(kernelnet.FitStream(t.Context(), streamed(discs(1, n, 20)), &kernelnet.Options{Effort: 1, MaxMemory: 24 << 20}))
	requirePasses(t, m, n)
	scores := must(m.Evaluate(t.Context(), discs(2, 5000, 20), ""))
	if scores.Accuracy < 0.995 || scores.BalancedAccuracy < 0.95 {
		t.Errorf("accuracy %.4f, balanced %.4f", scores.Accuracy, scores.BalancedAccuracy)
	}
}

// At the optimum, Zᵀ·(downward slopes) = λ·K·a over all the rows, whatever the loss.
func TestRidgeInPassesIsOptimalOnEveryRow(t *testing.T) {
	const n, lambda = 60_000, 3.0
	table := discs(1, n, 0)
	truth := must(table.Column("class")).Numbers
	for loss, target := range map[gp.Loss]func(class float64) float64{
		gp.Squared:  func(class float64) float64 { return 2*class - 1 },
		gp.Logistic: func(class float64) float64 { return class },
	} {
		o := &kernelnet.Options{Method: kernelnet.Ridge, Loss: loss, Features: 12, Sigma: 0.7, Lambda: lambda, MaxMemory: tight}
		m := must(kernelnet.FitStream(t.Context(), streamed(table), o))
		requirePasses(t, m, n)
		fitted, x := m.Estimator().([]any)[0].(*gp.Model), must(m.Encoder().Encode(table, nil))
		predicted := must(fitted.Predict(t.Context(), x))
		landmarks, coef := fitted.Expansion()
		for j, landmark := range landmarks {
			var gradient float64
			for i, p := range predicted {
				gradient += fitted.Kernel().Eval(x.RawRowView(i), landmark) * (target(truth[i]) - p)
			}
			for k, other := range landmarks {
				gradient -= lambda * fitted.Kernel().Eval(other, landmark) * coef[k]
			}
			if math.Abs(gradient) > 0.5 { // that of a fit to the sample is in the tens
				t.Errorf("%s: the gradient along landmark %d is %.3g", loss, j, gradient)
			}
		}
	}
}

// rank is one of two processes, which are goroutines.
type rank struct {
	number   int
	to, from chan any
}

func (r rank) Rank() int { return r.number }
func (r rank) Size() int { return 2 }
func (r rank) Leave(int) {}

func swap[T any](ctx context.Context, r rank, own T) (other T, err error) {
	r.to <- own
	select {
	case v := <-r.from:
		return v.(T), nil
	case <-ctx.Done():
		return other, ctx.Err()
	}
}

func (r rank) Sum(ctx context.Context, values []float64) error {
	other, err := swap(ctx, r, slices.Clone(values))
	if err == nil {
		floats.Add(values, other)
	}
	return err
}

func (r rank) Gather(ctx context.Context, own []byte) ([][]byte, error) {
	other, err := swap(ctx, r, own)
	return slices.Insert([][]byte{other}, r.number, own), err
}

func TestTwoProcessesAndACheckpointChangeNothing(t *testing.T) {
	const n = 60_000
	table, test := shops(1, n), shops(2, shopCount)
	o := kernelnet.Options{Effort: 1, MaxMemory: tight, Checkpoint: t.TempDir()}
	whole := must(kernelnet.FitStream(t.Context(), streamed(table), &o))

	ctx, kill := context.WithCancel(t.Context())
	defer kill()
	var stages []string
	o.Progress = func(stage string, _, _ int) {
		if stages = append(stages, stage); stage == "pass 2" {
			kill()
		}
	}
	if _, err := kernelnet.FitStream(ctx, streamed(table), &o); !errors.Is(err, context.Canceled) {
		t.Fatalf("the fit was not stopped in its second pass: %v", err)
	}
	other := kernelnet.Options{Effort: 1, MaxMemory: tight, Checkpoint: o.Checkpoint}
	if _, err := kernelnet.FitStream(t.Context(), streamed(shops(3, n)), &other); !errors.Is(err, fault.ErrInput) {
		t.Errorf("the checkpoint of other rows gives %v", err)
	}
	stages = nil
	resumed := must(kernelnet.FitStream(t.Context(), streamed(table), &o))
	if !bytes.Equal(marshal(t, resumed), marshal(t, whole)) || slices.Contains(stages, "pass 1") {
		t.Errorf("the resumed fit differs, or began again: %q", slices.Compact(stages))
	}
	if left := must(os.ReadDir(o.Checkpoint)); len(left) > 0 {
		t.Errorf("%s is still in the checkpoint", left[0].Name())
	}

	want := must(whole.Predict(t.Context(), test, nil)).Values
	pipes, cuts := []chan any{make(chan any, 2), make(chan any, 2)}, []int{0, 23_456, n}
	ctx, kill = context.WithCancel(t.Context())
	defer kill()
	var wg sync.WaitGroup
	for k := range pipes {
		wg.Go(func() {
			m, err := kernelnet.FitShared(ctx, rank{k, pipes[k], pipes[1-k]}, inBatches(table, cuts[k], cuts[k+1], 777), []string{other.Label}, &other)
			if err != nil {
				t.Errorf("rank %d: %v", k, err)
				kill()
			} else if p, err := m.Predict(t.Context(), test, nil); err != nil || !floats.EqualApprox(p.Values, want, 1e-6) {
				t.Errorf("rank %d predicts otherwise than one process: %v", k, err)
			}
		})
	}
	wg.Wait()
}

func TestEvaluateStreamAgreesWithEvaluate(t *testing.T) {
	for _, c := range cases[:2] {
		m := c.mustFit(t, c.data(1, 90), nil)
		data := c.data(2, 3000).prepend("weight", func(row int) string { return fmt.Sprint(row % 4) })
		table, o := data.table(t), &kernelnet.EvalOptions{Weight: "weight"}
		want := must(m.EvaluateWith(t.Context(), table, o))
		o.MaxMemory = 200 << 10
		got := must(m.EvaluateStream(t.Context(), inBatches(table, 0, 3000, 170), o))
		exact := func(s *kernelnet.Metrics) []float64 {
			return []float64{float64(s.Rows), s.Accuracy, s.BalancedAccuracy, s.LogLoss, s.Brier, s.RMSE, s.MAE, s.R2, s.Coverage, s.Width}
		}
		if !floats.EqualApprox(exact(got), exact(want), 1e-10) || fmt.Sprint(got.Confusion) != fmt.Sprint(want.Confusion) {
			t.Errorf("%s: got %v, want %v", c.name, exact(got), exact(want))
		}
		if notes := strings.Join(got.Notes, "\n"); !strings.Contains(notes, "of a random") || !strings.Contains(notes, want.Notes[0]) {
			t.Errorf("%s: the notes are %q", c.name, got.Notes)
		}
	}
}

func TestAStrayWordOutsideTheSampleIsReported(t *testing.T) {
	const n = 60_000
	stray := must(dataset.New(dataset.Column{Name: "shop", Texts: []string{"s1"}},
		dataset.Column{Name: "price", Texts: []string{"free"}}, dataset.Column{Name: "sales", Numbers: []float64{1}}))
	rows := func(yield func(*dataset.Table, error) bool) { _ = yield(shops(1, n), nil) && yield(stray, nil) }
	_, err := kernelnet.FitStream(t.Context(), rows, &kernelnet.Options{Effort: 1, MaxMemory: tight})
	if !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), `"free"`) || !strings.Contains(err.Error(), "Categorical") {
		t.Errorf("got %v", err)
	}
}

func TestFitStreamRefuses(t *testing.T) {
	table, broken := discs(1, 60_000, 0), errors.New("the connection was lost")
	failing := func(yield func(*dataset.Table, error) bool) { _ = yield(table, nil) && yield(nil, broken) }
	wide := must(dataset.FromMatrix(mat.NewDense(300, 5000, nil), nil))
	for name, test := range map[string]struct {
		rows    iter.Seq2[*dataset.Table, error]
		options kernelnet.Options
		want    error
	}{
		"no source":         {nil, kernelnet.Options{}, fault.ErrInput},
		"a failing source":  {failing, kernelnet.Options{}, broken},
		"an unknown column": {streamed(table), kernelnet.Options{Ignore: []string{"z"}}, fault.ErrInput},
		"no passes":         {streamed(table), kernelnet.Options{Method: kernelnet.SVM, MaxMemory: 1 << 20}, fault.ErrMemory},
		"nothing to resume": {streamed(table), kernelnet.Options{Method: kernelnet.SVM, Checkpoint: t.TempDir()}, fault.ErrOption},
		"no room to sample": {streamed(wide), kernelnet.Options{}, fault.ErrMemory},
	} {
		if test.options.MaxMemory == 0 {
			test.options.MaxMemory = tight
		}
		if _, err := kernelnet.FitStream(t.Context(), test.rows, &test.options); !errors.Is(err, test.want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
