package projection

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/knet/internal/judge"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
)

// Stretching column j by eᵗ changes tr(YᵀA) at the rate −c·Qⱼⱼ for Γ = A·Aᵀ, and
// log det(K + λI) at the rate c·Qⱼⱼ for Γ = (K + λI)⁻¹. The factor c is 2/σ² for
// the Gaussian and 6/σ² for Matérn 3/2.
func TestFormsAreGradients(t *testing.T) {
	const n, columns, h = 90, 3, 1e-5
	be, s := auto.Default(), setting{sigma: 0.7, lambda: 0.2}
	for kernel, c := range map[layer.Activation]float64{layer.Gaussian: 2, layer.Matern32: 6} {
		f := &fold{be: be, train: make([]int, n), input: testkit.Normal(1, n+1, columns).RawMatrix(), y: testkit.Normal(2, n, 2).RawMatrix()}
		f.project(layer.Identity(columns))
		p, distances := dense.Clone(dense.Rows(f.projected, 0, n)), slices.Clone(f.distances.Data)
		stretched := func(j int, by float64) (misfit, logDet float64) {
			for a := range n {
				for b := range a {
					d := dense.Row(p, a)[j] - dense.Row(p, b)[j]
					f.distances.Data[a*n+b] = distances[a*n+b] + math.Expm1(2*by)*d*d
				}
			}
			if err := f.try(t.Context(), kernel, s, dense.New(1, 2)); err != nil {
				t.Fatal(err)
			}
			f.accept()
			for i := range n {
				logDet += 2 * math.Log(dense.Row(f.fit.Root, i)[i])
			}
			return floats.Dot(f.y.Data, f.fit.Coef.Data), logDet
		}
		stretched(0, 0)
		found, expected := f.forms(kernel, s, p)
		c /= s.sigma * s.sigma
		fitRates, detRates := found.Diagonal(), expected.Matrix(be)
		for j := range columns {
			misfitUp, detUp := stretched(j, h)
			misfitDown, detDown := stretched(j, -h)
			got := []float64{-c * fitRates[j], c * dense.Row(detRates, j)[j]}
			want := []float64{(misfitUp - misfitDown) / (2 * h), (detUp - detDown) / (2 * h)}
			if !floats.EqualApprox(got, want, 1e-6) {
				t.Errorf("%s, column %d: rates from Q = %v, by differences %v", kernel, j, got, want)
			}
		}
	}
}

// The fold is large enough for its tiles to be shared.
func TestAStepIsTheSameOnSeveralThreads(t *testing.T) {
	const n, held, columns = 400, 330, 3
	var results [][]float64
	for _, threads := range []int{1, 3} {
		f := &fold{
			be: auto.Default().WithThreads(threads), train: make([]int, n),
			input: testkit.Normal(1, n+held, columns).RawMatrix(), y: testkit.Normal(2, n, 1).RawMatrix(),
		}
		f.project(layer.Identity(columns))
		s, scores := setting{sigma: 0.7, lambda: 0.2}, dense.New(held, 1)
		if err := f.try(t.Context(), layer.Matern32, s, scores); err != nil {
			t.Fatal(err)
		}
		f.accept()
		p, err := f.step(layer.Matern32, s)
		if err != nil {
			t.Fatal(err)
		}
		results = append(results, slices.Concat(scores.Data, p.Diagonal))
	}
	if !floats.EqualApprox(results[0], results[1], 1e-9) {
		t.Errorf("they differ by %g", floats.Distance(results[0], results[1], math.Inf(1)))
	}
}

func TestDrawsIgnoreTheOrderOfRows(t *testing.T) {
	labels := slices.Repeat([]int{0, 1, 2}, 1000)
	d := newDifficulty(judge.Classes(labels, 3, slices.Repeat([]float64{1}, len(labels))))
	rows := seed.Stream(2).Perm(len(labels))
	sorted := slices.Sorted(slices.Values(rows))
	if a, b := d.drawLandmarks(rows, 50, 7), d.drawLandmarks(sorted, 50, 7); !slices.Equal(a, b) {
		t.Errorf("the landmarks are %v in one order and %v in another", a, b)
	}
	all, _ := d.thin(rows, 0, 7)
	first, _ := d.thin(sorted[:1000], 0, 7)
	rest, _ := d.thin(sorted[1000:], 0, 7)
	slices.Sort(all)
	// Each of the three classes keeps about rareRows of its easy rows.
	if !slices.Equal(all, slices.Concat(first, rest)) || math.Abs(float64(len(all))-3*rareRows) > 100 {
		t.Errorf("thinning keeps %d rows at once, and %d and %d in two parts", len(all), len(first), len(rest))
	}
}
