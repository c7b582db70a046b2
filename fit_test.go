package kernelnet_test

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
)

func TestBadOptions(t *testing.T) {
	for text, o := range map[string]kernelnet.Options{
		`"forest" is unknown`:           {Method: "forest"},
		"Options.C does not apply":      {C: 1},
		"Options.Kernel does not apply": {Kernel: "linear"},
		"Options.Effort does not apply": {Method: kernelnet.SVM, Effort: 1},
		"Options.Sigma is NaN":          {Sigma: math.NaN()},
		"only classifies":               {Method: kernelnet.KNetPaper, Task: dataset.Regress},
		"no bandwidth left":             {Method: kernelnet.SVM, Kernel: "gaussian(sigma=1)", Sigma: 2},
		"needs a string kernel":         {Method: kernelnet.SVM, Text: "soil"},
		`no kernel "gausian"`:           {Method: kernelnet.SVM, Kernel: "gausian"},
		`"yew", which is not a class`:   {ClassWeights: map[string]float64{"yew": 2}},
		"has the weight 0":              {ClassWeights: map[string]float64{"oak": 0}},
		"need classes":                  {Label: "mass", Balanced: true},
	} {
		_, err := kernelnet.Fit(t.Context(), trees(1, 12).table(t), &o)
		wantError(t, err, fault.ErrOption, text)
	}
}

func TestClassWeightsFollowTheName(t *testing.T) {
	// The label is unrelated to the columns, so the weights decide.
	data := heights(1, 60).withColumn(2, func(row int) string { return []string{"+1", "-1"}[row%2] })
	for _, method := range []kernelnet.Method{kernelnet.KNet, kernelnet.SVM} {
		for name, label := range map[string]int{"-1": 0, "1": 1} {
			c := modelCase{options: kernelnet.Options{Method: method, Sigma: 3, ClassWeights: map[string]float64{name: 20}}}
			labels := predict(t, c.mustFit(t, data, nil), heights(2, 40)).Labels
			if others := slices.DeleteFunc(labels, func(l int) bool { return l == label }); len(others) > 8 {
				t.Errorf("%s: %d of 40 rows are not of the heavy class %s", method, len(others), name)
			}
		}
	}
}

func TestConstantColumnChangesNoPrediction(t *testing.T) {
	for _, c := range cases {
		if c.name != "knet" && c.name != "svm-probability" {
			continue
		}
		m := c.mustFit(t, trees(1, 30).prepend("unit", func(int) string { return "7" }), nil)
		same := predict(t, m, trees(2, 9).prepend("unit", func(int) string { return "7" }))
		if varied := predict(t, m, trees(2, 9).prepend("unit", strconv.Itoa)); !reflect.DeepEqual(same, varied) {
			t.Errorf("%s: a column that was constant in training changes the predictions", c.name)
		}
	}
}

func TestUnseenCategoryAndMissingCellWarn(t *testing.T) {
	m := modelCase{options: quickSVM}.mustFit(t, trees(1, 30), nil)
	p, err := m.PredictRecord(map[string]string{"mass": "", "len": " 600 ", "soil": "peat"})
	if err != nil || p.Class != "elm" {
		t.Fatalf("got %v, %v", p, err)
	}
	wantNote(t, p.Notes, `"peat"`)
	wantNote(t, p.Notes, "1 missing cell")
}

func TestPredictJoinsItsBlocks(t *testing.T) {
	// With 900 categories a block holds about 2,300 rows.
	wide := func(from uint64, n int) records {
		return trees(from, n).withColumn(2, func(row int) string { return fmt.Sprint("s", row%900) })
	}
	m := modelCase{options: quickSVM}.mustFit(t, wide(1, 900), func(o *kernelnet.Options) {
		o.Categorical, o.Probability = []string{"soil"}, true
	})
	test := wide(2, 2500)
	all, tail := predict(t, m, test), predict(t, m, records{test.names, test.rows[2200:]})
	for i := range tail.Labels {
		if !alike(rowOf(all, 2200+i), rowOf(tail, i)) {
			t.Fatalf("row %d gives %v, and in a short table %v", 2200+i, rowOf(all, 2200+i), rowOf(tail, i))
		}
	}
}

func TestEvaluateOneRowOfEachOfManyClasses(t *testing.T) {
	line := func(n int) records {
		r := records{names: []string{"x", "class"}}
		for i := range n {
			r.rows = append(r.rows, []string{fmt.Sprint(i % 25), fmt.Sprint("c", i%25)})
		}
		return r
	}
	m := modelCase{options: quickSVM}.mustFit(t, line(75), nil)
	if metrics, err := m.Evaluate(t.Context(), line(25).table(t), ""); err != nil || metrics.Rows != 25 || metrics.Accuracy != 1 {
		t.Errorf("got %+v, %v", metrics, err)
	}
}

func TestWeightsSumCategories(t *testing.T) {
	data := trees(1, 60)
	data = data.withColumn(3, func(row int) string { return data.rows[row][2] })
	weights := modelCase{}.mustFit(t, data, nil).Summary().Weights
	if len(weights) != 3 || weights[0].Column != "soil" || math.Abs(weights[0].Share+weights[1].Share+weights[2].Share-1) > 1e-9 {
		t.Errorf("the weights are %v", weights)
	}
}
