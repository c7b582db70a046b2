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
	"github.com/kernelnet/kernelnet/internal/front/structured"
)

// Pair is the test of the columns X and Y.
type Pair struct {
	X string `json:"x"`
	Y string `json:"y"`
	// Statistic is HSIC. Normalized is the same on a scale from 0 to 1.
	Statistic  float64 `json:"statistic"`
	Normalized float64 `json:"normalized"`
	// PValue is the pair's own, and Adjusted is corrected for the number of pairs.
	// Dependent tells that Adjusted is at most [Options.Alpha].
	PValue    float64 `json:"p_value"`
	Adjusted  float64 `json:"p_adjusted"`
	Dependent bool    `json:"dependent"`
	// Rows counts those in which both columns have a value.
	Rows int `json:"rows"`
}

// AllPairs is the outcome of [Pairs].
type AllPairs struct {
	// Pairs has the strongest evidence first.
	Pairs []Pair `json:"pairs"`
	// Estimator names the form of HSIC: "biased".
	Estimator string `json:"estimator"`
	// Correction is the one that adjusted the p-values.
	Correction hsic.Correction `json:"correction"`
	DependenceSummary
}

// Pairs tests every pair of the columns that hold numbers or categories, each on the
// rows in which both have a value.
func Pairs(ctx context.Context, t *dataset.Table, opts *Options) (*AllPairs, error) {
	f, err := newFrame(t, opts, askPairs)
	if err != nil {
		return nil, err
	}
	o := f.Options
	if structured.IsKernel(o.Kernel) {
		return nil, check.Optionf("all pairs are tested on numbers and categories; to use %v, name its column %s",
			o.Kernel, againstAnother)
	}
	f.useDates()
	if err := f.encode(o.Columns); err != nil {
		return nil, err
	}
	groups, variables, rows, err := f.eachColumn()
	if err != nil {
		return nil, err
	}
	start := time.Now()
	f.settleOrder(f.x, f.keys(f.table), harmlessInPairs)
	pairs, err := hsic.TestPairsWithGaps(ctx, variables, rows, f.hsicOptions())
	if err != nil {
		return nil, err
	}
	// A pair with a constant column is not permuted, so it cannot speak for the rest.
	widest := slices.MaxFunc(pairs, func(a, b hsic.Pair) int { return a.Permutations - b.Permutations })
	all := &AllPairs{Estimator: "biased", Correction: o.Correction, DependenceSummary: f.summary(&widest.Result, start)}
	all.Variables = make([]Variable, len(groups))
	fewest := f.table.Len()
	dependent := 0
	for _, p := range pairs {
		found := p.Adjusted <= o.Alpha
		if found {
			dependent++
		}
		all.Pairs = append(all.Pairs, Pair{
			X: groups[p.I].Columns[0], Y: groups[p.J].Columns[0], Rows: p.Rows,
			Statistic: p.Statistic, Normalized: p.Estimates.Normalized,
			PValue: p.PValue, Adjusted: p.Adjusted, Dependent: found,
		})
		for side, c := range []int{p.I, p.J} {
			all.Variables[c] = Variable{groups[c].Columns, p.Kernels[side].Name, p.Kernels[side].Bandwidth}
		}
		all.Approximate = all.Approximate || p.Approximate
		all.Block, fewest = max(all.Block, p.Block), min(fewest, p.Rows)
	}
	slices.SortStableFunc(all.Pairs, func(a, b Pair) int {
		return cmp.Or(cmp.Compare(a.Adjusted, b.Adjusted), cmp.Compare(b.Normalized, a.Normalized))
	})
	all.Verdict = fmt.Sprintf("Dependence shows in %d of %d pairs (at level %v, after %s correction).",
		dependent, len(pairs), o.Alpha, correctionNames[o.Correction])
	o.noteFloor(all.Calibration, len(pairs))
	if fewest < f.table.Len() {
		o.notef("each pair is tested on the rows in which both columns have a value, which are %d or more of %d",
			fewest, f.table.Len())
	}
	if slices.ContainsFunc(pairs, func(p hsic.Pair) bool { return slices.Contains(p.Notes, multiscale.ByChanges) }) {
		o.notef("in some pairs, %s", multiscale.ByChanges)
	}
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

var againstAnother = check.Notef("in %s and another in %s",
	check.Worded("one Group", "X", ""), check.Worded("a second", "Y", ""))
