package dataset

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
)

// guessKind returns empty sums of the kind that c is, or nil if c is left out.
func guessKind(t *Table, c Column, r role, opts *EncoderOptions, found *findings) (sums, error) {
	switch {
	case t.isSparse(c.Name) && r == roleCategorical:
		return nil, check.Optionf("column %s is sparse, and cannot be a category; leave it out of %s",
			check.Column(c.Name), optionCategorical)
	case t.isSparse(c.Name):
		return newSparseSums(t, !opts.NoScale), nil
	case r == roleText:
		return newTextSums(c.Name, false, found)
	}
	p := profileOf(c, t.n)
	dates := p.words > 0 && looksLikeDates(c)
	categories := &categorySums{levels: newLevels(r == roleCategorical), role: r, everyColumn: opts.EveryColumn}
	categories.whole = opts.Counts
	usesDates := opts.EveryColumn || r != roleGuessed
	if dates && (looksLikeRatios(c) || usesDates && !holdsValidDates(c)) {
		dates, categories.optional = false, true
	}
	switch {
	case p.numbers+p.words == 0:
		found.note(foundEmpty, c.Name)
		return nil, nil
	case r == roleCategorical:
	case dates && usesDates:
		s := newDateSums(c, t.reading)
		s.trendOnly = !opts.EveryColumn
		s.inDays = s.trendOnly && opts.NoScale
		return s, nil
	case opts.EveryColumn && !dates && r != roleNumeric && p.words > p.numbers && looksLikeText(c):
		return newTextSums(c.Name, r == roleGuessed && len(t.columns) > 2, found)
	case p.words > 0 && (r == roleNumeric || p.hasStrayWords(c)):
		return nil, strayWord(t.Locate(p.firstWord), c.Name, c.Text(p.firstWord), strayRemedy)
	case p.words == 0 && r == roleGuessed && looksLikeSerial(c):
		found.note(foundSerial, c.Name)
		return nil, nil
	case p.words == 0 && r != roleNumeric && hasPaddedCodes(c):
		found.note(foundPadded, c.Name)
	case p.words == 0:
		// Beside a label alone, such a column is the time of a series.
		if r == roleGuessed && len(t.columns) > 2 && countsRows(c) {
			found.note(foundCounter, c.Name)
		}
		return &numberSums{standardise: !opts.NoScale, everyColumn: opts.EveryColumn}, nil
	case dates:
		found.note(foundDates, c.Name)
		return nil, nil
	case looksLikeQuantities(c):
		return nil, strayWord(t.Locate(p.firstWord), c.Name, c.Text(p.firstWord), check.Notef(
			"write the column as plain numbers, without units or decimal commas, or name it in %s or %s",
			optionCategorical, optionIgnore))
	}
	return categories, nil
}

// profile counts the kinds of cell in a column.
type profile struct {
	numbers, words int
	firstWord      int
}

func profileOf(c Column, n int) profile {
	var p profile
	blanks := 0 // words such as None
	for i := range n {
		switch {
		case !math.IsNaN(c.Number(i)):
			p.numbers++
		case !c.isWord(i):
		case cell.IsMissingNumber(c.Texts[i]):
			blanks++
		default:
			if p.words == 0 {
				p.firstWord = i
			}
			p.words++
		}
	}
	if p.numbers == 0 {
		p.words += blanks
	}
	return p
}

// hasStrayWords tells a numeric column with bad cells from a column of categories
// that are partly numbers, such as 2, 3, 4 and "5more".
func (p profile) hasStrayWords(c Column) bool {
	if p.words == 0 || p.numbers == 0 {
		return false
	}
	mostlyNumbers := p.numbers > p.words
	if mostlyNumbers && (p.words == 1 || 20*p.words <= p.numbers) {
		return true
	}
	const few, many = 10, 100
	numbers, words := map[float64]bool{}, map[string]bool{}
	fractions, letters := false, false
	for i, v := range c.Numbers {
		if c.isWord(i) && len(words) <= few {
			words[c.Texts[i]], letters = true, letters || strings.ContainsFunc(c.Texts[i], unicode.IsLetter)
		} else if !math.IsNaN(v) && len(numbers) <= many {
			numbers[v], fractions = true, fractions || v != math.Trunc(v)
		}
	}
	if mostlyNumbers && len(numbers) > few {
		return len(words) <= few || fractions
	}
	// However common it is, a mark such as "-" among measurements stands for none.
	seldomRepeat := len(numbers) > many || len(numbers) > 3 && 2*len(numbers) > p.numbers
	measured := seldomRepeat && fractions || len(numbers) > few && (seldomRepeat || fractions || !letters)
	return len(words) <= 3 && measured
}

// hasPaddedCodes reports whether one whole number is spelled with more and with
// fewer leading zeros.
func hasPaddedCodes(c Column) bool {
	padded := func(text string) bool { return len(text) > 1 && text[0] == '0' && cell.AllDigits(text) }
	if !slices.ContainsFunc(c.Texts, padded) {
		return false
	}
	lengths, differ := map[float64]int{}, false
	for i, v := range c.Numbers {
		if math.IsNaN(v) {
			continue
		}
		text := c.Text(i)
		if !cell.AllDigits(text) {
			return false
		}
		differ = differ || lengths[v] != 0 && lengths[v] != len(text)
		lengths[v] = len(text)
	}
	return differ
}

var strayRemedy = check.Notef("correct the cell, mark such cells with %s, or name the column in %s or %s",
	optionMissing, optionCategorical, optionIgnore)

// nearlyAll reports whether a test holds for nearly all of a sample of the texts of c.
func nearlyAll(c Column, test func(text string) bool) bool {
	const sample = 200
	seen, passed := 0, 0
	for i := 0; i < len(c.Texts) && seen < sample; i++ {
		if !cell.IsMissing(c.Texts[i]) {
			if seen++; test(c.Texts[i]) {
				passed++
			}
		}
	}
	return passed > 0 && 10*passed >= 9*seen
}

func looksLikeDates(c Column) bool { return nearlyAll(c, cell.IsDate) }

// Dates returns the names of the columns that hold dates or times.
func (t *Table) Dates() (names []string) {
	for j := range t.columns {
		if t.columns[j].Texts == nil {
			continue
		}
		if c := t.column(j); looksLikeDates(c) && !looksLikeRatios(c) && holdsValidDates(c) {
			names = append(names, c.Name)
		}
	}
	return names
}

// holdsValidDates tells dates from codes of their shape, such as 20-45-77.
func holdsValidDates(c Column) bool {
	return nearlyAll(c, func(text string) bool {
		return slices.ContainsFunc(cell.Orders[:], func(order cell.Order) bool {
			_, ok := cell.ParseDate(text, order)
			return ok
		})
	})
}

var ratio = regexp.MustCompile(`^[1-9]\d*:\d+$`)

// looksLikeRatios reports whether c holds a few values such as 1:10, with nothing
// to show that they are times. As categories they lose nothing either way.
func looksLikeRatios(c Column) bool {
	values := map[string]bool{}
	for _, text := range c.Texts {
		if cell.IsMissing(text) || values[text] {
			continue
		}
		if values[text] = true; len(values) > maxOneHot || !ratio.MatchString(text) {
			return false
		}
	}
	return !mostlyDistinct(len(values), len(c.Texts))
}

var quantity = regexp.MustCompile(`^[-+−]?\d[\d.,]*(\D{0,12})$`)

// looksLikeQuantities reports whether the words are many different numbers with
// one unit, such as "12 kg", which as categories would lose their order.
func looksLikeQuantities(c Column) bool {
	const sample, few = 1000, 10
	units, values, cells := map[string]bool{}, map[string]bool{}, 0
	for i := 0; i < len(c.Texts) && cells < sample; i++ {
		if !c.isWord(i) {
			continue
		}
		match := quantity.FindStringSubmatch(c.Texts[i])
		if match == nil || match[1] == "" && strings.Count(match[0], ",") != 1 {
			return false
		}
		units[strings.TrimSpace(match[1])], values[match[0]] = true, true
		cells++
	}
	return len(units) == 1 && (len(values) > few || len(values) > 3 && len(values) == cells)
}

// looksLikeSerial reports whether a numeric column only numbers the rows. The
// values alone cannot tell, since a time or a dose may count up too.
func looksLikeSerial(c Column) bool {
	if !cell.NamesID(c.Name) {
		return false
	}
	seen := make(map[float64]bool, len(c.Numbers))
	for _, v := range c.Numbers {
		if v != math.Trunc(v) {
			return false
		}
		seen[v] = true
	}
	return len(seen) >= 4 && 10*len(seen) >= 9*len(c.Numbers)
}

// countsRows reports whether a long column of whole numbers only rises, only falls,
// or is a shuffled run without gaps.
func countsRows(c Column) bool {
	const long = 20
	rises, falls := true, true
	cells, sum, previous := 0.0, 0.0, math.NaN()
	lo, hi := math.Inf(1), math.Inf(-1)
	for _, v := range c.Numbers {
		if math.IsNaN(v) {
			continue
		} else if v != math.Trunc(v) || v == previous {
			return false
		}
		rises, falls = rises && !(v < previous), falls && !(v > previous)
		cells, sum, previous, lo, hi = cells+1, sum+v, v, min(lo, v), max(hi, v)
	}
	return cells >= long && (rises || falls || hi-lo+1 == cells && 2*sum == cells*(lo+hi))
}
