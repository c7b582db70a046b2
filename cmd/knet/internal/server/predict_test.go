package server

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
)

func TestSpellingsOfOneRecord(t *testing.T) {
	s := newServer(nil, golden("knet"))
	for plain, others := range map[string][]string{
		tree: {
			"\ufeff " + tree + "\r\n",
			`{"soil": " clay ", "len": "505", "mass": 1.02e1}`,
			`{"MASS": 10.2, "Len": 505.0, "\u0073oil": "clay"}`,
			`{"id": 1, "id": {"a": ["}"]}, "tree": null, "mass": 10.2, "len": 505, "soil": "clay"}`,
		},
		`{"mass": null, "len": 505, "soil": null}`: {
			`{"mass": NaN, "len": 505, "soil": NaN}`,
			`{"mass": "", "len": 505, "soil": "NA"}`,
		},
	} {
		want := call(s, "/predict", plain)
		if p := decode[prediction](t, want); len(p.Probabilities) != 3 || (p.Notes == nil) != (plain == tree) {
			t.Errorf("%s gave %s", plain, want.Body)
		}
		for _, other := range others {
			if got := call(s, "/predict", other); got.Body.String() != want.Body.String() {
				t.Errorf("%s gave %s want %s", other, got.Body, want.Body)
			}
		}
	}
	if got := call(s, "/predict", " [ ] ").Body.String(); got != "[]\n" {
		t.Errorf("an empty list gave %q", got)
	}
}

// longCodes serves a model of two codes that round to the same float64.
func longCodes(t *testing.T) *Server {
	var rows [][]string
	for range 10 {
		rows = append(rows, []string{"9007199254740992", "even"}, []string{"9007199254740993", "odd"})
	}
	m := must(kernelnet.Fit(t.Context(), must(dataset.FromRecords([]string{"shop", "kind"}, rows)),
		&kernelnet.Options{Method: kernelnet.SVM, C: 1, Sigma: 1, Categorical: []string{"shop"}}))
	return newServer(func(c *Config) { c.Load = func(string) (*kernelnet.Model, error) { return m, nil } }, File{Name: "m"})
}

func TestLongCodesStayApart(t *testing.T) {
	s := longCodes(t)
	codes := le.AppendUint64(le.AppendUint64(nil, 1<<53), 1<<53+1)
	for _, got := range []string{
		call(s, "/predict", `[{"shop": 9007199254740992}, {"shop": 9007199254740993}]`).Body.String(),
		infer(s, "m", `"inputs": [{"name": "shop", "datatype": "INT64", "shape": [2], "data": [9007199254740992, 9007199254740993]}]`, nil).Body.String(),
		infer(s, "m", `"inputs": [{"name": "shop", "datatype": "INT64", "shape": [2], "parameters": {"binary_data_size": 16}}]`, codes).Body.String(),
	} {
		if _, rest, _ := strings.Cut(got, `"even"`); !strings.Contains(rest, `"odd"`) || strings.Contains(got, "notes") {
			t.Errorf("got %s", got)
		}
	}
}

// A list is predicted in blocks, which must not show.
func TestAListIsItsRecords(t *testing.T) {
	s := newServer(func(c *Config) { c.MaxBatch = 1000 }, golden("gp"))
	const path = "/predict?sd=observation&interval=0.9"
	kinds := []string{`{"mass": 1, "soil": "clay"}`, `{"mass": null, "soil": "sand"}`, `{"mass": 90, "soil": "peat"}`}
	var alone []prediction
	for _, record := range kinds {
		alone = append(alone, decode[prediction](t, call(s, path, record)))
	}
	list := slices.Repeat(kinds, (mostInBlock+2*fewestInBlock)/len(kinds))
	all := decode[[]prediction](t, call(s, path, "["+strings.Join(list, ",")+"]"))
	numbers := func(p prediction) []float64 { return []float64{p.Prediction.(float64), *p.SD, *p.Lower, *p.Upper} }
	for i := range list {
		got, want := all[i], alone[i%len(kinds)]
		if !floats.EqualApprox(numbers(got), numbers(want), 1e-9) || !slices.Equal(got.Notes, want.Notes) {
			t.Fatalf("record %d gives %v %q, and alone %v %q", i+1, numbers(got), got.Notes, numbers(want), want.Notes)
		}
	}
	list[mostInBlock+1], list[mostInBlock+2] = `{"mass": "x", "soil": "clay"}`, "null"
	wantFailure(t, call(s, path, "["+strings.Join(list, ",")+"]"), 400, failure{"not a number", "mass", mostInBlock + 2})
}

func TestAListIsExplainedAsItsRecords(t *testing.T) {
	s := newServer(nil, golden("knet"))
	kinds := []string{tree, `{"mass": null, "len": 300, "soil": "sand"}`, `{"mass": 2, "len": 100, "soil": "peat"}`}
	list := "[" + strings.Join(slices.Repeat(kinds, fewestInBlock), ",") + "]"
	for _, path := range []string{"/predict?explain", "/predict?class=oak", "/predict?explain&threshold=oak=0"} {
		all := decode[[]prediction](t, call(s, path, list))
		for i, record := range kinds {
			got, want := all[len(kinds)+i], decode[prediction](t, call(s, path, record))
			if got.Explanation.Class != want.Explanation.Class || !slices.Equal(got.Notes, want.Notes) ||
				!maps.EqualFunc(got.Explanation.Shares, want.Explanation.Shares, func(a, b float64) bool { return math.Abs(a-b) < 1e-9 }) {
				t.Errorf("%s: %s gives %+v %q in a list, and %+v %q alone", path, record, got.Explanation, got.Notes, want.Explanation, want.Notes)
			}
		}
	}
}

func TestBadRecords(t *testing.T) {
	s := newServer(nil, golden("svm"))
	with := func(mass string) string { return `{"len": 505, "soil": "clay", "mass": ` + mass + `}` }
	for body, want := range map[string]failure{
		with(`"heavy"`):                      {`the record, column "mass": "heavy" is not a number`, "mass", 0},
		"[" + tree + "," + with(`"x"`) + "]": {`record 2, column "mass"`, "mass", 2},
		"[" + tree + `,{"mass": 1}]`:         {`record 2 lacks column "len"`, "len", 2},
		"[" + with(`[1]`) + "]":              {`record 1: column "mass"`, "mass", 1},
		"[" + tree + ",null]":                {"record 2 is not a JSON object", "", 2},
		with(`{"kg": 1}`):                    {"a list, an object", "mass", 0},
		with(`1e999`):                        {"finite number", "mass", 0},
		with(`-Infinity`):                    {"finite number", "mass", 0},
		with(`1, "mass": 2`):                 {"twice", "mass", 0},
		with(`1, "Mass": 2`):                 {"twice", "mass", 0},
		with("\"\xe9\""):                     {Error: "not UTF-8"},
		"7":                                  {Error: `the keys "mass", "len", "soil"`},
		"":                                   {Error: "empty"},
		"mass=1":                             {Error: "not one JSON value"},
		tree[:20]:                            {Error: "not one JSON value"},
		tree + "\n" + tree:                   {Error: "after top-level value"},
		strings.Repeat("[", 100_000):         {Error: "depth"},
	} {
		wantFailure(t, call(s, "/predict", body), 400, want)
	}
}

func TestBadParameters(t *testing.T) {
	s := newServer(nil, golden("svm"), golden("knet"))
	for path, want := range map[string]string{
		"svm?intervals=0.9":       `no parameter "intervals"`,
		"svm?interval=90":         "between 0 and 1",
		"svm?interval=0.9":        "the parameter interval needs a number",
		"svm?sd=yes":              "observation",
		"svm?novelty=maybe":       "true or false",
		"svm?novelty&novelty":     "twice",
		"svm?threshold=0.5":       "CLASS=P",
		"svm?threshold=oak=0.5":   "--probability",
		"svm?a;b":                 "cannot be read",
		"knet?threshold=fir=0.5":  `the parameter threshold names "fir"`,
		"knet?threshold=oak=1.01": "from 0 to 1",
		"knet?class=fir":          `the parameter class names "fir"`,
	} {
		wantFailure(t, call(s, "/predict/"+path, "["+tree+"]"), 400, failure{Error: want})
	}
}

func TestExplanationsAddUp(t *testing.T) {
	s := newServer(nil, golden("svm-probability"))
	for query, class := range map[string]string{"explain": "oak", "class=elm": "elm", "explain=1&threshold=ash=0": "ash"} {
		p := decode[prediction](t, call(s, "/predict?"+query, tree))
		sum := p.Explanation.Base
		for _, share := range p.Explanation.Shares {
			sum += share
		}
		logOdds := math.Log(p.Probabilities[class] / (1 - p.Probabilities[class]))
		if p.Explanation.Class != class || len(p.Explanation.Shares) != 3 || math.Abs(sum-logOdds) > 1e-6 {
			t.Errorf("%s: %+v adds up to %v, want %v for %s", query, p.Explanation, sum, logOdds, class)
		}
	}
}

func BenchmarkPredict(b *testing.B) {
	s := newServer(nil, golden("knet"))
	for _, n := range []int{1, 100} {
		body := "[" + strings.Repeat(tree+",", n-1) + tree + "]"
		b.Run(fmt.Sprint("records=", n), func(b *testing.B) {
			for b.Loop() {
				call(s, "/predict", body)
			}
		})
	}
}
