package svm

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// documents returns rows that use about four of the given words, some of which lean to
// their class. Every tenth row is a copy, and one is empty.
func documents(from uint64, n, words, classes int) (*sparse.Matrix, []int) {
	rng, x, labels := seed.Stream(from), sparse.New(words), make([]int, n)
	row := make([]float64, words)
	for i := range labels {
		if labels[i] = i % classes; i%10 == 9 {
			labels[i] = labels[i-1]
		} else if clear(row); i != 3 {
			row[labels[i]+rng.IntN(3)] = rng.Float64()
			for range 3 {
				row[rng.IntN(words)] = rng.NormFloat64()
			}
		}
		x.AppendDense(row)
	}
	return x, labels
}

func reloaded(m *Model) *Model {
	loaded := new(Model)
	if err := loaded.UnmarshalBinary(must(m.MarshalBinary())); err != nil {
		panic(err)
	}
	return loaded
}

func exchanged(m *Model) *Model {
	var file bytes.Buffer
	if err := m.WriteLIBSVM(&file, 1); err != nil {
		panic(err)
	}
	read, _, err := ReadLIBSVM(&file, &LIBSVMOptions{Columns: m.Columns()})
	return must(read, err)
}

func TestSparseRowsGiveTheDenseModel(t *testing.T) {
	ctx := t.Context()
	x, labels := documents(1, 60, 40, 3)
	test, _ := documents(2, 20, 40, 3)
	full, fullTest := mat.DenseCopyOf(x), mat.DenseCopyOf(test)
	y := mat.Col(nil, 1, x)
	weights := slices.Repeat([]float64{1, 0, 2, 1, 1}, 12)
	for _, kernel := range []string{"linear", "gaussian", "polynomial(degree=2)", "sigmoid(gamma=0.05)", "matern32", "laplacian"} {
		for name, fit := range map[string]func(mat.Matrix, *Options) (*Model, error){
			"probabilities": func(x mat.Matrix, opts *Options) (*Model, error) {
				opts.Probability, opts.Weights = true, weights
				return Fit(ctx, x, labels, opts)
			},
			"regression": func(x mat.Matrix, opts *Options) (*Model, error) { return FitRegression(ctx, x, y, opts) },
		} {
			t.Run(kernel+"/"+name, func(t *testing.T) {
				k := must(kernelmat.Parse(kernel))
				filled, m := must(fit(full, &Options{Kernel: k, Tolerance: 1e-9})), must(fit(x, &Options{Kernel: k, Tolerance: 1e-9}))
				if isSparse := m.support.Sparse != nil; isSparse != (kernel != "laplacian") || filled.support.Sparse != nil {
					t.Errorf("the model is sparse: %v", isSparse)
				}
				want := must(filled.Decisions(ctx, fullTest))
				models := []*Model{filled, m, reloaded(m), m.WithBackend(nil)}
				if kernel != "laplacian" && kernel != "matern32" {
					models = append(models, exchanged(m))
				}
				for i, m := range models {
					for _, rows := range []mat.Matrix{test, fullTest} {
						if !mat.EqualApprox(must(m.Decisions(ctx, rows)), want, 1e-6) {
							t.Errorf("model %d has other decision values on a %T", i, rows)
						}
					}
				}
				if m.HasProbabilities() && !mat.EqualApprox(must(m.Probabilities(ctx, test)), must(filled.Probabilities(ctx, fullTest)), 1e-5) {
					t.Error("the probabilities differ")
				}
			})
		}
	}
}

// Rows of 2³⁰ columns would take 8 GiB each.
func TestSparseRowsAreNeverFilledIn(t *testing.T) {
	x, labels := documents(1, 140, 40, 2)
	x.Widen(1 << 30)
	for _, k := range []kernelmat.Vector{nil, kernelmat.Linear{}} {
		m := must(Fit(t.Context(), x, labels, &Options{Kernel: k, Probability: true, MaxMemory: 8 << 20}))
		m = exchanged(reloaded(m))
		if got := agreement(must(m.Classify(t.Context(), x)), labels); got < 0.7 || len(must(m.MarshalBinary())) > 10_000 {
			t.Errorf("%v: accuracy %v in %d bytes", k, got, len(must(m.MarshalBinary())))
		}
	}
	_, err := Fit(t.Context(), x, labels, &Options{Kernel: kernelmat.Laplacian{}, MaxMemory: 8 << 20})
	if !errors.Is(err, fault.ErrMemory) || !strings.Contains(err.Error(), "keeps them sparse") {
		t.Errorf("a kernel that needs the zeros gives the error %v", err)
	}
}

func TestBandMatricesAreTheirValues(t *testing.T) {
	const n = 40
	values, labels := blobs(1, n, n, 2, 1)
	for _, x := range []mat.Matrix{
		mat.NewBandDense(n, n, 1, 1, values.RawMatrix().Data[:3*n]), mat.NewTriDense(n, mat.Lower, values.RawMatrix().Data),
	} {
		opts, full := &Options{Tolerance: 1e-9}, mat.DenseCopyOf(x)
		got, want := must(Fit(t.Context(), x, labels, opts)), must(Fit(t.Context(), full, labels, opts))
		if !mat.EqualApprox(must(got.Decisions(t.Context(), x)), must(want.Decisions(t.Context(), full)), 1e-6) {
			t.Errorf("a %T gives another model than its copy", x)
		}
	}
}

func TestSparseRowsAreChecked(t *testing.T) {
	x, labels := documents(1, 30, 40, 2)
	m := must(Fit(t.Context(), x, labels, &Options{Kernel: kernelmat.Polynomial{Degree: 3}, C: 1}))
	with := func(column int32, v float64) *sparse.Matrix {
		rows := x.Pick([]int{0})
		rows.Append(sparse.Row{Index: []int32{column}, Value: []float64{v}})
		return rows
	}
	for text, err := range map[string]error{
		"NaN in row 2, column 3": second(m.Classify(t.Context(), with(2, math.NaN()))),
		"41 columns":             second(m.Classify(t.Context(), with(40, 1))),
		"overflows on row 2":     second(m.Classify(t.Context(), with(1, 1e140))),
		"row 2 and itself":       second(Fit(t.Context(), with(1, 1e140), []int{0, 1}, &Options{Kernel: m.Kernel(), C: 1})),
		"model is empty":         second(new(Model).Classify(t.Context(), x)),
	} {
		if !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), text) {
			t.Errorf("got the error %v, want one with %q", err, text)
		}
	}
	row := mat.Row(nil, 0, x)
	if allocs := testing.AllocsPerRun(20, func() { must(m.ClassifyRow(row)) }); allocs > 0 && !raceEnabled {
		t.Errorf("ClassifyRow allocates %v times", allocs)
	}
}

func TestLinearModelIsItsWeights(t *testing.T) {
	rows, labels := documents(1, 200, 40, 4)
	for _, x := range []mat.Matrix{rows, mat.DenseCopyOf(rows)} {
		t.Run(fmt.Sprintf("%T", x), func(t *testing.T) {
			m := must(must(Fit(t.Context(), x, labels, &Options{Kernel: kernelmat.Linear{}, C: 1})).WithClasses([]int{5, 6, 7, 8}))
			vectors, coefficients, want := m.Expansion()
			row := mat.Row(nil, 0, x)
			for pair, a := range coefficients {
				for i, vector := range vectors {
					want[pair] += a[i] * floats.Dot(vector, row)
				}
			}
			loaded := reloaded(m)
			weights, _, _ := loaded.Expansion()
			if len(vectors) != m.Summary().SupportVectors || len(weights) != 6 || loaded.Summary() != m.Summary() {
				t.Errorf("%d vectors were saved as %d, with the summary %+v", len(vectors), len(weights), loaded.Summary())
			}
			for i, m := range []*Model{m, loaded, exchanged(m), exchanged(loaded)} {
				if got := must(m.Decisions(t.Context(), x)).RawRowView(0); !floats.EqualApprox(got, want, 1e-12) || must(m.ClassifyRow(row)) < 5 {
					t.Errorf("model %d has the decision values %v, want %v", i, got, want)
				}
			}
		})
	}
}

// The file is this fit as the first release with sparse models saved it. Never rewrite it.
func TestGoldenSparseModel(t *testing.T) {
	x, labels := documents(1, 20, 40, 3)
	opts := &Options{Kernel: unitGaussian, C: 2, Tolerance: 1e-10}
	var m Model
	if err := m.UnmarshalBinary(must(os.ReadFile("testdata/sparse.knet"))); err != nil || m.support.Sparse == nil {
		t.Fatalf("the model is not a sparse one: %v", err)
	}
	want := must(must(Fit(t.Context(), mat.DenseCopyOf(x), labels, opts)).Decisions(t.Context(), x))
	if !mat.EqualApprox(must(m.Decisions(t.Context(), x)), want, 1e-8) {
		t.Error("the saved model has other decision values")
	}
}
