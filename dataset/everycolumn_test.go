package dataset

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/testkit"
)

var every = &EncoderOptions{EveryColumn: true}

// columnOf makes a table of one column, "v".
func columnOf(n int, text func(i int) string) *Table {
	records := make([][]string, n)
	for i := range records {
		records[i] = []string{text(i)}
	}
	return must(FromRecords([]string{"v"}, records))
}

func cells(texts ...string) *Table {
	return columnOf(len(texts), func(i int) string { return texts[i] })
}

// learned returns an encoder that has been saved and loaded.
func learned(table *Table, opts *EncoderOptions) *Encoder {
	var e Encoder
	must(0, e.UnmarshalBinary(must(must(NewEncoder(table, opts)).MarshalBinary())))
	return &e
}

// inOwnUnits encodes a record and undoes the scaling.
func inOwnUnits(e *Encoder, text string) []float64 {
	row := make([]float64, e.Width())
	must(0, e.EncodeRecord(row, map[string]string{"v": text}, nil))
	shift, scale := e.Scaling()
	floats.Mul(row, scale)
	floats.Add(row, shift)
	return row
}

func expectNote(t *testing.T, notes []string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.Join(notes, "\n"), part) {
			t.Errorf("the notes %q lack %q", notes, part)
		}
	}
}

func TestABlankIsInformation(t *testing.T) {
	e := learned(tableOf("tick,v,full;X,1,a;,3,b;X,,a;,2,a"), every)
	if !slices.Equal(e.Names(), []string{"tick=X", "tick (missing)", "v", "v (missing)", "full=a", "full=b"}) {
		t.Errorf("got %q", e.Names())
	}
	var filled [][2]int
	warnings := Warnings{Filled: func(row, input int) { filled = append(filled, [2]int{row, input}) }}
	expectEncoding(t, e, tableOf("tick,v,full;,2,;z,NA,b"), &warnings, 0, 1, 0, 0, 0.75, 0.25, 1, 0, 0, 1, 0, 1)
	expectNote(t, warnings.Notes(), `mean, in "full"`, `training, in "tick", "v"`,
		`unseen in training (such as "z"), taken for an average one`)
	if !slices.Equal(filled, [][2]int{{0, 0}, {1, 0}, {1, 1}, {0, 2}}) {
		t.Errorf("the filled cells are %v", filled)
	}
}

func TestManyLevelsBecomeCodes(t *testing.T) {
	table := columnOf(150_001, func(i int) string {
		if i == 150_000 {
			return ""
		}
		return fmt.Sprintf("c%06d", i%100_000)
	})
	e := learned(table, every)
	if in := e.Inputs()[0]; in.Kind != Code || len(in.Categories) != 100_000 || in.Width != 1 {
		t.Errorf("got kind %v with %d codes", in.Kind, len(in.Categories))
	}
	expectEncoding(t, e, cells("c000007", "c099999", "", "other"), nil, 7, 99_999, 100_000, -1)
	for levels, want := range map[int]Kind{32: Category, 33: Code} {
		in := learned(columnOf(200, func(i int) string { return fmt.Sprint("c", i%levels) }), every).Inputs()[0]
		if in.Kind != want {
			t.Errorf("%d levels give %+v", levels, in)
		}
	}
	_, err := NewEncoder(columnOf(200, func(i int) string { return fmt.Sprint("c", i%190) }), every)
	expectError(t, err, fault.ErrInput, "left out as IDs")
}

func TestWildValuesDoNotSetTheScale(t *testing.T) {
	for _, wild := range [][]string{{"999999"}, {"1e30", "-9999"}, {"1e149"}, slices.Repeat([]string{"-9999"}, 60)} {
		tame := mat.Col(nil, 0, testkit.Normal(1, 140, 1))
		table := columnOf(len(tame)+len(wild), func(i int) string {
			if i < len(wild) {
				return wild[i]
			}
			return fmt.Sprint(tame[i-len(wild)])
		})
		mean, sd := stat.PopMeanStdDev(tame, nil)
		e := learned(table, every)
		if shift, scale := e.Scaling(); math.Abs(shift[0]-mean) > 1e-12 || math.Abs(scale[0]-sd) > 1e-12 {
			t.Errorf("%s: got %v ± %v, want %v ± %v", wild[0], shift, scale, mean, sd)
		}
		must(e.Encode(table, nil))
		plain := learned(table, nil)
		expectNote(t, plain.Notes(), `column "v"`, "far from the rest")
		if _, scale := plain.Scaling(); scale[0] < 1000 {
			t.Errorf("%s: other methods get the scale %v", wild[0], scale)
		}
	}
}

func TestSkewedAndSparseColumnsAreNotWild(t *testing.T) {
	z := testkit.Normal(2, 2000, 1)
	for name, of := range map[string]func(i int) float64{
		"lognormal": func(i int) float64 { return math.Exp(1.5 * z.At(i, 0)) },
		"pixel":     func(i int) float64 { return map[int]float64{1: 1, 2: 3, 3: 255}[i] },
		"mostly 0":  func(i int) float64 { return max(0, z.At(i, 0)-1.5) * 1e4 },
		"two modes": func(i int) float64 { return z.At(i, 0) + 1000*float64(i%3/2) },
	} {
		if notes := learned(columnOf(2000, func(i int) string { return fmt.Sprint(of(i)) }), every).Notes(); notes != nil {
			t.Errorf("%s: the notes are %q", name, notes)
		}
	}
}

// spaced returns n dates from the start of 2021, a step apart.
func spaced(n int, step time.Duration, layout string) *Table {
	start := time.Date(2021, 1, 1, 0, 0, 0, 0, time.UTC)
	return columnOf(n, func(i int) string { return start.Add(time.Duration(i) * step).Format(layout) })
}

func TestDatesBecomeATrendAndCycles(t *testing.T) {
	const day = 24 * time.Hour
	for _, test := range []struct {
		table *Table
		text  string
		want  []float64 // 2 March 2021 was a Tuesday, and day 18688 since 1970
	}{
		{spaced(500, 31*time.Hour, time.DateTime), "2021-03-02 18:00:00", []float64{18688.75, 1, 2, 3, 61, 18}},
		{spaced(500, 31*time.Hour, time.RFC3339), "2021-03-02T18:00:00+06:00", []float64{18688.5, 1, 2, 3, 61, 12}},
		{spaced(100, day, "2 Jan 2006"), "2021-03-02", []float64{18688, 1, 2}},
		{spaced(100, day, "02/01/2006"), "02/03/2021", []float64{18688, 1, 2}},
		{spaced(100, day, "1/2/06"), "3/2/21", []float64{18688, 1, 2}},
		{spaced(20, 7*day, time.DateOnly), "March 2, 2021", []float64{18688, 2}},
		{spaced(5, day, time.DateOnly), "2021-03-02", []float64{18688}},
		{spaced(90, 13*time.Minute, "3:04 PM"), "18:30", []float64{18.5}},
	} {
		e := learned(test.table, every)
		if got := inOwnUnits(e, test.text); !floats.EqualApprox(got, test.want, 1e-9) {
			t.Errorf("%s gives %v for %q, want %v", test.text, got, e.Names(), test.want)
		}
		x := must(e.Encode(test.table, nil))
		if mean, sd := stat.PopMeanStdDev(mat.Col(nil, 0, x), nil); math.Abs(mean) > 1e-9 || math.Abs(sd-1) > 1e-9 {
			t.Errorf("%s: the first column is %v ± %v", test.text, mean, sd)
		}
	}
}

func TestAnUnsettledOrderIsNotGuessed(t *testing.T) {
	for _, dates := range [][]string{
		{"01/02/2024", "03/04/2024"}, {"13/01/2024", "01/13/2024"}, {"24-01-15", "24-02-27", "24-03-02"},
	} {
		_, err := NewEncoder(cells(dates...), every)
		expectError(t, err, fault.ErrInput, "DateOrder")
	}
	_, err := NewEncoder(tableOf("v,x;01/02/2024,1;03/04/2024,2"), every)
	expectError(t, err, fault.ErrInput, "DateOrder")
	e := learned(cells("01/02/2024", "01/03/2024").WithReading(Reading{DateOrder: "mdy"}), every)
	if got := inOwnUnits(e, "03/02/2021"); math.Abs(got[0]-18688) > 1e-9 {
		t.Errorf("got %v", got)
	}
}

func TestNoInputMayBeAbsentOrUnreadable(t *testing.T) {
	text := "day,who,x"
	for i := range 60 {
		text += fmt.Sprintf(";2024-01-%02d,u%d,%d", 1+i%5, i%40, 2*(i%2))
	}
	e := learned(tableOf(text), every)
	var warnings Warnings
	_, err := e.Encode(tableOf("x;2"), nil)
	expectError(t, err, fault.ErrInput, `"day", "who"`)
	_, err = e.Encode(tableOf("x,day,who;2,soon,u1"), nil)
	expectError(t, err, fault.ErrInput, `row 1, column "day": "soon" is not a date`)
	expectEncoding(t, e, tableOf("x,day,who;2,0000-00-00,"), &warnings, 0, -1, 1)
	row := make([]float64, 3)
	expectError(t, e.EncodeRecord(row, map[string]string{"X": "2"}, nil), fault.ErrInput, `lacks column "day"`)
	_, err = NewEncoder(tableOf(text+strings.Repeat(";TBD,u1,0", 30)+";2024-02-01,u1,0;2024-02-02,u1,0;2024-02-03,u1,0;2024-02-04,u1,0"), every)
	expectError(t, err, fault.ErrInput, `row 61, column "day": "TBD" is not a date`)
	record := map[string]string{"day": "2024-01-02 10:00:00", "who": "u7", "x": "1.5"}
	if n := testing.AllocsPerRun(10, func() { must(0, e.EncodeRecord(row, record, &warnings)) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestADateAsANumberIsItsTime(t *testing.T) {
	alone, asked := spaced(30, 24*time.Hour, time.DateOnly), generated("v,w", "2024-01-%02d,%d", 30)
	for _, e := range []*Encoder{learned(alone, nil), learned(asked, &EncoderOptions{Numeric: []string{"v"}, Ignore: []string{"w"}})} {
		if got := inOwnUnits(e, "2021-03-02"); !floats.EqualApprox(got, []float64{18688}, 1e-9) {
			t.Errorf("got %v for %q", got, e.Names())
		}
	}
}
