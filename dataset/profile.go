package dataset

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
)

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

func strayWord(place, column, word, remedy string) error {
	return check.Inputf("%s, column %s: %s is not a number; %s", place, cell.Quote(column), cell.Quote(word), remedy)
}

func unusable(place, column string, v float64) error {
	return check.Inputf("%s, column %s: %v cannot be used; replace it with a finite number below 1e150 in size, or leave the cell empty", place, cell.Quote(column), v)
}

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

// hasLookalikes reports whether two categories are probably one, typed two ways.
func hasLookalikes(categories []string) bool {
	folded := map[string]bool{}
	for _, category := range categories {
		folded[strings.ToLower(strings.TrimSuffix(norm.NFKC.String(category), "."))] = true
	}
	return len(folded) < len(categories)
}

// mostlyDistinct reports whether values repeat too seldom to be learned from.
func mostlyDistinct(distinct, cells int) bool {
	return distinct == cells && cells >= 8 || distinct > 20 && 2*distinct > cells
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
