package cell

import (
	"testing"
	"time"
)

func TestParseDateAgreesWithPackageTime(t *testing.T) {
	for text, layout := range map[string]string{
		"2024-02-29":                time.DateOnly,
		"1969-12-31 23:59:59.25":    time.DateTime,
		"2024-03-31T14:05:00+05:30": time.RFC3339,
		"2024-03-31T14:05:00Z":      time.RFC3339,
		"2024-03-31 14:05 -0330":    "2006-01-02 15:04 -0700",
		"2024/3/1 12:05 AM":         "2006/1/2 3:04 PM",
		"2024-11":                   "2006-01",
	} {
		want, err := time.Parse(layout, text)
		if d, ok := ParseDate(text); err != nil || !ok || d.Clock-d.Offset != float64(want.UnixMilli())/1000 {
			t.Errorf("%s gives %+v, %v; want %v, %v", text, d, ok, want, err)
		}
	}
	for _, text := range []string{"2023-02-29", "2024-13-01", "2024-01-01 25:00", "01/02/2024", "soon"} {
		if d, ok := ParseDate(text); ok {
			t.Errorf("%s gives %+v", text, d)
		}
	}
}
