package svm

import (
	"math"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/kernelmat"
)

var raceEnabled bool

// must unwraps a result in a test that cannot go on without it.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// blobs returns n rows around k centres, labelled 10, 20, … in turn.
func blobs(from uint64, n, d, k int, spread float64) (*mat.Dense, []int) {
	x, centres, labels := testkit.Normal(from, n, d), testkit.Normal(99, k, d), make([]int, n)
	for i := range labels {
		labels[i] = 10 * (1 + i%k)
		floats.AddScaled(x.RawRowView(i), spread, centres.RawRowView(i%k))
	}
	return x, labels
}

func agreement(a, b []int) float64 {
	var same float64
	for i := range a {
		if a[i] == b[i] {
			same++
		}
	}
	return same / float64(len(a))
}

type referencePair struct {
	Objective float64   `json:"dual_objective"`
	Intercept float64   `json:"intercept"`
	Support   int       `json:"n_support"`
	Decisions []float64 `json:"decision_test"`
}

type referenceCase struct {
	Name   string
	Kernel struct {
		Name                string
		Sigma, Gamma, Coef0 float64
		Degree              int
	}
	Params struct {
		C, Epsilon, Tol float64
		ClassWeight     map[string]float64 `json:"class_weight"`
	}
	Inputs struct {
		X    [][]float64
		Y    []float64
		Test [][]float64 `json:"X_test"`
	}
	Outputs struct {
		referencePair
		Pairs       []referencePair
		Predictions []float64 `json:"predict_test"`
	}
}

func (c *referenceCase) options() *Options {
	opts := &Options{
		Kernel: kernelmat.Gaussian{Sigma: c.Kernel.Sigma},
		C:      c.Params.C, Epsilon: c.Params.Epsilon, Tolerance: c.Params.Tol,
	}
	if c.Kernel.Name == "polynomial" {
		opts.Kernel = kernelmat.Polynomial{Degree: c.Kernel.Degree, Gamma: c.Kernel.Gamma, Coef0: c.Kernel.Coef0}
	}
	opts.ClassWeights = map[int]float64{}
	for label, weight := range c.Params.ClassWeight {
		opts.ClassWeights[must(strconv.Atoi(label))] = weight
	}
	return opts
}

func referenceCases(t *testing.T, path string) []referenceCase {
	var file struct{ Cases []referenceCase }
	testkit.ReadJSON(t, path, &file)
	if len(file.Cases) == 0 {
		t.Fatalf("%s has no cases", path)
	}
	return file.Cases
}

func integers(v []float64) (labels []int) {
	for _, f := range v {
		labels = append(labels, int(f))
	}
	return labels
}

func TestClassifierMatchesScikitLearn(t *testing.T) {
	for _, c := range referenceCases(t, "testdata/svc.json") {
		for _, be := range auto.Available() {
			t.Run(c.Name+"/"+be.Name(), func(t *testing.T) {
				opts := c.options()
				opts.Backend = be
				m := must(Fit(t.Context(), testkit.Matrix(c.Inputs.X), integers(c.Inputs.Y), opts))
				pairs := c.Outputs.Pairs
				if pairs == nil { // the peer's positive class of two is the second
					floats.Scale(-1, c.Outputs.Decisions)
					defer floats.Scale(-1, c.Outputs.Decisions)
					pairs = []referencePair{c.Outputs.referencePair}
					if got := m.Summary().SupportVectors; got != c.Outputs.Support {
						t.Errorf("%d support vectors, want %d", got, c.Outputs.Support)
					}
				}
				test := testkit.Matrix(c.Inputs.Test)
				decisions := must(m.Decisions(t.Context(), test))
				var objective float64
				for j, pair := range pairs {
					objective += pair.Objective
					if gap := floats.Distance(mat.Col(nil, j, decisions), pair.Decisions, math.Inf(1)); gap > 1e-5 {
						t.Errorf("the decision values of pair %d are off by %g", j, gap)
					}
				}
				if s := m.Summary(); math.Abs(s.Objective-objective) > 1e-6 || !s.Converged || s.Indefinite {
					t.Errorf("summary %+v, want the objective %v", s, objective)
				}
				if got := must(m.Classify(t.Context(), test)); !slices.Equal(got, integers(c.Outputs.Predictions)) {
					t.Errorf("labels %v, want %v", got, c.Outputs.Predictions)
				}
			})
		}
	}
}

func TestRegressionMatchesScikitLearn(t *testing.T) {
	for _, c := range referenceCases(t, "testdata/svr.json") {
		m := must(FitRegression(t.Context(), testkit.Matrix(c.Inputs.X), c.Inputs.Y, c.options()))
		if s := m.Summary(); math.Abs(s.Objective-c.Outputs.Objective) > 1e-6 || s.SupportVectors != c.Outputs.Support {
			t.Errorf("summary %+v, want %+v", s, c.Outputs.referencePair)
		}
		got := must(m.Predict(t.Context(), testkit.Matrix(c.Inputs.Test)))
		if gap := floats.Distance(got, c.Outputs.Predictions, math.Inf(1)); gap > 1e-5 {
			t.Errorf("the predictions are off by %g", gap)
		}
		if row := must(m.PredictRow(c.Inputs.Test[3])); math.Abs(row-got[3]) > 1e-12 {
			t.Errorf("PredictRow gives %v, and Predict %v", row, got[3])
		}
	}
}

func TestSearchFindsTheScaleOfTheProblem(t *testing.T) {
	// A chequerboard needs a σ far below the median distance.
	board := func(from uint64) (*mat.Dense, []int) {
		x, labels := testkit.Normal(from, 600, 2), make([]int, 600)
		for i := range labels {
			labels[i] = int(math.Floor(1.5*x.At(i, 0))+math.Floor(1.5*x.At(i, 1))) & 1
		}
		return x, labels
	}
	x, labels := board(1)
	testX, testLabels := board(2)
	accuracy := func(opts *Options) float64 {
		return agreement(must(must(Fit(t.Context(), x, labels, opts)).Classify(t.Context(), testX)), testLabels)
	}
	searched, fixed := accuracy(nil), accuracy(&Options{Kernel: kernelmat.Gaussian{Sigma: 1}, C: 1})
	if searched < 0.8 || fixed > 0.7 {
		t.Errorf("accuracy %.3f with the search and %.3f without; want above 0.8 and below 0.7", searched, fixed)
	}
}

func TestSearchKeepsWhatIsGiven(t *testing.T) {
	x, labels := blobs(1, 90, 3, 3, 2)
	if m := must(Fit(t.Context(), x, labels, &Options{C: 7})); m.Summary().C != 7 || kernelmat.NeedsBandwidth(m.Kernel()) {
		t.Errorf("C = 7 gives C = %v and the kernel %v", m.Summary().C, m.Kernel())
	}
	k := kernelmat.Matern32{Sigma: 3}
	if m := must(Fit(t.Context(), x, labels, &Options{Kernel: k})); m.Kernel() != k || m.Summary().C <= 0 {
		t.Errorf("%v gives C = %v and the kernel %v", k, m.Summary().C, m.Kernel())
	}
}

func TestProbabilitiesAreCalibrated(t *testing.T) {
	// With unit variance, the true posterior is the softmax of −‖x − centre‖²/2.
	const classes = 3
	x, labels := blobs(1, 900, 2, classes, 1.5)
	testX, _ := blobs(2, 300, 2, classes, 1.5)
	m := must(Fit(t.Context(), x, labels, &Options{Kernel: kernelmat.Linear{}, C: 1, Probability: true}))
	p, centres := must(m.Probabilities(t.Context(), testX)), testkit.Normal(99, classes, 2)
	centres.Scale(1.5, centres)
	var gap float64
	for i := range 300 {
		want := make([]float64, classes)
		for c := range want {
			want[c] = math.Exp(-math.Pow(floats.Distance(testX.RawRowView(i), centres.RawRowView(c), 2), 2) / 2)
		}
		floats.Scale(1/floats.Sum(want), want)
		gap += floats.Distance(p.RawRowView(i), want, math.Inf(1)) / 300
	}
	if gap > 0.04 {
		t.Errorf("the probabilities are off by %.3f on average", gap)
	}
}

func TestCouplingRecoversConsistentProbabilities(t *testing.T) {
	want := []float64{0.1, 0.5, 0.15, 0.25}
	var pairwise []float64
	for a := range want {
		for _, pb := range want[a+1:] {
			pairwise = append(pairwise, want[a]/(want[a]+pb))
		}
	}
	got := make([]float64, 4)
	if couple(got, pairwise, make([]float64, 16)); !floats.EqualApprox(got, want, 1e-12) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestBalancedWeightsRecallTheRareClass(t *testing.T) {
	draw := func(from uint64, n, every int) (*mat.Dense, []int) {
		x, labels := testkit.Normal(from, n, 1), make([]int, n)
		for i := 0; i < n; i += every {
			labels[i] = 1
			x.Set(i, 0, x.At(i, 0)+1.5)
		}
		return x, labels
	}
	x, labels := draw(1, 600, 20)
	rareX, rare := draw(2, 200, 1)
	for _, probability := range []bool{false, true} {
		recall := func(balanced bool) float64 {
			m := must(Fit(t.Context(), x, labels, &Options{Kernel: kernelmat.Linear{}, C: 1, Balanced: balanced, Probability: probability}))
			return agreement(must(m.Classify(t.Context(), rareX)), rare)
		}
		if plain, balanced := recall(false), recall(true); plain > 0.3 || balanced < 0.65 {
			t.Errorf("probability %v: recall %.2f plain and %.2f balanced", probability, plain, balanced)
		}
	}
}

func TestRowsAgreeWithBatches(t *testing.T) {
	x, labels := blobs(1, 900, 4, 6, 1) // several tiles of rows and of support vectors
	m := must(Fit(t.Context(), x, labels, &Options{Kernel: kernelmat.Gaussian{Sigma: 1}, C: 1, Probability: true}))
	batch, p := must(m.Classify(t.Context(), x)), must(m.Probabilities(t.Context(), x))
	got := make([]float64, 6)
	for i := 0; i < len(batch); i += 7 {
		if err := m.ProbabilitiesRow(got, x.RawRowView(i)); err != nil || !floats.EqualApprox(got, p.RawRowView(i), 1e-10) {
			t.Fatalf("row %d: probabilities %v (%v), want %v", i, got, err, p.RawRowView(i))
		}
		if label := must(m.ClassifyRow(x.RawRowView(i))); label != batch[i] {
			t.Fatalf("row %d: label %d, want %d", i, label, batch[i])
		}
	}
	if allocs := testing.AllocsPerRun(100, func() { must(m.ClassifyRow(x.RawRowView(0))) }); allocs > 0 && !raceEnabled {
		t.Errorf("ClassifyRow allocates %v times", allocs)
	}
}

func TestSamplesOfAnyType(t *testing.T) {
	// A precomputed matrix, whose samples are indices, gives the model of its kernel.
	x, labels := blobs(1, 120, 3, 3, 1)
	k := kernelmat.Gaussian{Sigma: 2}
	indices := make([]int, len(labels))
	for i := range indices {
		indices[i] = i
	}
	gram := kernelmat.Precomputed{Matrix: must(kernelmat.Gram(t.Context(), k, x, nil))}
	want := must(must(Fit(t.Context(), x, labels, &Options{Kernel: k, C: 2, Tolerance: 1e-8})).Decisions(t.Context(), x))
	got := must(must(FitOf(t.Context(), gram, indices, labels, &Options{C: 2, Tolerance: 1e-8})).Decisions(t.Context(), indices))
	if !mat.EqualApprox(got, want, 1e-6) {
		t.Error("the precomputed kernel gives other decision values")
	}

	y := mat.Col(nil, 0, x)
	wantY := must(must(FitRegression(t.Context(), x, y, &Options{Kernel: k, C: 2, Tolerance: 1e-8})).Predict(t.Context(), x))
	gotY := must(must(FitRegressionOf(t.Context(), gram, indices, y, &Options{C: 2, Tolerance: 1e-8})).Predict(t.Context(), indices))
	if !floats.EqualApprox(gotY, wantY, 1e-6) {
		t.Error("the precomputed kernel gives another regression")
	}
}
