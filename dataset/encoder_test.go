package dataset

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/testkit"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// tableOf reads a header and rows, separated by semicolons.
func tableOf(text string) *Table {
	var records [][]string
	for row := range strings.SplitSeq(text, ";") {
		records = append(records, strings.Split(row, ","))
	}
	return must(FromRecords(records[0], records[1:]))
}

// generated returns a table of n rows, each the format applied to its number.
func generated(header, format string, n int) *Table {
	for i := range n {
		header += ";" + fmt.Sprintf(format, i+1, i%2)
	}
	return tableOf(header)
}

func expectError(t *testing.T, err, kind error, want string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want %v with %q", err, kind, want)
	}
}

func expectEncoding(t *testing.T, e *Encoder, table *Table, warnings *Warnings, want ...float64) {
	t.Helper()
	if got := must(e.Encode(table, warnings)).RawMatrix().Data; !floats.EqualApprox(got, want, 1e-14) {
		t.Errorf("got %v, want %v", got, want)
	}
}

const trees = "mass,tree,flat,y;1,oak,5,a;3,elm,5,b;NA,oak,5,a;2,oak,5,b"

func TestEncoderMatchesByNameAndFills(t *testing.T) {
	e := must(NewEncoder(tableOf(trees), &EncoderOptions{Label: "y"}))
	if !slices.Equal(e.Names(), []string{"mass", "tree=elm", "tree=oak", "flat"}) || !slices.Equal(e.Sources(), []int{0, 1, 1, 2}) {
		t.Errorf("got %q from %v", e.Names(), e.Sources())
	}
	if notes := strings.Join(e.Notes(), "\n"); !strings.Contains(notes, "filled 1 missing cell") {
		t.Errorf("the notes are %q", notes)
	}
	var warnings Warnings
	z := 2 / math.Sqrt(2.0/3)
	expectEncoding(t, e, tableOf("flat,id,Tree,mass;9,x,elm,4;5,y,ash,?"), &warnings, z, 1, 0, 0, 0, 0.25, 0.75, 0)
	if notes := warnings.Notes(); len(notes) != 2 || !strings.Contains(notes[1], `"ash"`) {
		t.Errorf("the warnings are %q", notes)
	}
	row := []float64{9, 9, 9, 9}
	must(0, e.EncodeRecord(row, map[string]string{"mass": " 4 ", "tree": "elm", "flat": "", "extra": "x"}, nil))
	if !floats.EqualApprox(row, []float64{z, 1, 0, 0}, 1e-14) {
		t.Errorf("the record became %v", row)
	}
	_, err := e.Encode(tableOf("tree,flat;oak,1"), nil)
	expectError(t, err, fault.ErrInput, `lacks 1 column that the model needs: "mass"`)
	_, err = e.Encode(tableOf("mass,tree,flat;1,oak,1;heavy,oak,1"), nil)
	expectError(t, err, fault.ErrInput, `row 2, column "mass": "heavy"`)
	_, err = e.Encode(tableOf("mass,tree,flat;1,oak,Inf"), nil)
	expectError(t, err, fault.ErrInput, `row 1, column "flat": +Inf`)
	expectError(t, e.EncodeRecord(row, map[string]string{"mass": "1"}, nil), fault.ErrInput, `lacks column "tree"`)
}

func TestEncoderLearnsFromItsRowsAlone(t *testing.T) {
	all := tableOf("v;100;1;3;oops")
	e := must(NewEncoder(all.Rows([]int{3, 2, 1}).Rows([]int{1, 2}), nil))
	expectEncoding(t, e, all.Rows([]int{0}), nil, 98)
	_, err := e.Encode(all.Rows([]int{3}), nil)
	expectError(t, err, fault.ErrInput, "row 4")
	expectEncoding(t, must(NewEncoder(tableOf("v,c;1,7;3,7"), &EncoderOptions{NoScale: true})), tableOf("v,c;,8;5,"), nil, 2, 7, 5, 7)
}

func TestStandardisingAtAnyScale(t *testing.T) {
	x := testkit.Normal(1, 300, 3)
	x.Apply(func(_, j int, v float64) float64 { return [...]float64{1.7e9 + v, 1e-200 * v, 1e140 * v}[j] }, x)
	table := must(FromMatrix(x, nil))
	z := must(must(NewEncoder(table, nil)).Encode(table, nil))
	for j := range 3 {
		if mean, sd := stat.PopMeanStdDev(mat.Col(nil, j, z), nil); math.Abs(mean) > 1e-6 || math.Abs(sd-1) > 1e-12 {
			t.Errorf("column %d has mean %v and deviation %v", j, mean, sd)
		}
	}
	rounded := tableOf("v;0.3;0.30000000000000004")
	expectEncoding(t, must(NewEncoder(rounded, nil)), rounded, nil, 0, 0)
}

func TestGuessesAndOverrides(t *testing.T) {
	for _, test := range []struct {
		name, format string
		opts         EncoderOptions
		width        int
		note         string
	}{
		{"who", "user%d,%d", EncoderOptions{}, 1, "as IDs"},
		{"who", "user%d,%d", EncoderOptions{Categorical: []string{"who"}}, 26, ""},
		{"day", "2024-01-%02d,%d", EncoderOptions{}, 1, "as dates"},
		{"day", "%d Jan 2024,%d", EncoderOptions{}, 1, "as dates"},
		{"PassengerId", "%d,%d", EncoderOptions{}, 1, "row IDs"},
		{"id", "%d,%d", EncoderOptions{Numeric: []string{"id"}}, 2, ""},
		{"id", "%d,%d", EncoderOptions{Use: []string{"id"}}, 1, ""},
		{"acid", "%d,%d", EncoderOptions{}, 2, ""},
		{"time", "%d,%d", EncoderOptions{Ignore: []string{"v"}}, 1, ""},
		{"none", "NA,%[2]d", EncoderOptions{}, 1, "as empty"},
	} {
		e := must(NewEncoder(generated(test.name+",v", test.format, 25), &test.opts))
		if notes := strings.Join(e.Notes(), ""); e.Width() != test.width || !strings.Contains(notes, test.note) || test.note == "" && notes != "" {
			t.Errorf("%s: got width %d and notes %q", test.name, e.Width(), notes)
		}
	}
	if e := must(NewEncoder(tableOf("doors;2;3;4;5more;2;3;4;5more"), nil)); e.Width() != 4 {
		t.Errorf("partly numeric categories became %q", e.Names())
	}
	if e := must(NewEncoder(tableOf("ok;TRUE;true;False"), nil)); e.Width() != 2 {
		t.Errorf("truth values became %q", e.Names())
	}
}

func TestACounterIsKeptButNoted(t *testing.T) {
	e := must(NewEncoder(generated("ticket,v,y", "%d,%d,a", 30), &EncoderOptions{Label: "y"}))
	if notes := strings.Join(e.Notes(), ""); e.Width() != 2 || !strings.Contains(notes, `count the rows: "ticket" (`) {
		t.Errorf("%d columns, and the notes are %q", e.Width(), notes)
	}
}

func TestEncoderRefuses(t *testing.T) {
	for want, table := range map[string]*Table{
		`row 3, column "v": "oops"`: tableOf("v;1;2;oops;4"),
		`row 2, column "v": 1e+200`: tableOf("v;1;1e200"),
		"without units":             generated("w,v", "%d kg,%d", 30),
		"no input column":           generated("who", "a%d-%d", 30),
		"no rows":                   tableOf("v"),
	} {
		_, err := NewEncoder(table, nil)
		expectError(t, err, fault.ErrInput, want)
	}
	_, err := NewEncoder(tableOf(trees), &EncoderOptions{Ignore: []string{"mas"}})
	expectError(t, err, fault.ErrInput, `no column "mas"`)
	many := generated("who,v", "%d,%d", maxCategories+1)
	_, err = NewEncoder(many, &EncoderOptions{Categorical: []string{"who"}})
	expectError(t, err, fault.ErrInput, "over the limit")
	_, err = must(NewEncoder(many, &EncoderOptions{MaxMemory: 1000})).Encode(many, nil)
	expectError(t, err, fault.ErrMemory, "Options.MaxMemory")
	_, err = New(Column{Name: "a", Numbers: []float64{1}}, Column{Name: "b"})
	expectError(t, err, fault.ErrInput, `"b"`)
}

func TestSavedEncoderIsTheSame(t *testing.T) {
	table := tableOf(trees)
	e := must(NewEncoder(table, &EncoderOptions{Label: "y"}))
	var loaded Encoder
	must(0, loaded.UnmarshalBinary(must(e.MarshalBinary())))
	if _, label := loaded.Layout(); label != "y" || !mat.Equal(must(e.Encode(table, nil)), must(loaded.Encode(table, nil))) {
		t.Error("the loaded encoder differs")
	}
	for _, values := range [][]float64{{1, 2}, {1, 2, 3, 4}} {
		var w container.Writer
		data := must(w.Finish(encoderKind, savedEncoder{Inputs: []savedInput{{Name: "a"}}, Values: w.Vector(values)}))
		expectError(t, loaded.UnmarshalBinary(data), fault.ErrModelFile, "values")
	}
}

func TestEncodeRecordReadsSpelledNumbers(t *testing.T) {
	e := must(NewEncoder(tableOf("v;1;2"), &EncoderOptions{NoScale: true}))
	row := make([]float64, 1)
	for text, want := range map[string]float64{"15%": 0.15, "$1,234.50": 1234.5, "−2": -2, "(2.50)": -2.5, "1,234,567": 1234567} {
		if err := e.EncodeRecord(row, map[string]string{"v": text}, nil); err != nil || row[0] != want {
			t.Errorf("%s gives %v, %v; want %v", text, row[0], err, want)
		}
	}
	for _, text := range []string{"1,234", "1,5", "1.017,62", "12 kg"} {
		expectError(t, e.EncodeRecord(row, map[string]string{"v": text}, nil), fault.ErrInput, "decimal point")
	}
}

func TestEncodeRecordDoesNotAllocate(t *testing.T) {
	e := must(NewEncoder(tableOf(trees), &EncoderOptions{Label: "y"}))
	row, record := make([]float64, e.Width()), map[string]string{"mass": "1.5", "tree": "oak", "flat": ""}
	if n := testing.AllocsPerRun(10, func() { must(0, e.EncodeRecord(row, record, nil)) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}
