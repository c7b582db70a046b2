package dataset

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
)

// recurring returns a table whose equal texts are one string, as a reader's are. An odd one has cells that the other lacks.
func recurring(n int, odd bool) *Table {
	rng := rand.New(rand.NewPCG(1, uint64(n)))
	trees, days, people := []string{"oak", "elm", "", "ash"}, []string{""}, []string{}
	for i := range 5000 {
		days, people = append(days, dayOf(i%700).Format(time.DateOnly)), append(people, fmt.Sprint("p", i%600))
	}
	masses := []float64{1, 2.5, -3, 0}
	if odd {
		trees, people, masses = append(trees, "OAK", "fir"), append(people, "nobody"), append(masses, math.NaN(), 1e6)
	}
	columns := []Column{{Name: "mass"}, {Name: "tree"}, {Name: "day"}, {Name: "person"}, {Name: "size"}}
	for range n {
		columns[0].Numbers = append(columns[0].Numbers, masses[rng.IntN(len(masses))])
		for j, texts := range [][]string{trees, days, people} {
			columns[j+1].Texts = append(columns[j+1].Texts, texts[rng.IntN(len(texts))])
		}
		columns[4].Numbers = append(columns[4].Numbers, float64(rng.IntN(20)))
	}
	return must(New(columns...))
}

func TestATableEncodesAsItsRecordsDo(t *testing.T) {
	e := must(NewEncoder(recurring(4000, false), &EncoderOptions{EveryColumn: true, Categorical: []string{"size"}}))
	table := recurring(60_000, true)
	columns, storage := table.Columns(), slices.Repeat([]float64{7}, table.Len()*e.Width())
	var together, singly Warnings
	x, row := must(e.EncodeIn(&storage, table, 3, &together)).(*mat.Dense), make([]float64, e.Width())
	record := map[string]string{}
	for i := range table.Len() {
		for _, c := range columns {
			record[c.Name] = c.Text(i)
		}
		if err := e.EncodeRecord(row, record, &singly); err != nil || !slices.Equal(x.RawRowView(i), row) {
			t.Fatalf("row %d is %v, and its record %v, %v", i, x.RawRowView(i), row, err)
		}
	}
	if got, want := together.Notes(), singly.Notes(); len(want) < 4 || !slices.Equal(got, want) {
		t.Errorf("the notes are %q, and those of the records %q", got, want)
	}
	columns[2].Texts[41_000], columns[2].Texts[45_000], columns[0].Numbers[50_000] = "soon", "soon", math.Inf(1)
	_, err := e.EncodeIn(&storage, table, 3, nil)
	expectError(t, err, fault.ErrInput, "row 41001")
}

func TestTextsEncodeAlikeOnSeveralThreads(t *testing.T) {
	e := must(NewEncoder(recurring(500, false), &EncoderOptions{EveryColumn: true, Text: []string{"person"}, Categorical: []string{"size"}}))
	table := recurring(3000, true)
	var together, singly Warnings
	x, columns := must(e.EncodeIn(nil, table, 3, &together)).(*sparse.Matrix), table.Columns()
	for i := range table.Len() {
		record := map[string]any{}
		for _, c := range columns {
			record[c.Name] = c.Text(i)
		}
		got, want := x.Row(i), must(e.EncodeSparseValues(record, &singly)).(*sparse.Matrix).Row(0)
		if !slices.Equal(got.Index, want.Index) || !slices.Equal(got.Value, want.Value) {
			t.Fatalf("row %d is %v, and its record %v", i, got, want)
		}
	}
	if got, want := together.Notes(), singly.Notes(); len(want) < 3 || !slices.Equal(got, want) {
		t.Errorf("the notes are %q, and those of the records %q", got, want)
	}
}
