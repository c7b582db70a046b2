package cell

import (
	"math"
	"regexp"
	"strings"
	"sync"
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
func IsDate(s string) bool { return usualDate(s) != "" }

// usualDate returns s as datePattern has it, or "" if it is no date.
func usualDate(s string) string {
	if len(s) > 64 {
		return ""
	}
	if hasCommonShape(s) || datePattern.MatchString(s) {
		return s
	} else if !strings.ContainsAny(s, digits) {
		return ""
	}
	for _, other := range otherSpellings {
		if other.pattern.MatchString(s) {
			if usual := strings.TrimSpace(other.pattern.ReplaceAllString(s, other.usual)); datePattern.MatchString(usual) {
				return usual
			}
		}
	}
	return startOfPeriod(s)
}

var otherSpellings = []struct {
	pattern *regexp.Regexp
	usual   string
}{
	{regexp.MustCompile(`^(\d{4})(\d\d)(\d\d)[T ](\d\d):?(\d\d):?(\d\d)(.*)$`), "$1-$2-$3 $4:$5:$6$7"},
	// Go and Java name the zone after its offset. An abbreviation alone tells none, so the clock stands.
	{regexp.MustCompile(`^(.+(?:[-+]\d\d:?\d\d|Z))(?: [-+\w]{3,5}(?: m=\S+)?|\[[-+/\w]+\])$`), "$1"},
	{regexp.MustCompile(`^(.+:.+) [A-Z]{2,4}T$`), "$1"},
	// SAS, Stata and the logs of web servers
	{regexp.MustCompile(`^(\d\d?)/?([A-Za-z]{3})/?(\d{4})(?:[: ](.+))?$`), "$1 $2 $3 $4"},
	// C's ctime, and the program date
	{regexp.MustCompile(`^[A-Za-z]{3} ([A-Za-z]{3}) +(\d\d?) ([\d:]+)(?:( UTC| GMT| [-+]\d{4})| [A-Z]{2,4}T)? (\d{4})$`), "$2 $1 $5 $3$4"},
	{regexp.MustCompile(`^(\d{4})[年년] ?(\d\d?)[月월] ?(\d\d?)[日일] ?(.*)$`), "$1-$2-$3 $4"},
	{regexp.MustCompile(`^(\d{4})[年년] ?(\d\d?)[月월]$`), "$1-$2-1"},
}

var (
	period  = regexp.MustCompile(`^((?:18|19|20|21)\d\d)[- ]?(Q[1-4]|W\d\d|[M/](?:0\d|1[012]))$`)
	quarter = regexp.MustCompile(`^(Q[1-4])[- /](\d{4})$`)
)

// startOfPeriod returns the first day of 2024Q1, 2024-W05, 2024M01 or a week as pandas writes it, or "".
func startOfPeriod(s string) string {
	if first, last, ok := strings.Cut(s, "/"); ok && isISO(first) && isISO(last) {
		return first
	}
	m := period.FindStringSubmatch(quarter.ReplaceAllString(s, "$2$1"))
	if m == nil {
		return ""
	}
	n, _ := numbersIn(m[1] + m[2])
	start := time.Date(n[0], time.Month(n[1]), 1, 0, 0, 0, 0, time.UTC)
	switch m[2][0] {
	case 'Q':
		start = start.AddDate(0, 2*n[1]-2, 0)
	case 'W': // the first holds 4 January
		start = time.Date(n[0], 1, 4, 0, 0, 0, 0, time.UTC)
		start = start.AddDate(0, 0, 7*(n[1]-1)-int(start.Weekday()+6)%7)
	}
	return start.Format(time.DateOnly)
}

// commonShapes holds the commonest matches of datePattern, with 0 for each digit.
var commonShapes = sync.OnceValue(func() map[string]bool {
	shapes := map[string]bool{}
	for _, day := range []string{"0000-00-00", "0000/00/00", "00.00.0000", "00-00-0000", "00/00/0000", "0/00/0000", "00/0/0000", "0/0/0000"} {
		shapes[day] = true
		for _, clock := range []string{" 0:00", " 00:00", " 0:00:00", " 00:00:00", "T00:00:00"} {
			for _, zone := range []string{"", "Z", "+00:00", "-00:00"} {
				shapes[day+clock+zone] = true
				for n := 1; n <= 9 && len(clock) == len(" 00:00:00") && day == "0000-00-00"; n++ {
					shapes[day+clock+"."+strings.Repeat("0", n)+zone] = true
				}
			}
		}
	}
	return shapes
})

// hasCommonShape spares a date the pattern, which takes most of the time to read one.
func hasCommonShape(s string) bool {
	shape := append(make([]byte, 0, 64), s...)
	for i, c := range shape {
		if c-'0' <= 9 {
			shape[i] = '0'
		}
	}
	return commonShapes()[string(shape)]
}

// isISO reports whether s is like 2024-01-31, with or without a time such as T14:05:00 or T14:05:00Z.
func isISO(s string) bool {
	const shape = "0000-00-00 00:00:00"
	if len(s) == len(shape)+1 {
		s = strings.TrimSuffix(s, "Z")
	}
	if len(s) != len(shape) && len(s) != len(time.DateOnly) {
		return false
	}
	for i := range len(s) {
		if c := s[i]; c != shape[i] && (shape[i] != '0' || c-'0' > 9) && (shape[i] != ' ' || c != 'T') {
			return false
		}
	}
	return true
}

// Date is a date, a time of day, or both.
type Date struct {
	Clock  float64 // seconds since 1970 on the writer's clock, or since midnight
	Offset float64 // seconds by which that clock is ahead of UTC
	HasDay bool
	Zoned  bool // the offset was stated
}

// Order says which part of a date such as 01/02/03 comes first.
type Order string

// The orders. A date that names its month, or starts with its year in full, is
// read alike under all of them.
const (
	// Unsettled reads other dates only if they can mean one day, as 31/01/2024 does.
	Unsettled  Order = ""
	DayFirst   Order = "dmy"
	MonthFirst Order = "mdy"
	YearFirst  Order = "ymd"
)

// Orders lists those that settle a date.
var Orders = [...]Order{DayFirst, MonthFirst, YearFirst}

// ParseDate reads what [IsDate] accepts, if there is such a day and time. A year
// of two digits is between 1969 and 2068, and an unstated one is 2000.
func ParseDate(s string, order Order) (d Date, ok bool) {
	if isISO(s) {
		return parseISO(s)
	} else if s = usualDate(s); s == "" {
		return d, false
	}
	day, clock := s, ""
	if colon := strings.IndexByte(s, ':'); colon >= 0 {
		day = strings.TrimRight(s[:colon], digits)
		clock = s[len(day):]
	}
	d.Zoned = strings.ContainsAny(clock, "+-zZuUgG") // Z, UTC or GMT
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
		start, exists := readDay(day, order)
		ok = exists && d.Clock <= secondsPerDay // 24:00 ends a day; alone, a later time is a duration
		d.Clock, d.HasDay = d.Clock+float64(start.Unix()), true
	}
	return d, ok
}

// parseISO reads what [isISO] accepts, whose parts have fixed places.
func parseISO(s string) (d Date, ok bool) {
	pair := func(i int) int { return int(10*(s[i]-'0') + s[i+1] - '0') }
	start, ok := midnight(100*pair(0)+pair(2), pair(5), pair(8))
	seconds := 0
	if len(s) > len(time.DateOnly) {
		seconds = 3600*pair(11) + 60*pair(14) + pair(17)
		ok = ok && pair(14) < 60 && pair(17) <= 60 && seconds <= secondsPerDay
	}
	return Date{Clock: float64(start.Unix() + int64(seconds)), HasDay: true, Zoned: len(s) > len(time.DateTime)}, ok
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
	return seconds + float64(3600*n[0]+60*n[1]+n[2]), n[1] < 60 && n[2] <= 60
}

func readDay(s string, order Order) (time.Time, bool) {
	n, length := numbersIn(s)
	year := func(k int) int {
		if length[k] == 4 {
			return n[k]
		}
		return 1969 + (n[k]+31)%100
	}
	month, at := monthIn(s)
	switch {
	case month > 0 && length[1] > 0: // 1 Mar 2010, March 1, 2010
		return midnight(year(1), month, n[0])
	case month > 0 && strings.ContainsAny(s[:at], digits): // 1-Mar
		return midnight(2000, month, n[0])
	case month > 0 && (length[0] == 4 || n[0] > 31 || strings.Contains(s, "-")): // Mar 2010, Mar-10
		return midnight(year(0), month, 1)
	case length[0] == 4 && length[2] == 0:
		return midnight(n[0], n[1], 1)
	case length[0] == 4:
		return midnight(n[0], n[1], n[2])
	case order == Unsettled:
		byDay, dayOK := readDay(s, DayFirst)
		byMonth, monthOK := readDay(s, MonthFirst)
		if !dayOK {
			byDay = byMonth
		}
		return byDay, length[2] == 4 && (dayOK != monthOK || dayOK && byDay.Equal(byMonth))
	case month > 0 && order == MonthFirst: // Mar 10
		return midnight(2000, month, n[0])
	case month > 0:
		return midnight(year(0), month, 1)
	case order == DayFirst:
		return midnight(year(2), n[1], n[0])
	case order == MonthFirst:
		return midnight(year(2), n[0], n[1])
	}
	return midnight(year(0), n[1], n[2])
}

func midnight(year, month, day int) (_ time.Time, exists bool) {
	t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return t, month >= 1 && month <= 12 && day >= 1 && (day <= 28 || t.Day() == day && int(t.Month()) == month)
}

// monthIn returns the month that s names, or 0, and where. It takes the last, as
// a weekday may start like one.
func monthIn(s string) (month, at int) {
	isLetter := func(i int) bool { return i >= 0 && (s[i]|0x20)-'a' < 26 }
	for at = len(s) - 3; at >= 0; at-- {
		if !isLetter(at) || isLetter(at-1) {
			continue
		}
		for m := range 12 {
			if strings.EqualFold(s[at:at+3], months[4*m:][:3]) {
				return m + 1, at
			}
		}
	}
	return 0, 0
}

// LoadZone returns the zone of a name such as Europe/Paris, or of an offset such as +05:30.
func LoadZone(name string) (*time.Location, error) {
	if t, err := time.Parse("-07:00", name); err == nil {
		_, offset := t.Zone()
		return time.FixedZone(name, offset), nil
	}
	return time.LoadLocation(name)
}
