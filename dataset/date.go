package dataset

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/kernelnet/kernelnet/internal/base/cell"
)

const secondsPerDay = 24 * 60 * 60

// dateParts are the numbers that a date may become. A cycle is used only if the
// training dates span more than its period, in days; within one it repeats the trend.
var dateParts = [...]datePart{
	{"trend", 0}, {"weekday", 7}, {"day of month", 31}, {"month", 366}, {"day of year", 366}, {"time of day", 1},
}

type datePart struct {
	name   string
	period float64
}

const trend, timeOfDay = 0, len(dateParts) - 1

// partsOf follows dateParts. The trend is in days of UTC, and the cycles are those
// of the writer's own clock, with Monday as 0 and the time in hours.
func partsOf(d cell.Date) [len(dateParts)]float64 {
	days := math.Floor(d.Clock / secondsPerDay)
	t := time.Unix(int64(days)*secondsPerDay, 0).UTC()
	_, month, day := t.Date()
	return [...]float64{
		(d.Clock - d.Offset) / secondsPerDay, float64((t.Weekday() + 6) % 7), float64(day), float64(month),
		float64(t.YearDay()), (d.Clock - days*secondsPerDay) / 3600,
	}
}

// date encodes a cell as some of its dateParts, each standardised.
type date struct {
	order    cell.Order
	notation cell.Notation // if training had numbers
	zones    zones
	parts    []int
	scalings []scaling
	blanks   bool // a last column tells the missing cells
}

func (d *date) describe() (_ Input, outputs []output) {
	for k, part := range d.parts {
		outputs = append(outputs, output{" (" + dateParts[part].name + ")", d.scalings[k].shift, d.scalings[k].scale})
	}
	if d.blanks {
		outputs = append(outputs, missingOutput)
	}
	return Input{Kind: Date}, outputs
}

// unscaled returns a copy whose parts are centred, but in their own units.
func (d *date) unscaled() *date {
	c := *d
	c.scalings = slices.Clone(d.scalings)
	for k, s := range c.scalings {
		if s.scale != 0 {
			c.scalings[k].scale = 1
		}
	}
	return &c
}

func (d *date) save(s *savedInput) (values []float64) {
	s.Kind, s.Order, s.Notation, s.Blanks = "date", d.order, d.notation, d.blanks
	for _, zone := range d.zones {
		s.Zones = append(s.Zones, zone.String())
	}
	for k, part := range d.parts {
		s.Parts = append(s.Parts, dateParts[part].name)
		values = append(values, d.scalings[k].shift, d.scalings[k].scale)
	}
	return values
}

func (d *date) put(dst []float64, v value) outcome {
	clear(dst)
	if v.isBlankDate() {
		return markMissing(dst, d.blanks)
	}
	read, result := d.read(v)
	if result != known {
		return result
	}
	read, ok := d.zones.local(read)
	if !ok && (len(d.parts) > 1 || d.parts[0] != trend) {
		return otherZone
	}
	parts := partsOf(read)
	for k, part := range d.parts {
		dst[k] = d.scalings[k].apply(parts[part])
	}
	return known
}

// isBlankDate also knows the zero date of MySQL.
func (v value) isBlankDate() bool { return v.isBlank() || strings.HasPrefix(v.text, "0000-00-00") }

func (d *date) read(v value) (cell.Date, outcome) {
	x, isNumber := v.number, !math.IsNaN(v.number)
	if d.notation == cell.Unseparated {
		if !isNumber {
			x, isNumber = cell.Number(v.text)
		}
		if text := cell.Separate(x); isNumber && isValidDate(text) {
			v.text, isNumber = text, false
		}
	}
	if !isNumber {
		if read, ok := cell.ParseDate(v.text, d.order); ok && (read.HasDay || d.parts[0] != trend) {
			return read, known
		} else if !ok && isValidDate(v.text) {
			return read, otherOrder
		}
		x, isNumber = cell.Number(v.text)
	}
	if !isNumber || d.parts[0] != trend {
		return cell.Date{}, notDate
	}
	return d.readNumber(x)
}

// readNumber takes the notation of training, or else the only one that gives a date near the training dates.
func (d *date) readNumber(x float64) (found cell.Date, _ outcome) {
	const near = 20 * 365 // days; the days of R and of a spreadsheet are 70 years apart
	isNear := func(read cell.Date) bool {
		return math.Abs(read.Clock/secondsPerDay-d.scalings[0].shift) < near+min(2*d.scalings[0].scale, near)
	}
	own, isOwn := d.notation.Date(x)
	if isOwn && isNear(own) {
		return own, known
	}
	fits := 0
	for _, notation := range cell.Notations {
		// Under any count of time, small numbers fall in 1970.
		if read, ok := notation.Date(x); ok && isNear(read) && (!read.Zoned || math.Abs(read.Clock) > 365*secondsPerDay) {
			found, fits = read, fits+1
		}
	}
	switch {
	case fits == 1:
		return found, known
	case isOwn:
		return own, known
	}
	return found, notDate
}
