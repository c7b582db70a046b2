package clustering_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/clustering"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/testkit"
)

// A shape draws a row of the given cluster.
type shape func(rng *rand.Rand, cluster float64) []float64

func (s shape) draw(n, k int) (*mat.Dense, []int) {
	rng, rows, truth := seed.Stream(1), make([][]float64, n), make([]int, n)
	for i := range rows {
		truth[i] = rng.IntN(k)
		rows[i] = s(rng, float64(truth[i]))
	}
	return testkit.Matrix(rows), truth
}

func polar(rng *rand.Rand, radius, angle, noise float64) []float64 {
	return []float64{radius*math.Cos(angle) + noise*rng.NormFloat64(), radius*math.Sin(angle) + noise*rng.NormFloat64()}
}

func rings(rng *rand.Rand, c float64) []float64 { return polar(rng, c+1, 2*math.Pi*rng.Float64(), 0.1) }

func spirals(rng *rand.Rand, c float64) []float64 {
	turn := 3 * math.Pi * math.Sqrt(0.03+0.97*rng.Float64())
	return polar(rng, turn, turn+math.Pi*c, 0.25)
}

func clumps(rng *rand.Rand, c float64) []float64 { return polar(rng, 5, 2*math.Pi*c/5, 1) }

func amongNoise(rng *rand.Rand, c float64) []float64 {
	return append(rings(rng, c), rng.NormFloat64(), rng.ExpFloat64(), rng.Float64(), float64(rng.IntN(2)))
}

func fit(t *testing.T, x mat.Matrix, o *clustering.Options) (*clustering.Model, []int) {
	t.Helper()
	m, err := clustering.Fit(t.Context(), x, o)
	if err != nil {
		t.Fatal(err)
	}
	labels, err := m.Classify(t.Context(), x)
	if err != nil {
		t.Fatal(err)
	}
	return m, labels
}

// agreement is the share of pairs of rows that two clusterings treat alike.
func agreement(a, b []int) float64 {
	var alike float64
	for i := range a {
		for j := range i {
			if (a[i] == a[j]) == (b[i] == b[j]) {
				alike++
			}
		}
	}
	return alike / float64(len(a)*(len(a)-1)/2)
}

func TestShapesNeedNoSetting(t *testing.T) {
	for name, c := range map[string]struct {
		shape shape
		n, k  int
	}{
		"rings": {rings, 900, 3}, "many rows": {rings, 12000, 3}, "spirals": {spirals, 700, 2},
		"clumps": {clumps, 800, 5}, "among noise": {amongNoise, 900, 2},
	} {
		x, truth := c.shape.draw(c.n, c.k)
		for _, asked := range []int{0, c.k} {
			m, labels := fit(t, x, &clustering.Options{Clusters: asked})
			if k, a := m.Summary().Clusters, agreement(labels[:700], truth[:700]); k != c.k || a < 0.98 {
				t.Errorf("%s, asked for %d: %d clusters with an agreement of %.3f", name, asked, k, a)
			}
		}
	}
}

func TestOneCloudHasNoClusters(t *testing.T) {
	for name, s := range map[string]shape{
		"independent": func(rng *rand.Rand, _ float64) []float64 { return []float64{rng.Float64(), float64(rng.IntN(3))} },
		"correlated": func(rng *rand.Rand, _ float64) []float64 {
			z := rng.NormFloat64()
			return []float64{z, z + rng.NormFloat64(), math.Exp(z + rng.NormFloat64())}
		},
		"line":     func(rng *rand.Rand, _ float64) []float64 { return polar(rng, rng.Float64(), 1, 0.003) },
		"constant": func(*rand.Rand, float64) []float64 { return []float64{1, 2} },
	} {
		x, _ := s.draw(800, 1)
		if m, _ := fit(t, x, nil); m.Summary().Clusters != 1 {
			t.Errorf("%s: %d clusters", name, m.Summary().Clusters)
		}
	}
}

func TestAsManyClustersAsAsked(t *testing.T) {
	for _, c := range [][2]int{{2, 2}, {5, 4}, {12, 12}, {40, 17}, {300, 40}} {
		_, labels := fit(t, testkit.Normal(2, c[0], 3), &clustering.Options{Clusters: c[1]})
		if got := len(slices.Compact(slices.Sorted(slices.Values(labels)))); got != c[1] {
			t.Errorf("%d rows are in %d clusters, want %d", c[0], got, c[1])
		}
	}
	if _, err := clustering.Fit(t.Context(), testkit.Normal(2, 3, 3), &clustering.Options{Clusters: 4}); !errors.Is(err, fault.ErrOption) {
		t.Errorf("4 clusters of 3 rows: %v", err)
	}
}

func TestUnlikeFindsTheOtherClustering(t *testing.T) {
	// Either pair of columns has two clusters of its own.
	x, corners := shape(func(rng *rand.Rand, c float64) []float64 {
		return append(polar(rng, 12*math.Mod(c, 2), 1, 1), polar(rng, 7*math.Floor(c/2), 1, 1)...)
	}).draw(600, 4)
	var views [2][]int
	for _, c := range corners {
		views[0], views[1] = append(views[0], c%2), append(views[1], c/2)
	}
	for given := range views {
		for _, k := range []int{0, 2} {
			_, labels := fit(t, x, &clustering.Options{Clusters: k, Unlike: views[given]})
			if a := agreement(labels, views[1-given]); a < 0.98 {
				t.Errorf("unlike view %d, asked for %d: the agreement with the other is %.3f", given, k, a)
			}
		}
	}
}
