package cell

import (
	"fmt"
	"math"
	"time"
)

const secondsPerDay = 24 * 60 * 60

// Notation is a way to write a date as a plain number.
type Notation string

// The notations. Seconds and their fractions count from 1970 in UTC.
const (
	Compact      Notation = "compact" // 202401, 20240131, or with the hour, minute and second
	Serial       Notation = "serial"  // a spreadsheet's count of days
	Seconds      Notation = "s"
	Milliseconds Notation = "ms"
	Microseconds Notation = "us"
	Nanoseconds  Notation = "ns"
)

// Unseparated is the notation of 31012024 or 310124, which also needs an [Order]. See [Separate].
const Unseparated Notation = "unseparated"

// Separate writes such a number as 31/01/2024 or 31/01/24. It returns "" for one of another shape.
func Separate(v float64) string {
	switch n := int(v); {
	case v != math.Trunc(v) || v < 100 || v >= 1e8:
	case n < 1e6:
		return fmt.Sprintf("%02d/%02d/%02d", n/1e4, n/100%100, n%100)
	case n%1e4 >= 1900 && n%1e4 < 2100:
		return fmt.Sprintf("%02d/%02d/%d", n/1e6, n/1e4%100, n%1e4)
	}
	return ""
}

// Notations lists those that need no order.
var Notations = [...]Notation{Compact, Serial, Seconds, Milliseconds, Microseconds, Nanoseconds}

var ticksPerSecond = map[Notation]float64{Seconds: 1, Milliseconds: 1e3, Microseconds: 1e6, Nanoseconds: 1e9}

// Date returns the date that v stands for, if that is between the years 1800 and 2200.
func (n Notation) Date(v float64) (d Date, ok bool) {
	const serialOf1970, start, end = 25569, -170 * 365.2425 * secondsPerDay, 230 * 365.2425 * secondsPerDay
	switch d.HasDay = true; n {
	case Compact:
		d.Clock = compactClock(v)
	case Serial:
		d.Clock = math.Round((v - serialOf1970) * secondsPerDay)
	default:
		d.Clock, d.Zoned = v/ticksPerSecond[n], true
	}
	return d, d.Clock >= start && d.Clock < end
}

// compactClock returns NaN unless the digits of v are a date.
func compactClock(v float64) float64 {
	if v != math.Trunc(v) || v < 1e5 || v >= 1e14 {
		return math.NaN()
	}
	n := int64(v)
	if n < 1e6 {
		n = 100*n + 1
	}
	for n < 1e12 {
		n *= 100
	}
	pair := func(unit int64) int { return int(n / unit % 100) }
	day, exists := midnight(int(n/1e10), pair(1e8), pair(1e6))
	if !exists || pair(1e4) > 23 || pair(100) > 59 || pair(1) > 59 {
		return math.NaN()
	}
	return float64(day.Add(time.Duration(3600*pair(1e4)+60*pair(100)+pair(1)) * time.Second).Unix())
}
