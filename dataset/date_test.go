package dataset

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/fault"
)

// stamps returns a column "v" of n times, a step apart from the start of 2024.
func stamps(n int, step time.Duration, spell func(time.Time) any) *Table {
	start := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	return columnOf(n, func(i int) string { return fmt.Sprint(spell(start.Add(time.Duration(i) * step))) })
}

func laidOut(layout string) func(time.Time) any {
	return func(t time.Time) any { return t.Format(layout) }
}

func TestEveryNotationOfADateEncodesAlike(t *testing.T) {
	const day = 24 * time.Hour
	usual := stamps(400, day, laidOut(time.DateOnly))
	e := learned(usual, every)
	want := must(e.Encode(usual, nil))
	for name, spell := range map[string]func(time.Time) any{
		"compact": laidOut("20060102"), "compact seconds": laidOut("20060102150405"), "stamp": laidOut("20060102T150405"),
		"SAS": laidOut("02Jan2006"), "log": laidOut("02/Jan/2006:15:04:05 -0700"), "ctime": laidOut(time.ANSIC), "date": laidOut(time.UnixDate),
		"Japanese": laidOut("2006年1月2日"), "abbreviated zone": func(t time.Time) any { return t.Format(time.DateTime) + " CEST" },
		"Go": func(t time.Time) any { return t }, "Java": laidOut("2006-01-02T15:04Z07:00[UTC]"), "month first": laidOut("01/02/2006"),
		"ms": func(t time.Time) any { return t.UnixMilli() }, "ns": func(t time.Time) any { return t.UnixNano() },
		"s": func(t time.Time) any { return t.Unix() }, "serial": func(t time.Time) any { return 45292 + (t.Unix()-1704067200)/86400 },
	} {
		table := stamps(400, day, spell)
		if got, err := e.Encode(table, nil); err != nil || !mat.EqualApprox(got, want, 1e-9) {
			t.Errorf("%s is read otherwise in prediction: %v", name, err)
		}
		c := table.Columns()[0]
		if name == "s" || name == "serial" { // which only a name tells from other numbers
			if table.Dates() != nil {
				t.Errorf("%s passes for a date without a name", name)
			}
			c.Name = "sale_date"
		}
		table = must(New(c))
		if got := must(learned(table, every).Encode(table, nil)); !mat.EqualApprox(got, want, 1e-9) {
			t.Errorf("%s is read otherwise in training", name)
		}
		if !slices.Equal(must(table.Times(c.Name)), must(usual.Times("v"))) {
			t.Errorf("%s gives other times", name)
		}
	}
	for _, number := range []string{"19910", "2024", "15", "648"} {
		_, err := e.Encode(cells(number), nil)
		expectError(t, err, fault.ErrInput, "is not a date")
	}
}

func TestPeriodsStartOnTheirFirstDay(t *testing.T) {
	for text, want := range map[string]string{
		"2024Q3": "2024-07-01", "Q4 2023": "2023-10-01", "2021-W01": "2021-01-04", "2020-W01": "2019-12-30",
		"2024M02": "2024-02-01", "2024-01-08/2024-01-14": "2024-01-08", "2024-01-31 24:00": "2024-02-01",
	} {
		if times := must(cells(text, want).Times("v")); times[0] != times[1] {
			t.Errorf("%s is %v, and %s is %v", text, times[0], want, times[1])
		}
	}
}

func TestAnotherOrderIsNotMisread(t *testing.T) {
	_, err := learned(spaced(100, 24*time.Hour, "02/01/2006"), every).Encode(cells("07/06/2024", "07/13/2024"), nil)
	expectError(t, err, fault.ErrInput, "DateOrder")
	e, warnings := learned(spaced(100, 24*time.Hour, time.DateOnly), every), new(Warnings)
	_, err = e.Encode(cells("07/06/2024"), nil)
	expectError(t, err, fault.ErrInput, "DateOrder")
	want := must(e.Encode(cells("2024-07-06"), nil))
	if !mat.Equal(must(e.Encode(cells("07/06/2024", "07/13/2024").Rows([]int{0}), warnings)), want) ||
		!mat.Equal(must(e.Encode(cells("07/06/2024"), warnings)), want) {
		t.Error("the order that other rows settle was not used")
	}
}

func TestAnInstantIsReadOnTheClockOfTraining(t *testing.T) {
	in := func(zone string, n int) *Encoder {
		place := must(time.LoadLocation(zone))
		return learned(stamps(n, 7*time.Hour, func(t time.Time) any { return t.In(place).Format(time.RFC3339) }), every)
	}
	winter, year := in("America/Denver", 100), in("America/Denver", 1000)
	for _, test := range []struct {
		e    *Encoder
		text string
		hour float64
	}{
		{winter, "2024-02-01T16:00:00Z", 9}, {winter, "2024-02-01T17:00:00+01:00", 9}, {winter, "2024-02-01 09:00", 9},
		{winter, "2024-07-01T09:00:00-06:00", 9}, {year, "2025-07-01T15:00:00Z", 9}, {year, "2025-12-01T16:00:00Z", 9},
		{in("Asia/Kolkata", 100), "2025-07-01T03:30:00Z", 9}, {in("UTC", 100), "2025-07-01T05:00:00-04:00", 9},
	} {
		if got := inOwnUnits(test.e, test.text); !floats.EqualApprox(got[len(got)-1:], []float64{test.hour}, 1e-9) {
			t.Errorf("%s gives %v", test.text, got)
		}
	}
	_, err := winter.Encode(cells("2024-07-01T15:00:00Z"), nil) // Denver or Phoenix
	expectError(t, err, fault.ErrInput, "summer time")
}

func TestCodesShapedLikeDatesAreCategories(t *testing.T) {
	versions := columnOf(100, func(i int) string { return fmt.Sprintf("%d.%d.%d", 1+i%2, 1+i%3, 10+i%5) })
	long := columnOf(100, func(i int) string { return fmt.Sprint(900000000000000001 + i%5) })
	for _, opts := range []*EncoderOptions{nil, every} {
		if a, b := learned(versions, opts).Inputs()[0], learned(long, opts).Inputs()[0]; len(a.Categories) != 30 || len(b.Categories) != 5 {
			t.Errorf("got %+v and %+v", a, b)
		}
	}
	_, err := learned(long, nil).Encode(must(New(Column{Name: "v", Numbers: []float64{900000000000000001}})), nil)
	expectError(t, err, fault.ErrInput, "rounded")
}
