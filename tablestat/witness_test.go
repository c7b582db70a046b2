package tablestat_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/kernelmat"
	"github.com/kernelnet/kernelnet/tablestat"
)

func TestWitnessAtNewPoints(t *testing.T) {
	of := func(values ...float64) *dataset.Table {
		table, err := dataset.New(dataset.Column{Name: "x", Numbers: values})
		if err != nil {
			t.Fatal(err)
		}
		return table
	}
	compare := func(first, second *dataset.Table, o tablestat.Options) *tablestat.Comparison {
		all, err := tablestat.Compare(t.Context(), []tablestat.Sample{{Name: "a", Table: first}, {Name: "b", Table: second}},
			&o)
		if err != nil {
			t.Fatal(err)
		}
		return all.Batches[0]
	}
	k := func(a, b float64) float64 { return math.Exp(-(a - b) * (a - b) / 2) }
	got := compare(of(0, 1), of(3, 5), tablestat.Options{Kernel: kernelmat.Gaussian{Sigma: 1}, NoScale: true,
		At: of(2.5, 1e3)})
	if want := (k(0, 2.5) + k(1, 2.5) - k(3, 2.5) - k(5, 2.5)) / 2; !floats.EqualApprox(got.WitnessAt, []float64{want, 0},
		1e-12) {
		t.Errorf("got %v, want %v and 0", got.WitnessAt, want)
	}

	// Under the default encoding, a sample's own rows get the values that the test lists.
	first := of(0, 1, math.NaN())
	got = compare(first, of(3, 5, 40, 6), tablestat.Options{At: first})
	var listed []float64
	for _, row := range got.Witness[:3] {
		listed = append(listed, row.Value)
	}
	if slices.Sort(listed); !floats.EqualApprox(slices.Sorted(slices.Values(got.WitnessAt)), listed, 1e-12) {
		t.Errorf("got %v, want %v", got.WitnessAt, listed)
	}
}
