package report

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/seed"
)

func TestLeaksAreNamed(t *testing.T) {
	for _, c := range []struct {
		about string
		task  dataset.Task
		cell  func(y, noise float64) any
		leaks bool
	}{
		{"a copy", dataset.Regress, func(y, _ float64) any { return y }, true},
		{"a falling function", dataset.Regress, func(y, _ float64) any { return math.Exp(-y) }, true},
		{"bands", dataset.Regress, func(y, _ float64) any { return fmt.Sprint("band ", math.Floor(y)) }, true},
		{"a good predictor", dataset.Regress, func(y, noise float64) any { return y + 0.1*noise }, false},
		{"an ID", dataset.Regress, func(_, noise float64) any { return fmt.Sprint("r", noise) }, false},
		{"other words", dataset.Classify, func(y, _ float64) any { return y > 0 }, true},
		{"finer codes", dataset.Classify, func(y, _ float64) any { return math.Mod(math.Floor(y+10)*7, 11) }, true},
		{"an amount that only one class has", dataset.Classify, func(y, noise float64) any {
			return map[bool]any{true: noise, false: ""}[y > 0]
		}, true},
		{"a good predictor", dataset.Classify, func(y, noise float64) any { return y + 0.1*noise }, false},
		{"a constant", dataset.Classify, func(_, _ float64) any { return 1 }, false},
	} {
		rng, records := seed.Stream(1), [][]string{}
		for range 300 {
			y := rng.NormFloat64()
			label := map[dataset.Task]any{dataset.Regress: y, dataset.Classify: map[bool]string{true: "up", false: "down"}[y > 0]}[c.task]
			records = append(records, []string{fmt.Sprint(c.cell(y, rng.NormFloat64())), fmt.Sprint(rng.Float64()), fmt.Sprint(label)})
		}
		table, err := dataset.FromRecords([]string{"suspect", "other", "y"}, records)
		if err != nil {
			t.Fatal(err)
		}
		target, err := table.Target("y", c.task)
		if err != nil {
			t.Fatal(err)
		}
		var page Page
		page.findLeaks(kernelnet.Summary{Columns: []string{"suspect", "other"}}, table, target)
		if said := strings.Join(page.Warnings, ""); strings.Contains(said, `from "suspect" alone`) != c.leaks || page.Leaks != c.leaks {
			t.Errorf("%s: the warnings are %q", c.about, said)
		}
	}
}
