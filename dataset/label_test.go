package dataset

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/kernelnet/kernelnet/fault"
)

func TestSpellingsOfOneValueAreMerged(t *testing.T) {
	for text, want := range map[string]string{
		"yes Yes YES yes no No no":  "no yes",
		"true 1 0 false true false": "false true",
		"Y y N Y":                   "N Y",
		"oak Oak. ｏａｋ oak elm":      "elm oak",
		"AABB AaBb aabb":            "AABB AaBb aabb",
		"yes no 0":                  "0 no yes",
		"a A b B c C d D e E":       "A B C D E a b c d e",
	} {
		table := cells(strings.Fields(strings.Repeat(text+" ", 3))...)
		target, e := must(table.Target("", Auto)), learned(table, nil)
		if got := strings.Join(target.Classes, " "); got != want || !slices.Equal(e.Inputs()[0].Categories, target.Classes) {
			t.Errorf("%s gives the classes %s and %+v", text, got, e.Inputs())
		}
		for i, x := 0, must(e.Encode(table, nil)); i < table.Len(); i++ {
			if x.At(i, target.Labels[i]) != 1 {
				t.Errorf("%s: row %d has the class %d and the encoding %v", text, i, target.Labels[i], x.RawRowView(i))
			}
		}
	}
	_, err := cells("AA", "Aa", "aa").Target("", Auto)
	expectError(t, err, fault.ErrInput, "letter case")
	expectEncoding(t, learned(cells("basic", "premium"), nil), cells("Premium", "BASIC"), nil, 0, 1, 1, 0)
}

func TestAClassNAIsNotDropped(t *testing.T) {
	_, err := cells("EU", "NA", "APAC").Labelled("")
	expectError(t, err, fault.ErrInput, "NotMissing")
	for _, table := range []*Table{
		cells("yes", "NA", "no"), cells("oak", "NA", "elm"), must(Reading{Missing: []string{"NA"}}.FromRecords([]string{"v"}, [][]string{{"EU"}, {"NA"}, {"US"}})),
	} {
		if n := must(table.Labelled("")).Len(); n != 2 {
			t.Errorf("%d rows have a label", n)
		}
	}
}

func TestPlaceholderLabelsStop(t *testing.T) {
	with := func(value string, scale, shift float64) *Table {
		return columnOf(60, func(i int) string {
			if i%20 == 7 {
				return value
			}
			return fmt.Sprint(shift + scale*math.Sin(float64(i)))
		})
	}
	for value, table := range map[string]*Table{
		"-9999": with("-9999", 5, 0), "-999.9": with("-999.9", 1e5, 2e5), "99999": with("99999", 100, 0), "-1": with("-1", 20, 50),
	} {
		_, err := table.Target("", Auto)
		expectError(t, err, fault.ErrInput, `row 8, column "v": the label `+value+" (in 3 rows)")
		must(table.WithReading(Reading{NotMissing: []string{value}}).Target("", Auto))
	}
	_, err := cells("ham", "-", "spam").Target("", Auto)
	expectError(t, err, fault.ErrInput, "may stand for no label")
	for _, table := range []*Table{cells("+", "-"), with("999", 300, 400), with("-1", 3, 0), with("-999", 900, 0), with("12345", 1, 0)} {
		must(table.Target("", Auto))
	}
}

func TestACounterMayNotGiveTheLabelAway(t *testing.T) {
	table := func(name string, label func(i int) any) *Table {
		text := name + ",a,y"
		for i := range 60 {
			text += fmt.Sprint(";", 7001+2*i, ",", i%7, ",", label(i))
		}
		return tableOf(text)
	}
	opts, sorted := &EncoderOptions{Label: "y"}, func(i int) any { return i < 40 }
	for _, leaky := range []*Table{
		table("invoice", sorted), table("invoice", sorted).Rows([]int{50, 3, 9}), table("invoice", func(i int) any { return 3*i + i*i%3 + i/7*9 }),
	} {
		_, err := NewEncoder(leaky, opts)
		expectError(t, err, fault.ErrInput, `"invoice" counts the rows`)
	}
	must(NewEncoder(table("invoice", sorted), &EncoderOptions{Label: "y", Numeric: []string{"invoice"}}))
	must(NewEncoder(table("day", sorted), opts))
	must(NewEncoder(table("invoice", func(i int) any { return i%3 == 0 }), opts))
	must(NewEncoder(table("invoice", func(i int) any { return i * i }), opts))
}
