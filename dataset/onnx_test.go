package dataset

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/onnx"
	"github.com/kernelnet/kernelnet/internal/testkit/onnxrun"
)

// checkGraph learns a column, and compares its graph with Encode, bit for bit. The graph is given
// the numbers for the cells, if there are any.
func checkGraph(t *testing.T, runtime *onnxrun.Runtime, r Reading, o EncoderOptions, name string, training, cells []string, numbers []float64) {
	t.Helper()
	table := func(cells []string) *Table {
		table, err := r.FromRecords([]string{name}, slices.Collect(slices.Chunk(cells, 1)))
		if err != nil {
			t.Fatal(err)
		}
		return table
	}
	e, err := NewEncoder(table(training), &o)
	if err != nil {
		t.Fatal(err)
	}
	want, err := e.Concealed().Encode(table(cells), nil)
	if err != nil {
		t.Fatal(err)
	}
	in, given := onnx.Input(name, onnx.String), any(cells)
	if numbers != nil {
		in, given = onnx.Input(name, onnx.Double), numbers
	}
	encoded, err := e.ONNX([]onnx.Value{in}, func(x onnx.Value) onnx.Value { return x })
	if err != nil {
		t.Fatal(err)
	}
	data, err := (&onnx.Model{Inputs: []onnx.Value{in}, Outputs: []onnx.Output{{Name: "y", Value: encoded}}}).Marshal()
	if err != nil {
		t.Fatal(err)
	}
	got, err := runtime.Run(data, map[string]any{name: given})
	if err != nil {
		t.Fatal(err)
	}
	for i, row := range dense.Split(dense.Of(len(cells), e.Width(), got["y"].Numbers)) {
		if !slices.Equal(row, want.RawRowView(i)) {
			t.Errorf("%s: %q became %v, want %v", name, cells[i], row, want.RawRowView(i))
		}
	}
}

func TestONNXFindsCategoriesAsEncodeDoes(t *testing.T) {
	runtime := onnxrun.Start(t)
	words := []string{"Oak", "silver  birch", "Érable", "ΔΡΥΣ", "𠮷田", "🌳", "St. John", "etc.", "7", "007", "12", "true", "NA", "mW", "MW", "a\x00b", "1.5", "-20.05"}
	cells := slices.Concat(words, usualSpellings, strings.Split("oak|OAK.| Oak\t|Ｏａｋ|Oaks|Oa|Silver Birch|silverbirch|érable|ÉRABLE|Erable|δρυς|𠮷|"+
		"st. john|etc|ETC..|7.0|+12|012|12.00|13|TRUE|mw| MW |None|  | N/A |unknown|-9|-9.0|\ue000|\U0010ffff|a|Yes|n|0|1.0|False|"+
		"1.50| 1.500 |1.05|15|150|-20.050|-20.5|-2.05|1.1|1.10|1.100|0.50|0.0|10.0|100.|v1.50", "|"))
	many := slices.Clone(words)
	for i := range 40 {
		many = append(many, fmt.Sprint("P", 100+i))
	}
	r := Reading{Missing: []string{"unknown", "-9"}, NotMissing: []string{"NA"}}
	for name, levels := range map[string][]string{
		"few": words[:4], "digests": words, "codes": many, "answers": {"yes", "no"}, "numbers": {"1", "7", "12", "Oak", "true", "NA"}, "one": {"Oak"},
		"fractions": {"1.5", "-20.05", "1.1", "1.10", "0.5", "0", "10", "v1.5"},
	} {
		o := EncoderOptions{Categorical: []string{name}, EveryColumn: true}
		checkGraph(t, runtime, r, o, name, slices.Repeat(levels, 3), cells, nil)
		checkGraph(t, runtime, r, o, name, append(slices.Repeat(levels, 3), ""), cells, nil)
	}
	doses := strings.Fields("0.5 .5 5e-1 +.50 -.5 5E-01 0.00001 1e-05 1e1 10 1e999 .e1 e5 -0.0 0e0 none")
	for _, levels := range [][]string{{"0.5", "0.00001", "10", "0", "none"}, {".5", "1e-05", "none"}} {
		checkGraph(t, runtime, r, EncoderOptions{Categorical: []string{"dose"}, EveryColumn: true}, "dose", slices.Repeat(levels, 3), doses, nil)
	}
}

func TestONNXScalesNumbersAsEncodeDoes(t *testing.T) {
	runtime, r := onnxrun.Start(t), Reading{Missing: []string{"-99"}}
	for _, training := range [][]string{{"1", "2.5", "7", ""}, {"-1.00000001", "1.00000001"}, {"3", "3", ""}} {
		checkGraph(t, runtime, r, EncoderOptions{EveryColumn: true, Numeric: []string{"x"}}, "x", training,
			[]string{"2.5", "", "-99", "1e9"}, []float64{2.5, math.NaN(), -99, 1e9})
	}
}

func TestONNXSplitsDatesAsEncodeDoes(t *testing.T) {
	runtime := onnxrun.Start(t)
	for _, place := range []string{"UTC", "America/New_York", "Europe/London", "Asia/Kolkata"} {
		zone, err := time.LoadLocation(place)
		if err != nil {
			t.Fatal(err)
		}
		training, cells, seconds := []string{""}, []string{""}, []float64{math.NaN()}
		for i := range int64(200) {
			training = append(training, time.Unix(1.6e9+i*500_003, 0).In(zone).Format(time.RFC3339))
		}
		add := func(at time.Time) {
			cells, seconds = append(cells, at.In(zone).Format(time.RFC3339)), append(seconds, float64(at.Unix()))
		}
		for _, year := range []int{1950, 1969, 2000, 2023, 2024, 2100} {
			for day := range 367 {
				add(time.Date(year, 1, day, day%24, 0, 0, 0, time.UTC))
			}
		}
		change := time.Date(2024, 3, 10, 7, 0, 0, 0, time.UTC) // to New York's summer time
		add(change.Add(-time.Second))
		add(change)
		add(time.Date(2199, 12, 31, 0, 0, 0, 0, time.UTC))
		checkGraph(t, runtime, Reading{Missing: cells[len(cells)-1:]}, EncoderOptions{EveryColumn: true}, place, training, cells, seconds)
	}
}
