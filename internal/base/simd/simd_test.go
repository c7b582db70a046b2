package simd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/kernelnet/kernelnet/internal/testkit/property"
)

func atEachLevel(t *testing.T, test func(t *testing.T)) {
	EachLevel(func(l Level) { t.Run(l.String(), test) })
}

func uniform(n int, lo, hi float64) []float64 {
	rng := rand.New(rand.NewPCG(uint64(n), math.Float64bits(hi)))
	x := make([]float64, n)
	for i := range x {
		x[i] = lo + (hi-lo)*rng.Float64()
	}
	return x
}

func applied(f func([]float64), x []float64) []float64 {
	y := slices.Clone(x)
	f(y)
	return y
}

func same(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) }

func ulps(a, b float64) int64 {
	d := int64(math.Float64bits(a) - math.Float64bits(b))
	return max(d, -d)
}

func TestExp(t *testing.T) {
	x := slices.Concat(uniform(100_000, minExp, 709), uniform(100_000, -2, 2), uniform(100, -1e-17, 1e-17), []float64{minExp})
	atEachLevel(t, func(t *testing.T) {
		for i, got := range applied(Exp, x) {
			if want := math.Exp(x[i]); ulps(got, want) > 2 {
				t.Fatalf("exp(%v) = %v, want %v", x[i], got, want)
			}
		}
		for _, c := range [][2]float64{
			{0, 1}, {5e-324, 1}, {-708.4, 0}, {-746, 0}, {-1e18, 0}, {-1e300, 0}, {math.Inf(-1), 0},
			{709.79, math.Inf(1)}, {1e18, math.Inf(1)}, {1e300, math.Inf(1)}, {math.Inf(1), math.Inf(1)}, {math.NaN(), math.NaN()},
		} {
			if got := applied(Exp, c[:1])[0]; !same(got, c[1]) {
				t.Errorf("exp(%v) = %v, want %v", c[0], got, c[1])
			}
		}
		if got, want := applied(Exp, []float64{709.78})[0], 1.7928227943945155e308; ulps(got, want) > 2 {
			t.Errorf("exp(709.78) = %v, want %v", got, want)
		}
	})
}

func TestCos(t *testing.T) {
	x := slices.Concat(uniform(100_000, -10, 10), uniform(50_000, -1e6, 1e6), uniform(5000, -3e9, 3e9),
		[]float64{0, math.Pi / 2, math.Pi, 1e18, 1, -1e300, math.Inf(1), 2, math.NaN()})
	phase := uniform(len(x), 0, 7)
	atEachLevel(t, func(t *testing.T) {
		shifted := applied(func(x []float64) { CosShifted(x, phase, 0.5) }, x)
		for i, got := range applied(Cos, x) {
			if want := math.Cos(x[i]); !same(got, want) && !(math.Abs(got-want) <= 1e-15) {
				t.Fatalf("cos(%v) = %v, want %v", x[i], got, want)
			}
			if got, want := shifted[i], math.Cos(x[i]+phase[i])/2; !same(got, want) && !(math.Abs(got-want) <= 5e-16) {
				t.Fatalf("cos(%v + %v)/2 = %v, want %v", x[i], phase[i], got, want)
			}
		}
	})
}

// maps pairs each function of a slice with its formula for positive arguments.
var maps = []struct {
	name    string
	apply   func(x []float64)
	formula func(x float64) float64
}{
	{"ExpScaled", func(x []float64) { ExpScaled(x, slices.Clone(x), -0.3) }, func(x float64) float64 { return math.Exp(-0.3 * x) }},
	{"Cos", Cos, math.Cos},
	{"CosShifted", func(x []float64) { CosShifted(x, slices.Clone(x), 0.3) }, func(x float64) float64 { return 0.3 * math.Cos(2*x) }},
	{"Matern32", func(x []float64) { Matern32(x, 4) }, func(x float64) float64 { return (1 + 2*math.Sqrt(x)) * math.Exp(-2*math.Sqrt(x)) }},
	{"Sqrt", Sqrt, math.Sqrt},
	{"Mul", func(x []float64) { Mul(x, slices.Clone(x)) }, func(x float64) float64 { return x * x }},
	{"Axpy", func(x []float64) { Axpy(0.3, slices.Clone(x), x) }, func(x float64) float64 { return 1.3 * x }},
}

func TestMapsMatchFormulas(t *testing.T) {
	x := append(uniform(2*chunk+5, 0, 30), 0, 1e100)
	atEachLevel(t, func(t *testing.T) {
		for _, m := range maps {
			for i, got := range applied(m.apply, x) {
				if want := m.formula(x[i]); !(math.Abs(got-want) <= 1e-15*max(1, want)) {
					t.Fatalf("%s(%v) = %v, want %v", m.name, x[i], got, want)
				}
			}
		}
		if got := applied(func(x []float64) { Matern32(x, 1e300) }, []float64{1e300})[0]; got != 0 {
			t.Errorf("Matern32 at an infinite distance = %v", got)
		}
	})
}

func TestMapsIgnorePositionAndStayInBounds(t *testing.T) {
	element := rapid.OneOf(rapid.Float64Range(-50, 50), rapid.Float64())
	atEachLevel(t, property.Test(100, func(t *rapid.T) {
		x := rapid.SliceOfN(element, 70, 90).Draw(t, "x")
		lo := rapid.IntRange(0, len(x)).Draw(t, "lo")
		hi := rapid.IntRange(lo, len(x)).Draw(t, "hi")
		for _, m := range maps {
			want := slices.Concat(x[:lo], applied(m.apply, x)[lo:hi], x[hi:])
			if got := applied(func(x []float64) { m.apply(x[lo:hi]) }, x); !slices.EqualFunc(got, want, same) {
				t.Fatalf("%s gives %v, want %v", m.name, got, want)
			}
		}
	}))
}

func TestSpecialValuesLeaveTheirNeighboursAlone(t *testing.T) {
	ordinary := uniform(11, 0, 30)
	payload := math.Float64frombits(0xfff8000000000abc) // its low bits must not reach an exponent
	atEachLevel(t, func(t *testing.T) {
		for _, m := range maps {
			for _, special := range []float64{math.NaN(), payload, math.Inf(1), math.Inf(-1), 1e300, -3e9, 2400, 5e-324} {
				alone := applied(m.apply, []float64{special})[0]
				if math.IsNaN(special) && !math.IsNaN(alone) {
					t.Errorf("%s(NaN) = %v", m.name, alone)
				}
				for at := range ordinary {
					x, want := slices.Clone(ordinary), applied(m.apply, ordinary)
					x[at], want[at] = special, alone
					if got := applied(m.apply, x); !slices.EqualFunc(got, want, same) {
						t.Fatalf("%s(%v) = %v, want %v", m.name, x, got, want)
					}
				}
			}
		}
	})
}

func TestFinishDistancesMarksWhatCancels(t *testing.T) {
	const n = 11
	norms := slices.Repeat([]float64{3}, n)
	atEachLevel(t, func(t *testing.T) {
		for at := range n {
			for _, c := range [][2]float64{{-3, 1}, {-3.5, -1}, {math.NaN(), -1}} {
				x, want := make([]float64, n), slices.Repeat([]float64{4}, n)
				x[at], want[at] = c[0], c[1]
				if cancelled := FinishDistances(x, norms, 1, 0.25); cancelled != (c[1] < 0) || !slices.Equal(x, want) {
					t.Fatalf("%v at %d gives %v and %v, want %v", c[0], at, x, cancelled, want)
				}
			}
		}
	})
}

func TestSumsOfIntegersAreExact(t *testing.T) {
	x := make([]float64, 2*chunk+50)
	for i := range x {
		x[i] = float64(i + 1)
	}
	atEachLevel(t, func(t *testing.T) {
		for _, first := range []int{0, 2*chunk - 30} {
			for n := first; n < first+75; n++ {
				m := float64(n)
				if got, want := Sum(x[:n]), m*(m+1)/2; got != want {
					t.Errorf("Sum(1..%d) = %v, want %v", n, got, want)
				}
				if got, want := Dot(x[:n], x), m*(m+1)*(2*m+1)/6; got != want {
					t.Errorf("Dot(1..%d) = %v, want %v", n, got, want)
				}
			}
		}
	})
}

func TestTranspose(t *testing.T) {
	atEachLevel(t, property.Test(100, checkTranspose[float64]))
	atEachLevel(t, property.Test(100, checkTranspose[float32]))
}

func checkTranspose[T Float](t *rapid.T) {
	rows, cols := rapid.IntRange(0, 20).Draw(t, "rows"), rapid.IntRange(0, 140).Draw(t, "cols")
	src, got, want := make([]T, rows*(cols+1)), make([]T, cols*(rows+2)), make([]T, cols*(rows+2))
	for i := range rows {
		for j := range cols {
			src[i*(cols+1)+j], want[j*(rows+2)+i] = T(1+i+100*j), T(1+i+100*j)
		}
	}
	if Transpose(got, rows+2, src, cols+1, rows, cols); !slices.Equal(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func TestChoose(t *testing.T) {
	avx2, avx512, neon := []Level{Portable, AVX2}, []Level{Portable, AVX2, AVX512}, []Level{Portable, NEON}
	for _, c := range []struct {
		limit     string
		available []Level
		want      Level
		noted     bool
	}{
		{"", avx2, AVX2, false},
		{"auto", avx512, AVX512, false},
		{"AVX2", avx512, AVX2, true},
		{"portable", avx2, Portable, true},
		{"avx512", avx2, AVX2, true},
		{"neon", avx2, AVX2, true},
		{"sve", neon, NEON, true},
		{"", neon, NEON, false},
		{"neon", neon, NEON, true},
		{"avx2", neon, NEON, true},
		{"portable", neon, Portable, true},
	} {
		if got, note := choose(c.limit, c.available); got != c.want || (note != "") != c.noted {
			t.Errorf("choose(%q, %v) = %v, %q", c.limit, c.available, got, note)
		}
	}
}

func BenchmarkMaps(b *testing.B) {
	src, x := uniform(2048, 0, 30), make([]float64, 2048)
	EachLevel(func(l Level) {
		for name, f := range map[string]func(){
			"Exp":        func() { ExpScaled(x, src, -1) },
			"Underflow":  func() { ExpScaled(x, src, -100) },
			"CosShifted": func() { CosShifted(x, src, 1) },
			"Dot":        func() { Dot(x, src) },
		} {
			b.Run(name+"/"+l.String(), func(b *testing.B) {
				for b.Loop() {
					f()
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(x)), "ns/element")
			})
		}
	})
}
