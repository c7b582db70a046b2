package dataset

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/kernelnet/kernelnet/internal/base/cell"
)

// canonical joins the spellings that programs give one value: 1, +1 and 1.0, or
// true, True and TRUE. Codes such as 01 and 1, or 1.1 and 1.10, stay apart.
func canonical(text string) string {
	if truth, ok := truthOf(text); ok {
		return strconv.FormatBool(truth == 1)
	}
	if _, ok := cell.Number(text); !ok {
		return text
	}
	whole, fraction, _ := strings.Cut(text, ".")
	if whole != "" && strings.Trim(fraction, "0") == "" {
		text = whole
	}
	if text == "-0" {
		return "0"
	}
	return strings.TrimPrefix(text, "+")
}

// levels counts the cells of each distinct value of a column.
type levels struct {
	exact   bool // every spelling is a value of its own
	byKey   map[string]*level
	missing int
}

type level struct {
	name   string
	number float64 // +Inf for a word
	cells  float64
	rank   int    // set by sorted
	into   *level // set by merge
}

func newLevels(exact bool) *levels { return &levels{exact: exact, byKey: map[string]*level{}} }

// level returns the level that a spelling belongs to, which it adds if need be.
func (s *levels) level(name string, number float64) *level {
	key := name
	if !s.exact {
		key = canonical(name)
	}
	l := s.byKey[key]
	if l == nil {
		l = &level{name: name, number: number}
		s.byKey[key] = l
	}
	// The shortest spelling wins, whatever the order of the rows.
	if cmp.Or(cmp.Compare(len(name), len(l.name)), cmp.Compare(name, l.name)) < 0 {
		l.name = name
	}
	return l
}

// count takes in the n cells of c, and returns the level of each, or nil if it is missing.
func (s *levels) count(c Column, n int) []*level {
	found, byText, byNumber := make([]*level, n), map[string]*level{}, map[float64]*level{}
	for i := range n {
		if c.isMissing(i) {
			s.missing++
			continue
		}
		v := c.value(i)
		if v.text == "" {
			if found[i] = byNumber[v.number]; found[i] == nil {
				found[i] = s.level(v.String(), v.number)
				byNumber[v.number] = found[i]
			}
		} else if found[i] = byText[v.text]; found[i] == nil {
			if math.IsNaN(v.number) {
				v.number = math.Inf(1)
			}
			found[i] = s.level(v.text, v.number)
			byText[v.text] = found[i]
		}
		found[i].cells++
	}
	return found
}

// recount replaces the levels with those of the given spellings, if there are any.
func (s *levels) recount(counts map[string]int) {
	if len(counts) > 0 {
		clear(s.byKey)
	}
	for spelling, count := range counts {
		number, ok := cell.Number(spelling)
		if !ok {
			number = math.Inf(1)
		}
		s.level(spelling, number).cells += float64(count)
	}
}

// sorted ranks the levels, numbers by value and then words, and returns their names and sizes.
func (s *levels) sorted() (names []string, cells []float64) {
	for rank, l := range slices.SortedFunc(maps.Values(s.byKey), func(a, b *level) int {
		return cmp.Or(cmp.Compare(a.number, b.number), cmp.Compare(a.name, b.name))
	}) {
		l.rank, names, cells = rank, append(names, l.name), append(cells, l.cells)
	}
	return names, cells
}

// levelIndex finds a value among known ones: by spelling, or else by value.
type levelIndex struct {
	names    []string
	byText   map[string]int
	byNumber map[float64]int
	byFold   func() map[string]int // −1 for a spelling that several share
	digests  *digestIndex          // in place of those three, if the names are concealed
	hasLong  bool                  // some are whole numbers past 2⁵³
}

func indexLevels(names []string) levelIndex {
	x := levelIndex{names: names, byText: make(map[string]int, len(names)), byNumber: map[float64]int{}}
	x.byFold = sync.OnceValue(func() map[string]int {
		folded := map[string]int{}
		for k, name := range names {
			key := foldSpelling(name)
			if _, shared := folded[key]; shared {
				k = -1
			}
			folded[key] = k
		}
		return folded
	})
	for k, name := range names {
		x.byText[canonical(name)] = k
		// Past 2⁵³, distinct codes round to one float64.
		if v, ok := cell.Number(name); ok && math.Abs(v) < 1<<53 {
			x.byNumber[v] = k
		} else if ok && cell.AllDigits(name) {
			x.hasLong = true
		}
	}
	for k, name := range names {
		x.byText[name] = k
	}
	return x
}

// find returns the index of v, if it is known.
func (x *levelIndex) find(v value) (int, outcome) {
	text := v.String()
	k, ok := x.byText[text]
	if x.digests != nil {
		k, ok = x.digests.find(v, text)
	}
	if !ok {
		k, ok = x.byText[canonical(text)]
	}
	if !ok {
		if number, plain := cell.Number(text); plain {
			v.number = number
		}
		k, ok = x.byNumber[v.number]
	}
	if !ok {
		k, ok = x.findTruth(text)
	}
	switch {
	case ok:
		return k, known
	case cell.IsMissing(text):
		return 0, missing
	case x.hasLong && math.Abs(v.number) >= 1<<53 && (v.text == "" || strings.ContainsAny(text, ".eE")):
		return 0, rounded
	}
	if x.digests != nil {
		return 0, unseen
	}
	if k, ok = x.byFold()[foldSpelling(text)]; ok && k >= 0 {
		return k, known
	}
	return 0, unseen
}

// findTruth finds yes or no among the other ways to say them.
func (x *levelIndex) findTruth(text string) (k int, ok bool) {
	if len(x.names) > 2 {
		return 0, false
	}
	truth, isTruth := answerOf(text)
	for k, name := range x.names {
		own, isAnswer := answerOf(name)
		if !isTruth || !isAnswer {
			break
		} else if own == truth {
			return k, true
		}
	}
	return 0, false
}

// truthOf reads true as 1 and false as 0, in any case.
func truthOf(text string) (float64, bool) {
	if strings.EqualFold(text, "true") {
		return 1, true
	}
	return 0, strings.EqualFold(text, "false")
}
