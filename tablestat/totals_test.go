package tablestat

import (
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
)

// totalled returns a table whose first row sums up the others, and the table without it.
func totalled(gaps bool) (with, without *dataset.Table) {
	const n = 60
	rng, columns := seed.Stream(1), []dataset.Column{{Name: "a"}, {Name: "b"}, {Name: "c"}}
	for j := range columns {
		values := make([]float64, 1+n)
		for row := 1; row <= n; row++ {
			if values[row] = float64(1 + rng.IntN(99)); gaps && j == 0 && row%6 == 0 {
				values[row] = math.NaN()
			} else {
				values[0] += values[row]
			}
		}
		columns[j].Numbers = values
	}
	with = must(dataset.New(columns...))
	return with, with.Rows(dense.Span(1, 1+n))
}

func TestARowOfTotalsChangesNoResult(t *testing.T) {
	t.Run("blanks", func(t *testing.T) {
		with, without := totalled(true)
		got, want := must(Independence(t.Context(), with, groups("a", "b"), nil)), must(Independence(t.Context(), without, groups("a", "b"), nil))
		if got.PValue != want.PValue || got.Rows != 50 {
			t.Errorf("p = %v on %d rows, want %v on 50", got.PValue, got.Rows, want.PValue)
		}
	})
	with, without := totalled(false)
	t.Run("selection", func(t *testing.T) {
		ranking := func(table *dataset.Table) []RankedColumn {
			return must(Select(t.Context(), table, must(table.Target("c", dataset.Regress)), 2, nil)).Ranking
		}
		if got, want := ranking(with), ranking(without); !reflect.DeepEqual(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
	t.Run("samples", func(t *testing.T) {
		statistic := func(table *dataset.Table) float64 {
			by := &dataset.Target{Name: "side", Task: dataset.Classify, Classes: []string{"left", "right"}}
			for row := range table.Len() {
				by.Labels = append(by.Labels, (table.Len()-row)%2)
			}
			sided := must(dataset.New(append(table.Columns(), dataset.Column{Name: by.Name, Texts: dense.Pick(by.Classes, by.Labels)})...))
			return must(CompareBy(t.Context(), sided, by, nil)).Batches[0].Statistic
		}
		if got, want := statistic(with), statistic(without); got != want {
			t.Errorf("MMD² is %v, want %v", got, want)
		}
	})
	t.Run("pairs", func(t *testing.T) {
		var notes string
		must(Pairs(t.Context(), with, noting(&notes)))
		if !strings.Contains(notes, "row of totals") || strings.Contains(notes, "both columns have a value") {
			t.Errorf("the notes of a table without blanks are:\n%s", notes)
		}
	})
}
