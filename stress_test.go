package kernelnet_test

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/testkit/property"
)

func sameAnswers(a, b *kernelnet.Predictions) bool {
	return slices.Equal(a.Labels, b.Labels) && floats.EqualApprox(a.Values, b.Values, 1e-4)
}

func TestThreadsAndSavingChangeNoPrediction(t *testing.T) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			property.Check(t, 4, func(r *rapid.T) {
				from := rapid.Uint64().Draw(r, "seed")
				train, test := c.data(from, rapid.IntRange(12, 80).Draw(r, "rows")), c.data(from+1, 20)
				fit := func(threads int) *kernelnet.Model {
					return c.mustFit(t, train, func(o *kernelnet.Options) { o.Seed, o.Backend = from, auto.Default().WithThreads(threads) })
				}
				m := fit(1)
				want := predict(t, m, test)
				if !sameAnswers(predict(t, fit(rapid.IntRange(2, 7).Draw(r, "threads")), test), want) {
					r.Error("the thread count changes the predictions")
				}
				var loaded kernelnet.Model
				if err := loaded.UnmarshalBinary(marshal(t, m)); err != nil {
					r.Fatal(err)
				}
				if !reflect.DeepEqual(predict(t, loaded.WithBackend(auto.Default().WithThreads(1)), test), want) {
					r.Error("the loaded model's scores differ in some bit")
				}
			})
		})
	}
}

func TestTwoHundredFitsAndPredictionsAtOnce(t *testing.T) {
	const goroutines = 200
	for _, be := range auto.Available() {
		var wg sync.WaitGroup
		start := make(chan struct{})
		for i, c := range cases {
			c.options.Backend = be.WithThreads(2)
			train, test := c.data(1, 30), c.data(2, 10)
			shared, trainTable, testTable := c.mustFit(t, train, nil), train.table(t), test.table(t)
			want := predict(t, shared, test)
			for range (goroutines + i) / len(cases) {
				wg.Go(func() {
					<-start
					own, err := kernelnet.Fit(t.Context(), trainTable, &c.options)
					if err != nil {
						t.Errorf("%s on %s: %v", c.name, be.Name(), err)
						return
					}
					for _, m := range []*kernelnet.Model{own, shared} {
						if got, err := m.Predict(t.Context(), testTable, spreadOf(m)); err != nil || !sameAnswers(got, want) {
							t.Errorf("%s on %s: a concurrent prediction differs (%v)", c.name, be.Name(), err)
						}
					}
				})
			}
		}
		close(start)
		wg.Wait()
	}
}

func TestLabelIsTheMostProbableClass(t *testing.T) {
	train := records{[]string{"x", "class"}, [][]string{{"0", "c"}, {"1", "c"}, {"10", "a"}, {"11", "a"}, {"20", "b"}, {"21", "b"}}}
	queries := records{names: []string{"x"}}
	for _, x := range floats.Span(make([]float64, 61), -5, 25) {
		queries.rows = append(queries.rows, []string{fmt.Sprint(x)})
	}
	for _, o := range []kernelnet.Options{{Method: kernelnet.KNet}, {Method: kernelnet.KNetPaper}, {Method: kernelnet.SVM, Probability: true}} {
		p := predict(t, modelCase{options: o}.mustFit(t, train, nil), queries)
		for i, label := range p.Labels {
			if row := p.Probabilities.RawRowView(i); label != floats.MaxIdx(row) || !(math.Abs(floats.Sum(row)-1) < 1e-12) {
				t.Errorf("%s at %s: label %d with the probabilities %v", o.Method, queries.rows[i], label, row)
			}
		}
		if got := rowOf(p, 11).Class + rowOf(p, 31).Class + rowOf(p, 51).Class; got != "cab" {
			t.Errorf("%s labels the classes' own centres %s", o.Method, got)
		}
	}
}

func TestIndefiniteKernelIsRefusedExceptByTheSVM(t *testing.T) {
	data := records{[]string{"x", "y"}, [][]string{{"1", "0.5"}, {"2", "1.5"}, {"4", "2.5"}, {"9", "0.7"}}}
	for _, method := range []kernelnet.Method{kernelnet.Ridge, kernelnet.GP} {
		_, err := modelCase{options: kernelnet.Options{Method: method, Kernel: "sigmoid", NoScale: true}}.fit(t, data, nil)
		wantError(t, err, fault.ErrOption, "eigenvalue of -")
	}
	m := modelCase{options: kernelnet.Options{Method: kernelnet.SVM, Kernel: "sigmoid", C: 1, NoScale: true}}.mustFit(t, data, nil)
	wantNote(t, m.Summary().Notes, "not positive semidefinite")
}
