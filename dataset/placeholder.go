package dataset

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

var upperCode = regexp.MustCompile(`^[A-Z]{2,5}$`)

// CheckLabel fails if the named column's cells spelled NA, N/A or null, which were read as missing, may
// be a class: they are about as common as one, or are NA beside codes such as EU. Beside yes and no,
// only N/A is a likely answer.
func (t *Table) CheckLabel(name string) error {
	j, err := t.find(name)
	if err != nil || t.columns[j].Marks == nil {
		return err
	}
	c, classes, answers, codes := t.columns[j], map[string]bool{}, map[string]bool{}, false
	for i, text := range c.Texts {
		if !c.isWord(i) || classes[text] || answers[text] {
			continue
		} else if _, isAnswer := answerOf(text); isAnswer {
			answers[text] = true
		} else {
			classes[text], codes = true, codes || upperCode.MatchString(text)
		}
	}
	for _, mark := range slices.Sorted(maps.Keys(c.Marks)) {
		cells, others := c.Marks[mark], len(classes)
		if strings.EqualFold(mark, "N/A") {
			others += len(answers)
		}
		common := others > 1 && cells >= 5 && 2*min(others+1, 5)*cells >= len(c.Texts)
		if (common || codes && mark == "NA") && !slices.Contains(t.reading.Missing, mark) {
			return check.Inputf("the label %s of %s is %s in %s, which may be a class or a missing label; "+
				"name %s in %s if it is a class, or in %s to leave those rows out",
				check.Column(c.Name), t.title(), mark, cell.Count(cells, "row"), mark, optionNotMissing, optionMissing)
		}
	}
	return nil
}

// dashAmong returns a class such as - that stands among words, or "". Beside + it is a sign.
func dashAmong(classes []string) (dash string) {
	words := 0
	for _, class := range classes {
		if strings.ContainsFunc(class, unicode.IsLetter) {
			words++
		} else if dash != "" || strings.Trim(class, "-–—.") != "" {
			return ""
		} else {
			dash = class
		}
	}
	if words < 2 {
		return ""
	}
	return dash
}

// isPlaceholder reports whether programs write v for no value: −1, nines such as 99, 9998
// or −999.9, or the end of a type's range.
func isPlaceholder(v float64) bool {
	size := math.Abs(v)
	if size < 97 {
		return v == -1
	}
	short := math.Pow10(int(math.Ceil(math.Log10(size)))) - size
	return size < 1e15 && (short == 1 || short == 2 || short == 3 || math.Abs(short-0.1) < 1e-4 || math.Abs(short-0.01) < 1e-4) ||
		v <= -1e30 || slices.Contains([]float64{-7777, -8888, -1 << 15, 1<<15 - 1, 1<<16 - 1, -1 << 31, 1<<31 - 1, 1<<32 - 1}, v)
}

// refusePlaceholder stops at a label such as −9999 that stands apart from the others.
func (t *Table) refusePlaceholder(c Column, task Task) error {
	const enough = 8
	var rest bin
	suspects, whole := map[float64][]int{}, true
	for i, v := range c.Numbers {
		switch {
		case math.IsNaN(v):
		case isPlaceholder(v):
			suspects[v] = append(suspects[v], i)
		default:
			if rest.count++; rest.count == 1 {
				rest.lo, rest.hi = v, v
			}
			rest.lo, rest.hi, whole = min(rest.lo, v), max(rest.hi, v), whole && v == math.Trunc(v)
		}
	}
	first := -1
	for v, rows := range suspects {
		gap, span := max(rest.lo-v, v-rest.hi), rest.hi-rest.lo
		var apart bool
		switch {
		case v == -1:
			apart = task == Regress && len(rows) >= 3 && (rest.lo > 1 || rest.lo >= 0 && !whole)
		case v < 0:
			apart = rest.lo >= 0 || gap > span
		case v < 100:
			apart = task == Regress && len(rows) >= 3 && gap > 5*span
		default:
			apart = task == Regress && gap > 3*span
		}
		kept := slices.Contains(t.reading.NotMissing, cell.Format(v))
		if apart && !kept && rest.count >= enough && span > 0 && (first < 0 || rows[0] < first) {
			first = rows[0]
		}
	}
	if first < 0 {
		return nil
	}
	return check.Inputf("%s, column %s: the label %s (in %s) looks like a placeholder, as the others run from %.4g to %.4g; "+
		"mark it as missing with %s or, if it is a true value, keep it with %s",
		t.Locate(first), check.Column(c.Name), cell.Format(c.Numbers[first]), cell.Count(len(suspects[c.Numbers[first]]), "row"),
		rest.lo, rest.hi, optionMissing, optionNotMissing)
}

// CheckWild fails if the named column of labels has a number that would outweigh all others in a
// fit of the mean, and is likely a slip: it is wild, and the others have no long tail that it could end.
func (t *Table) CheckWild(name string) error {
	const enough, longTail = 50, 5 // numbers, and their deviations
	c, err := t.Column(name)
	var s numberSums
	if err != nil || s.add(t, c) != nil || s.count < enough {
		return err
	}
	all, tame := s.split()
	if all == tame || max(tame.hi-tame.mean, tame.mean-tame.lo) > longTail*tame.sd {
		return nil
	}
	wild := dense.Where(t.n, func(row int) bool { return c.Numbers[row] < tame.lo || c.Numbers[row] > tame.hi })
	kept := func(row int) bool { return slices.Contains(t.reading.NotMissing, cell.Format(c.Numbers[row])) }
	// Many such numbers are a part of the population.
	if len(wild) > max(1, t.n/100) || slices.ContainsFunc(wild, kept) {
		return nil
	}
	return check.Inputf("%s, column %s: the label %s lies far from the others, which run from %.4g to %.4g, and would sway every prediction; "+
		"correct it, mark it as missing with %s or, if it is a true value, keep it with %s",
		t.Locate(wild[0]), check.Column(c.Name), cell.Format(c.Numbers[wild[0]]), tame.lo, tame.hi, optionMissing, optionNotMissing)
}
