package repeats

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
)

// build returns n rows and their labels.
func build(n int, row func(i int) (inputs []float64, label int)) (blas64.General, []int) {
	rows, labels := make([][]float64, n), make([]int, n)
	for i := range rows {
		rows[i], labels[i] = row(i)
	}
	return dense.Stack(rows), labels
}

// draw is a number that depends on its arguments alone.
func draw(i, column int) float64 { return seed.Uniform(uint64(column), i) }

func coin(i int) int { return int(2 * draw(i, 99)) }

func oneHot(level, levels int) []float64 {
	v := make([]float64, levels)
	v[level] = 1
	return v
}

func TestCopiesAreJoined(t *testing.T) {
	for name, c := range map[string]struct {
		columns, levels int
		source          func(i int) int
	}{
		"each row twice":        {5, 1 << 30, func(i int) int { return i % 300 }},
		"one column":            {1, 1 << 30, func(i int) int { return i % 300 }},
		"one row oversampled":   {2, 1 << 30, func(i int) int { return min(i, 400) }},
		"pasted thirty times":   {2, 1 << 30, func(i int) int { return i % 20 }},
		"many discrete columns": {30, 2, func(i int) int { return i % 200 }},
	} {
		x, labels := build(600, func(i int) (row []float64, label int) {
			for column := range c.columns {
				row = append(row, math.Floor(float64(c.levels)*draw(c.source(i), column)))
			}
			return row, coin(c.source(i))
		})
		want := make([]int, x.Rows)
		for i := range want {
			want[i] = c.source(i)
		}
		if !slices.Equal(InMatrix(x, labels), want) || !slices.Equal(InSamples(dense.Split(x), []int(nil)), want) {
			t.Errorf("%s: got %v", name, InMatrix(x, labels))
		}
	}
	words := []string{"a", "b", "a", "c", "d", "b"}
	if got := InSamples(words, []float64{1, 2, 1, 3, 4, 2}); !slices.Equal(got, []int{0, 1, 0, 3, 4, 1}) {
		t.Errorf("strings: got %v", got)
	}
	zeros := dense.Of(3, 1, []float64{0, math.Copysign(0, -1), 1})
	if got := InMatrix(zeros, []int(nil)); !slices.Equal(got, []int{0, 0, 2}) {
		t.Errorf("the two zeros: got %v", got)
	}
}

func TestIndependentDrawsAreNotJoined(t *testing.T) {
	for name, row := range map[string]func(i int) ([]float64, int){
		"no equal rows": func(i int) ([]float64, int) { return []float64{draw(i, 0), draw(i, 1)}, coin(i) },
		"exclusive or":  func(i int) ([]float64, int) { return []float64{float64(i % 2), float64(i / 2 % 2)}, (i + i/2) % 2 },
		"a grid seen twice, with a target for each cell": func(i int) ([]float64, int) {
			return []float64{float64(i % 25), float64(i / 25 % 20)}, i % 500
		},
		"two categories, one-hot": func(i int) ([]float64, int) {
			return append(oneHot(i%10, 10), oneHot(i/10%10, 10)...), i % 100 % 3
		},
		"columns that say the same": func(i int) ([]float64, int) {
			return slices.Repeat([]float64{float64(i % 10)}, 8), i % 2
		},
		"round counts, written out": func(i int) ([]float64, int) {
			return []float64{float64(i / 50 % 4), float64(i / 200)}, min(1, i%50/10/(1+i/50%3))
		},
		"one column of levels": func(i int) ([]float64, int) { return []float64{float64(i % 100)}, i % 2 },
		"replicates, half of which agree": func(i int) ([]float64, int) {
			return []float64{draw(i/2, 0), draw(i/2, 1), draw(i/2, 2)}, coin(i)
		},
	} {
		if got := InMatrix(build(1000, row)); got != nil {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestOneDisputeSpoilsOnlyItsOwnRows(t *testing.T) {
	x, labels := build(200, func(i int) ([]float64, int) { return []float64{draw(i/2, 0), draw(i/2, 1)}, coin(i / 2) })
	labels[1] = 1 - labels[0]
	if got := InMatrix(x, labels); got[1] != 1 || got[3] != 2 || got[199] != 198 {
		t.Errorf("got %v", got)
	}
}

// Equal rows within one paste are independent draws here, and stay apart.
func TestPastesOfADiscreteTableAreJoined(t *testing.T) {
	const n = 200
	x, labels := build(21*n, func(i int) ([]float64, int) {
		return []float64{math.Floor(5 * draw(i%n, 0)), math.Floor(4 * draw(i%n, 1))}, coin(i % n)
	})
	got := InMatrix(x, labels)
	if want := slices.Repeat(dense.Span(0, n), 21); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestAmountsThatRecurAreCopies(t *testing.T) {
	source := func(i int) int { return int(100 * draw(i, 7)) } // about 50 times each
	x, y := build(5000, func(i int) ([]float64, int) {
		return []float64{draw(source(i), 0), draw(source(i), 1), draw(source(i), 2)}, source(i)
	})
	if got := slices.Compact(slices.Sorted(slices.Values(InMatrix(x, y)))); len(got) != 100 {
		t.Errorf("%d distinct rows, want 100", len(got))
	}
}

func TestOnlyCountsAreWrittenOut(t *testing.T) {
	for name, c := range map[string]struct {
		rows, cases int // no cases where the weights are not counts
		row         func(i int) (cell, label int, weight float64)
	}{
		"two by two":  {4, 10, func(i int) (int, int, float64) { return i / 2, i % 2, float64(i + 1) }},
		"ratings":     {50, 150, func(i int) (int, int, float64) { return i / 5, i % 5, float64(1 + i%5) }},
		"rare events": {400, 980, func(i int) (int, int, float64) { return i % 380, i / 380, float64(2 + i/380*9) }},
		"millions":    {20, 1000, func(i int) (int, int, float64) { return i / 2, i % 2, float64(1e3 + i%2*1e6) }},
		"shares":      {4, 1000, func(i int) (int, int, float64) { return i / 2, i % 2, 0.125 + float64(i%2)/4 }},
		"a survey":    {900, 0, func(i int) (int, int, float64) { return int(400 * draw(i, 0)), coin(i), float64(1000 + i) }},
		"of amounts":  {900, 0, func(i int) (int, int, float64) { return i / 9, i, float64(1000 + i) }},
		"one dispute": {900, 0, func(i int) (int, int, float64) { return max(i, 1), i % 2, float64(1000 + i) }},
	} {
		cells, labels, weights := make([]int, c.rows), make([]int, c.rows), make([]float64, c.rows)
		for i := range cells {
			cells[i], labels[i], weights[i] = c.row(i)
		}
		var rows []int
		var shares []float64
		if Counted(1, func(row, _ int) uint64 { return uint64(cells[row]) }, labels, weights) != nil {
			rows, shares = WriteOut(labels, weights, 1000)
		}
		totals := make([]float64, c.rows)
		for i, row := range rows {
			totals[row] += shares[i]
		}
		if len(rows) != c.cases || c.cases > 0 && !floats.EqualApprox(totals, weights, 1e-9) {
			t.Errorf("%s: %d cases, want %d, with the weights %v", name, len(rows), c.cases, totals)
		}
	}
}

func BenchmarkMillionRows(b *testing.B) {
	x, labels := dense.New(1_000_000, 20), make([]int, 1_000_000)
	for i := range x.Data {
		x.Data[i] = draw(i%(900_000*20), 0)
	}
	for b.Loop() {
		InMatrix(x, labels)
	}
}
