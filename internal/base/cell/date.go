package cell

import (
	"math"
	"regexp"
	"strings"
	"time"
)

const (
	months       = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
	monthPattern = `(` + months + `)[a-z]*\.?`
	dayPattern   = `(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d{4}|\d\d)|\d{4}-(0\d|1[012])` +
		`|(\d\d?[-. ]+)?` + monthPattern + `[-, ]+(\d{4}|\d\d)|\d\d?-` + monthPattern +
		`|` + monthPattern + ` \d\d?(st|nd|rd|th)?,? \d{4})`
	timePattern = `\d\d?:\d\d(:\d\d([.,]\d+)?)?\s?([ap]m)? ?(z|utc|gmt|[-+]\d\d(:?\d\d)?)?`
)

var datePattern = regexp.MustCompile(
	`(?i)^(([a-z]{3,9},? )?` + dayPattern + `((t|,? )` + timePattern + `)?|` + timePattern + `)$`)

// IsDate reports whether s is written like a date or a time of day.
func IsDate(s string) bool { return len(s) <= 64 && datePattern.MatchString(s) }

// Date is a date, a time of day, or both.
type Date struct {
	Clock  float64 // seconds since 1970 on the writer's clock, or since midnight
	Offset float64 // seconds by which that clock is ahead of UTC
	HasDay bool
}

// ParseDate reads what [IsDate] accepts, if there is such a time and the year comes first.
func ParseDate(s string) (d Date, ok bool) {
	if !IsDate(s) {
		return d, false
	}
	day, clock := s, ""
	if colon := strings.IndexByte(s, ':'); colon >= 0 {
		day = strings.TrimRight(s[:colon], digits)
		clock = s[len(day):]
	}
	if zone := strings.IndexAny(clock, "+-"); zone >= 0 {
		z, _ := numbersIn(clock[zone:])
		if len(clock)-zone == len("+hhmm") {
			z[0], z[1] = z[0]/100, z[0]%100
		}
		if d.Offset = float64(3600*z[0] + 60*z[1]); clock[zone] == '-' {
			d.Offset = -d.Offset
		}
		clock = clock[:zone]
	}
	if d.Clock, ok = secondsOfDay(clock); ok && day != "" {
		var midnight time.Time
		midnight, ok = readDay(day)
		d.Clock, d.HasDay = d.Clock+float64(midnight.Unix()), true
	}
	return d, ok
}

// numbersIn returns the first three runs of digits in s, and their lengths.
func numbersIn(s string) (numbers, lengths [3]int) {
	for i, k := 0, 0; i < len(s) && k < len(numbers); i++ {
		if digit := s[i] - '0'; digit <= 9 {
			numbers[k] = 10*numbers[k] + int(digit)
			lengths[k]++
		} else if lengths[k] > 0 {
			k++
		}
	}
	return numbers, lengths
}

func secondsOfDay(clock string) (seconds float64, ok bool) {
	n, _ := numbersIn(clock)
	if half := strings.IndexAny(clock, "aApP"); half >= 0 {
		if n[0] %= 12; clock[half]|0x20 == 'p' {
			n[0] += 12
		}
	}
	if mark := strings.IndexAny(clock, ".,"); mark >= 0 {
		fraction, length := numbersIn(clock[mark:min(len(clock), mark+10)])
		seconds = float64(fraction[0]) / math.Pow10(length[0])
	}
	return seconds + float64(3600*n[0]+60*n[1]+n[2]), n[0] < 24 && n[1] < 60 && n[2] <= 60
}

func readDay(s string) (_ time.Time, ok bool) {
	n, length := numbersIn(s)
	year, month, day := n[0], n[1], n[2]
	if length[2] == 0 {
		day = 1
	}
	t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return t, length[0] == 4 && t.Day() == day && int(t.Month()) == month
}
