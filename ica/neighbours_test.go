package ica_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/ica"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/testkit"
)

// smoothed returns Gaussian sources, each the sum of white noise at a row and at the
// rows that its own function lists.
func smoothed(n int, around ...func(row int) []int) *mat.Dense {
	noise, sources := testkit.Normal(5, n, len(around)), mat.NewDense(n, len(around), nil)
	sources.Apply(func(row, source int, _ float64) float64 {
		sum := noise.At(row, source)
		for _, other := range around[source](row) {
			sum += noise.At(other%n, source)
		}
		return sum
	}, sources)
	return sources
}

func TestNeighboursSeparateGaussianSources(t *testing.T) {
	const side, n = 40, 40 * 40
	alone := func(int) []int { return nil }
	// Neither source has any correlation along the rows' order.
	image := smoothed(n, alone, func(row int) []int { return []int{row + side} })

	partners := seed.Stream(1).Perm(n - 100) // the last rows have no edge
	partner, edges := map[int][]int{}, [][2]int{}
	for pair := range slices.Chunk(partners, 2) {
		partner[pair[0]], edges = pair[1:], append(edges, [2]int(pair))
	}
	graph := smoothed(n, alone, func(row int) []int { return partner[row] })
	for i := range n { // equal variances, so that the margin is Gaussian
		if partner[i] != nil {
			graph.Set(i, 1, graph.At(i, 1)/math.Sqrt2)
		}
	}
	for name, c := range map[string]struct {
		sources *mat.Dense
		options ica.Options
	}{"grid": {image, ica.Options{Grid: ica.Grid{Height: side, Width: side}}}, "edges": {graph,
		ica.Options{Edges: edges}}} {
		x, mixing := mix(3, c.sources)
		m := fit(t, x, &c.options)
		with, without := amari(m, mixing), amari(fit(t, x, &ica.Options{Lags: 1}), mixing)
		if with > 0.06 || without < 2*with || m.Summary().Structure != name {
			t.Errorf("%s: the Amari error is %.3f, and %.3f as a sequence", name, with, without)
		}
	}
}

func TestStructuresAreChecked(t *testing.T) {
	for want, o := range map[string]ica.Options{
		"but there are 12 rows": {Grid: ica.Grid{Height: 3, Width: 5}},
		"sides of at least 2":   {Grid: ica.Grid{Height: 12}},
		"half a side":           {Grid: ica.Grid{Height: 3, Width: 4}, Lags: 2},
		"edge 2":                {Edges: [][2]int{{0, 1}, {3, 12}}},
		"is empty":              {Edges: [][2]int{}},
		"leave out":             {Edges: [][2]int{{0, 1}}, Lags: 1},
	} {
		if _, err := ica.Fit(t.Context(), testkit.Normal(1, 12, 2), &o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
