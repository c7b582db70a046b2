package dataset

import (
	"fmt"
	stdfnv "hash/fnv"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/sparse"
)

// bucketsOf hashes features as docs/model-format.md says.
func bucketsOf(features ...string) (buckets []int32) {
	for _, feature := range features {
		h := stdfnv.New64a()
		h.Write([]byte(feature))
		buckets = append(buckets, int32((h.Sum64()^h.Sum64()>>32)%(1<<18)))
	}
	slices.Sort(buckets)
	return buckets
}

func TestFeaturesOfText(t *testing.T) {
	for text, features := range map[string]string{
		"Win £5!": "wwin|c wi|c win|c win |cwin|cwin |cin |w£|pwin £|w5|p£ 5|d0|w!|p5 !",
		" ΟΣ\tb2": "wοσ|c οσ|c οσ |cοσ |wb2|c b2|c b2 |cb2 |pοσ b2|db0",
		"猫がＡ":     "w猫|wが|p猫 が|wa|pが a",
		"’”—":     `w'|w"|w-|p' "|p" -`,
		"e\u0301": "wé",
	} {
		if got, want := appendBuckets(nil, text), bucketsOf(strings.Split(features, "|")...); !slices.Equal(got, want) {
			t.Errorf("%q has the buckets %v, want %v", text, got, want)
		}
	}
	if long := strings.Repeat("a ", textBytes); len(appendBuckets(nil, long)) != textBytes-1 {
		t.Error("a long text was not cut")
	}
}

func TestTextIsTFIDF(t *testing.T) {
	table := must(New(Column{Name: "n", Numbers: []float64{1, 3, 1, 3}}, Column{Name: "x", Texts: []string{"a b", "a", "c", ""}}))
	e := learned(table, &EncoderOptions{Text: []string{"x"}})
	want := make([]float64, 1+textBuckets)
	common, rare := 1+math.Log(4.0/3), 1+math.Log(4.0/2) // of three cells, two have "a"
	for feature, weight := range map[string]float64{"wa": (1 + math.Log(2)) * common, "wz": rare, "pa a": rare, "pa z": rare} {
		want[1+bucketsOf(feature)[0]] = weight
	}
	floats.Scale(1/floats.Norm(want, 2), want)
	want[0] = 1

	var loaded Encoder
	if err := loaded.UnmarshalBinary(must(e.MarshalBinary())); err != nil {
		t.Fatal(err)
	}
	row := must(FromRecords([]string{"x", "n"}, [][]string{{"A a Z", "3"}, {"NA", "2"}}))
	record := must(loaded.EncodeSparseValues(map[string]any{"n": 3, "x": "a A z"}, nil))
	all := must(e.EncodeSparse(row, nil))
	for name, x := range map[string]mat.Matrix{"sparse": all, "dense": must(e.Encode(row, nil)), "record": record} {
		if !floats.EqualApprox(mat.Row(nil, 0, x), want, 1e-12) {
			t.Errorf("the %s encoding differs", name)
		}
	}
	if blank := all.(*sparse.Matrix).Row(1); len(blank.Index) > 0 {
		t.Errorf("a missing text has the entries %v", blank)
	}
}

func TestWhatIsFreeText(t *testing.T) {
	const none Kind = -1
	for _, test := range []struct {
		format string
		values int
		want   Kind
	}{
		{"call me at %d please", 200, Text},
		{"这个产品的质量很好%d", 200, Text},
		{"the printer on floor %d is out of paper", 50, Text},
		{"the printer on floor %d is out of paper", 10, Category},
		{"New York %d", 50, Code},
		{"user-%d-abc", 200, none},
	} {
		table := columnOf(200, func(i int) string { return fmt.Sprintf(test.format, i%test.values) })
		got := none
		if e, err := NewEncoder(table, &EncoderOptions{EveryColumn: true}); err == nil {
			got = e.Inputs()[0].Kind
		}
		if got != test.want {
			t.Errorf("%d values like %q are of the kind %d, want %d", test.values, test.format, got, test.want)
		}
		if e, err := NewEncoder(table, nil); err == nil && e.IsSparse() {
			t.Errorf("%q is free text unasked", test.format)
		}
	}
}

func TestManyBucketsAreSorted(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{63, 64, 5000} {
		buckets := []int32{textBuckets - 1, 0}
		for len(buckets) < n {
			buckets = append(buckets, rng.Int32N(textBuckets))
		}
		if want := slices.Sorted(slices.Values(buckets)); !slices.Equal(sortBuckets(buckets), want) {
			t.Errorf("%d buckets are out of order", n)
		}
	}
}
