package cell

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// Spelled reads a number as people and spreadsheets write it, with the given
// decimal mark. It returns the currency sign, if there was one.
func Spelled(s string, mark byte) (v float64, currency rune, ok bool) {
	if !strings.ContainsFunc(s, unicode.IsDigit) {
		v, ok = Number(strings.Replace(s, "−", "-", 1)) // an infinity
		return v, 0, ok
	}
	if first, _ := utf8.DecodeRuneInString(s); unicode.IsLetter(first) {
		return 0, 0, false
	}
	s = strings.ReplaceAll(width.Narrow.String(s), "−", "-")
	sign, accounting := "", true
	switch n := len(s); {
	case s[0] == '(' && s[n-1] == ')':
		sign, s = "-", s[1:n-1]
	case s[n-1] == '-':
		sign, s = "-", s[:n-1]
	case s[0] == '-' || s[0] == '+':
		sign, s, accounting = s[:1], s[1:], false
	default:
		accounting = false
	}
	s, percent := strings.CutSuffix(s, "%")
	if r, size := utf8.DecodeRuneInString(s); unicode.Is(unicode.Sc, r) {
		if currency, s = r, s[size:]; sign == "" && strings.HasPrefix(s, "-") {
			sign, s = "-", s[1:]
		}
	} else if r, size := utf8.DecodeLastRuneInString(s); unicode.Is(unicode.Sc, r) {
		currency, s = r, s[:len(s)-size]
	}
	s = strings.TrimSpace(s)
	exponent := ""
	if i := strings.IndexAny(s, "eE"); i >= 0 {
		s, exponent = s[:i], s[i:]
	}
	whole, fraction, hasMark := strings.Cut(s, string(mark))
	plain, ok := ungroup(whole)
	// "(1)" and "5-" are as likely to be codes as negative numbers.
	code := accounting && !hasMark && currency == 0 && plain == whole
	dangling := hasMark && mark == ',' && (whole == "" || fraction == "")
	if !ok || code || dangling || !AllDigits(fraction) || exponent != "" && (percent || plain != whole) {
		return 0, 0, false
	}
	if percent {
		exponent = "e-2"
	}
	v, ok = Number(sign + plain + "." + fraction + exponent)
	return v, currency, ok
}

const digits = "0123456789"

// AllDigits reports whether s holds nothing but 0 to 9.
func AllDigits(s string) bool { return strings.Trim(s, digits) == "" }

// ungroup removes thousands separators, which must be in their proper places.
func ungroup(s string) (string, bool) {
	i := strings.IndexFunc(s, func(r rune) bool { return r < '0' || r > '9' })
	if i < 0 {
		return s, true
	}
	separator, _ := utf8.DecodeRuneInString(s[i:])
	if i == 0 || i > 3 || s[0] == '0' || !strings.ContainsRune(",. '’\u00a0\u202f\u2009", separator) {
		return "", false
	}
	groups := strings.Split(s, string(separator))
	for k, group := range groups[1:] {
		lakh := separator == ',' && len(group) == 2 && k+2 < len(groups) // 12,34,567
		if len(group) != 3 && !lakh || !AllDigits(group) {
			return "", false
		}
	}
	return strings.Join(groups, ""), true
}
