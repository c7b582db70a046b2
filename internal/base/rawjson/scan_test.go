package rawjson

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestScanAcceptsWhatEncodingJSONDoes(t *testing.T) {
	const document = ` {"a\n\u00e9\\": [0, -1.5e+3, 20E1, true, {}], "b" :{"c":[ ],"d":null,"":false}}` + "\n"
	const alphabet = "{}[]\",:\\ \t\x00\x7f\xffu0-+.1eEnt/"
	rng := rand.New(rand.NewPCG(1, 2))
	texts := []string{"", "-", "1", `"`, `"\u12"`, `"\`}
	for _, depth := range []int{maxDepth, maxDepth + 1} {
		texts = append(texts, strings.Repeat("[", depth)+strings.Repeat("]", depth))
	}
	for range 50_000 {
		i, c := rng.IntN(len(document)), alphabet[rng.IntN(len(alphabet))]
		texts = append(texts, document[:i], string(slices.Replace([]byte(document), i, i+rng.IntN(2), c)), document[:i]+document[i+1:])
	}
	for _, text := range texts {
		if got := isValid([]byte(text), nil); got != json.Valid([]byte(text)) {
			t.Fatalf("%.100q is valid: %v", text, got)
		}
	}
}
