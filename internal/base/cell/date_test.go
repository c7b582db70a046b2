package cell

import (
	"strings"
	"testing"
	"time"
)

func TestParseDateAgreesWithPackageTime(t *testing.T) {
	for text, layout := range map[string]string{
		"2024-02-29":                     time.DateOnly,
		"1969-12-31 23:59:59.25":         time.DateTime,
		"2024-03-31T14:05:00+05:30":      time.RFC3339,
		"2024-03-31T14:05:00Z":           time.RFC3339,
		"2024-03-31 14:05 -0330":         "2006-01-02 15:04 -0700",
		"2024/3/1 12:05 AM":              "2006/1/2 3:04 PM",
		"1 Mar 2010":                     "2 Jan 2006",
		"Tuesday, March 2, 2010 3:04 pm": "Monday, January 2, 2006 3:04 pm",
		"02-Mar-69":                      "02-Jan-06",
		"Mar-68":                         "Jan-06",
		"31.01.2024":                     "02.01.2006",
		"1/31/2024":                      "1/2/2006",
		"2024-11":                        "2006-01",
	} {
		want, err := time.Parse(layout, text)
		if d, ok := ParseDate(text, Unsettled); err != nil || !ok || d.Clock-d.Offset != float64(want.UnixMilli())/1000 {
			t.Errorf("%s gives %+v, %v; want %v, %v", text, d, ok, want, err)
		}
	}
	for _, text := range []string{"2023-02-29", "2024-13-01", "2024-01-01 25:00", "01/02/2024", "soon"} {
		if d, ok := ParseDate(text, Unsettled); ok {
			t.Errorf("%s gives %+v", text, d)
		}
	}
}

func TestOrderSettlesADate(t *testing.T) {
	for order, want := range map[Order]string{DayFirst: "2003-02-01", MonthFirst: "2003-01-02", YearFirst: "2001-02-03"} {
		if d, ok := ParseDate("01/02/03", order); !ok || time.Unix(int64(d.Clock), 0).UTC().Format(time.DateOnly) != want {
			t.Errorf("%s gives %+v, %v; want %s", order, d, ok, want)
		}
	}
}

func TestShortCutsAgreeWithThePattern(t *testing.T) {
	for shape := range commonShapes() {
		if text := strings.ReplaceAll(shape, "0", "9"); !datePattern.MatchString(text) {
			t.Errorf("%s is no date", text)
		}
	}
	for _, day := range []string{"2024-02-29", "2023-02-29", "1969-12-31", "2024-13-01", "2024-00-10", "2024-04-31", "2024-04-00"} {
		for _, clock := range []string{"", " 14:05:59", "T00:00:60Z", " 24:00:00", " 24:00:01", " 10:60:00"} {
			got, ok := ParseDate(day+clock, Unsettled)
			want, wantOK := ParseDate(strings.ReplaceAll(day, "-", ".")+clock, Unsettled)
			_, err := time.Parse(time.DateOnly, day)
			if ok != wantOK || ok && (got != want || err != nil) {
				t.Errorf("%s%s is %v, %v; want %v, %v", day, clock, got, ok, want, wantOK)
			}
		}
	}
}
