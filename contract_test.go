package kernelnet_test

import (
	"context"
	"errors"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
)

// TestContract holds every method to the same promises.
func TestContract(t *testing.T) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			s := &subject{modelCase: c, train: c.data(1, 60), test: c.data(2, 30)}
			s.model = s.mustFit(t, s.train, nil)
			s.want = predict(t, s.model, s.test)
			t.Run("learns", s.learns)
			t.Run("batch equals record", s.batchEqualsRecord)
			t.Run("save then load", s.saveThenLoad)
			t.Run("refit", s.refit)
			t.Run("threads and backends", s.threadsAndBackends)
			t.Run("column order", s.columnOrder)
			t.Run("concurrent use", s.concurrentUse)
			t.Run("cancellation", s.cancellation)
			t.Run("bad input", s.badInput)
			t.Run("awkward input", s.awkwardInput)
		})
	}
}

type subject struct {
	modelCase
	train, test records
	model       *kernelnet.Model
	want        *kernelnet.Predictions
}

func (s *subject) learns(t *testing.T) {
	m, err := s.model.Evaluate(t.Context(), s.test.table(t), "")
	if err != nil {
		t.Fatal(err)
	}
	if max(m.Accuracy, m.R2) < 0.8 {
		t.Errorf("accuracy %v, R² %v on new rows", m.Accuracy, m.R2)
	}
	if !slices.IsSorted(s.model.Classes()) {
		t.Errorf("the classes are %v", s.model.Classes())
	}
	if has := s.want.Probabilities != nil; has != s.model.Summary().Probabilities {
		t.Fatalf("has probabilities: %v, unlike its summary", has)
	}
	for i := 0; s.want.Probabilities != nil && i < len(s.want.Labels); i++ {
		if p := s.want.Probabilities.RawRowView(i); math.Abs(floats.Sum(p)-1) > 1e-9 || floats.Min(p) < 0 {
			t.Errorf("row %d has the probabilities %v", i, p)
		}
	}
}

func (s *subject) batchEqualsRecord(t *testing.T) {
	var list []map[string]any
	for i, record := range s.test.maps() {
		list = append(list, map[string]any{})
		for name, text := range record {
			list[i][name] = text
		}
		got, err := s.model.PredictRecord(record)
		if err != nil {
			t.Fatal(err)
		}
		if want := rowOf(s.want, i); !alike(got, want) {
			t.Errorf("row %d alone gives %v, and in a batch %v", i, got, want)
		}
	}
	all, err := s.model.PredictMany(t.Context(), list, nil)
	if err != nil {
		t.Fatal(err)
	}
	for i := range list {
		if want := rowOf(s.want, i); !alike(all[i], want) {
			t.Errorf("record %d of a list gives %v, and in a table %v", i, all[i], want)
		}
	}
	clear(list[1])
	_, err = s.model.PredictMany(t.Context(), list, nil)
	wantError(t, err, fault.ErrInput, "row 2: the record lacks")
}

func (s *subject) saveThenLoad(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model.knet")
	if err := s.model.Save(path); err != nil {
		t.Fatal(err)
	}
	loaded, err := kernelnet.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(predict(t, loaded, s.test), s.want) {
		t.Error("the loaded model's scores differ in some bit")
	}
	if got, want := loaded.Summary(), s.model.Summary(); !reflect.DeepEqual(got, want) {
		t.Errorf("the summary is\n%+v, and was\n%+v", got, want)
	}
}

func (s *subject) refit(t *testing.T) {
	if !slices.Equal(marshal(t, s.mustFit(t, s.train, nil)), marshal(t, s.model)) {
		t.Error("the same seed gave another model file")
	}
}

func (s *subject) threadsAndBackends(t *testing.T) {
	for _, threads := range []int{1, 7} {
		m := s.mustFit(t, s.train, func(o *kernelnet.Options) { o.Backend = auto.Default().WithThreads(threads) })
		if got := predict(t, m, s.test); !slices.Equal(got.Labels, s.want.Labels) || !floats.EqualApprox(got.Values, s.want.Values, 1e-4) {
			t.Errorf("fitting on %d threads changes the predictions", threads)
		}
	}
	for _, be := range auto.Available() {
		got := predict(t, s.model.WithBackend(be.WithThreads(3)), s.test)
		for i := range s.test.rows {
			if !alike(rowOf(got, i), rowOf(s.want, i)) {
				t.Errorf("row %d changes on the backend %s", i, be.Name())
			}
		}
	}
}

func (s *subject) columnOrder(t *testing.T) {
	shuffled := s.test.edit(func(_ int, cells []string) []string {
		cells[len(cells)-1] = "extra" // in place of the label
		slices.Reverse(cells)
		return cells
	})
	if !reflect.DeepEqual(predict(t, s.model, shuffled), s.want) {
		t.Error("the order of the columns changes the predictions")
	}
	lacking := s.test.edit(func(_ int, cells []string) []string { return cells[1:] })
	_, err := s.model.Predict(t.Context(), lacking.table(t), nil)
	wantError(t, err, fault.ErrInput, s.test.names[0])
	_, err = s.model.PredictRecord(lacking.maps()[0])
	wantError(t, err, fault.ErrInput, s.test.names[0])
}

func (s *subject) concurrentUse(t *testing.T) {
	table, record := s.test.table(t), s.test.maps()[0]
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			all, err := s.model.Predict(t.Context(), table, spreadOf(s.model))
			one, recordErr := s.model.PredictRecord(record)
			if err != nil || recordErr != nil || !reflect.DeepEqual(all, s.want) || !alike(one, rowOf(s.want, 0)) {
				t.Errorf("a concurrent prediction differs (%v, %v)", err, recordErr)
			}
		})
	}
	wg.Wait()
}

func (s *subject) cancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, fitErr := kernelnet.Fit(ctx, s.train.table(t), &s.options)
	_, cvErr := kernelnet.CrossValidate(ctx, s.train.table(t), &s.options, nil)
	_, predictErr := s.model.Predict(ctx, s.test.table(t), nil)
	for _, err := range []error{fitErr, cvErr, predictErr} {
		wantError(t, err, context.Canceled, "")
	}
}

func (s *subject) badInput(t *testing.T) {
	for _, empty := range []*dataset.Table{nil, {}, records{names: s.train.names}.table(t)} {
		_, err := kernelnet.Fit(t.Context(), empty, &s.options)
		wantError(t, err, fault.ErrInput, "no rows")
		_, err = s.model.Predict(t.Context(), empty, nil)
		wantError(t, err, fault.ErrInput, "no rows")
	}
	_, err := s.fit(t, s.train, func(o *kernelnet.Options) { o.MaxMemory = 100 })
	wantError(t, err, fault.ErrMemory, "")
	if s.model.Classes() != nil {
		_, err = s.fit(t, s.train.withColumn(len(s.train.names)-1, func(int) string { return "same" }), nil)
		wantError(t, err, fault.ErrInput, `one class, "same"`)
	}
	if s.model.Encoder() != nil {
		infinite := s.train.edit(func(row int, cells []string) []string {
			if row == 4 {
				cells[0] = "Inf"
			}
			return cells
		})
		_, err = s.fit(t, infinite, nil)
		wantError(t, err, fault.ErrInput, `row 5, column "mass"`)
		_, err = s.model.Predict(t.Context(), infinite.table(t), nil)
		wantError(t, err, fault.ErrInput, `row 5, column "mass"`)
	}
}

// awkwardInput must give finite numbers, unless there is nothing at all to learn from.
func (s *subject) awkwardInput(t *testing.T) {
	tables := map[string]records{
		"duplicate rows": {s.train.names, slices.Repeat(s.train.rows[:6], 4)},
		"three rows":     {s.train.names, s.train.rows[:3]},
		"identical inputs": s.train.edit(func(row int, cells []string) []string {
			if row >= 0 {
				copy(cells[:len(cells)-1], s.train.rows[0])
			}
			return cells
		}),
	}
	if s.model.Encoder() != nil {
		tables["far from zero"] = s.train.withColumn(0, func(row int) string { return "170000000" + s.train.rows[row][0] })
	}
	for name, data := range tables {
		m, err := s.fit(t, data, nil)
		if err != nil && name == "identical inputs" {
			wantError(t, err, fault.ErrInput, "constant")
			continue
		} else if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		p := predict(t, m, s.test)
		sum := floats.Sum(p.Values) + floats.Sum(p.SD)
		if p.Probabilities != nil {
			sum += mat.Sum(p.Probabilities)
		}
		if math.IsNaN(sum - sum) {
			t.Errorf("%s: a prediction is not finite", name)
		}
		marshal(t, m)
	}
}

func wantError(t *testing.T, err, kind error, text string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want %q of the kind %q", err, text, kind)
	}
}
