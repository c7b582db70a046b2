package kernelmat

import (
	"unicode/utf8"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/engine/traits"
)

// Spectrum counts the pairs of equal substrings of Length characters in two
// strings, overlapping ones included. Characters are Unicode code points.
// Wrap it in [Normalized] when the strings differ in length.
type Spectrum struct{ Length int }

// Eval implements [Kernel].
func (k Spectrum) Eval(a, b string) float64 { return k.features(a).dot(k.features(b)) }

func (k Spectrum) features(s string) features {
	chars := characters(s)
	keys := make([]uint64, max(0, len(chars)-k.Length+1))
	for i := range keys {
		keys[i] = seed.Derive(0, chars[i:i+k.Length]...)
	}
	return countKeys(keys)
}

// Subsequence is the gapped-subsequence kernel. It sums, over the pairs of equal
// subsequences of Length characters in two strings, Decay raised to the number
// of characters that the two span together. One value takes time in proportion
// to Length·len(a)·len(b).
type Subsequence struct {
	Length int
	Decay  float64
}

// Eval implements [Kernel].
func (k Subsequence) Eval(a, b string) float64 {
	if a > b { // makes the rounding symmetric
		a, b = b, a
	}
	s, t := characters(a), characters(b)
	if min(len(s), len(t)) < k.Length {
		return 0
	}
	// prefix[p][j] weighs the common subsequences of length p in the part of s
	// read so far and in t[:j], with their spans counted to the ends of both.
	width := len(t) + 1
	buf := dense.Borrow(k.Length, width)
	defer buf.Release()
	prefix := buf.Data
	clear(prefix)
	for j := range width {
		prefix[j] = 1
	}
	var sum float64
	match := k.Decay * k.Decay
	for _, char := range s {
		longest := prefix[(k.Length-1)*width:]
		for j, other := range t {
			if other == char {
				sum += match * longest[j]
			}
		}
		for p := k.Length - 1; p > 0; p-- {
			shorter, row := prefix[(p-1)*width:][:len(t)], prefix[p*width+1:][:len(t)]
			var endingHere float64
			for j, other := range t {
				endingHere *= k.Decay
				if other == char {
					endingHere += match * shorter[j]
				}
				row[j] = k.Decay*row[j] + endingHere
			}
		}
	}
	return sum
}

// characters returns the code points of s. A byte that is not UTF-8 becomes a
// negative number of its own, so that different strings stay different.
func characters(s string) []int {
	chars := make([]int, 0, len(s))
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		if r == utf8.RuneError && size == 1 {
			r = -rune(s[0])
		}
		chars, s = append(chars, int(r)), s[size:]
	}
	return chars
}

func (k Spectrum) String() string    { return format(k) }
func (k Subsequence) String() string { return format(k) }

func init() {
	register(Spectrum{Length: 3})
	register(Subsequence{Length: 3, Decay: 0.5})
}

func (k Spectrum) describe() traits.Traits {
	return traits.Traits{Self: &k, Name: "spectrum", Count: traits.Count{Name: "length", Value: &k.Length, Least: 1}}
}

func (k Subsequence) describe() traits.Traits {
	return traits.Traits{
		Self: &k, Name: "subsequence", Count: traits.Count{Name: "length", Value: &k.Length, Least: 1},
		Settings: []traits.Setting{{Name: "decay", Value: &k.Decay}},
	}
}

var _ sampleBinder[string] = Spectrum{}

func (k Spectrum) bindSamples(y []string) boundSamples[string] { return bindFeatures(k.features, y) }

func (k Subsequence) validate(int) error {
	if k.Decay > 0 && k.Decay <= 1 {
		return nil
	}
	return check.Optionf("the subsequence kernel has decay = %v; give a number above 0 and at most 1", k.Decay)
}
