package knet

import (
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
)

// scattered has a number in column 0, a code in column 1, and in every 1,000th column from
// 1,000 to 40,000 a word, which adds ±0.3. Dense, a row of it would take 8 MB.
func scattered(from uint64, n int) (*sparse.Matrix, []float64) {
	rng, x, y := seed.Stream(from), sparse.New(1_000_000), make([]float64, n)
	for i := range y {
		u, code := 1000*rng.Float64(), rng.IntN(3)
		row := sparse.Row{Index: []int32{0, 1}, Value: []float64{u, float64(code)}}
		y[i] = 2*math.Sin(u/200) + float64(code%2)
		for _, word := range slices.Sorted(slices.Values(rng.Perm(40)[:4])) {
			row.Add(1000*(word+1), 1)
			y[i] += 0.6*float64(word%2) - 0.3
		}
		row.Add(50_000+rng.IntN(900_000), 1)
		x.Append(row)
	}
	return x, y
}

// foreign hides a matrix's type, as that of another library.
type foreign struct{ *sparse.Matrix }

func TestSparseMatrixStaysSparse(t *testing.T) {
	x, y := scattered(1, 300)
	m := regressed(t, foreign{x}, y, &Options{Effort: 1, MaxMemory: 64 << 20, Categories: []Category{{1, 1}}})
	test, want := scattered(2, 200)
	// Without the words the error would be 0.57, and without the curve over 1.
	got, err := m.Predict(t.Context(), foreign{test})
	if rmse := floats.Distance(got, want, 2) / math.Sqrt(200); err != nil || rmse > 0.3 {
		t.Fatalf("the RMSE is %.3f (%v)", rmse, err)
	}
	row := test.Dense(new([]float64), 7, 8).Data
	if one, err := m.PredictRow(row); err != nil || math.Abs(one-got[7]) > 1e-9 {
		t.Errorf("a dense row gives %v (%v), and the sparse one %v", one, err, got[7])
	}
	weights := m.ColumnWeights()
	if len(weights) != m.Columns() || math.Abs(floats.Sum(weights)-1) > 1e-9 || floats.MaxIdx(weights) != 0 ||
		floats.Sum(weights[2:50_000]) < 0.05 {
		t.Errorf("the number has the weight %v, and the words %v", weights[0], floats.Sum(weights[2:50_000]))
	}

	var loaded Model
	data, err := m.MarshalBinary()
	if err := errors.Join(err, loaded.UnmarshalBinary(data)); err != nil || len(data) > 200_000 {
		t.Fatalf("saved in %d bytes: %v", len(data), err)
	}
	if again, _ := loaded.Predict(t.Context(), test); !slices.Equal(again, got) {
		t.Error("the loaded model predicts otherwise")
	}
}

func TestNarrowSparseMatrixIsReadAsDense(t *testing.T) {
	x, labels := drawn(1, 80, 6, ringOf)
	narrow := sparse.New(6)
	for _, row := range dense.Split(x.RawMatrix()) {
		narrow.AppendDense(row)
	}
	want, _ := fitted(t, x, labels, &Options{Effort: 1}).Probabilities(t.Context(), x)
	got, err := fitted(t, narrow, labels, &Options{Effort: 1}).Probabilities(t.Context(), narrow)
	if err != nil || !mat.Equal(got, want) {
		t.Errorf("the probabilities differ (%v)", err)
	}
}

func TestSparseRowsOfNoWeightAreLeftOut(t *testing.T) {
	x, y := scattered(1, 120)
	weights := slices.Repeat([]float64{1}, 120)
	clear(weights[80:])
	want, _ := regressed(t, x.Pick(dense.Span(0, 80)), y[:80], &Options{Effort: 1}).Predict(t.Context(), x)
	got, err := regressed(t, x, y, &Options{Effort: 1, Weights: weights}).Predict(t.Context(), x)
	if err != nil || !floats.EqualApprox(got, want, 1e-9) {
		t.Errorf("the predictions differ (%v)", err)
	}
}

func TestSparseInputIsChecked(t *testing.T) {
	x, y := scattered(1, 40)
	for name, o := range map[string]*Options{
		"a text past the end":  {Texts: []Text{{999_999, 2}}},
		"overlapping texts":    {Texts: []Text{{10, 5}, {14, 5}}},
		"an empty text":        {Texts: []Text{{10, 0}}},
		"a category in a text": {Texts: []Text{{0, 5}}, Categories: []Category{{1, 1}}},
	} {
		if _, err := FitRegression(t.Context(), x, y, o); !errors.Is(err, fault.ErrOption) {
			t.Errorf("%s: %v", name, err)
		}
	}
	labels := slices.Repeat([]int{0, 1}, 20)
	if _, err := Fit(t.Context(), x, labels, &Options{Method: Paper, MaxMemory: 64 << 20}); !errors.Is(err, fault.ErrMemory) {
		t.Errorf("the paper's network on a million columns: %v", err)
	}
	zeros := sparse.New(5000)
	for range labels {
		zeros.Append(sparse.Row{})
	}
	p, err := fitted(t, zeros, labels, nil).Probabilities(t.Context(), zeros)
	if err != nil || math.Abs(p.At(0, 0)-0.5) > 0.01 {
		t.Errorf("rows of zeros give %v, %v", p, err)
	}
}
