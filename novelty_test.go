package kernelnet_test

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/seed"
)

// payments has a fee that follows the amount, blanks, a category of many levels and two constants.
func payments(from uint64, n int) records {
	r, rng := records{names: []string{"amount", "fee", "age", "shop", "rate", "currency"}}, seed.Stream(from)
	for range n {
		amount, age := 100+20*rng.NormFloat64(), fmt.Sprint(20+rng.IntN(50))
		if rng.IntN(10) == 0 {
			age = ""
		}
		r.rows = append(r.rows, []string{
			fmt.Sprintf("%.2f", amount), fmt.Sprintf("%.2f", amount/10+0.2*rng.NormFloat64()), age,
			fmt.Sprint("shop ", rng.IntN(40)), "0.1", "EUR",
		})
	}
	return r
}

func flaggedShare(p []float64) float64 {
	return float64(floats.Count(func(p float64) bool { return p <= 0.05 }, p)) / float64(len(p))
}

func TestNoveltyIsAPValueAndNoQuota(t *testing.T) {
	for _, c := range noveltyCases {
		for _, n := range []int{1200, 10_000} {
			if n > 2000 && c.options.Method == kernelnet.SVM {
				continue
			}
			m := reloaded(t, c.mustFit(t, payments(1, n), nil))
			if share := flaggedShare(predict(t, m, payments(2, 3000)).Values); share < 0.03 || share > 0.07 {
				t.Errorf("%s on %d rows flags %.3f of the usual ones", c.name, n, share)
			}
			dear := payments(3, 100).withColumn(0, func(int) string { return "300" })
			if share := flaggedShare(predict(t, m, dear).Values); share < 1 {
				t.Errorf("%s on %d rows flags %.2f of the odd ones", c.name, n, share)
			}
		}
	}
}

func TestNoveltyIsTheSameInAnyBatchAndFromAnyFit(t *testing.T) {
	for _, c := range noveltyCases {
		train, test := payments(1, 300), payments(2, 70)
		m := c.mustFit(t, train, nil)
		c.options.Backend = auto.Default().WithThreads(3)
		again := reloaded(t, must(kernelnet.FitStream(t.Context(), streamed(train.table(t)), &c.options)))
		if o := again.Options(); o.Task != dataset.Novelty || o.Nu != c.options.Nu || again.Task() != "novelty" {
			t.Errorf("%s has the options %+v", c.name, o)
		}
		for i, p := range predict(t, m, test).Values {
			if alone := must(again.PredictRecord(test.maps()[i])).Value; math.Abs(alone-p) > 1e-9 {
				t.Errorf("%s: row %d has p = %v in a batch, and %v alone", c.name, i, p, alone)
			}
		}
	}
}

func TestAConstantIsUsualAndAChangeIsNot(t *testing.T) {
	names := []string{"rate", "zero", "currency"}
	train := records{names, slices.Repeat([][]string{{"0.1", "0", "EUR"}}, 100)}
	test := records{names, [][]string{{"0.1", "0", "EUR"}, {"0.11", "0", "EUR"}, {"0.1", "0.001", "EUR"}, {"0.1", "0", "USD"}}}
	for _, c := range noveltyCases {
		if p := predict(t, reloaded(t, c.mustFit(t, train, nil)), test).Values; p[0] != 1 || slices.Max(p[1:]) > 0.01 {
			t.Errorf("%s gives %v", c.name, p)
		}
	}
}

func TestNoveltyRanksItsTrainingRowsAndNamesTheirColumns(t *testing.T) {
	train := payments(1, 800)
	odd := []struct {
		column int
		cell   string
	}{{0, "1e9"}, {0, "260"}, {1, "25"}, {2, "190"}, {2, "191"}, {2, "192"}, {3, "a stall"}, {4, "0.2"}, {5, "USD"}}
	for row, o := range odd {
		train.rows[row][o.column] = o.cell
	}
	m := noveltyCases[0].mustFit(t, train, nil)
	p := predict(t, m, train).Values
	bar := slices.Sorted(slices.Values(p))[2*len(odd)]
	for row, e := range must(m.Explain(t.Context(), records{train.names, train.rows[:len(odd)]}.table(t), nil)) {
		if p[row] >= bar || e.Value != p[row] || floats.MaxIdx(e.Shares) != odd[row].column {
			t.Errorf("%v has p = %v, against %v, and the shares %.2f", train.rows[row], p[row], bar, e.Shares)
		}
	}
}

func TestNoveltyIgnoresTheTimeAndReadsText(t *testing.T) {
	dated := func(from uint64, first int) records {
		return listings(from, 300).prepend("day", func(row int) string {
			return time.Date(2023, 1, first+row, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
		})
	}
	m, test := reloaded(t, noveltyCases[0].mustFit(t, dated(1, 0), nil)), dated(2, 900)
	test.rows[0][1] = "völlig unbekannte lange Wörter"
	if p := predict(t, m, test).Values; flaggedShare(p) > 0.1 || p[0] > 0.01 {
		t.Errorf("%.2f of later rows are flagged, and unknown words have p = %v", flaggedShare(p), p[0])
	}
}

func TestNoveltyRefusesWhatItCannotUse(t *testing.T) {
	for text, change := range map[string]func(*kernelnet.Options){
		"has no":                 func(o *kernelnet.Options) { o.Label = "fee" },
		"does not apply":         func(o *kernelnet.Options) { o.Effort = 2 },
		"has no task":            func(o *kernelnet.Options) { o.Method = kernelnet.GP },
		"a share between":        func(o *kernelnet.Options) { o.Method, o.Nu = kernelnet.SVM, 1.5 },
		"applies only":           func(o *kernelnet.Options) { o.Method, o.Nu, o.Task = kernelnet.SVM, 0.5, dataset.Auto },
		"a kernel on columns, n": func(o *kernelnet.Options) { o.Method, o.Kernel = kernelnet.SVM, "spectrum" },
	} {
		_, err := noveltyCases[0].fit(t, payments(1, 30), change)
		wantError(t, err, fault.ErrOption, text)
	}
	_, err := kernelnet.CrossValidate(t.Context(), payments(1, 30).table(t), &noveltyCases[0].options, nil)
	wantError(t, err, fault.ErrOption, "only a fit")
	_, err = noveltyCases[0].fit(t, payments(1, 4), nil)
	wantError(t, err, fault.ErrInput, "too few")
	_, err = noveltyCases[0].mustFit(t, payments(1, 30), nil).Evaluate(t.Context(), payments(2, 9).table(t), "")
	wantError(t, err, fault.ErrInput, "no label")
}

func TestAlteredNoveltyModels(t *testing.T) {
	for _, c := range noveltyCases {
		header, payload := unseal(marshal(t, c.mustFit(t, trees(1, 30), nil)))
		altered := [][]byte{
			bytes.Replace(header, []byte(`"svm"`), []byte(`"knet"`), 1), bytes.Replace(header, []byte(`"knet"`), []byte(`"svm"`), 1),
		}
		for _, at := range regexp.MustCompile(`\d+`).FindAllIndex(header, -1) {
			for _, value := range []string{"0", "1", "8"} {
				altered = append(altered, slices.Concat(header[:at[0]], []byte(value), header[at[1]:]))
			}
		}
		for _, header := range altered {
			var m kernelnet.Model
			if err := m.UnmarshalBinary(seal(header, payload)); err != nil {
				wantError(t, err, fault.ErrModelFile, "")
			} else if p, err := m.Predict(t.Context(), trees(2, 1).table(t), nil); err == nil && !(p.Values[0] > 0 && p.Values[0] <= 1) {
				t.Errorf("p is %v", p.Values)
			}
		}
	}
}
