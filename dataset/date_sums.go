package dataset

import (
	"cmp"
	"math"
	"slices"

	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
)

// dateSums gathers the dates under each order that they may be written in.
type dateSums struct {
	given    cell.Order
	notation cell.Notation // if the cells are numbers
	hasDay   bool          // otherwise they are times of day
	// trendOnly leaves out the calendar's cycles, and inDays the standardising.
	trendOnly, inDays bool
	// followed, if set, tells the parts to use.
	followed *[len(dateParts)]bool
	// byOrder follows cell.Orders, and plain has the cells that read alike under all.
	byOrder            [len(cell.Orders)]calendar
	plain              calendar
	missing, dependent int // cells; a dependent one is read under some order, not alike under all
	zones              zoneSums
	// firstDependent is such a cell, and misfit the error of the first that is no date under the given order.
	firstDependent string
	misfit         error
}

// calendar summarises each of the dateParts of some dates.
type calendar [len(dateParts)]summary

func (c *calendar) add(dates []cell.Date) {
	const chunk = 4096
	for dates := range slices.Chunk(dates, chunk) {
		var columns [len(dateParts)][]float64
		for _, d := range dates {
			for part, v := range partsOf(d) {
				columns[part] = append(columns[part], v)
			}
		}
		for part := range c {
			c[part].add(columns[part])
		}
	}
}

func (c *calendar) merge(o *calendar) {
	for part := range c {
		c[part].merge(o[part])
	}
}

func newDateSums(sample Column, r Reading) *dateSums {
	timeAlone := func(text string) bool {
		d, ok := cell.ParseDate(text, cell.Unsettled)
		return ok && !d.HasDay
	}
	return &dateSums{given: cell.Order(r.DateOrder), notation: notationOf(sample), hasDay: !nearlyAll(sample, timeAlone)}
}

func (s *dateSums) add(t *Table, c Column) error {
	var plain []cell.Date
	var byOrder [len(cell.Orders)][]cell.Date
	for i := range t.n {
		v := c.value(i)
		if v.isBlankDate() {
			s.missing++
			continue
		}
		var dates [len(cell.Orders)]cell.Date
		var valid [len(cell.Orders)]bool
		for k, order := range cell.Orders {
			dates[k], valid[k] = s.read(v, order)
		}
		if k := slices.Index(cell.Orders[:], s.given); s.misfit == nil && (k >= 0 && !valid[k] || !slices.Contains(valid[:], true)) {
			s.misfit = strayDate(t.Locate(i), c.Name, v, strayRemedy)
		}
		switch {
		case !slices.Contains(valid[:], true):
		case !slices.Contains(valid[:], false) && dates[0] == dates[1] && dates[1] == dates[2]:
			plain = append(plain, dates[0])
			s.zones.add(dates[0])
		default:
			if !valid[0] || !valid[1] || s.given != cell.Unsettled { // otherwise its season is not known
				s.zones.add(dates[max(slices.Index(cell.Orders[:], s.given), slices.Index(valid[:], true))])
			}
			s.dependent, s.firstDependent = s.dependent+1, cmp.Or(s.firstDependent, v.String())
			for k := range dates {
				if valid[k] {
					byOrder[k] = append(byOrder[k], dates[k])
				}
			}
		}
	}
	s.plain.add(plain)
	for k, dates := range byOrder {
		s.byOrder[k].add(dates)
	}
	return nil
}

func (s *dateSums) read(v value, order cell.Order) (cell.Date, bool) {
	if s.notation == cell.Unseparated {
		v.text = cell.Separate(v.number)
	} else if s.notation != "" {
		return s.notation.Date(v.number)
	}
	d, ok := cell.ParseDate(v.text, order)
	return d, ok && (d.HasDay || !s.hasDay)
}

func (s *dateSums) errUnsettled(column string) error {
	return check.Inputf("column %s holds dates such as %s, and its cells do not settle the order of day, month and year; "+
		"give it with %s (dmy, mdy or ymd), or write them like 2024-03-31 (if they are no dates, name the column in %s)",
		check.Column(column), cell.Quote(s.firstDependent), optionDateOrder, optionCategorical)
}

// settle returns the order that was given, or else the only one that fits the cells.
func (s *dateSums) settle() (order cell.Order, ok bool) {
	if s.given != cell.Unsettled || s.dependent == 0 {
		return s.given, true
	}
	var fits []cell.Order
	var spreads []float64
	for k, order := range cell.Orders {
		if t := s.byOrder[k][trend]; int(t.count) == s.dependent {
			fits, spreads = append(fits, order), append(spreads, t.sd)
		}
	}
	// Nearly any date such as 31/01/24 could start with its year. That is a rival
	// only if it draws the dates closer together; with the day taken for the year it scatters them.
	if n := len(fits); n > 1 && fits[n-1] == cell.YearFirst && spreads[n-1] > spreads[0] {
		fits = fits[:n-1]
	}
	if len(fits) != 1 {
		return cell.Unsettled, false
	}
	return fits[0], true
}

var orderNames = map[cell.Order]string{
	cell.DayFirst: "day/month/year", cell.MonthFirst: "month/day/year", cell.YearFirst: "year/month/day",
}

func (s *dateSums) finish(name string, found *findings) (encoding, error) {
	order, ok := s.settle()
	dates := &s.byOrder[max(0, slices.Index(cell.Orders[:], order))]
	switch dates.merge(&s.plain); {
	case s.misfit != nil:
		return nil, s.misfit
	case dates[trend].count == 0:
		found.note(foundEmpty, name)
		return nil, nil
	case !ok && int(dates[trend].count) == s.dependent && dates[trend].reach == 0:
		found.note(foundConstant, name)
		return nil, nil
	case !ok:
		return nil, s.errUnsettled(name)
	}
	if s.trendOnly {
		found.cautions.Addf("column %s holds dates, and is read as time", check.Column(name))
	} else {
		found.note(foundCalendar, name)
	}
	if order != s.given {
		found.cautions.Addf("column %s was read as %s, which fits its cells best (%s overrides)",
			check.Column(name), orderNames[order], optionDateOrder)
	}
	d := &date{order: order, notation: s.notation, zones: s.zones.zones, blanks: s.missing > 0}
	found.noteMissing(name, s.missing, d.blanks)
	_, span := dates[trend].split()
	for part, cycle := range dateParts {
		all, tame := dates[part].split()
		scaling := scalingOf(all, tame, true)
		use := part == timeOfDay
		if s.hasDay {
			use = part == trend || !s.trendOnly && scaling.scale != 0 && span.hi-span.lo > cycle.period
		}
		if s.followed != nil && !s.followed[part] {
			// The trend stays, as a constant, since it shows where the dates lie.
			use, scaling.scale, scaling.fill = part == trend, 0, 0
		}
		if use {
			d.parts, d.scalings = append(d.parts, part), append(d.scalings, scaling)
		}
	}
	if s.inDays {
		d = d.unscaled()
	}
	return d, nil
}

// Times reads the named column as dates, which become seconds since 1970, or else as
// numbers. A cell that is missing, or a stray word among dates, becomes NaN.
func (t *Table) Times(name string) ([]float64, error) {
	c, err := t.Column(name)
	if err != nil || t.n == 0 {
		return nil, err
	}
	s, times := newDateSums(c, t.reading), make([]float64, t.n)
	if !s.hasDay || s.notation == "" && !looksLikeDates(c) {
		for i := range times {
			if times[i] = c.Number(i); c.isWord(i) && !c.value(i).isBlank() {
				return nil, check.Inputf("%s, column %s: cannot place %s in time; write every time as a number, "+
					"or every one like 2024-03-31 or 2024-03-31T14:05:00", t.Locate(i), check.Column(c.Name), cell.Quote(c.Text(i)))
			}
		}
		return times, nil
	}
	_ = s.add(t, c) // which keeps its error for finish
	order, ok := s.settle()
	if !ok {
		return nil, s.errUnsettled(c.Name)
	}
	for i := range times {
		times[i] = math.NaN()
		if d, ok := s.read(c.value(i), order); ok {
			times[i] = d.Clock - d.Offset
		}
	}
	return times, nil
}
