package cell

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// Spelled reads a number as people and spreadsheets write it, with the given
// decimal mark. It returns the currency sign, if there was one.
func Spelled(s string, mark byte) (v float64, currency rune, ok bool) {
	if first, _ := utf8.DecodeRuneInString(s); s == "" || unicode.IsLetter(first) {
		v, ok = Number(s) // an infinity
		return v, 0, ok
	}
	if v, ok := duration(s); ok {
		return v, 0, true
	} else if isNoNumber(s) {
		return 0, 0, false
	}
	s = minusSigns.Replace(width.Narrow.String(s))
	// The currency may stand outside the sign, as in $(12.00), or inside, as in -$12.
	s, currency = cutCurrency(s)
	if s == "-" && currency != 0 { // how the accounting format shows zero
		return 0, currency, true
	} else if !strings.ContainsAny(s, digits) {
		v, ok = Number(s)
		return v, 0, ok && currency == 0
	}
	s, percent := strings.CutSuffix(s, "%")
	sign, accounting := "", false
	switch n := len(s); {
	case s[0] == '(' && s[n-1] == ')':
		sign, s, accounting = "-", s[1:n-1], true
	case s[n-1] == '-':
		sign, s, accounting = "-", s[:n-1], true
	case s[0] == '-' || s[0] == '+':
		sign, s = s[:1], s[1:]
	}
	if !percent {
		s, percent = strings.CutSuffix(s, "%")
	}
	if currency == 0 {
		s, currency = cutCurrency(s)
	}
	s = strings.TrimSpace(s)
	exponent := ""
	if i := strings.IndexAny(s, "eE"); i >= 0 {
		s, exponent = s[:i], s[i:]
	}
	whole, fraction, hasMark := strings.Cut(s, string(mark))
	plain, ok := ungroup(whole)
	// "(1)" and "5-" are as likely to be codes as negative numbers.
	code := accounting && !hasMark && !percent && currency == 0 && plain == whole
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

var durationPattern = regexp.MustCompile(`^(-?\d{1,6}) days?,? \+?(\d\d?:\d\d:\d\d(\.\d+)?)$`)

// duration reads the seconds of a text such as "2 days 03:00:00", as pandas and Python write them.
func duration(s string) (seconds float64, ok bool) {
	if !strings.Contains(s, " day") {
		return 0, false
	}
	m := durationPattern.FindStringSubmatch(s)
	if m == nil {
		return 0, false
	}
	days, _ := Number(m[1])
	seconds, ok = secondsOfDay(m[2])
	return days*secondsPerDay + seconds, ok
}

var minusSigns = strings.NewReplacer("−", "-", "–", "-")

func cutCurrency(s string) (rest string, currency rune) {
	if r, size := utf8.DecodeRuneInString(s); unicode.Is(unicode.Sc, r) {
		return strings.TrimSpace(s[size:]), r
	} else if r, size := utf8.DecodeLastRuneInString(s); unicode.Is(unicode.Sc, r) {
		return strings.TrimSpace(s[:len(s)-size]), r
	}
	return s, 0
}

// Marks says under which decimal marks a cell is a number.
type Marks int

// The readings of a cell.
const (
	NotNumber  Marks = iota
	EitherMark       // such as 12
	PointOnly
	CommaOnly
	Ambiguous // such as 1,234, whose value depends on the mark
)

// MarksOf returns the decimal marks under which [Spelled] reads s.
func MarksOf(s string) Marks {
	if _, plain := Number(s); plain {
		switch point := strings.IndexByte(s, '.'); {
		case point < 0:
			return EitherMark
		case len(s)-point != len(".234"):
			return PointOnly
		}
	}
	byPoint, _, point := Spelled(s, '.')
	byComma, _, comma := Spelled(s, ',')
	switch {
	case point && comma && byPoint == byComma:
		return EitherMark
	case point && comma:
		return Ambiguous
	case point:
		return PointOnly
	case comma:
		return CommaOnly
	}
	return NotNumber
}

// PresumesPoint reports whether an [Ambiguous] cell has a decimal point unless
// something speaks against it: 1.234 and $1.234 do, but not 1,234 or 1.234 €.
func PresumesPoint(s string) bool {
	last, _ := utf8.DecodeLastRuneInString(s)
	return strings.Contains(s, ".") && !strings.Contains(s, "€") && !unicode.Is(unicode.Sc, last)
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
