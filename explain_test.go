package kernelnet_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/combin"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func reloaded(t *testing.T, m *kernelnet.Model) *kernelnet.Model {
	t.Helper()
	var loaded kernelnet.Model
	if err := loaded.UnmarshalBinary(marshal(t, m)); err != nil {
		t.Fatal(err)
	}
	return &loaded
}

// With few training rows all are the background, so the definition can be followed
// through the model's own predictions. Each number is in three rows, and so is kept exactly.
func TestExplanationsAreShapleyValues(t *testing.T) {
	train, test := trees(1, 24), trees(2, 3)
	for j := range 2 {
		train = train.withColumn(j, func(i int) string { return train.rows[i%8][j] })
	}
	m := reloaded(t, cases[0].mustFit(t, train, nil))
	all := must(m.Explain(t.Context(), test.table(t), &kernelnet.ExplainOptions{Class: "elm"}))
	for i, e := range all {
		worth := func(set []int) (mean float64) {
			mixed := train
			for _, j := range set {
				mixed = mixed.withColumn(j, func(int) string { return test.rows[i][j] })
			}
			for _, p := range dense.Split(predict(t, m, mixed).Probabilities.RawMatrix()) {
				mean += math.Log(p[1]/(p[0]+p[2])) / float64(len(train.rows))
			}
			return mean
		}
		want := make([]float64, 3)
		for _, order := range combin.Permutations(3, 3) {
			for step, j := range order {
				want[j] += (worth(order[:step+1]) - worth(order[:step])) / 6
			}
		}
		if !floats.EqualApprox(append(e.Shares, e.Base), append(want, worth(nil)), 1e-6) {
			t.Errorf("row %d has the shares %v and the base %v, want %v and %v", i, e.Shares, e.Base, want, worth(nil))
		}
	}
}

func TestOneRecordGetsWhatItsRowDoes(t *testing.T) {
	m, test := reloaded(t, cases[1].mustFit(t, heights(1, 120), nil)), heights(2, 3)
	test.rows[2][0] = ""
	o := &kernelnet.PredictOptions{Interval: 0.8, Novelty: true}
	batch := must(m.Predict(t.Context(), test.table(t), o))
	reasons := must(m.Explain(t.Context(), test.table(t), nil))
	for i, row := range test.rows {
		var decoded map[string]any
		text := fmt.Sprintf(`{"mass": %s, "soil": %q, "tags": [1]}`, cmp.Or(row[0], "null"), row[1])
		if err := json.Unmarshal([]byte(text), &decoded); err != nil {
			t.Fatal(err)
		}
		want := append([]float64{batch.Values[i], batch.Lower[i], batch.Upper[i], batch.Novelty[i], batch.Values[i]}, reasons[i].Shares...)
		for _, record := range []any{decoded, test.maps()[i]} {
			p := must(m.PredictOne(t.Context(), record, o))
			e := must(m.ExplainOne(t.Context(), record, nil))
			got := append([]float64{p.Value, p.Lower, p.Upper, p.Novelty, e.Base + floats.Sum(e.Shares)}, e.Shares...)
			if !floats.EqualApprox(got, want, 1e-7) || (p.Notes != nil) != (row[0] == "") {
				t.Errorf("%v gives %v and the notes %q, want %v", record, got, p.Notes, want)
			}
		}
	}
	for text, record := range map[string]any{
		`column "mass"`: map[string]any{"mass": []any{1}, "soil": "clay"}, "pass a map": []string{"1", "clay"},
	} {
		_, err := m.PredictOne(t.Context(), record, nil)
		wantError(t, err, fault.ErrInput, text)
	}
}

func TestIntervalsCoverNewRows(t *testing.T) {
	for _, o := range []kernelnet.Options{{Effort: 1}, {Method: kernelnet.GP}} {
		n := 150
		if o.Method == "" {
			n = 600
		}
		m := must(kernelnet.Fit(t.Context(), heights(1, n).table(t), &o))
		scores := must(m.EvaluateWith(t.Context(), heights(2, 2000).table(t), &kernelnet.EvalOptions{Interval: 0.8}))
		// The noise is normal with an sd of 0.1, whose interval is 0.256 wide.
		if math.Abs(scores.Coverage-0.8) > 0.08 || math.Abs(scores.Width-0.256) > 0.05 || !scores.BeatsBaseline {
			t.Errorf("%s covers %.3f with a width of %.3f", m.Summary().Method, scores.Coverage, scores.Width)
		}
	}
}

func TestMissingInputWidensTheProcess(t *testing.T) {
	train := records{names: []string{"x", "y"}}
	for x := -20; x <= 20; x++ {
		train.rows = append(train.rows, []string{fmt.Sprint(x), fmt.Sprint(float64(x) + 0.1*math.Sin(float64(x*x)))})
	}
	m := must(kernelnet.Fit(t.Context(), train.table(t), &kernelnet.Options{Method: kernelnet.GP}))
	// The first row is the training mean, which is also what fills the second.
	sd := predict(t, m, records{[]string{"x"}, [][]string{{"0"}, {""}}}).SD
	if ofY := math.Sqrt(140); sd[0] > 0.2 || math.Abs(sd[1]-ofY) > 0.1*ofY {
		t.Errorf("the sds are %v; the second should be that of the target, %.3g", sd, ofY)
	}
	joint := must(m.Joint(t.Context(), records{[]string{"x"}, [][]string{{"0"}, {""}}}.table(t), nil))
	if known, unknown := joint.Covariance.At(0, 0), joint.Covariance.At(1, 1); known > 0.04 || math.Abs(unknown-140) > 28 {
		t.Errorf("the joint variances are %v and %v; the second should be that of the target, 140", known, unknown)
	}
}

func TestNoveltyFindsStrangeRows(t *testing.T) {
	m := reloaded(t, cases[4].mustFit(t, trees(1, 300), nil))
	rows := records{[]string{"mass", "len", "soil"}, [][]string{
		{"13", "600", "clay"}, {"13", "500", "clay"}, {"40", "600", "clay"}, {"13", "600", "peat"},
	}}
	p := must(m.Predict(t.Context(), rows.table(t), &kernelnet.PredictOptions{Novelty: true})).Novelty
	if p[0] < 0.3 || slices.Max(p[1:]) > 0.01 {
		t.Errorf("a usual row and three strange ones have the p-values %v", p)
	}
}

func TestThresholdMovesTheLabels(t *testing.T) {
	m, test := cases[4].mustFit(t, trees(1, 30), nil), trees(2, 9)
	elm := mat.Col(nil, 1, predict(t, m, test).Probabilities)
	for _, bar := range append(elm, 0, 1) {
		o := &kernelnet.PredictOptions{Threshold: kernelnet.Threshold{Class: "elm", Probability: bar}}
		for row, label := range must(m.Predict(t.Context(), test.table(t), o)).Labels {
			if (label == 1) != (elm[row] >= bar) {
				t.Errorf("at %v, a row with %v gets the label %d", bar, elm[row], label)
			}
		}
	}
}

func TestOlderModelsGiveWhatTheyCan(t *testing.T) {
	m, test := must(kernelnet.Load(goldenPath("knet-regression.knet"))), heights(2, 1)
	for _, o := range []kernelnet.PredictOptions{{Interval: 0.9}, {Novelty: true}} {
		_, err := m.Predict(t.Context(), test.table(t), &o)
		wantError(t, err, fault.ErrInput, "needs a new fit")
	}
	e := must(m.ExplainOne(t.Context(), test.maps()[0], nil))
	wantNote(t, e.Notes, "fit it again")
	if sum := e.Base + floats.Sum(e.Shares); math.Abs(sum-e.Value) > 1e-9 {
		t.Errorf("the shares add up to %v, not %v", sum, e.Value)
	}
}

func TestRequestsThatAModelCannotMeet(t *testing.T) {
	for text, c := range map[string]struct {
		model   int
		options kernelnet.PredictOptions
	}{
		"between 0 and 1":     {1, kernelnet.PredictOptions{Interval: 90}},
		"holds classes":       {3, kernelnet.PredictOptions{Interval: 0.9}},
		"knet or gp, not svm": {5, kernelnet.PredictOptions{Interval: 0.9}},
		"needs probabilities": {3, kernelnet.PredictOptions{Threshold: kernelnet.Threshold{Class: "elm", Probability: 0.1}}},
		"not a class":         {4, kernelnet.PredictOptions{Threshold: kernelnet.Threshold{Class: "yew", Probability: 0.1}}},
		"not of strings":      {6, kernelnet.PredictOptions{Novelty: true}},
	} {
		data := cases[c.model].data(1, 18)
		_, err := cases[c.model].mustFit(t, data, nil).Predict(t.Context(), data.table(t), &c.options)
		wantError(t, err, fault.ErrOption, text)
	}
}

func TestTheBaseIsTheWeightedMeanPrediction(t *testing.T) {
	for _, rows := range []int{20, 400, 3000} {
		random := rand.New(rand.NewPCG(1, 2))
		segment, x, w, y := make([]float64, rows), make([]float64, rows), make([]float64, rows), make([]float64, rows)
		for i := range rows {
			segment[i], x[i] = float64(i%2), random.NormFloat64()
			w[i], y[i] = 1+49*segment[i], 100*segment[i]+x[i]
		}
		table := must(dataset.New(dataset.Column{Name: "segment", Numbers: segment}, dataset.Column{Name: "x", Numbers: x},
			dataset.Column{Name: "w", Numbers: w}, dataset.Column{Name: "y", Numbers: y}))
		m := reloaded(t, must(kernelnet.Fit(t.Context(), table, &kernelnet.Options{
			Method: kernelnet.Ridge, Trend: []string{"linear"}, Features: 10, Weight: "w",
		})))
		want := stat.Mean(must(m.Predict(t.Context(), table, nil)).Values, w)
		if e := must(m.Explain(t.Context(), table.Rows([]int{1}), nil))[0]; math.Abs(e.Base-want) > 0.4 || math.Abs(e.Shares[0]-2) > 0.4 {
			t.Errorf("%d rows: the base is %v, want %v; the heavy segment gets %v, want 2", rows, e.Base, want, e.Shares[0])
		}
	}
}

func TestLaterRowsAreNotNovelForTheirDates(t *testing.T) {
	random, start := rand.New(rand.NewPCG(3, 4)), time.Date(2023, 1, 1, 0, 0, 0, 0, time.UTC)
	orders := func(from, to int, shift float64) *dataset.Table {
		all := records{names: []string{"ordered", "shipped", "x", "y"}}
		for day := from; day < to; day++ {
			x, date := random.NormFloat64()+shift, start.AddDate(0, 0, day)
			all.rows = append(all.rows, []string{
				date.Format(time.DateOnly), date.AddDate(0, 0, 1+day%3).Format(time.DateOnly), fmt.Sprint(x), fmt.Sprint(2 * x),
			})
		}
		return all.table(t)
	}
	m := reloaded(t, must(kernelnet.Fit(t.Context(), orders(0, 300, 0), &kernelnet.Options{Effort: 1, Time: "ordered"})))
	flagged := func(shift float64) int {
		p := must(m.Predict(t.Context(), orders(300, 700, shift), &kernelnet.PredictOptions{Novelty: true}))
		return floats.Count(func(p float64) bool { return p <= 0.05 }, p.Novelty)
	}
	if usual, strange := flagged(0), flagged(6); usual > 40 || strange < 390 {
		t.Errorf("of 400 later rows, %d usual and %d strange ones are flagged", usual, strange)
	}
}
