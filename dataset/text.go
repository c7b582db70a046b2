package dataset

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
)

// maxTexts bounds the columns of free text, each of which takes 2 MiB whatever its rows.
const maxTexts = 64

// freeText encodes a cell as the TF-IDF weights of its hashed words, of unit length.
type freeText struct {
	cells  float64    // in training, missing ones aside
	common sparse.Row // how many of those had each bucket, if several did
	idf    []float64  // of every bucket
}

func newFreeText(cells float64, common sparse.Row) *freeText {
	idf := func(count float64) float64 { return 1 + math.Log((1+cells)/(1+count)) }
	f := &freeText{cells, common, slices.Repeat([]float64{idf(1)}, textBuckets)}
	for k, bucket := range common.Index {
		f.idf[bucket] = idf(common.Value[k])
	}
	return f
}

func (f *freeText) describe() (Input, []output) { return Input{Kind: Text, Width: textBuckets}, nil }
func (f *freeText) learned() sparse.Row         { return f.common }

func (f *freeText) name(input string, j int) string { return input + "#" + strconv.Itoa(j) }

func (f *freeText) save(s *savedInput) []float64 {
	s.Kind = "text"
	return []float64{f.cells}
}

func (f *freeText) put(dst []float64, v value) outcome { return scatter(f, dst, v) }

func (f *freeText) entries(dst *sparse.Row, v value) outcome {
	if cell.IsMissing(v.String()) {
		return known
	}
	buckets := appendBuckets(dst.Index, v.String())
	dst.Index = buckets[:0] // each bucket is written at or before where it was read
	for lo, hi := 0, 0; lo < len(buckets); lo = hi {
		for hi++; hi < len(buckets) && buckets[hi] == buckets[lo]; {
			hi++
		}
		weight := f.idf[buckets[lo]]
		if hi-lo > 1 {
			weight *= 1 + math.Log(float64(hi-lo))
		}
		dst.Add(int(buckets[lo]), weight)
	}
	floats.Scale(1/math.Sqrt(floats.Dot(dst.Value, dst.Value)), dst.Value)
	return known
}

type textSums struct {
	cells  int64
	counts []int64 // of the cells that have each bucket
}

// newTextSums counts the column among those found.
func newTextSums(name string, found *findings) (sums, error) {
	if found.note(foundText, name); len(found.names[foundText]) > maxTexts {
		return nil, check.Inputf("column %s is free text, and over the limit of %d such columns; "+
			"join some, or leave them out with %s", check.Column(name), maxTexts, optionIgnore)
	}
	return &textSums{counts: make([]int64, textBuckets)}, nil
}

func (s *textSums) add(t *Table, c Column) error {
	var buckets []int32
	for i := range t.n {
		if text := c.Text(i); !cell.IsMissing(text) {
			s.cells++
			buckets = appendBuckets(buckets[:0], text)
			for _, bucket := range slices.Compact(buckets) {
				s.counts[bucket]++
			}
		}
	}
	return nil
}

func (s *textSums) finish(string, *findings) (encoding, error) {
	var common sparse.Row
	for bucket, count := range s.counts {
		if count > 1 {
			common.Add(bucket, float64(count))
		}
	}
	return newFreeText(float64(max(s.cells, 1)), common), nil
}

// looksLikeText tells free text from IDs, which are one word, and from categories,
// which recur. The longer the cells, the more often they may recur.
func looksLikeText(c Column) bool {
	const sample, phrase, sentence = 1000, 1.9, 5
	var sampled, words float64
	for i := 0; i < len(c.Texts); i += 1 + len(c.Texts)/sample {
		if c.Texts[i] != "" {
			sampled, words = sampled+1, words+min(wordsIn(c.Texts[i]), 4*sentence)
		}
	}
	if words < phrase*sampled {
		return false
	}
	cells, seen := 0, map[string]bool{}
	for _, text := range c.Texts {
		if text != "" {
			cells, seen[text] = cells+1, true
		}
	}
	long := words >= sentence*sampled && len(seen) > maxOneHot && 10*len(seen) > cells
	return sampled > 0 && (long || mostlyDistinct(len(seen), cells))
}

// unspaced lists the scripts that put no spaces between words.
var unspaced = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
	unicode.Tibetan,
}

// wordsIn counts the fields that have a letter, and a word for every few unspaced characters.
func wordsIn(text string) (words float64) {
	for field := range strings.FieldsSeq(text[:min(len(text), 1000)]) {
		var own float64
		for _, r := range field {
			if r > unicode.MaxLatin1 && unicode.In(r, unspaced...) {
				own += 1.0 / 3
			}
		}
		if strings.ContainsFunc(field, unicode.IsLetter) {
			words += max(own, 1)
		}
	}
	return words
}
