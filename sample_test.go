package kernelnet_test

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/gp"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/engine/split"
	"github.com/kernelnet/kernelnet/internal/testkit"
)

func table(columns ...dataset.Column) *dataset.Table { return must(dataset.New(columns...)) }

// normals returns n draws of a standard normal variable.
func normals(from uint64, n int) []float64 { return testkit.Normal(from, n, 1).RawMatrix().Data }

func TestMemoryAndDiskGiveOneModel(t *testing.T) {
	const n = 64_000
	rows, test := discs(1, n, 0), discs(2, 500, 0)
	for _, o := range []kernelnet.Options{{Effort: 1}, {Method: kernelnet.Ridge, Features: 8, Sigma: 1, Lambda: 1, Loss: gp.Logistic}} {
		inMemory := must(kernelnet.Fit(t.Context(), rows, &o))
		requirePasses(t, inMemory, n)
		o.Checkpoint = t.TempDir() // which sends the rows to disk
		onDisk := must(kernelnet.FitStream(t.Context(), inBatches(rows, 0, n, 777), &o))
		got, want := must(inMemory.Predict(t.Context(), test, nil)), must(onDisk.Predict(t.Context(), test, nil))
		if !mat.EqualApprox(got.Probabilities, want.Probabilities, 1e-6) {
			t.Errorf("%s: the probabilities differ", o.Method)
		}
	}
}

// By chance alone the sample would have 2 of the 40 rows with a fee.
func TestAColumnThatIsSeldomFilledIsLearned(t *testing.T) {
	const n, filled = 300_000, 40
	x, y, fee := normals(1, n), normals(2, n), make([]string, n)
	for i := range filled {
		fee[i*n/filled], y[i*n/filled] = []string{"low", "high"}[i%2], y[i*n/filled]+float64(6*(i%2)-3)
	}
	rows := table(dataset.Column{Name: "x", Numbers: x}, dataset.Column{Name: "fee", Texts: fee}, dataset.Column{Name: "y", Numbers: y})
	m := must(kernelnet.FitStream(t.Context(), streamed(rows), &kernelnet.Options{Effort: 1, MaxMemory: tight}))
	requirePasses(t, m, n)
	for fee, want := range map[string]float64{"": 0, "low": -3, "high": 3} {
		if got := must(m.PredictRecord(map[string]string{"x": "0", "fee": fee})).Value; math.Abs(got-want) > 1 {
			t.Errorf("with the fee %q it predicts %.3g, want %v", fee, got, want)
		}
	}
}

// Each table has a label that is noise, which a fit can only learn by heart. The R² must then be about 0.
func TestHeldRowsOfASampleHaveNoTwinsInThePasses(t *testing.T) {
	const n, size = 70_000, 20
	values, effects, errs := normals(1, n/size), normals(2, n/size), normals(3, n)
	name, key, x := make([]string, n), make([]float64, n), make([]float64, n)
	copied, alike := make([]float64, n), make([]float64, n)
	for i := range n {
		name[i], key[i], x[i] = fmt.Sprint("n", i/size), float64(i/size), values[i/size]
		copied[i], alike[i] = effects[i/size], effects[i/size]+errs[i]/10
	}
	for _, c := range []struct {
		o    kernelnet.Options
		y    []float64
		want kernelnet.Split
	}{
		{kernelnet.Options{Time: kernelnet.None, Group: kernelnet.None}, copied, kernelnet.Stratified},
		{kernelnet.Options{Time: kernelnet.None, Group: "key"}, alike, kernelnet.Grouped},
		{kernelnet.Options{Time: "key", Group: kernelnet.None}, alike, kernelnet.Split(split.Forward)},
	} {
		rows := table(dataset.Column{Name: "key", Numbers: key}, dataset.Column{Name: "name", Texts: name},
			dataset.Column{Name: "x", Numbers: x}, dataset.Column{Name: "y", Numbers: c.y})
		c.o.Ignore, c.o.Effort, c.o.MaxMemory = []string{"key"}, 1, 2*tight
		m := must(kernelnet.FitStream(t.Context(), streamed(rows), &c.o))
		requirePasses(t, m, n)
		if held := m.HeldOut(); held.Pooled.R2 > 0.05 || held.Split != c.want {
			t.Errorf("%s: the R² is %.3f, on the split %s", c.want, held.Pooled.R2, held.Split)
		}
	}
}

// manyShops has 6 rows of each of so many shops, whose effects have a variance of 1.
func manyShops(from uint64, count int) *dataset.Table {
	effects, sales, shop := normals(0, count), normals(from, 6*count), make([]string, 6*count)
	for i := range sales {
		shop[i], sales[i] = fmt.Sprint("s", i%count), effects[i%count]+shopNoise*sales[i]
	}
	return table(dataset.Column{Name: "shop", Texts: shop}, dataset.Column{Name: "sales", Numbers: sales})
}

func TestLevelsThatTheSampleMissesAreLearned(t *testing.T) {
	const count = 25_000 // and the sample has fewer rows
	o := &kernelnet.Options{Effort: 1, MaxMemory: 12 << 20, Group: kernelnet.None}
	m := must(kernelnet.FitStream(t.Context(), streamed(manyShops(1, count)), o))
	requirePasses(t, m, 6*count)
	scores, best := must(m.Evaluate(t.Context(), manyShops(2, count), "")), shopNoise*math.Sqrt(1+1/(6+shopNoise*shopNoise))
	if reported := m.HeldOut().Pooled.RMSE; scores.RMSE > 1.03*best || math.Abs(reported/scores.RMSE-1) > 0.05 {
		t.Errorf("the RMSE is %.4f, where the fit reports %.4f and the best is %.4f", scores.RMSE, reported, best)
	}

	_, err := kernelnet.FitStream(t.Context(), streamed(manyShops(1, 3*count)), o)
	if !errors.Is(err, fault.ErrMemory) || !strings.Contains(err.Error(), "shop") {
		t.Errorf("more levels than the memory holds give %v", err)
	}
}

// A thin-plate spline holds any plane exactly, in its trend.
func TestASplineIsFittedInPasses(t *testing.T) {
	const n = 64_000
	x, z := normals(1, n), normals(2, n)
	y := floats.AddScaledTo(make([]float64, n), x, -2, z)
	rows := table(dataset.Column{Name: "x", Numbers: x}, dataset.Column{Name: "z", Numbers: z}, dataset.Column{Name: "y", Numbers: y})
	m := must(kernelnet.Fit(t.Context(), rows, &kernelnet.Options{Method: kernelnet.Ridge, Kernel: "thinplate", Features: 10, Lambda: 1}))
	requirePasses(t, m, n)
	if got := must(m.PredictRecord(map[string]string{"x": "30", "z": "5"})).Value; math.Abs(got-20) > 1e-4 {
		t.Errorf("got %v, want 20", got)
	}
}

// essays has texts of 60 words from 500. The label is that of the first word if it is
// plain, and otherwise follows a little from every word.
func essays(from uint64, n int, plain bool) *dataset.Table {
	rng, effects := seed.Stream(from), normals(0, 250)
	text, label := make([]string, n), make([]string, n)
	for i := range n {
		var sum float64
		words := make([]string, 60)
		for k := range words {
			word := rng.IntN(len(effects))
			sign := float64(2*rng.IntN(2) - 1) // so that the labels are even
			words[k], sum = fmt.Sprintf("%c%c%c", 'a'+word%26, 'a'+word/26, 'b'+int(sign)), sum+sign*effects[word]
		}
		if label[i] = fmt.Sprint(sum > 0); plain {
			words[0] = map[bool]string{true: "wonderful delightful marvellous", false: "dreadful abominable horrendous"}[sum > 0]
		}
		text[i] = strings.Join(words, " ")
	}
	return table(dataset.Column{Name: "text", Texts: text}, dataset.Column{Name: "label", Texts: label})
}

func TestATextIsLearnedWellOrTheMemoryIsNamed(t *testing.T) {
	const n = 2000
	fit := func(plain bool, limit int64) (accuracy float64, m *kernelnet.Model, err error) {
		if m, err = kernelnet.FitStream(t.Context(), streamed(essays(1, n, plain)), &kernelnet.Options{Effort: 1, MaxMemory: limit}); err == nil {
			accuracy = must(m.Evaluate(t.Context(), essays(2, 300, plain), "")).Accuracy
		}
		return accuracy, m, err
	}
	const low = 6 << 20
	accuracy, m, err := fit(true, low)
	if err != nil || accuracy < 0.99 {
		t.Fatalf("a text that a few rows teach gives the accuracy %v, and %v", accuracy, err)
	}
	requirePasses(t, m, n)

	accuracy, _, err = fit(false, low)
	named := regexp.MustCompile(`too few to learn.* to ([\d.]+ MiB)`).FindStringSubmatch(fmt.Sprint(err))
	if !errors.Is(err, fault.ErrMemory) || named == nil {
		t.Fatalf("a text that needs every row gives the accuracy %v, and %v", accuracy, err)
	}
	want, _, _ := fit(false, 0)
	if got, _, err := fit(false, must(memory.Parse(named[1]))); err != nil || want < 0.75 || got < want-0.01 {
		t.Errorf("with the %s that it names the accuracy is %v, against %v without a limit, and the error %v", named[1], got, want, err)
	}
}
