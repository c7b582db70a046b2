package dataset

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/kernelnet/kernelnet/internal/base/onnx"
)

// usualSpellings are looked up when a graph is written, since their level does not follow from their letters.
var usualSpellings = append(strings.Fields(`? NA N/A n/a #N/A <NA> NaN nan -nan NAN NaT null NULL Null \N`), "")

// answerSpellings may each stand for the others.
var answerSpellings = strings.Fields("1 0 true false yes no y n")

// levelled is an encoding of categories.
type levelled interface{ index() *levelIndex }

func (x *levelIndex) index() *levelIndex { return x }

// graphLevels is [levelIndex.find] for each column of strings. It returns the others
// as they are. The known levels are followed by one for a missing cell, and one for an unseen category.
func (e *Encoder) graphLevels(columns []onnx.Value) []onnx.Value {
	levels := slices.Clone(columns)
	var unlisted []onnx.Value
	var letters strings.Builder
	anyLetter := false
	for k, in := range e.inputs {
		if enc, ok := in.encoding.(levelled); ok {
			listed := e.listedSpellings(enc.index())
			levels[k] = mapped(columns[k], listed, -1)
			unlisted = append(unlisted, columns[k].Unless(levels[k].Greater(-1), ""))
			for text := range listed {
				letters.WriteString(text + foldSpelling(text))
			}
			anyLetter = anyLetter || enc.index().digests != nil
		}
	}
	if unlisted == nil {
		return levels
	}
	digests, at := newAlphabet(letters.String(), anyLetter).graphDigests(onnx.Join(unlisted...)), 0
	for k, in := range e.inputs {
		if enc, ok := in.encoding.(levelled); ok {
			exact, loose := e.listedDigests(enc.index())
			byExact, byLoose := mapped(digests.Slice(at, at+2), exact, -1), mapped(digests.Col(at+2), loose, len(in.Categories)+1)
			tries := []onnx.Value{byExact.Col(0), byExact.Col(1)}
			if numbers := enc.index().byNumber; len(numbers) > 0 {
				tries = append(tries, mapped(graphNumbers(columns[k]), numbers, -1))
			}
			for _, next := range append(tries, byLoose) {
				levels[k] = levels[k].Unless(levels[k].Less(0), next)
			}
			levels[k], at = levels[k].As(onnx.Double), at+3
		}
	}
	return levels
}

// graphNumbers reads the strings that are plain numbers, and gives the others a value that no level has.
// The pattern bounds their size, as a cast that overflows would fail the run.
func graphNumbers(texts onnx.Value) onnx.Value {
	isNumber := texts.Matches(` *[+-]?(\d{1,40}(\.\d{0,40})?|\.\d{1,40})([eE][+-]?0?\d{1,2})? *`)
	return texts.Unless(isNumber.Not(), "1e300").As(onnx.Double)
}

func mapped[K string | uint64 | float64](x onnx.Value, levels map[K]int, otherwise int) onnx.Value {
	keys := slices.Sorted(maps.Keys(levels))
	values := make([]int, len(keys))
	for i, key := range keys {
		values[i] = levels[key]
	}
	return x.Map(keys, values, otherwise)
}

// levelOf returns what [Encoder.graphLevels] should give for a text.
func (e *Encoder) levelOf(x *levelIndex, text string) int {
	v := value{text: text, number: math.NaN(), unread: &e.reading}
	switch k, result := x.find(e.unmarked(v)); result {
	case known:
		return k
	case missing:
		return len(x.names)
	}
	return len(x.names) + 1
}

// listedSpellings returns the levels of the texts that need no digest.
func (e *Encoder) listedSpellings(x *levelIndex) map[string]int {
	texts := slices.Concat(usualSpellings, e.marks.texts)
	if x.digests == nil {
		texts = append(texts, x.names...)
	}
	listed := map[string]int{}
	for _, text := range texts {
		listed[text] = e.levelOf(x, text)
	}
	return listed
}

// listedDigests returns the levels by the digests of their exact and their loose forms.
func (e *Encoder) listedDigests(x *levelIndex) (exact, loose map[uint64]int) {
	exact, loose = map[uint64]int{}, map[uint64]int{}
	if x.digests != nil {
		exact, loose = maps.Clone(x.digests.exact), maps.Clone(x.digests.loose)
	} else {
		for text, level := range x.byFold() {
			loose[digestOf(text)] = level
		}
	}
	maps.DeleteFunc(loose, func(_ uint64, level int) bool { return level < 0 })
	for _, text := range answerSpellings {
		if level := e.levelOf(x, text); level < len(x.names) {
			loose[digestOf(text)] = level
		}
	}
	for text, level := range e.listedSpellings(x) {
		exact[digestOf(text)] = level
	}
	return exact, loose
}
