package dataset

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// foldSpelling drops letter case, width, doubled spaces and a final full stop.
func foldSpelling(name string) string {
	name = strings.Join(strings.Fields(norm.NFKC.String(name)), " ")
	return strings.ToLower(strings.ToUpper(strings.TrimSuffix(name, ".")))
}

// answerOf reads 1, true, yes or y, and their opposites, in any case.
func answerOf(text string) (yes, ok bool) {
	switch strings.ToLower(canonical(text)) {
	case "1", "true", "yes", "y":
		return true, true
	case "0", "false", "no", "n":
		return false, true
	}
	return false, false
}

// Respelled returns the cells of a category, with the commonest spelling for those that
// a fit would take for one value, such as Oak and OAK. Empty cells stay empty.
func Respelled(cells []string) []string {
	values, respelled := newLevels(false), make([]string, len(cells))
	found := values.count(Column{Texts: cells}, len(cells))
	values.mergeSpellings()
	for i, l := range found {
		if l != nil {
			respelled[i] = cmp.Or(l.into, l).name
		}
	}
	return respelled
}

// mergeSpellings joins the levels that are one value typed in several ways. If letter case
// may be what tells them apart, as with a and A, it leaves them and returns such a group.
func (s *levels) mergeSpellings() (doubtful []string) {
	byFold, byAnswer, answers := map[string][]string{}, map[bool][]string{}, map[string]bool{}
	for key, l := range s.byKey {
		folded := foldSpelling(l.name)
		byFold[folded] = append(byFold[folded], key)
		if yes, ok := answerOf(l.name); ok {
			byAnswer[yes], answers[strings.ToLower(key)] = append(byAnswer[yes], key), true
		}
	}
	// Beside yes and no alone, a 0 may be a third answer.
	if len(byAnswer[true])+len(byAnswer[false]) == len(s.byKey) && (answers["0"] == answers["1"] || answers["true"] || answers["false"]) {
		s.merge(byAnswer[true])
		s.merge(byAnswer[false])
		return nil
	}
	maps.DeleteFunc(byFold, func(_ string, keys []string) bool { return len(keys) < 2 })
	typed := false
	for folded, keys := range byFold {
		if slices.ContainsFunc(keys, isCodeCase) {
			return nil
		}
		typed = typed || len(folded) > 2 || folded == "no"
	}
	const alphabet = 5 // groups, from which on case is plainly meant
	for _, folded := range slices.Sorted(maps.Keys(byFold)) {
		if typed {
			s.merge(byFold[folded])
		} else if len(byFold) < alphabet {
			return slices.Sorted(slices.Values(byFold[folded]))
		}
	}
	return nil
}

// isCodeCase reports whether a capital follows a small letter in a short text, as in AaBb or mW, but not iPhone.
func isCodeCase(text string) bool {
	previous := ' '
	return len(text) <= 4 && strings.ContainsFunc(text, func(r rune) bool {
		after := unicode.IsLower(previous)
		previous = r
		return after && unicode.IsUpper(r)
	})
}

// merge joins some levels under the commonest of their spellings.
func (s *levels) merge(keys []string) {
	slices.SortFunc(keys, func(a, b string) int {
		return cmp.Or(cmp.Compare(s.byKey[b].cells, s.byKey[a].cells), cmp.Compare(a, b))
	})
	for _, key := range keys[min(1, len(keys)):] {
		l := s.byKey[key]
		l.into = s.byKey[keys[0]]
		l.into.cells += l.cells
		delete(s.byKey, key)
	}
}
