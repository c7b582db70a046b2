package dataset

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
)

const datesRemedy = "write them as numbers, such as days or years since a start"

// guessKind returns empty sums of the kind that c is, or nil if c is left out.
func guessKind(t *Table, c Column, r role, opts *EncoderOptions, found *findings) (sums, error) {
	p := profileOf(c, t.n)
	dates := p.words > 0 && looksLikeDates(c)
	switch {
	case p.numbers+p.words == 0:
		found.note(foundEmpty, c.Name)
		return nil, nil
	case r == roleCategorical:
	case dates && r != roleGuessed:
		return nil, check.Inputf("column %s holds dates; %s, or name the column in %s",
			check.Column(c.Name), datesRemedy, optionCategorical)
	case p.words > 0 && (r == roleNumeric || p.hasStrayWords(c)):
		return nil, strayWord(t.Locate(p.firstWord), c.Name, c.Text(p.firstWord), strayRemedy)
	case p.words == 0 && r == roleGuessed && looksLikeSerial(c):
		found.note(foundSerial, c.Name)
		return nil, nil
	case p.words == 0:
		// Beside a label alone, such a column is the time of a series.
		if r == roleGuessed && len(t.columns) > 2 && countsRows(c) {
			found.note(foundCounter, c.Name)
		}
		return &numberSums{standardise: !opts.NoScale}, nil
	case dates:
		found.note(foundDates, c.Name)
		return nil, nil
	case looksLikeQuantities(c):
		return nil, strayWord(t.Locate(p.firstWord), c.Name, c.Text(p.firstWord), check.Notef(
			"write the column as plain numbers, without units or decimal commas, or name it in %s or %s",
			optionCategorical, optionIgnore))
	}
	return &categorySums{role: r, levels: newLevels(r == roleCategorical)}, nil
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

// hasStrayWords tells a numeric column with a few bad cells from a column of
// categories that are partly numbers, such as 2, 3, 4 and "5more".
func (p profile) hasStrayWords(c Column) bool {
	if p.words == 0 || p.numbers <= p.words {
		return false
	}
	if p.words == 1 || 20*p.words <= p.numbers {
		return true
	}
	const few = 10
	numbers, words := map[float64]bool{}, map[string]bool{}
	for i, v := range c.Numbers {
		if c.isWord(i) && len(words) <= few {
			words[c.Texts[i]] = true
		} else if !math.IsNaN(v) && len(numbers) <= few {
			numbers[v] = true
		}
	}
	fraction := func(v float64) bool { return !math.IsNaN(v) && v != math.Trunc(v) }
	return len(numbers) > few && (len(words) <= few || slices.ContainsFunc(c.Numbers, fraction))
}

var strayRemedy = check.Notef("correct the cell, mark such cells with %s, or name the column in %s or %s",
	check.Worded("an empty text", "Missing", ""), optionCategorical, optionIgnore)

// looksLikeDates reports whether nearly all of a sample of the words are dates.
func looksLikeDates(c Column) bool {
	const sample = 200
	seen, dates := 0, 0
	for i := 0; i < len(c.Texts) && seen < sample; i++ {
		if c.Texts[i] != "" {
			seen++
			if cell.IsDate(c.Texts[i]) {
				dates++
			}
		}
	}
	return dates > 0 && 10*dates >= 9*seen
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

// countsRows reports whether a long numeric column goes up by one with each row.
func countsRows(c Column) bool {
	for i, v := range c.Numbers {
		if v != c.Numbers[0]+float64(i) {
			return false
		}
	}
	return len(c.Numbers) >= 20
}
