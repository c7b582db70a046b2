package timeline

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
)

// evidence has the values y, with a noise of 1, at the times.
func evidence(times, y []float64) *Evidence {
	n := len(y)
	return &Evidence{
		Period: Span(times), Times: times, Noise: 1,
		Effects: dense.New(n, 1), Slopes: dense.Of(n, 1, y), Curvatures: dense.Of(n, 1, slices.Repeat([]float64{1}, n)),
	}
}

// daily fits the level of so many days of a truth with a noise of 1.
func daily(t *testing.T, days int, truth func(day float64) float64) *Level {
	t.Helper()
	rng := seed.Stream(1)
	var times, y []float64
	for day := range days {
		times, y = append(times, float64(day)), append(y, truth(float64(day))+rng.NormFloat64())
	}
	l, err := FitLevel(t.Context(), auto.Or(nil), evidence(times, y), []float64{365})
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func (l *Level) at(t float64) float64 {
	score := []float64{0}
	l.Add(score, t)
	return score[0]
}

func TestForecasts(t *testing.T) {
	for name, c := range map[string]struct {
		truth     func(day float64) float64
		day, want float64
		within    float64
	}{
		"a clear trend goes on": {func(d float64) float64 { return d / 10 }, 3000, 300, 3},
		"a season recurs":       {func(d float64) float64 { return 5 * math.Sin(2*math.Pi*d/365) }, 3.25 * 365, 5, 0.6},
		"noise has no trend":    {func(float64) float64 { return 7 }, 2000, 7, 0.3},
		"a shock passes":        {func(d float64) float64 { return 30 * max(0, d-998) }, 1030, 0, 1},
		"a step stays":          {func(d float64) float64 { return 10 * max(0, min(d-700, 1)) }, 1030, 10, 2},
	} {
		if got := daily(t, 1000, c.truth).at(c.day); math.Abs(got-c.want) > c.within {
			t.Errorf("%s: got %.2f, want %v", name, got, c.want)
		}
	}
}

func TestDoubtGrowsAsThatOfARandomWalk(t *testing.T) {
	rng, place := seed.Stream(2), 0.0
	l := daily(t, 190, func(float64) float64 { place += 3 * rng.NormFloat64(); return place })
	// After 25 days the walk has gone 15, and the noise is 1.
	if near, far := l.Stretch(190), l.Stretch(214); far < 3*near || far < 7 || far > 25 {
		t.Errorf("the stretch is %.1f after a day and %.1f after 25", near, far)
	}
}

// The filter must equal the Gaussian process that it stands for.
func TestFilterAgreesWithTheDenseProcess(t *testing.T) {
	d := dynamics{[parts]float64{2, 0.5, 1.5}, 0.7, 0.3}
	h := history{{0.1, 1.2, 1}, {0.25, -0.4, 3}, {0.7, 2, 0.5}, {0.9, 1.1, 2}}
	kernel := func(a, b float64) float64 { return 2 + 0.5*(a-0.5)*(b-0.5) + 1.5*math.Exp(-math.Abs(a-b)/0.3) }
	k, y, toLater := mat.NewSymDense(4, nil), mat.NewVecDense(4, nil), mat.NewVecDense(4, nil)
	for i, a := range h {
		for j, b := range h {
			k.SetSym(i, j, kernel(a.place, b.place))
		}
		k.SetSym(i, i, k.At(i, i)+0.7/a.precision)
		y.SetVec(i, a.value)
		toLater.SetVec(i, kernel(a.place, 1.2))
	}
	var alpha mat.VecDense
	if err := alpha.SolveVec(k, y); err != nil {
		t.Fatal(err)
	}
	normal, _ := distmv.NewNormal(make([]float64, 4), k, nil)

	state, surprise := d.filter(h)
	got := []float64{0}
	(&Entities{Period{0, 1}, d.memory, dense.Of(parts, 1, state[:])}).Add(got, 0, 1.2)
	if want := mat.Dot(toLater, &alpha); math.Abs(got[0]-want) > 1e-12 {
		t.Errorf("the forecast is %v, want %v", got[0], want)
	}
	if want := -normal.LogProb(y.RawVector().Data) - 2*math.Log(2*math.Pi); math.Abs(surprise-want) > 1e-12 {
		t.Errorf("the surprise is %v, want %v", surprise, want)
	}
}

func TestEntitiesKeepTheirOwnSlopes(t *testing.T) {
	rng := seed.Stream(4)
	var times, y []float64
	var groups []int
	for g := range 21 {
		for month := range 41 {
			times, groups = append(times, float64(month)), append(groups, g)
			y = append(y, float64(g-10)*float64(month)/20+rng.NormFloat64())
		}
	}
	e := FitEntities(evidence(times, y), groups)
	for g, want := range map[int]float64{0: -25, 15: 12.5, 21: 0, -1: 0} {
		got := []float64{0}
		if e.Add(got, g, 50); math.Abs(got[0]-want) > 1.2 {
			t.Errorf("group %d has %.1f, want %v", g, got[0], want)
		}
	}
}
