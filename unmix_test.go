package kernelnet_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
)

func TestICAIsSavedWithItsMetadata(t *testing.T) {
	const n = 400
	rng := rand.New(rand.NewPCG(1, 2))
	var source, left, right []float64
	for range n {
		a, b := rng.Float64(), rng.Float64()
		source, left, right = append(source, a), append(left, a+b/2), append(right, a/3+b)
	}
	table := must(dataset.New(dataset.Column{Name: "left", Numbers: left}, dataset.Column{Name: "right", Numbers: right},
		dataset.Column{Name: "room", Texts: slices.Repeat([]string{"hall", "study"}, n/2)}))
	m := reloaded(t, must(kernelnet.ICA(t.Context(), table, nil)).WithMetadata(map[string]string{"take": "2"}))
	if s := m.Summary(); !slices.Equal(s.Columns, []string{"left", "right"}) || m.Metadata()["take"] != "2" {
		t.Errorf("the inputs are %v, and the metadata %v", s.Columns, m.Metadata())
	}
	found := must(m.Transform(t.Context(), table, nil))
	likeness := func(c int) float64 { return math.Abs(stat.Correlation(source, mat.Col(nil, c, found), nil)) }
	if best := max(likeness(0), likeness(1)); best < 0.99 {
		t.Errorf("the nearest source has a correlation of %v with a true one", best)
	}
}
