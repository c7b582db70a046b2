// Package cell recognises what the text of one table cell stands for.
package cell

import (
	"math"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Clean drops the spaces around s and composes its accents, so that text that
// looks the same is the same.
func Clean(s string) string { return norm.NFC.String(strings.TrimSpace(s)) }

// IsMissing reports whether s is one of the usual marks of a missing value.
func IsMissing(s string) bool {
	switch s {
	case "", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "-nan", "NAN", "NaT", "null", "NULL", "Null", `\N`:
		return true
	}
	return false
}

// MayBeClass reports whether a mark of a missing value is also a word that people name a class by.
func MayBeClass(s string) bool {
	return s == "NA" || s == "N/A" || s == "n/a" || s == "null" || s == "NULL" || s == "Null"
}

// IsMissingNumber is like [IsMissing], with the words that mean "no value" among
// numbers but may be a category among texts.
func IsMissingNumber(s string) bool {
	return IsMissing(s) || s == "None" || s == "na" || s == "missing"
}

// Number reads a plain decimal number, or an infinity.
func Number(s string) (float64, bool) {
	if s == "" || s[0] > '9' && s[0]|0x20 != 'i' || isNoNumber(s) { // ParseFloat takes Go's literals too
		return 0, false
	}
	v, err := strconv.ParseFloat(s, 64)
	return v, err == nil && !math.IsNaN(v) || math.IsInf(v, 0)
}

// inNumbers has the bytes that some spelling of a number holds, durations aside.
var inNumbers = func() (in [256]bool) {
	for c := range in {
		in[c] = c >= 0x80 || strings.IndexByte(digits+"+-.,eE()%$' \t\n\v\f\rinfityINFITY", byte(c)) >= 0
	}
	return in
}()

// isNoNumber quickly rules out most words, codes and dates.
func isNoNumber(s string) bool {
	for i := range len(s) {
		if !inNumbers[s[i]] || s[i] == '-' && i > 0 && i+1 < len(s) && s[i-1]-'0' <= 9 && s[i+1]-'0' <= 9 {
			return true
		}
	}
	return false
}

// IsWord reports whether s is plainly no number, however those are spelled. It may miss a word.
func IsWord(s string) bool { return isNoNumber(s) && !strings.Contains(s, " day") }

// Format writes v with the fewest digits that read back exactly, and without an
// exponent in the everyday range.
func Format(v float64) string { return string(Append(nil, v)) }

// Append appends [Format] of v to dst.
func Append(dst []byte, v float64) []byte {
	if size := math.Abs(v); size == 0 || size >= 1e-5 && size < 1e21 {
		return strconv.AppendFloat(dst, v, 'f', -1, 64)
	}
	return strconv.AppendFloat(dst, v, 'e', -1, 64)
}

// Quote shortens and quotes a user's text for a message.
func Quote(s string) string {
	const most = 60
	if len(s) > most {
		s = strings.ToValidUTF8(s[:most], "") + "…"
	}
	return strconv.Quote(s)
}

// List quotes the first few names for a message.
func List(names []string) string {
	const most = 8
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, Quote(name))
	}
	list := strings.Join(quoted, ", ")
	if len(names) > most {
		list += " and " + strconv.Itoa(len(names)-most) + " more"
	}
	return list
}

// Count writes "1 row" or "2 rows".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
