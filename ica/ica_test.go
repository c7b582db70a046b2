package ica_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/ica"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/internal/testkit/property"
)

func Example() {
	// Two microphones each hear some of a tone and some of a sawtooth.
	x := mat.NewDense(2000, 2, nil)
	for i := range 2000 {
		tone, saw := math.Sin(float64(i)/7), float64(i%31)/15-1
		x.SetRow(i, []float64{tone + 0.5*saw, 0.3*tone + saw})
	}
	model, err := ica.Fit(context.Background(), x, nil)
	if err != nil {
		panic(err)
	}
	a := model.Mixing()
	fmt.Printf("sawtooth %.1f to 1, tone 1 to %.1f\n", a.At(0, 0)/a.At(1, 0), a.At(1, 1)/a.At(0, 1))
	// Output: sawtooth 0.5 to 1, tone 1 to 0.3
}

// densities are uniform, exponential, Laplace, and two mixtures of zero kurtosis.
var densities = []func(*rand.Rand) float64{
	func(r *rand.Rand) float64 { return 3 * r.Float64() },
	func(r *rand.Rand) float64 { return r.ExpFloat64() },
	func(r *rand.Rand) float64 { return r.ExpFloat64() * float64(2*r.IntN(2)-1) },
	func(r *rand.Rand) float64 { return r.NormFloat64()/2 + 2*math.Floor(r.Float64()+0.21) },
	func(r *rand.Rand) float64 { return r.NormFloat64()/3 + 1.5*float64((r.IntN(6)+3)/4-1) },
}

// mix returns random mixtures of the sources, and the mixing matrix.
func mix(from uint64, sources *mat.Dense) (x, mixing *mat.Dense) {
	d := sources.RawMatrix().Cols
	x, mixing = new(mat.Dense), testkit.Normal(from, d, d)
	x.Mul(sources, mixing.T())
	return x, mixing
}

func independent(from uint64, n, d int) *mat.Dense {
	rng, s := seed.Stream(from, 1), mat.NewDense(n, d, nil)
	s.Apply(func(_, j int, _ float64) float64 { return densities[(j+int(from))%len(densities)](rng) }, s)
	return s
}

// amari is 0 if the model undoes the mixing up to order and scale, and 1 at worst.
func amari(m *ica.Model, mixing *mat.Dense) (sum float64) {
	var p mat.Dense
	p.Mul(m.Unmixing(), mixing)
	d := p.RawMatrix().Rows
	for i := range d {
		for _, line := range [][]float64{mat.Row(nil, i, &p), mat.Col(nil, i, &p)} {
			sum += floats.Norm(line, 1)/floats.Norm(line, math.Inf(1)) - 1
		}
	}
	return sum / float64(2*d*(d-1))
}

func fit(t testing.TB, x mat.Matrix, o *ica.Options) *ica.Model {
	t.Helper()
	m, err := ica.Fit(t.Context(), x, o)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// roundTrip returns the sources of x, having checked that mixing them restores it.
func roundTrip(t *testing.T, m *ica.Model, x *mat.Dense) *mat.Dense {
	t.Helper()
	sources, err := m.Transform(t.Context(), x)
	if err != nil {
		t.Fatal(err)
	}
	if back, err := m.Mix(t.Context(), sources); err != nil || !mat.EqualApprox(back, x, 1e-9) {
		t.Errorf("mixing the sources does not restore the rows, error %v", err)
	}
	return sources
}

func TestUnmixes(t *testing.T) {
	for trial, d := range []int{2, 2, 2, 2, 2, 4, 4, 6} {
		x, mixing := mix(uint64(trial), independent(uint64(trial), 1000, d))
		m := fit(t, x, nil)
		if e, s := amari(m, mixing), m.Summary(); !(e < 0.05) || !s.Converged || s.NearGaussian > 0 {
			t.Errorf("trial %d: the Amari error is %.3f; %+v", trial, e, s)
		}
		var covariance mat.SymDense
		stat.CovarianceMatrix(&covariance, roundTrip(t, m, x), nil)
		if math.Abs(mat.Det(&covariance)-math.Pow(1000.0/999, float64(d))) > 1e-8 || math.Abs(covariance.At(0, 1)) > 1e-9 {
			t.Errorf("trial %d: the sources are not white", trial)
		}
	}
}

func TestOnlyLagsSeparateGaussianSources(t *testing.T) {
	var plain, lagged float64
	for trial := range uint64(4) {
		s := testkit.Normal(trial+10, 3000, 2)
		for i := 1; i < 3000; i++ {
			s.Set(i, 0, 0.7*(s.At(i, 0)+s.At(i-1, 0)))
			s.Set(i, 1, s.At(i, 1)-0.2*s.At(i-1, 1))
		}
		x, mixing := mix(trial, s)
		m := fit(t, x, nil)
		if meaning := m.Summary().Meaning(); !strings.Contains(meaning, "2 look Gaussian") {
			t.Errorf("trial %d: %s", trial, meaning)
		}
		plain += amari(m, mixing) / 4
		lagged += amari(fit(t, x, &ica.Options{Lags: 2}), mixing) / 4
	}
	if !(lagged < 0.04 && plain > 0.15) {
		t.Errorf("the Amari error is %.3f with lags and %.3f without", lagged, plain)
	}
}

func TestRankDeficientColumns(t *testing.T) {
	s, x := independent(0, 500, 2), mat.NewDense(500, 4, nil)
	for i := range 500 {
		u, v := s.At(i, 0), s.At(i, 1)
		x.SetRow(i, []float64{u, v, u + v, 0.1})
	}
	m := fit(t, x, nil)
	if s := m.Summary(); s.Rank != 2 || s.Components != 2 {
		t.Errorf("got %+v, want rank 2", s)
	}
	roundTrip(t, m, x)
	if s := fit(t, x, &ica.Options{Components: 1}).Summary(); s.Rank != 2 || s.Components != 1 {
		t.Errorf("got %+v, want one component", s)
	}
}

func TestSourcesDependOnNeitherUnitsNorBackend(t *testing.T) {
	x, _ := mix(1, independent(1, 2500, 3))
	want := roundTrip(t, fit(t, x, &ica.Options{Backend: auto.Default().WithThreads(1)}), x)
	x.Apply(func(_, j int, v float64) float64 { return (v + 1000) * []float64{1e-100, 1, 1e100}[j] }, x)
	for _, be := range auto.Available() {
		got, err := fit(t, x, &ica.Options{Backend: be.WithThreads(3)}).Transform(t.Context(), x)
		if err != nil || !mat.EqualApprox(got, want, 1e-5) {
			t.Errorf("%s finds other sources, error %v", be.Name(), err)
		}
	}
}

func TestDegenerateTables(t *testing.T) {
	property.Check(t, 100, func(t *rapid.T) {
		n, cols := rapid.IntRange(4, 9).Draw(t, "rows"), rapid.IntRange(1, 5).Draw(t, "columns")
		x := mat.NewDense(n, cols, rapid.SliceOfN(rapid.SampledFrom([]float64{0, 1, -2, 1e-200, 1e149}), n*cols, n*cols).Draw(t, "x"))
		m, err := ica.Fit(t.Context(), x, &ica.Options{Lags: rapid.IntRange(0, 2).Draw(t, "lags"), Starts: 1, MaxIterations: 5})
		if errors.Is(err, fault.ErrInput) { // equal rows
			return
		}
		if err != nil {
			t.Fatal(err)
		}
		s, err := m.Transform(t.Context(), x)
		if want := math.Sqrt(float64(n * m.Summary().Components)); err != nil || !(math.Abs(s.Norm(2)-want) < 1e-5) {
			t.Fatalf("the sources are %v, error %v", s, err)
		}
	})
}

func TestSaveAndLoad(t *testing.T) {
	x, _ := mix(1, independent(1, 200, 3))
	m := fit(t, x, &ica.Options{MaxIterations: 1})
	if s := m.Summary(); s.Converged || s.Iterations != 1 {
		t.Errorf("one step was allowed: %+v", s)
	}
	data, err := m.MarshalBinary()
	if err != nil {
		t.Fatal(err)
	}
	var loaded ica.Model
	if err := loaded.UnmarshalBinary(data); err != nil {
		t.Fatal(err)
	}
	if loaded.Summary() != m.Summary() || !mat.Equal(roundTrip(t, &loaded, x), roundTrip(t, m, x)) {
		t.Error("the loaded model differs")
	}
	if err := loaded.UnmarshalBinary(data[:100]); !errors.Is(err, fault.ErrModelFile) {
		t.Errorf("a truncated file gave %v", err)
	}
}

func TestErrors(t *testing.T) {
	x := independent(0, 20, 2)
	for name, c := range map[string]struct {
		x    mat.Matrix
		o    ica.Options
		want error
	}{
		"nil":        {nil, ica.Options{}, fault.ErrInput},
		"three rows": {x.Slice(0, 3, 0, 2), ica.Options{}, fault.ErrInput},
		"constant":   {mat.NewDense(9, 2, nil), ica.Options{}, fault.ErrInput},
		"infinite":   {mat.NewDense(4, 1, []float64{1, 2, 3, math.Inf(1)}), ica.Options{}, fault.ErrInput},
		"components": {x, ica.Options{Components: 3}, fault.ErrOption},
		"lags":       {x, ica.Options{Lags: 11}, fault.ErrOption},
		"sigma":      {x, ica.Options{Sigma: math.NaN()}, fault.ErrOption},
		"memory":     {x, ica.Options{MaxMemory: 2000}, fault.ErrMemory},
	} {
		if _, err := ica.Fit(t.Context(), c.x, &c.o); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := ica.Fit(ctx, x, &ica.Options{Progress: func(string, int, int) { cancel() }}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelling gave %v", err)
	}
}

func BenchmarkFit(b *testing.B) {
	for _, shape := range [][2]int{{1000, 4}, {100000, 4}, {1000000, 4}, {5000, 16}} {
		b.Run(fmt.Sprintf("%dx%d", shape[0], shape[1]), func(b *testing.B) {
			x, mixing := mix(1, independent(1, shape[0], shape[1]))
			for b.Loop() {
				b.ReportMetric(amari(fit(b, x, nil), mixing), "amari")
			}
		})
	}
}
