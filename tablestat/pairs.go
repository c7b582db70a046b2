package tablestat

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/hsic"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/multiscale"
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
	// Rows counts those in which both columns have a value.
	Rows int `json:"rows"`
}

// AllPairs is the outcome of [Pairs].
type AllPairs struct {
	Pairs      []Pair          `json:"pairs"` // the strongest first
	Estimator  string          `json:"estimator"`
	Correction hsic.Correction `json:"correction"`
	Summary
}

// Pairs tests every pair of the columns that hold numbers or categories, each on the
// rows in which both have a value.
func Pairs(ctx context.Context, t *dataset.Table, opts *Options) (*AllPairs, error) {
	f, err := newFrame(t, opts)
	if err != nil {
		return nil, err
	}
	o := f.Options
	if structured.IsKernel(o.Kernel) {
		return nil, check.Optionf("all pairs are tested on numbers and categories; to use %v, name its column %s",
			o.Kernel, againstAnother)
	}
	if len(o.Given) > 0 {
		return nil, errGiven
	}
	_, err = f.encode(o.Columns)
	if err != nil {
		return nil, err
	}
	if f.robust() {
		f.centreOnMedians(f.table)
	}
	groups, variables, rows, err := f.eachColumn()
	if err != nil {
		return nil, err
	}
	start := time.Now()
	pairs, err := hsic.TestPairsAt(ctx, variables, rows, f.hsicOptions())
	if err != nil {
		return nil, err
	}
	// A pair with a constant column is not permuted, so it cannot speak for the rest.
	widest := slices.MaxFunc(pairs, func(a, b hsic.Pair) int { return a.Permutations - b.Permutations })
	all := &AllPairs{Estimator: "biased", Correction: o.Correction, Summary: f.summary(&widest.Result, start)}
	all.Variables = make([]Variable, len(groups))
	fewest := t.Len()
	dependent := 0
	for _, p := range pairs {
		found := p.Adjusted <= o.Alpha
		if found {
			dependent++
		}
		x, y := groups[p.I].Columns[0], groups[p.J].Columns[0]
		all.Pairs = append(all.Pairs, Pair{x, y, p.Statistic, p.Estimates.Normalized, p.PValue, p.Adjusted, found, p.Rows})
		for side, c := range []int{p.I, p.J} {
			all.Variables[c] = Variable{groups[c].Columns, Kernel(p.Kernels[side])}
		}
		all.Approximate, all.Block, fewest = all.Approximate || p.Approximate, max(all.Block, p.Block), min(fewest, p.Rows)
	}
	slices.SortStableFunc(all.Pairs, func(a, b Pair) int {
		return cmp.Or(cmp.Compare(a.Adjusted, b.Adjusted), cmp.Compare(b.Normalized, a.Normalized))
	})
	all.Verdict = fmt.Sprintf("Dependence shows in %d of %d pairs (at level %v, after %s correction).",
		dependent, len(pairs), o.Alpha, correctionNames[o.Correction])
	o.noteFloor(all.Null, len(pairs))
	if fewest < t.Len() {
		o.notef("each pair is tested on the rows in which both columns have a value, which are %d or more of %d",
			fewest, t.Len())
	}
	if slices.ContainsFunc(pairs, func(p hsic.Pair) bool { return slices.Contains(p.Notes, multiscale.TooPersistent) }) {
		o.notef("in some pairs, %s", multiscale.TooPersistent)
	}
	f.glanceAtGroups(groups)
	return all, nil
}

// eachColumn returns each column as a variable, with the rows in which it has a value.
func (f *frame) eachColumn() (groups []Group, variables []hsic.Variable, rows [][]int, err error) {
	const fewestRows = 4
	if err := f.reserve(len(f.inputs)); err != nil {
		return nil, nil, nil, err
	}
	var sparse []string
	for _, in := range f.inputs {
		present := f.rowsBut(f.blanks(in.Name))
		if len(present) < min(fewestRows, f.table.Len()) {
			sparse = append(sparse, in.Name)
			continue
		}
		groups, rows = append(groups, Group{Columns: []string{in.Name}}), append(rows, present)
		variables = append(variables, f.variableOf(dense.Gather(f.encoded(in), present), in.Kind == dataset.Category))
	}
	if sparse != nil {
		f.notef("left out for having fewer than %d values: %s", fewestRows, cell.List(sparse))
	}
	switch len(groups) {
	case 0:
		err = check.Inputf("no column has the %d values that a test needs", fewestRows)
	case 1:
		err = check.Inputf("only the column %s holds numbers or categories, and a pair needs two; "+
			"name a column of text %s", check.Column(groups[0].Columns[0]), againstAnother)
	}
	return groups, variables, rows, err
}

var (
	correctionNames = map[hsic.Correction]string{hsic.Holm: "Holm's", hsic.BenjaminiHochberg: "the Benjamini-Hochberg"}
	errGiven        = check.Optionf("%s is only for the test of two groups' independence", check.Option("Given"))
	againstAnother  = check.Notef("in %s and another in %s",
		check.Worded("one Group", "X", ""), check.Worded("a second", "Y", ""))
)
