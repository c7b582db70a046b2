package kernelnet_test

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/seed"
)

var quickSVM = kernelnet.Options{Method: kernelnet.SVM, C: 4, Sigma: 2}

func validate(t *testing.T, data records, o kernelnet.Options, cv kernelnet.CVOptions) *kernelnet.Validation {
	t.Helper()
	v, err := kernelnet.CrossValidate(t.Context(), data.table(t), &o, &cv)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func wantNote(t *testing.T, notes []string, text string) {
	t.Helper()
	if !strings.Contains(strings.Join(notes, "\n"), text) {
		t.Errorf("no note says %q: %q", text, notes)
	}
}

// Equal bits show that nothing, the scaling included, was learned from a test row.
func TestFoldsEqualSeparateFits(t *testing.T) {
	const n, folds = 30, 3
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			data := c.data(1, n)
			v := validate(t, data, c.options, kernelnet.CVOptions{Folds: folds})
			train, test, at := records{names: data.names}, records{names: data.names}, []int{}
			for i, row := range data.rows {
				if v.FoldOf[i] == 1 {
					test.rows, at = append(test.rows, row), append(at, i)
				} else {
					train.rows = append(train.rows, row)
				}
			}
			want := predict(t, c.mustFit(t, train, nil), test)
			for i, row := range at {
				if got := rowOf(v.Predictions, row); !reflect.DeepEqual(got, rowOf(want, i)) {
					t.Errorf("row %d gives %v, want %v", row, got, rowOf(want, i))
				}
				if want.SD != nil && v.Predictions.SD[row] != want.SD[i] {
					t.Errorf("row %d has the sd %v, want %v", row, v.Predictions.SD[row], want.SD[i])
				}
			}
			size := n / folds
			if data.names[0] == "graph" { // these repeat, and copies share a fold
				size = len(at)
			}
			if len(v.Folds) != folds || v.Pooled.Rows != n || v.Folds[1].Test.Rows != size {
				t.Errorf("%d folds tested %d rows", len(v.Folds), v.Pooled.Rows)
			}
		})
	}
}

func TestCyclicSplitSkipsUnlabelledRows(t *testing.T) {
	data := trees(1, 10)
	data.rows[3][3] = "NA"
	v := validate(t, data, quickSVM, kernelnet.CVOptions{Folds: 4, Split: kernelnet.Cyclic})
	if want := []int{0, 1, 2, -1, 3, 0, 1, 2, 3, 0}; !slices.Equal(v.FoldOf, want) {
		t.Errorf("the folds are %v, want %v", v.FoldOf, want)
	}
	wantNote(t, v.Notes, "1 row without a label")
}

func TestSeedChangesTheFolds(t *testing.T) {
	other := quickSVM
	other.Seed = 1
	a, b := validate(t, trees(1, 30), quickSVM, kernelnet.CVOptions{}), validate(t, trees(1, 30), other, kernelnet.CVOptions{})
	if len(a.Folds) != 10 || slices.Equal(a.FoldOf, b.FoldOf) {
		t.Errorf("the folds are %v and %v", a.FoldOf, b.FoldOf)
	}
}

func TestGroupsStayTogether(t *testing.T) {
	data := trees(1, 42).prepend("plot", func(row int) string { return "p" + strconv.Itoa(row%7) })
	v := validate(t, data, quickSVM, kernelnet.CVOptions{Group: "plot"})
	for row, fold := range v.FoldOf {
		if fold != v.FoldOf[row%7] {
			t.Errorf("row %d left its group", row)
		}
	}
	if columns := v.Last.Summary().Columns; len(v.Folds) != 7 || slices.Contains(columns, "plot") {
		t.Errorf("%d folds on the columns %v", len(v.Folds), columns)
	}
}

func TestTimeSplitTrainsOnThePast(t *testing.T) {
	// Six days of three rows each, latest first.
	data := trees(1, 18).prepend("day", func(row int) string { return fmt.Sprintf("2024-01-%02d", 12-row/3) })
	v := validate(t, data, quickSVM, kernelnet.CVOptions{Folds: 2, Time: "day"})
	if want := slices.Concat(slices.Repeat([]int{1}, 6), slices.Repeat([]int{0}, 6), slices.Repeat([]int{-1}, 6)); !slices.Equal(v.FoldOf, want) {
		t.Errorf("the folds are %v, want %v", v.FoldOf, want)
	}
	if a, b := v.Folds[0].Train.Rows, v.Folds[1].Train.Rows; a != 6 || b != 12 {
		t.Errorf("the folds trained on %d and %d rows, want 6 and 12", a, b)
	}
}

func TestRareClass(t *testing.T) {
	for _, labels := range []string{"aaaaabbbbbc", "aaaaaaaaaac"} {
		data := trees(1, 11).withColumn(3, func(row int) string { return labels[row : row+1] })
		v := validate(t, data, kernelnet.Options{}, kernelnet.CVOptions{Folds: 3})
		wantNote(t, v.Notes, `absent from some: "c"`)
		c := len(v.Predictions.Classes) - 1
		if p := v.Predictions.Probabilities.At(10, c); p != 0 || math.IsInf(v.Pooled.LogLoss, 0) {
			t.Errorf("%s: the unseen class has the probability %v, and the log loss is %v", labels, p, v.Pooled.LogLoss)
		}
	}
}

// In a table sorted by class, a running ID would give the class away.
func TestIDIsLeftOutOfEveryFold(t *testing.T) {
	data := trees(1, 60).withColumn(3, func(row int) string { return []string{"a", "b"}[row/30] })
	v := validate(t, data.prepend("id", strconv.Itoa), quickSVM, kernelnet.CVOptions{Folds: 3})
	for _, fold := range v.Folds {
		if slices.Contains(fold.Summary.Columns, "id") {
			t.Errorf("a fold used %v", fold.Summary.Columns)
		}
	}
}

func TestBadSplits(t *testing.T) {
	for _, c := range []struct {
		cv   kernelnet.CVOptions
		kind error
		text string
	}{
		{kernelnet.CVOptions{Folds: 1}, fault.ErrOption, "2 or more"},
		{kernelnet.CVOptions{Folds: 13}, fault.ErrInput, "too many for 12 rows"},
		{kernelnet.CVOptions{Folds: 3, Group: "soil"}, fault.ErrInput, "too many for 2 groups"},
		{kernelnet.CVOptions{Split: "random"}, fault.ErrOption, "unknown"},
		{kernelnet.CVOptions{Split: kernelnet.Cyclic, Group: "soil"}, fault.ErrOption, "groups"},
		{kernelnet.CVOptions{Group: "plot"}, fault.ErrInput, `no column "plot"`},
		{kernelnet.CVOptions{Time: "soil"}, fault.ErrInput, `row 1, column "soil"`},
	} {
		_, err := kernelnet.CrossValidate(t.Context(), trees(1, 12).table(t), &quickSVM, &c.cv)
		wantError(t, err, c.kind, c.text)
	}
}

func TestTheDefaultModelGetsFiveFoldsOfManyRows(t *testing.T) {
	many := trees(1, 2000)
	for want, options := range map[int]kernelnet.Options{5: {Effort: 1, Depth: 1}, 10: {Method: kernelnet.Ridge, Features: 20, Sigma: 1, Lambda: 1}} {
		if got := len(validate(t, many, options, kernelnet.CVOptions{}).Folds); got != want {
			t.Errorf("the method %q gets %d folds, want %d", options.Method, got, want)
		}
	}
}

func TestCopiesShareAFold(t *testing.T) {
	rng := seed.Stream(1)
	noise := trees(1, 100).withColumn(3, func(int) string { return []string{"a", "b"}[rng.IntN(2)] })
	noise.rows = append(noise.rows, noise.rows...)
	noise = noise.prepend("id", func(row int) string { return fmt.Sprint("r", row) })
	memorise := kernelnet.Options{Method: kernelnet.SVM, Sigma: 0.01, C: 10}
	v := validate(t, noise, memorise, kernelnet.CVOptions{Folds: 3})
	if !slices.Equal(v.FoldOf[:100], v.FoldOf[100:]) || v.Pooled.Accuracy > 0.65 || v.Pooled.BeatsBaseline {
		t.Errorf("noise scores %v in the folds %v", v.Pooled.Accuracy, v.FoldOf)
	}
	wantNote(t, v.Notes, "100 repeated rows")
	few := records{noise.names, slices.Concat(noise.rows[:10], noise.rows[100:102])}
	wantNote(t, validate(t, few, memorise, kernelnet.CVOptions{Folds: 12}).Notes, "using 10 folds")
	v = validate(t, noise, memorise, kernelnet.CVOptions{Folds: 3, Split: kernelnet.Cyclic})
	wantNote(t, v.Notes, "100 rows with a copy in another fold")
}
