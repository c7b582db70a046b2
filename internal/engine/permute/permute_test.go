package permute

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/testkit"
)

// tally counts how often each arrangement occurs.
func tally(plan Plan, variables int) map[string]int {
	counts := map[string]int{}
	order := make([]int32, plan.rows)
	for a := range plan.Count {
		key := ""
		for v := range variables {
			plan.Fill(order, a, v)
			if plan.chosen < plan.rows {
				slices.Sort(order[:plan.chosen])
			}
			key += fmt.Sprint(order[:plan.chosen])
		}
		counts[key]++
	}
	return counts
}

func TestFewArrangementsAreEnumerated(t *testing.T) {
	for _, c := range []struct {
		plan            Plan
		variables, want int
	}{
		{Orders(6, 1, 0, 1), 1, 720}, {Orders(4, 2, 0, 1), 2, 576}, {Orders(4, 1, 23, 1), 1, 24},
		{Subsets(6, 3, 99, 1), 1, 20}, {Subsets(15, 7, 0, 1), 1, 6435}, {Subsets(100, 2, 0, 1), 1, 4950},
	} {
		if got := len(tally(c.plan, c.variables)); !c.plan.Exhaustive || got != c.want || c.plan.Permutations() != c.want {
			t.Errorf("%+v has %d distinct arrangements, want %d", c.plan, got, c.want)
		}
	}
	for _, plan := range []Plan{Orders(4, 1, 22, 1), Orders(1e6, 3, Limit, 1), Subsets(2e6, 1e6, Limit, 1)} {
		if plan.Exhaustive {
			t.Errorf("%+v is exhaustive", plan)
		}
	}
}

func TestRandomArrangementsAreUniform(t *testing.T) {
	for want, plan := range map[int]Plan{24: {Count: 24000, rows: 4, chosen: 4}, 15: {Count: 15000, rows: 6, chosen: 2}} {
		counts := tally(plan, 1)
		for key, count := range counts {
			if len(counts) != want || math.Abs(float64(count)-1000) > 130 { // four standard deviations
				t.Errorf("%s occurs %d times among %d arrangements", key, count, len(counts))
			}
		}
	}
}

func TestSeededOrderIsPinned(t *testing.T) {
	order := make([]int32, 10)
	Orders(10, 1, 99, 7).Fill(order, 1, 0)
	if got, want := fmt.Sprint(order), "[8 9 5 1 6 7 2 3 0 4]"; got != want {
		t.Errorf("got %s, want %s: every published p-value would change", got, want)
	}
}

func TestPValueCountsTies(t *testing.T) {
	if p := PValue([]float64{0.30000000000000004, 0.3, 0.2, 0.4}, 1e-12); p != 0.75 {
		t.Errorf("p = %v, want 0.75", p)
	}
}

func TestFormsMatchTheDefinition(t *testing.T) {
	const n = stripColumns + stripRows + 7
	k, values := testkit.Normal(1, n, n), testkit.Normal(2, 2, n)
	k.Add(k, mat.DenseCopyOf(k.T()))
	fill := func(w blas64.General, order []int32) {
		for v := range w.Rows {
			for i, row := range order {
				dense.Row(w, v)[i] = values.At(v, int(row))
			}
		}
	}
	plan := Orders(n, 1, 6, 3)
	got, err := Forms{
		Block: func(dst blas64.General, i, j int) {
			dense.Copy(dst, dense.Slice(k.RawMatrix(), i, i+dst.Rows, j, j+dst.Cols))
		},
		Vectors: 2, Fill: fill, Backend: auto.Default().WithThreads(3), Budget: memory.NewBudget(200<<10, 0),
	}.Evaluate(t.Context(), plan)
	if err != nil {
		t.Fatal(err)
	}
	order, w := make([]int32, n), mat.NewDense(2, n, nil)
	for a := range plan.Count {
		plan.Fill(order, a, 0)
		fill(w.RawMatrix(), order)
		if want := mat.Inner(w.RowView(0), k, w.RowView(0)) + mat.Inner(w.RowView(1), k, w.RowView(1)); math.Abs(got[a]-want) > 1e-8 {
			t.Errorf("arrangement %d: got %v, want %v", a, got[a], want)
		}
	}
}
