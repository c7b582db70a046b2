package dataset

import (
	"encoding/binary"
	"math/bits"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/kernelnet/kernelnet/internal/base/onnx"
)

// alphabet lets a graph compute the digests of strings. No operator of ONNX gives a string's
// characters, but one sorts strings. So each character is found by bisection: it is the last
// that, put after those already found, does not sort after the string.
type alphabet struct {
	letters []string // in order, from all of ASCII to a last one that stands for any other
	own     []uint32 // the bytes of each, the first lowest
	folded  map[uint64]int
	spaces  map[uint64]int
}

// newAlphabet has every assigned character, or else those whose folded form the text has.
func newAlphabet(text string, every bool) *alphabet {
	a, used := &alphabet{folded: map[uint64]int{}, spaces: map[uint64]int{}}, map[rune]bool{}
	for _, r := range text {
		used[r] = true
	}
	packed := func(s string) uint32 { return binary.LittleEndian.Uint32([]byte(s + "\x00\x00\x00")) }
	for r := range rune(unicode.MaxRune + 1) {
		always := r < utf8.RuneSelf || r == unicode.MaxRune || used[r] || unicode.IsSpace(r)
		if !always && (!every && r > 0xffff || !unicode.IsGraphic(r) && !unicode.In(r, unicode.Cc, unicode.Cf)) {
			continue
		}
		letter, fold := string(r), foldSpelling(string(r))
		if !always && !every && (fold == "" || strings.ContainsFunc(fold, func(r rune) bool { return !used[r] })) {
			continue
		}
		if own := uint64(packed(letter)); unicode.IsSpace(r) {
			a.spaces[own], a.folded[own] = 1, ' '
		} else if fold != letter && fold != "" && len(fold) <= utf8.UTFMax {
			a.folded[own] = int(packed(fold))
		}
		a.letters, a.own = append(a.letters, letter), append(a.own, packed(letter))
	}
	return a
}

// graphDigests returns three digests for each string: that of its text without the spaces around
// it, that of the same with a whole number written plainly, and that of its [looseForm].
func (a *alphabet) graphDigests(texts onnx.Value) onnx.Value {
	const blockTexts = 128 // the longest of which sets the time of all
	distinct, places := texts.Distinct()
	isWhole := distinct.Matches(` *[+-]?\d{1,15}(\.0*)? *`)
	number := distinct.Unless(isWhole.Not(), "0").As(onnx.Double).As(onnx.Int).As(onnx.String)
	forms, formOf := onnx.Join(distinct, distinct.Unless(isWhole, number)).Distinct()
	return places.Take(formOf.Take(forms.Blocks(blockTexts, a.graphSpell)).Pick([]int{0, 2, 3}))
}

// graphSpell returns the digests of a column of strings, once trimmed and once folded too.
// Folding drops a last full stop, and the zeros that end a fraction.
func (a *alphabet) graphSpell(texts onnx.Value) onnx.Value {
	// The state has what has been read, its digests, and those without what is dropped if nothing follows.
	const read, running, digests, skipsSpace, open, mostLetters = 0, 1, 2, 3, 4, 1 << 12
	start := texts.Repeat(onnx.Row(onnx.Int, []fnv{fnvStart, fnvStart}))
	state := []onnx.Value{
		texts.Repeat(onnx.Row(onnx.String, "")), start, start, texts.Repeat(onnx.Row(onnx.Bool, []bool{true, true})), texts.Equal("").Not(),
	}
	letters, isLoose := onnx.Column(onnx.String, a.letters), onnx.Row(onnx.Bool, []bool{false, true})
	isFraction := texts.Matches(` *-?\d+\.\d* *`).And(isLoose)
	isPlain := texts.Matches(`[[:ascii:]]*`).Not().Any().Not()
	stride := onnx.Row(onnx.Int, 1<<(bits.Len(uint(len(a.letters)-1))-1)).Unless(isPlain, utf8.RuneSelf/2)
	return onnx.While(mostLetters, state, func(s []onnx.Value) onnx.Value { return s[open].Any() }, func(s []onnx.Value) []onnx.Value {
		k := a.graphNext(texts, s[read], stride, letters)
		own := k.Take(onnx.Column(onnx.Uint32, a.own)).As(onnx.Int)
		fold, isSpace := mapped(own, a.folded, 0), mapped(own, a.spaces, 0).Equal(1)
		skipped := s[open].Not().Or(isSpace.And(s[skipsSpace]))
		next := graphPlus(s[running], onnx.Join(own, fold.Unless(fold.Equal(0), own))).Unless(skipped, s[running])
		mayTrail := own.Equal('0').And(isFraction).Or(isSpace)
		s[digests] = next.Unless(own.Equal('.').And(isLoose), s[running]).Unless(mayTrail.Or(skipped), s[digests])
		s[running], s[skipsSpace] = next, isSpace.And(s[skipsSpace].Or(isLoose))
		s[read] = s[read].Append(k.Take(letters))
		s[open] = s[open].And(s[read].Equal(texts).Not()).And(k.Less(len(a.letters) - 1))
		return s
	})[digests]
}

// graphNext returns the index of the letter that follows what has been read of each text.
func (a *alphabet) graphNext(texts, read, stride, letters onnx.Value) onnx.Value {
	state := []onnx.Value{texts.Repeat(onnx.Row(onnx.Int, 0)), stride}
	return onnx.While(32, state, func(s []onnx.Value) onnx.Value { return s[1].Greater(0) }, func(s []onnx.Value) []onnx.Value {
		tried := s[0].Add(s[1]).Min(len(a.letters) - 1)
		return []onnx.Value{tried.Unless(read.Append(tried.Take(letters)).After(texts), s[0]), s[1].Div(2)}
	})[0]
}

// graphPlus is [fnv.plus] for one character, whose bytes are packed.
func graphPlus(h, packed onnx.Value) onnx.Value {
	const prime uint64 = 1099511628211
	for i := range utf8.UTFMax {
		next := h.Xor(packed.Mod(256)).Mul(prime)
		if i > 0 {
			next = next.Unless(packed.Equal(0), h)
		}
		h, packed = next, packed.Div(256)
	}
	return h
}
