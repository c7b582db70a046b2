package dataset

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// This file turns a text into buckets. All of it is part of the model format, and is
// described in docs/model-format.md: any change needs a new kind of input.
const (
	textBuckets               = 1 << 18
	textBytes                 = 100_000 // of a cell, beyond which it is not read
	shortestGram, longestGram = 3, 5
)

// fnv is the state of the 64-bit FNV-1a hash. Unlike that of hash/fnv it is a value,
// so features with a common start can share their work.
type fnv uint64

const fnvStart fnv = 14695981039346656037

func (h fnv) plus(s string) fnv {
	for i := range len(s) {
		h = (h ^ fnv(s[i])) * 1099511628211
	}
	return h
}

func (h fnv) bucket() int32 { return int32((h ^ h>>32) % textBuckets) }

// A feature's hash begins with a letter for its sort.
var wordHash, pairHash, gramHash, shapeHash = fnvStart.plus("w"), fnvStart.plus("p"), fnvStart.plus("c"), fnvStart.plus("d")

// appendBuckets appends the bucket of each feature of a text, and sorts dst.
func appendBuckets(dst []int32, text string) []int32 {
	text = strings.Map(fold, norm.NFKC.String(text[:min(len(text), textBytes)]))
	for previous := ""; ; {
		var word string
		if word, text = nextWord(text); word == "" {
			return sortBuckets(dst)
		}
		dst = appendGrams(append(dst, wordHash.plus(word).bucket()), word)
		if previous != "" {
			dst = append(dst, pairHash.plus(previous).plus(" ").plus(word).bucket())
		}
		if strings.ContainsFunc(word, unicode.IsDigit) { // few prices or telephone numbers recur, but their shapes do
			dst = append(dst, shapeHash.plus(strings.Map(zeroDigit, word)).bucket())
		}
		previous = word
	}
}

// sortBuckets sorts by the low half of the bits and then by the high half, in the room beyond the buckets.
func sortBuckets(buckets []int32) []int32 {
	const half, few = 9, 64
	n := len(buckets)
	if n < few {
		slices.Sort(buckets)
		return buckets
	}
	buckets = slices.Grow(buckets, n)
	from, to := buckets, buckets[n:2*n]
	for shift := 0; 1<<shift < textBuckets; shift += half {
		var starts [1<<half + 1]int32
		for _, bucket := range from {
			starts[bucket>>shift&(1<<half-1)+1]++
		}
		for digit := range 1 << half {
			starts[digit+1] += starts[digit]
		}
		for _, bucket := range from {
			at := &starts[bucket>>shift&(1<<half-1)]
			to[*at] = bucket
			*at++
		}
		from, to = to, from
	}
	return from
}

// fold removes letter case, and the marks that editors and telephones put in place of typed ones.
func fold(r rune) rune {
	switch r {
	case '‘', '’':
		return '\''
	case '“', '”':
		return '"'
	case '–', '—':
		return '-'
	}
	return unicode.ToLower(unicode.ToUpper(r))
}

func zeroDigit(r rune) rune {
	if unicode.IsDigit(r) {
		return '0'
	}
	return r
}

// nextWord returns the first run of letters, digits and marks, or the first other
// character that is not a space. Chinese and Japanese characters stand alone.
func nextWord(text string) (word, rest string) {
	text = strings.TrimLeftFunc(text, unicode.IsSpace)
	end := strings.IndexFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r) ||
			r >= 0x2e80 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
	})
	if end < 0 {
		end = len(text)
	} else if end == 0 {
		_, end = utf8.DecodeRuneInString(text)
	}
	return text[:end], text[end:]
}

// appendGrams appends the runs of characters in a word that has a space at each end.
func appendGrams(dst []int32, word string) []int32 {
	if utf8.RuneCountInString(word) < 2 { // its one run would repeat the word
		return dst
	}
	padded := " " + word + " "
	for start := range padded {
		h, rest := gramHash, padded[start:]
		for length := 1; length <= longestGram && rest != ""; length++ {
			_, size := utf8.DecodeRuneInString(rest)
			if h, rest = h.plus(rest[:size]), rest[size:]; length >= shortestGram {
				dst = append(dst, h.bucket())
			}
		}
	}
	return dst
}
