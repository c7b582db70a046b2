package tablestat

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/hsic"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/structured"
)

// Pair is the test of two columns.
type Pair struct {
	X          string  `json:"x"`
	Y          string  `json:"y"`
	Statistic  float64 `json:"statistic"`
	Normalized float64 `json:"normalized"`
	PValue     float64 `json:"p_value"`
	// Adjusted is the p-value after the correction, which Dependent follows.
	Adjusted  float64 `json:"p_adjusted"`
	Dependent bool    `json:"dependent"`
}

// AllPairs is the outcome of [Pairs].
type AllPairs struct {
	Pairs      []Pair          `json:"pairs"` // the strongest first
	Estimator  string          `json:"estimator"`
	Correction hsic.Correction `json:"correction"`
	Summary
}

// Pairs tests every pair of the columns that hold numbers or categories.
func Pairs(ctx context.Context, t *dataset.Table, opts *Options) (*AllPairs, error) {
	o, err := opts.withDefaults()
	if err != nil {
		return nil, err
	}
	if structured.IsKernel(o.Kernel) {
		return nil, check.Optionf("all pairs are tested on numbers and categories; to use %v, name its column %s",
			o.Kernel, againstAnother)
	}
	f, err := newFrame(t, o, nil, nil)
	if err != nil {
		return nil, err
	}
	names := f.names()
	if len(names) < 2 {
		return nil, check.Inputf("only the column %s holds numbers or categories, and a pair needs two; "+
			"name a column of text %s", check.Column(names[0]), againstAnother)
	}
	variables := make([]hsic.Variable, len(names))
	for i := range names {
		variables[i], _ = f.variable(Group{Columns: names[i : i+1]}) // only text and graphs can fail
	}
	start := time.Now()
	pairs, err := hsic.TestPairs(ctx, variables, f.hsicOptions())
	if err != nil {
		return nil, err
	}
	// A pair with a constant column is not permuted, so it cannot speak for the rest.
	widest := slices.MaxFunc(pairs, func(a, b hsic.Pair) int { return a.Permutations - b.Permutations })
	all := &AllPairs{Estimator: "biased", Correction: o.Correction, Summary: f.summary(&widest.Result, start)}
	all.Variables = make([]Variable, len(names))
	dependent := 0
	for _, p := range pairs {
		found := p.Adjusted <= o.Alpha
		if found {
			dependent++
		}
		all.Pairs = append(all.Pairs,
			Pair{names[p.I], names[p.J], p.Statistic, p.Estimates.Normalized, p.PValue, p.Adjusted, found})
		for side, c := range []int{p.I, p.J} {
			all.Variables[c] = Variable{names[c : c+1], Kernel(p.Kernels[side])}
		}
		all.Approximate = all.Approximate || p.Approximate
	}
	slices.SortStableFunc(all.Pairs, func(a, b Pair) int {
		return cmp.Or(cmp.Compare(a.Adjusted, b.Adjusted), cmp.Compare(b.Normalized, a.Normalized))
	})
	all.Verdict = fmt.Sprintf("Dependence shows in %d of %d pairs (at level %v, after %s correction).",
		dependent, len(pairs), o.Alpha, correctionNames[o.Correction])
	o.noteFloor(all.Null, len(pairs))
	return all, nil
}

var (
	correctionNames = map[hsic.Correction]string{hsic.Holm: "Holm's", hsic.BenjaminiHochberg: "the Benjamini-Hochberg"}
	againstAnother  = check.Notef("in %s and another in %s",
		check.Worded("one Group", "X", ""), check.Worded("a second", "Y", ""))
)
