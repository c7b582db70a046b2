package dataset

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/kernelnet/kernelnet/fault"
)

func TestTablesAndRecordsShareOneGrammar(t *testing.T) {
	e := learned(cells("1", "2"), &EncoderOptions{NoScale: true})
	for text, want := range map[string]float64{
		"$7,234.50": 7234.5, "$(12.00)": -12, "($12)": -12, "-$5": -5, "$ -": 0, "(3.5)%": -0.035, "12.50 €": 12.5,
		"–4": -4, "True": 1,
	} {
		expectEncoding(t, e, cells(text), nil, want)
		if got := inOwnUnits(e, text); got[0] != want {
			t.Errorf("the record %s gives %v", text, got)
		}
	}
	expectEncoding(t, e, cells("$7,234.50", "$1,000"), nil, 7234.5, 1000)
	_, err := e.Encode(cells("1.234 €", "980 €"), nil)
	expectError(t, err, fault.ErrInput, "1.234 €")
}

func TestTheReadingIsKept(t *testing.T) {
	reading := Reading{Missing: []string{"-999", "none"}, Decimal: "comma"}
	table := must(reading.FromRecords([]string{"v"}, [][]string{{"1,5"}, {"-999,0"}, {"2,5"}}))
	e := learned(table, &EncoderOptions{NoScale: true})
	for text, want := range map[string]float64{"1.234": 1234, "1,234": 1.234, "1.5": 1.5, "-999.0": 2, "none": 2} {
		expectEncoding(t, e, cells(text), nil, want)
		if got := inOwnUnits(e, text); got[0] != want {
			t.Errorf("the record %s gives %v", text, got)
		}
	}
	row := make([]float64, 1)
	for given, want := range map[any]float64{1.234: 1.234, json.Number("1.234"): 1.234, float32(0.1): 0.1, -999: 2, nil: 2} {
		if err := e.EncodeValues(row, map[string]any{"v": given}, nil); err != nil || row[0] != want {
			t.Errorf("%v gives %v, %v", given, row, err)
		}
	}
	expectError(t, e.EncodeValues(row, map[string]any{"v": []any{1}}, nil), fault.ErrInput, "list")
}

// Decimal commas alone do not say whether 1.500 is 1500.
func TestAfterDecimalCommasAPointNeedsOtherCells(t *testing.T) {
	e := learned(cells("12,30", "2,25"), &EncoderOptions{NoScale: true})
	for text, want := range map[string]float64{"1,234": 1.234, "1.25": 1.25, "0.125": 0.125, "1.5000": 1.5, "1.500,0": 1500} {
		if got := inOwnUnits(e, text); got[0] != want {
			t.Errorf("the record %s gives %v", text, got)
		}
	}
	expectError(t, e.EncodeValues(make([]float64, 1), map[string]any{"v": "1.500"}, nil), fault.ErrInput, "thousands separator")
	for _, r := range []Reading{{}, e.Reading()} {
		_, err := e.Encode(must(r.FromRecords([]string{"v"}, [][]string{{"1.500"}})), nil)
		expectError(t, err, fault.ErrInput, "thousands separator")
		expectEncoding(t, e, must(r.FromRecords([]string{"v"}, [][]string{{"1.500"}, {"2,5"}})), nil, 1500, 2.5)
		expectEncoding(t, e, must(r.FromRecords([]string{"v"}, [][]string{{"1.500"}, {"2.5"}})), nil, 1.5, 2.5)
		expectEncoding(t, e, must(r.FromValues([]string{"v", "other"}, [][]any{{"1.500", "2,5"}})), nil, 1500)
	}

	late := columnOf(1200, func(i int) string { return []string{"12,30", "1.500"}[i/1100] })
	if got := inOwnUnits(learned(late, &EncoderOptions{NoScale: true}), "1.500"); got[0] != 1500 || must(late.Column("v")).Number(1100) != 1500 {
		t.Errorf("after late thousands, a record gives %v", got)
	}
}

func TestCodesAndRatiosStayCategories(t *testing.T) {
	for _, texts := range [][]string{{"001", "01", "1", "01"}, {"1:10", "1:20", "1:50", "1:10"}} {
		if e := learned(cells(texts...), nil); e.Width() != 3 {
			t.Errorf("%q became %q", texts, e.Names())
		}
	}
	if e := learned(cells("01", "02", "11", "02"), nil); e.Inputs()[0].Kind != Number {
		t.Errorf("months became %q", e.Names())
	}
}

func TestMarksAmongMeasurementsAreRefused(t *testing.T) {
	for _, mark := range []string{"-", "n.d."} {
		_, err := NewEncoder(columnOf(90, func(i int) string {
			return []string{fmt.Sprint(float64(i) / 8), mark, mark}[i%3]
		}), nil)
		expectError(t, err, fault.ErrInput, "Missing")
	}
}

func TestTruthValuesMatchOnesAndZeros(t *testing.T) {
	_, labels := must(cells("1", "0.0").Target("", Auto)).Match([]string{"False", "True"})
	_, back := must(cells("TRUE", "false").Target("", Auto)).Match([]string{"0", "1"})
	if !slices.Equal(labels, []int{1, 0}) || !slices.Equal(back, []int{1, 0}) {
		t.Errorf("got %v and %v", labels, back)
	}
	expectEncoding(t, learned(cells("True", "False"), nil), cells("1"), nil, 0, 1)
}

func TestMisleadingColumnsAreNoted(t *testing.T) {
	for _, serial := range []func(int) int{func(i int) int { return 1000 + i*i }, func(i int) int { return i * 7 % 30 }} {
		text := "invoice,a,b"
		for i := range 30 {
			text += fmt.Sprintf(";%d,%d,x", serial(i), i%2)
		}
		expectNote(t, learned(tableOf(text), nil).Notes(), `serial numbers`, `"invoice" (`)
	}

	e := learned(columnOf(20, func(i int) string { return fmt.Sprint(50 + 2.5*float64(i)) }), nil)
	var near, far Warnings
	must(e.Encode(cells("110", "40"), &near))
	must(e.Encode(cells("300"), &far))
	if expectNote(t, far.Notes(), `outside the training range, in "v" (such as 300)`); near.Notes() != nil {
		t.Errorf("near the range, the notes are %q", near.Notes())
	}
}
