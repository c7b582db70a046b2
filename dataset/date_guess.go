package dataset

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/kernelnet/kernelnet/internal/base/cell"
)

// Dates returns the names of the columns that hold dates or times, as text or as numbers such as 20240131.
func (t *Table) Dates() (names []string) {
	for j := range t.columns {
		if c := t.column(j); !t.reading.isCategory(c.Name) && (notationOf(c) != "" || holdsDates(c)) {
			names = append(names, c.Name)
		}
	}
	return names
}

// nearlyAll reports whether a test holds for nearly all of the first distinct texts of c.
func nearlyAll(c Column, test func(text string) bool) bool {
	const sample, mostCells = 200, 5000
	seen, passed := map[string]bool{}, 0
	for i, cells := 0, 0; i < len(c.Texts) && len(seen) < sample && len(seen)-passed <= sample/10 && cells < mostCells; i++ {
		text := c.Texts[i]
		if (value{text: text, number: math.NaN()}).isBlankDate() {
			continue
		}
		if cells++; !seen[text] && test(text) {
			passed++
		}
		seen[text] = true
	}
	return passed > 0 && 10*passed >= 9*len(seen)
}

func looksLikeDates(c Column) bool { return nearlyAll(c, cell.IsDate) }

// holdsDates tells dates from codes of their shape, such as 20-45-77, 1:10 or 1.2.10.
func holdsDates(c Column) bool {
	return nearlyAll(c, isValidDate) && !looksLikeRatios(c) && !looksLikeVersions(c)
}

func isValidDate(text string) bool {
	return cell.IsDate(text) && slices.ContainsFunc(cell.Orders[:], func(order cell.Order) bool {
		_, ok := cell.ParseDate(text, order)
		return ok
	})
}

var (
	ratio       = regexp.MustCompile(`^[1-9]\d*:\d+$`)
	versionName = regexp.MustCompile(`(?i)(version|(^|[^a-z])ver|firmware|build)$`)
	version     = regexp.MustCompile(`^[1-9]?\d\.[1-9]?\d\.[1-9]?\d$`)
)

// repeatedValues returns the values of c, if there are at most so many, they repeat, and they all match.
func repeatedValues(c Column, most int, pattern *regexp.Regexp) map[string]bool {
	values := map[string]bool{}
	for _, text := range c.Texts {
		if cell.IsMissing(text) || values[text] {
			continue
		}
		if values[text] = true; len(values) > most || !pattern.MatchString(text) {
			return nil
		}
	}
	if mostlyDistinct(len(values), len(c.Texts)) {
		return nil
	}
	return values
}

// looksLikeRatios reports whether c holds a few values such as 1:10, with nothing
// to show that they are times. As categories they lose nothing either way.
func looksLikeRatios(c Column) bool { return repeatedValues(c, maxOneHot, ratio) != nil }

// looksLikeVersions goes by the name, or by the first number, which as a day would take many values.
func looksLikeVersions(c Column) bool {
	if versionName.MatchString(c.Name) && nearlyAll(c, version.MatchString) {
		return true
	}
	majors := map[string]bool{}
	for text := range repeatedValues(c, maxCategories, version) {
		major, _, _ := strings.Cut(text, ".")
		majors[major] = true
	}
	return len(majors) > 0 && len(majors) < 10
}

// notationOf returns the notation in which all the numbers of c are dates, if there
// is one. Where other numbers could pass for such dates, the name must agree.
func notationOf(c Column) cell.Notation {
	lo, hi := math.Inf(1), math.Inf(-1)
	for i, v := range c.Numbers {
		if math.Abs(v) < 1e4 && v != 0 || c.isWord(i) && !c.value(i).isBlankDate() {
			return ""
		} else if !math.IsNaN(v) {
			lo, hi = min(lo, v), max(hi, v)
		}
	}
	if lo >= hi {
		return ""
	}
	const year = 365.2425 * secondsPerDay
	named := cell.NamesDate(c.Name)
	for _, notation := range cell.Notations {
		first, _ := notation.Date(lo)
		last, _ := notation.Date(hi)
		recent := first.Clock > 15*year && last.Clock < 80*year
		switch notation {
		case cell.Compact: // ten digits are as likely to be seconds, and six a code
			if hi >= 10*lo || !named && (hi < 1e6 && (!recent || hi-lo < 88) || hi > 1e9 && hi < 1e10) {
				continue
			}
		case cell.Serial:
			if !recent || !strings.Contains(strings.ToLower(c.Name), "date") || !named {
				continue
			}
		default:
			// Without the name, whole seconds in a finer unit must show it; large round sums do not fall so close.
			if !recent || !named && (notation == cell.Seconds || hi > 1.5*lo) {
				continue
			}
		}
		if !slices.ContainsFunc(c.Numbers, func(v float64) bool {
			d, ok := notation.Date(v)
			return !math.IsNaN(v) && (!ok || !named && d.Clock != math.Trunc(d.Clock))
		}) {
			return notation
		}
	}
	if isUnseparated(c, lo, hi) {
		return cell.Unseparated
	}
	return ""
}

// isUnseparated reports whether one order makes dates of all the numbers, which lie from lo to hi.
// Six digits must be named as a date, and so must round sums such as 1,102,000.
func isUnseparated(c Column, lo, hi float64) bool {
	uneven := func(v float64) bool { return math.Mod(v, 100) > 0 }
	switch named := cell.NamesDate(c.Name); {
	case hi < 1e6 && (!named || !strings.Contains(strings.ToLower(c.Name), "dat")), lo < 1e6 && hi >= 1e6:
		return false
	case !named && !slices.ContainsFunc(c.Numbers, uneven):
		return false
	}
	return slices.ContainsFunc(cell.Orders[:], func(order cell.Order) bool {
		return !slices.ContainsFunc(c.Numbers, func(v float64) bool {
			_, ok := cell.ParseDate(cell.Separate(v), order)
			return !ok && !math.IsNaN(v)
		})
	}) && (cell.NamesDate(c.Name) || variesInDay(c))
}

// variesInDay tells dates from a run of serial numbers such as 10102001, 10102002, ….
func variesInDay(c Column) bool {
	const several = 4
	days := map[int]bool{}
	for i := 0; i < len(c.Numbers) && len(days) < several; i++ {
		if v := c.Numbers[i]; !math.IsNaN(v) {
			days[int(v/1e4)] = true
		}
	}
	return len(days) >= several
}
