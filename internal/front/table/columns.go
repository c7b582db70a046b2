package table

import (
	"slices"
	"strconv"
	"strings"

	"github.com/kernelnet/kernelnet/internal/base/cell"
)

// nameColumns maps the positions in a record to the builder's columns.
func (f *records) nameColumns(body []row, delimiter byte, b *builder) error {
	width, empty := usualWidth(body), func(j int) bool {
		return !slices.ContainsFunc(body, func(r row) bool { return r.at(j) != "" })
	}
	var names []string
	if f.header.cells == nil {
		f.model = body[slices.IndexFunc(body, func(r row) bool { return len(r.cells) == width })].line
		first := 0
		for delimiter == 0 && first < width-1 && empty(first) {
			first, f.slots = first+1, append(f.slots, slotEmpty)
		}
		names, err := b.positionalNames(width - first)
		if (err != nil || b.opts.Like == nil) && width-first > 1 && empty(width-1) {
			names, err = b.positionalNames(width - first - 1)
		}
		if err != nil {
			return err
		}
		for j := range names {
			f.slots = append(f.slots, j)
		}
		if f.needed = len(f.slots); b.opts.Header == "" && len(names) > 1 {
			b.note("there is no header, so the columns are taken as %s to %s (--header yes overrides)",
				names[0], names[len(names)-1])
		}
		return b.setColumns(names)
	}
	f.model = f.header.line
	header := f.header.cells
	// An ID's name that would land on fractions shows that it is a later name that is missing.
	misplacesID := cell.NamesID(header[0]) && hasFractions(body, 1)
	if width == len(header)+1 && !empty(width-1) && hasRowNames(body, delimiter) && !misplacesID {
		b.note("the header is one name short, so its names were given to the last columns, as R writes them; " +
			"if the last name is missing, add it")
		header = append([]string{""}, header...)
	}
	for j, name := range header {
		name = b.clean([]byte(name))
		index := len(names) == 0 && (name == "" || strings.HasPrefix(name, "Unnamed: 0")) &&
			j < len(header)-1 && !hasFractions(body, j)
		unnamed := "x" + strconv.Itoa(j+1)
		if index && cell.HasName(header, unnamed) {
			unnamed = "unnamed"
		}
		if index && b.opts.Like != nil { // which has settled it
			index = name != "" || !b.asksFor(unnamed)
		} else if index && !b.asksFor("index") {
			index = namesRows(body, j) && (name != "" || !b.asksFor(unnamed))
		}
		switch {
		case name == "" && empty(j):
			f.slots = append(f.slots, slotEmpty)
			continue
		case index && name == "" && b.asksFor("index") && !cell.HasName(header, "index"):
			name = "index"
		case index && !b.asksFor(name):
			b.note("left out the unnamed first column, as a row index")
			f.slots = append(f.slots, slotIndex)
			continue
		case name == "":
			name = unnamed
			b.note("column %d has no name, so it is called %s", j+1, name)
		}
		f.slots, names = append(f.slots, len(names)), append(names, name)
		f.needed = len(f.slots)
	}
	return b.setColumns(names)
}

// namesRows reports whether a column is an index: its cells seldom repeat, or they
// count up, as in tables that were joined. Dates are more than names.
func namesRows(body []row, j int) bool {
	distinct, steps, dates := map[string]bool{}, 0, 0
	for i, r := range body {
		if distinct[r.at(j)] = true; cell.IsDate(r.at(j)) {
			dates++
		}
		if i > 0 && roughValue(r.at(j)) == roughValue(body[i-1].at(j))+1 {
			steps++
		}
	}
	manyNumbers := len(distinct) > 20 && 2*len(distinct) > len(body) && isNumber(body[0].at(j))
	return 2*dates <= len(body) && (10*len(distinct) >= 9*len(body) || 4*steps >= 3*len(body) || manyNumbers)
}

func hasFractions(body []row, j int) bool {
	return slices.ContainsFunc(body, func(r row) bool { return isFraction(r.at(j)) })
}

// hasRowNames recognises R's write.table, whose header omits the first column.
func hasRowNames(body []row, delimiter byte) bool {
	seen := map[string]bool{}
	for i, r := range body {
		name := r.cells[0]
		counts := name == cell.Format(float64(i+1)) && len(body) > 2 && (delimiter != ',' || len(r.cells) > 2)
		if seen[name] || !r.quoted && !counts && (delimiter == ',' || isNumber(name)) {
			return false
		}
		seen[name] = true
	}
	return true
}

// settleNumbers picks each column's decimal mark from the sample, and finds the
// columns whose numbers may be codes.
func (f *records) settleNumbers(body []row, b *builder) {
	var shown [cell.Ambiguous + 1]bool
	for position, j := range f.slots {
		if j < 0 {
			continue
		}
		c := &b.columns[j]
		var counts [cell.Ambiguous + 1]int
		filled := 0
		for _, r := range body {
			if text := r.at(position); !b.isMissing(text) {
				filled++
				counts[cell.MarksOf(text)]++
			}
		}
		if counts[cell.NotNumber] > 0 {
			c.spelled = true
		}
		switch {
		case 2*counts[cell.NotNumber] > filled:
			c.codes = true
		case b.typed && b.opts.Decimal == "" && counts[cell.CommaOnly] > 0:
			c.commaTexts = true
			b.noteDecimalComma(c)
		case b.decimal != 0:
		case counts[cell.CommaOnly] > counts[cell.PointOnly]:
			c.mark, shown[cell.CommaOnly] = ',', true
			b.noteDecimalComma(c)
		case counts[cell.PointOnly] > 0:
			c.mark, shown[cell.PointOnly] = '.', true
		}
	}
	if shown[cell.CommaOnly] && !shown[cell.PointOnly] {
		b.decimal = ','
	} else if shown[cell.PointOnly] && !shown[cell.CommaOnly] {
		b.decimal = '.'
	}
}

func (b *builder) isMissing(text string) bool {
	return cell.IsMissingNumber(text) || slices.Contains(b.opts.Missing, text)
}
