package dataset

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/kernelnet/kernelnet/internal/base/cell"
)

// canonical joins the spellings that programs give one value: 1, +1 and 1.0, or
// true, True and TRUE. Codes such as 01 and 1, or 1.1 and 1.10, stay apart.
func canonical(text string) string {
	for _, truth := range [...]string{"true", "false"} {
		if strings.EqualFold(text, truth) {
			return truth
		}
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

// levelsOf returns the distinct values of c, numbers by value and then words, and
// each cell's index among them, which is -1 if it is missing. If exact, every
// spelling is a value of its own.
func levelsOf(c Column, n int, exact bool) (names []string, index []int) {
	type level struct {
		name   string
		number float64 // +Inf for a word
		id     int
	}
	type spelling struct {
		text   string
		number float64
	}
	var levels []level
	byKey, bySpelling := map[string]int{}, map[spelling]int{}
	index = make([]int, n)
	for i := range index {
		if c.isMissing(i) {
			index[i] = -1
			continue
		}
		s := spelling{number: c.Number(i)}
		if c.Texts != nil {
			s.text = c.Texts[i]
		}
		if math.IsNaN(s.number) {
			s.number = math.Inf(1)
		}
		id, seen := bySpelling[s]
		if !seen {
			name := c.Text(i)
			key := name
			if !exact {
				key = canonical(name)
			}
			if id, seen = byKey[key]; !seen {
				id = len(levels)
				levels = append(levels, level{name, s.number, id})
			}
			// The shortest spelling wins, whatever the order of the rows.
			if old := levels[id].name; cmp.Or(cmp.Compare(len(name), len(old)), cmp.Compare(name, old)) < 0 {
				levels[id].name = name
			}
			byKey[key], bySpelling[s] = id, id
		}
		index[i] = id
	}
	slices.SortFunc(levels, func(a, b level) int {
		return cmp.Or(cmp.Compare(a.number, b.number), cmp.Compare(a.name, b.name))
	})
	rank := make([]int, len(levels))
	for k, l := range levels {
		rank[l.id], names = k, append(names, l.name)
	}
	for i, id := range index {
		if id >= 0 {
			index[i] = rank[id]
		}
	}
	return names, index
}

// levelIndex finds a value among known ones: by spelling, or else by value.
type levelIndex struct {
	byText   map[string]int
	byNumber map[float64]int
}

func indexLevels(names []string) levelIndex {
	x := levelIndex{make(map[string]int, len(names)), map[float64]int{}}
	for k, name := range names {
		x.byText[canonical(name)] = k
		// Past 2⁵³, distinct codes round to one float64.
		if v, ok := cell.Number(name); ok && math.Abs(v) < 1<<53 {
			x.byNumber[v] = k
		}
	}
	for k, name := range names {
		x.byText[name] = k
	}
	return x
}

func (x levelIndex) find(text string) (int, bool) {
	if k, ok := x.byText[text]; ok {
		return k, true
	}
	if k, ok := x.byText[canonical(text)]; ok {
		return k, true
	}
	if v, ok := cell.Number(text); ok {
		return x.findNumber(v)
	}
	return 0, false
}

func (x levelIndex) findNumber(v float64) (int, bool) {
	k, ok := x.byNumber[v]
	return k, ok
}
