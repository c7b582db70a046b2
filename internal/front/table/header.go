package table

import (
	"math"
	"slices"
	"strings"

	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
)

// row is a sampled record, with its cells trimmed.
type row struct {
	cells []string
	origin
}

func copyRecord(r record) row {
	cells := make([]string, len(r.cells))
	for j, c := range r.cells {
		cells[j] = string(trim(c))
	}
	return row{cells, r.origin}
}

func (r row) record() record {
	cells := make([][]byte, len(r.cells))
	for j, c := range r.cells {
		cells[j] = []byte(c)
	}
	return record{cells: cells, origin: r.origin}
}

func (r row) at(j int) string {
	if j < len(r.cells) {
		return r.cells[j]
	}
	return ""
}

func (r row) filled() (n int) {
	for _, c := range r.cells {
		if c != "" {
			n++
		}
	}
	return n
}

func (r row) distinct() bool {
	names := slices.DeleteFunc(slices.Sorted(slices.Values(r.cells)), func(c string) bool { return c == "" })
	return len(names) == len(slices.Compact(names))
}

func (r row) isComment() bool { return !r.quoted && isComment(r.cells[0]) }

func isComment(first string) bool {
	starts := func(mark string) bool { return strings.HasPrefix(first, mark) }
	return first == "#" || first == "%" || slices.ContainsFunc([]string{"# ", "##", "% ", "//", "```"}, starts)
}

// survey describes the columns of a sample from its later rows.
type survey struct {
	*builder
	width   int
	used    int    // columns that hold anything
	numeric []bool // columns that hold mostly numbers
	// values holds the words that recur in those columns, such as "5more".
	values map[placedWord]bool
}

type placedWord struct {
	column int
	text   string
}

func newSurvey(rows []row, b *builder) survey {
	s := survey{builder: b, width: usualWidth(rows), values: map[placedWord]bool{}}
	s.numeric = make([]bool, s.width)
	for j := range s.numeric {
		balance, used := 0, false
		for i, r := range rows {
			text := r.at(j)
			if used = used || text != ""; i < len(rows)/2 && i < 50 || len(r.cells) != s.width || b.isMissing(text) {
				continue
			}
			if isNumber(text) {
				balance++
			} else {
				balance--
			}
		}
		if s.numeric[j] = balance > 0; used {
			s.used++
		}
		if s.numeric[j] {
			s.findValues(rows, j)
		}
	}
	return s
}

func (s survey) findValues(rows []row, j int) {
	first := map[string]row{}
	for _, r := range rows {
		text := r.at(j)
		if text == "" || isNumber(text) {
			continue
		}
		// A header that is repeated whole is still a header.
		if earlier, seen := first[text]; !seen {
			first[text] = r
		} else if !slices.Equal(earlier.cells, r.cells) {
			s.values[placedWord{j, text}] = true
		}
	}
}

// tally returns the numbers and the count of words that r has in numeric columns.
func (s survey) tally(r row) (numbers []float64, words int) {
	for j, numeric := range s.numeric {
		if text := r.at(j); numeric && isNumber(text) {
			numbers = append(numbers, roughValue(text))
		} else if numeric && !s.isMissing(text) && !s.values[placedWord{j, text}] {
			words++
		}
	}
	return numbers, words
}

// isTitle reports whether r is too short or too empty to be the header or data.
func (s survey) isTitle(r row) bool {
	if numbers, words := s.tally(r); len(r.cells) == s.width && len(numbers) > 0 && words == 0 {
		return false
	}
	filled := r.filled()
	if filled == 2 && s.used > 2 && strings.HasSuffix(r.cells[0], ":") {
		return true
	}
	if r.cells[0] == "" || len(r.cells) == s.width-1 && (filled > 1 || r.quoted) {
		filled++ // an unnamed index
	}
	return 2*filled <= s.used || len(r.cells) < s.width-1
}

// findHeader splits a sample into its header, if it has one, and its data rows.
func findHeader(sample []row, delimiter byte, b *builder) (header row, body []row, err error) {
	// "#" may also name a column, and numpy.savetxt writes its header as a comment.
	top := 0
	for top < len(sample)-1 && sample[top].isComment() {
		top++
	}
	s := newSurvey(sample[top:], b)
	comments := top
	for b.opts.Skip == 0 && top < len(sample)-1 && s.isTitle(sample[top]) {
		top++
	}
	if top == len(sample)-1 && s.isTitle(sample[top]) {
		top = comments
	}
	if top, err = s.lowestHeader(sample, top); err != nil {
		return row{}, nil, err
	}
	first := sample[top]
	// With --header yes, the header may yet be the last comment.
	belowComments := top == comments && top > 0
	kind := map[string]verdict{"yes": isNames, "no": isData}[b.opts.Header]
	if b.opts.Header == "" || kind == isNames && belowComments {
		kind = s.judge(first, sample[top+1:])
	}
	body = sample[top:]
	switch {
	case kind == isNames:
		header, body = first, body[1:]
	case kind == isEither && b.opts.Header == "":
		return row{}, nil, check.Inputf("%s could be a header or a row of data; give --header yes or --header no",
			b.at(first.line))
	case top > comments && b.opts.Header == "":
		above := sample[top-1]
		return row{}, nil, check.Inputf("%s has %s but line %d has %d; "+
			"if it is a title give --skip %d, if it is the header complete it, "+
			"if there is one column give --delimiter none, and if the commas are decimal marks give --decimal comma",
			b.at(above.line), cell.Count(above.filled(), "cell"), first.line, s.used, above.line)
	case belowComments && b.opts.Header != "no":
		if header = s.commentedHeader(sample[top-1], delimiter); header.cells != nil {
			top--
		} else if b.opts.Header == "yes" {
			header, body = first, body[1:]
		}
	}
	if top > 0 {
		b.note("skipped %s above the table (--skip sets how many)", cell.Count(sample[top].line-1, "line"))
	}
	return header, body, nil
}

// commentedHeader returns the names in a comment that has one for each column.
func (s survey) commentedHeader(r row, delimiter byte) row {
	r.cells = slices.Clone(r.cells)
	switch first, name := r.cells[0], strings.TrimLeft(r.cells[0], "#%/ "); {
	case name == "" && delimiter == ' ' && len(r.cells) > s.width:
		r.cells = r.cells[1:]
	case name != "" && first[0] != '%' && !strings.HasPrefix(name, "of ") && !s.asksFor(first):
		r.cells[0] = name // but "% fat" and "# of rooms" are names as they stand
	}
	numbers, _ := s.tally(r)
	if len(r.cells) != s.width || len(numbers) > 0 || s.width == 1 && strings.Contains(r.cells[0], " ") {
		return row{}
	}
	return r
}

// lowestHeader moves past group names and export details that are as wide as the table.
func (s survey) lowestHeader(sample []row, top int) (int, error) {
	if s.opts.Header == "no" || s.opts.Skip > 0 {
		return top, nil
	}
	for next := top + 1; next < min(len(sample)-1, top+10); next++ {
		upper, lower := sample[top], sample[next]
		numbers, words := s.tally(lower)
		if len(numbers) > 0 || words == 0 || len(lower.cells) != s.width {
			continue
		}
		if slices.Equal(upper.cells, lower.cells) {
			break
		}
		if s.namesAll(lower) && !slices.ContainsFunc(sample[top:next], s.couldBeNeeded) {
			return next, nil
		}
		if next == top+1 && words > 1 {
			return 0, check.Inputf("%s, lines %d and %d both look like headers; "+
				"remove a row of units, or give --skip %d if the names are in line %d",
				s.name, upper.line, lower.line, upper.line, lower.line)
		}
	}
	return top, nil
}

// namesAll reports whether r has a name of its own for each column but an index.
func (s survey) namesAll(r row) bool {
	filled := r.filled()
	if r.cells[0] == "" {
		filled++
	}
	return filled >= s.used && len(r.cells) >= s.width && r.distinct()
}

// couldBeNeeded reports whether r could be the header or a row of data.
func (s survey) couldBeNeeded(r row) bool {
	numbers, _ := s.tally(r)
	return !strings.HasSuffix(r.cells[0], ":") && (s.namesAll(r) || len(numbers) > 0 && r.filled() > 2)
}

// verdict is what the cells of a first row say that it is.
type verdict int

const (
	isData verdict = iota
	isNames
	isEither
)

// judge decides whether first names the columns of body.
func (s survey) judge(first row, body []row) verdict {
	numbers, words := s.tally(first)
	switch {
	case s.namesKnownColumn(first), words > len(numbers):
		return isNames
	case len(numbers) == 0:
		return s.judgeText(first, body)
	}
	// Numbers may be names too: years and wavelengths, which are in order, or
	// the 0, 1, 2, … of pandas.
	rising, falling := true, true
	for k, v := range numbers[1:] {
		rising, falling = rising && v > numbers[k], falling && v < numbers[k]
	}
	counting := len(body) > 0 && countsColumns(first, numbers)
	aboveFractions := counting && hasFractions(body, slices.Index(first.cells, "1"))
	several := len(numbers) > 2
	switch {
	case words > 0 && (counting || rising && several):
		return isNames
	case counting && len(numbers) > 3, aboveFractions && (several || first.cells[0] == ""):
		s.note("line %d numbers the columns, so it was read as the header (--header no overrides)", first.line)
		return isNames
	case words > 0, aboveFractions, counting && several:
		return isEither
	case (rising || falling) && len(numbers) > 1 && s.standsApart(first, body):
		return isEither
	}
	return isData
}

// countsColumns reports whether the numbers of r are 0, 1, 2, …, written without fractions.
func countsColumns(r row, numbers []float64) bool {
	for k, v := range numbers {
		if v != float64(k) {
			return false
		}
	}
	return len(numbers) > 1 && slices.Contains(r.cells, "1") && !slices.ContainsFunc(r.cells, isFraction)
}

func (s survey) namesKnownColumn(first row) bool {
	var layout []string
	if s.opts.Like != nil {
		layout, _ = s.opts.Like.Layout()
	}
	known, matches := cell.IndexNames(layout), map[string]bool{}
	for _, name := range first.cells {
		if _, ok := known.Find(name); ok || s.asksFor(name) {
			if !isNumber(name) && len(name) > 1 {
				return true
			}
			matches[name] = true
		}
	}
	return len(layout) > 0 && len(matches) >= max(2, len(layout)-1)
}

// judgeText decides for a row without numbers: names do not recur as values.
func (s survey) judgeText(first row, body []row) verdict {
	var categories []string
	if s.opts.Like != nil {
		for _, in := range s.opts.Like.Inputs() {
			categories = append(categories, in.Categories...)
		}
	}
	values, words := 0, 0
	for j, name := range first.cells {
		if name == "" {
			continue
		}
		words++
		recurs := func(r row) bool {
			return r.at(j) == name && (len(r.cells) == 1 || !slices.Equal(r.cells, first.cells))
		}
		if slices.ContainsFunc(body, recurs) || slices.Contains(categories, name) ||
			isNumber(name) || cell.IsDate(name) || cell.IsMissing(name) {
			values++
		}
	}
	if values == 0 {
		return isNames
	} else if 2*values < words {
		return isEither
	}
	return isData
}

// standsApart reports whether most of first's numbers lie far outside their columns.
func (s survey) standsApart(first row, body []row) bool {
	const enough = 4
	balance := 0
	for j, numeric := range s.numeric {
		v := roughValue(first.at(j))
		if !numeric || math.IsNaN(v) || len(body) < enough {
			continue
		}
		lo, hi := math.Inf(1), math.Inf(-1)
		for _, r := range body {
			if w := roughValue(r.at(j)); !math.IsNaN(w) {
				lo, hi = min(lo, w), max(hi, w)
			}
		}
		if span := hi - lo; v < lo-span || v > hi+span {
			balance++
		} else {
			balance--
		}
	}
	return balance > 0
}
