package kernelmat

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/internal/testkit/property"
)

type kernelFunc[T any] func(a, b T) float64

func (f kernelFunc[T]) Eval(a, b T) float64 { return f(a, b) }

func TestTilesCoverTheLowerTriangleInAFixedOrder(t *testing.T) {
	const n, threads = 2*narrowTile + 5, 3
	src := must(NewSource(Linear{}, testkit.Normal(1, n, 2), nil, auto.Default().WithThreads(threads)))
	var corners [threads][][2]int
	err := src.Tiles(t.Context(), func(worker, i, j int, tile blas64.General) {
		corners[worker] = append(corners[worker], [2]int{i / narrowTile, j / narrowTile})
		if tile.Rows != min(narrowTile, n-i) || tile.Cols != min(narrowTile, n-j) {
			t.Errorf("the tile at %d, %d is %d×%d", i, j, tile.Rows, tile.Cols)
		}
	})
	want := [][2]int{{0, 0}, {2, 0}, {1, 0}, {2, 1}, {1, 1}, {2, 2}}
	if got := slices.Concat(corners[:]...); err != nil || !slices.Equal(got, want) {
		t.Errorf("got tiles %v and error %v, want %v", got, err, want)
	}
}

func TestCancellingStopsWithinATile(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	calls := 0
	k := kernelFunc[int](func(a, b int) float64 {
		if a != b {
			calls++
			cancel()
		}
		return 1
	})
	src := must(NewSourceOf(k, seed.Stream(1).Perm(500), nil, auto.Default().WithThreads(1)))
	if _, err := src.Dense(ctx, 0); !errors.Is(err, context.Canceled) || calls > sampleTile {
		t.Errorf("got error %v after %d values", err, calls)
	}
}

func TestBadInputIsNamed(t *testing.T) {
	gram := func(k Vector, x, y mat.Matrix) error {
		_, err := CrossGram(t.Context(), k, x, y, nil)
		return err
	}
	x := column(1, 2)
	hole := kernelFunc[[]float64](func(a, b []float64) float64 { return math.Sqrt(-math.Abs(a[0] - b[0])) })
	wantError(t, gram(Linear{}, column(1, math.Inf(1)), nil), fault.ErrInput, "row 2, column 1")
	wantError(t, gram(Polynomial{Degree: 3}, column(1, 1e200), nil), fault.ErrInput, "row 2")
	wantError(t, gram(Polynomial{Degree: 3}, column(1, 1e100), nil), fault.ErrInput, "row 2 and itself")
	wantError(t, gram(Polynomial{Degree: 3}, x, column(1e100)), fault.ErrInput, "row 1 of the second set")
	wantError(t, gram(hole, x, nil), fault.ErrInput, "NaN between rows 1 and 2")
	wantError(t, gram(Linear{}, x, testkit.Normal(1, 2, 2)), fault.ErrInput, "1 columns and the other 2")
	wantError(t, gram(nil, x, nil), fault.ErrOption, "nil")
	wantError(t, gram(Gaussian{}, x, nil), fault.ErrOption, "sigma = 0")
	wantError(t, gram(Sum[[]float64]{Linear{}, nil}, x, nil), fault.ErrOption, "nil")
	wantError(t, gram(Product[[]float64]{}, x, nil), fault.ErrOption, "empty")
	wantError(t, gram(ARD{Linear{}, []float64{1, 2}}, x, nil), fault.ErrOption, "2 length scales")
	_, err := NewSourceOf(Linear{}, [][]float64{{1}, {1, 2}}, nil, nil)
	wantError(t, err, fault.ErrInput, "row 2 has 2 columns")
	_, err = must(NewSource(Gaussian{1}, testkit.Normal(1, 60000, 2), nil, nil)).Dense(t.Context(), 512<<20)
	wantError(t, err, fault.ErrMemory, "low-rank")
}

func TestCenterIsHKH(t *testing.T) {
	const n = 7
	k, h := testkit.Normal(1, n, n), mat.NewDense(n, n, slices.Repeat([]float64{-1.0 / n}, n*n))
	for i := range n {
		h.Set(i, i, 1-1.0/n)
	}
	var want mat.Dense
	want.Product(h, k, h)
	Center(k)
	wantClose(t, "centred", k, &want, 1e-14)
}

func TestMedianBandwidth(t *testing.T) {
	rare := mat.NewDense(200000, 1, nil)
	rare.Set(77, 0, 3)
	for name, c := range map[string]struct {
		x    *mat.Dense
		want float64
	}{
		"odd":          {column(0, 1, 5), 4},
		"even":         {column(0, 1, 3, 7), 3.5},
		"mostly ties":  {column(0, 0, 0, 0, 0, 0, 0, 2), 2},
		"constant":     {column(5, 5, 5), 1},
		"one row":      {column(5), 1},
		"one rare row": {rare, 3},
	} {
		if got := must(MedianBandwidth(c.x, 1, nil)); math.Abs(got-c.want) > 1e-12 {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
	// The distance between two normal points of the plane is Rayleigh with σ² = 2.
	if got, want := must(MedianBandwidth(testkit.Normal(1, 5000, 2), 1, nil)), 2*math.Sqrt(math.Ln2); math.Abs(got-want) > 0.08 {
		t.Errorf("sampled: got %v, want about %v", got, want)
	}
}

func TestSelectNthAgreesWithSorting(t *testing.T) {
	property.Check(t, 100, func(t *rapid.T) {
		rng, distinct := seed.Stream(rapid.Uint64().Draw(t, "seed")), rapid.IntRange(1, 5000).Draw(t, "distinct")
		v := make([]float64, 1+rng.IntN(3000))
		for i := range v {
			v[i] = float64(rng.IntN(distinct))
		}
		n, sorted := rng.IntN(len(v)), slices.Sorted(slices.Values(v))
		selectNth(v, n)
		if v[n] != sorted[n] || slices.Max(v[:n+1]) != v[n] || slices.Min(v[n:]) != v[n] {
			t.Errorf("element %d is %v, want %v between the rest", n, v[n], sorted[n])
		}
	})
}

func TestChooseBandwidthFillsOnlyWhatIsUnset(t *testing.T) {
	x := mat.NewDense(2, 3, []float64{0, 0, 9, 3, 4, 9})
	for expr, want := range map[string]string{
		"gaussian + 2*rq*matern32(sigma=7)": "gaussian(sigma=5) + 2*rq(sigma=5, alpha=1)*matern32(sigma=7)",
		"laplacian":                         "laplacian(sigma=7)",
		"ard(laplacian)":                    "ard(laplacian(sigma=4), scales=[1.5, 2, 1])",
	} {
		k := must(Parse(expr))
		chosen := must(ChooseBandwidth(k, x, 0, nil))
		if got := must(Format(chosen)); got != want || !NeedsBandwidth(k) || NeedsBandwidth(chosen) {
			t.Errorf("%s became %s, want %s", expr, got, want)
		}
	}
}
