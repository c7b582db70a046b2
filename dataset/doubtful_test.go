package dataset

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
)

// written returns a table of n rows under a header.
func written(header string, n int, row func(i int) string) *Table {
	lines := []string{header}
	for i := range n {
		lines = append(lines, row(i))
	}
	return tableOf(strings.Join(lines, ";"))
}

func dayOf(i int) time.Time { return time.Date(2024, 1, 1+i, 0, 0, 0, 0, time.UTC) }

func TestDatesWithoutSeparators(t *testing.T) {
	spelled := func(name, layout string, step int) *Table {
		return written(name, 400/step, func(i int) string { return strings.TrimPrefix(dayOf(step*i).Format(layout), "0") })
	}
	for layout, name := range map[string]string{"02012006": "v", "01022006": "v", "020106": "date"} {
		usual, table := written(name, 400, func(i int) string { return dayOf(i).Format(time.DateOnly) }), spelled(name, layout, 1)
		want, e := must(learned(usual, every).Encode(usual, nil)), learned(table, every)
		if !mat.EqualApprox(must(e.Encode(table, nil)), want, 1e-9) || !mat.EqualApprox(must(e.Encode(usual, nil)), want, 1e-9) {
			t.Errorf("%s is read otherwise", layout)
		}
		if !slices.Equal(must(table.Times(name)), must(usual.Times(name))) {
			t.Errorf("%s gives other times", layout)
		}
	}
	_, err := learned(spelled("v", "02012006", 1), every).Encode(cells("01312024"), nil)
	expectError(t, err, fault.ErrInput, "order of day and month")
	_, err = NewEncoder(cells("01012024", "01022024", "01032024", "01042024"), every)
	expectError(t, err, fault.ErrInput, "do not settle")
	yearFirst := spelled("date", "060102", 1)
	_, err = yearFirst.Times("date")
	expectError(t, err, fault.ErrInput, "do not settle")
	if times := must(yearFirst.WithReading(Reading{DateOrder: "ymd"}).Times("date")); times[40] != float64(dayOf(40).Unix()) {
		t.Errorf("240210 is read as %v", times[40])
	}
	for _, numbers := range []*Table{
		cells("1102000", "2012000", "3052000", "12112000"), cells("10102001", "10102002", "10102003", "10102004"), spelled("v", "020106", 1),
	} {
		if numbers.Dates() != nil {
			t.Errorf("%v pass for dates", numbers.Columns()[0].Numbers[:4])
		}
	}
}

func TestOnlyTheFollowedPartsOfADateVary(t *testing.T) {
	rng := seed.Stream(1)
	for want, label := range map[string]func(day int) any{
		"":                          func(int) any { return rng.NormFloat64() },
		"day (trend)":               func(day int) any { return float64(day)/100 + rng.NormFloat64() },
		"day (weekday)":             func(day int) any { return []string{"open", "shut"}[day%7/6] },
		"day (trend),day (weekday)": func(day int) any { return float64(day/2+day%7/5*30) + rng.NormFloat64() },
	} {
		table := written("day,x,y", 300, func(i int) string { return fmt.Sprint(dayOf(i).Format(time.DateOnly), ",1,", label(i)) })
		e := learned(table, &EncoderOptions{Label: "y", FollowDates: true})
		x := must(e.Encode(table, nil))
		var varied []string
		for j := range e.Width() {
			if column := x.ColView(j); mat.Min(column) < mat.Max(column) {
				varied = append(varied, e.Name(j))
			}
		}
		if got := strings.Join(varied, ","); got != want {
			t.Errorf("%q vary, want %q", got, want)
		}
	}
}

func TestAMarkThatMayBeAClass(t *testing.T) {
	for labels, doubtful := range map[string]bool{
		"low high N/A": true, "yes no n/a": true, "null shift scale": true, "yes no null": false, "1 2 N/A": false,
		strings.Repeat("low high ", 10) + "N/A": false,
	} {
		words := strings.Fields(labels)
		if err := columnOf(210, func(i int) string { return words[i%len(words)] }).CheckLabel("v"); (err != nil) != doubtful {
			t.Errorf("%s: got %v", labels, err)
		}
	}
}

func TestEachFileMayNumberItsRows(t *testing.T) {
	file := func(name string) *Table {
		return written("id,x", 50, func(i int) string { return fmt.Sprint(i, ",", i%7) }).WithSource(name, dense.Span(2, 52))
	}
	if inputs := must(NewEncoder(must(Join(file("a"), file("b"))), every)).Inputs(); len(inputs) != 1 {
		t.Errorf("the inputs are %+v", inputs)
	}
}

func TestASampleShowsACounter(t *testing.T) {
	const whole = 10_000
	for _, step := range []int{100, 3700} { // in order, and shuffled
		sample := written("invoice,x,y", 100, func(i int) string { return fmt.Sprint(i*step%whole, ",1,", i*step%whole/5000) })
		_, err := NewEncoder(sample, &EncoderOptions{Label: "y", WholeRows: whole})
		expectError(t, err, fault.ErrInput, "give the label away")
	}
}

func TestTotalsInEarlierBatchesStop(t *testing.T) {
	sales := func(i int) int { return 10 + i*i%17 }
	sum := func(from, to int) (total int) {
		for i := from; i < to; i++ {
			total += sales(i)
		}
		return total
	}
	for want, value := range map[string]func(i int) int{
		"": sales,
		"holds the totals": func(i int) int {
			if i == 0 {
				return sum(1, 120)
			}
			return sales(i)
		},
		"holds subtotals": func(i int) int {
			if i%12 == 11 {
				return sum(i-11, i)
			}
			return sales(i)
		},
	} {
		table := written("shop,sales", 120, func(i int) string { return fmt.Sprint("a,", value(i)) })
		var s Totals
		s.Add(table.Rows(dense.Span(0, 50)))
		s.Add(table.Rows(dense.Span(50, 100)))
		if rows, _, err := s.Others(table.Rows(dense.Span(100, 120))); want != "" {
			expectError(t, err, fault.ErrInput, want)
		} else if rows != nil || err != nil {
			t.Errorf("ordinary rows give %v, %v", rows, err)
		}
	}
}

func TestAFewPeopleAreConcealed(t *testing.T) {
	for column, names := range map[string][]string{
		"v": {"Ada Quill", "Bo de Wit", "C. Moss"}, "doctor": {"Quill", "Wit", "Moss"}, "approved_by": {"aquill", "bwit", "cmoss"}, "colour": {"Red", "Blue", "Light Green"},
	} {
		table := written(column, 30, func(i int) string { return names[i%3] })
		e := must(NewEncoder(table, every))
		if readable := bytes.Contains(must(e.Concealed().MarshalBinary()), []byte(names[0])); readable != (column == "colour") {
			t.Errorf("%s: readable is %v", column, readable)
		}
		if !mat.Equal(must(e.Concealed().Encode(table, nil)), must(e.Encode(table, nil))) {
			t.Errorf("%s is encoded otherwise once concealed", column)
		}
	}
}
