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
		return newTextSums(c.Name, found)
	case r == roleNumeric:
		c = c.withTruths()
	}
	p := profileOf(c, t.n)
	dates := r != roleCategorical && r != roleTyped && p.words > 0 && holdsDates(c)
	// Numbers that are dates stay numbers on request, and are never left out.
	counted := p.words == 0 && (r != roleNumeric || !opts.EveryColumn) && notationOf(c) != ""
	categories := &categorySums{levels: newLevels(r == roleCategorical), role: r, everyColumn: opts.EveryColumn}
	categories.whole = opts.Counts
	switch {
	case p.numbers+p.words == 0:
		found.note(foundEmpty, c.Name)
		return nil, nil
	case r == roleCategorical || r == roleTyped:
	case (counted || dates) && opts.FollowDates && !opts.EveryColumn && r != roleNumeric:
		return followDate(t, c, r, opts.Label, found)
	case counted, dates && (opts.EveryColumn || r != roleGuessed):
		s := newDateSums(c, t.reading)
		s.trendOnly = !opts.EveryColumn
		s.inDays = s.trendOnly && opts.NoScale
		return s, nil
	case opts.EveryColumn && !dates && r != roleNumeric && p.words > p.numbers && looksLikeText(c):
		return newTextSums(c.Name, found)
	case p.words > 0 && (r == roleNumeric || p.hasStrayWords(c)):
		return nil, strayWord(t.Locate(p.firstWord), c.Name, c.Text(p.firstWord), strayRemedy)
	case p.words == 0 && r == roleGuessed && t.looksLikeSerial(c):
		found.note(foundSerial, c.Name)
		return nil, nil
	case p.words == 0 && r != roleNumeric && hasPaddedCodes(c):
		found.note(foundPadded, c.Name)
	case p.words == 0 && r != roleNumeric && hasLongCodes(c):
	case p.words == 0:
		// Beside a label alone, such a column is the time of a series.
		if r == roleGuessed && len(t.columns) > 2 && countsRows(c) {
			found.note(foundCounter, c.Name)
		}
		if r == roleGuessed && len(t.columns) > 2 && opts.Label != "" && !opts.OwnMissing && t.givesAway(c.Name, opts.Label, opts.WholeRows) {
			return nil, check.Inputf("column %s counts the rows, which are sorted by the label %s, so it would give the label away; "+
				"leave it out with %s or, if it is a measurement, name it in %s",
				check.Column(c.Name), check.Column(opts.Label), optionIgnore, optionNumeric)
		}
		return &numberSums{standardise: !opts.NoScale, everyColumn: opts.EveryColumn, truths: r == roleNumeric}, nil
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

// hasLongCodes reports whether whole numbers too long for a float64 are codes: they
// repeat, or would be rounded to one number.
func hasLongCodes(c Column) bool {
	spellings, numbers, cells := map[string]bool{}, map[float64]bool{}, 0
	for i, text := range c.Texts {
		if v := c.Number(i); math.Abs(v) >= 1<<53 && cell.AllDigits(strings.TrimPrefix(text, "-")) && text != "" {
			spellings[text], numbers[v], cells = true, true, cells+1
		}
	}
	return len(spellings) > len(numbers) || len(spellings) > 1 && 2*len(spellings) <= cells
}

var strayRemedy = check.Notef("correct the cell, mark such cells with %s, or name the column in %s or %s",
	optionMissing, optionCategorical, optionIgnore)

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
