package tablestat

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/hsic"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/front/folds"
)

// RankedColumn is a column that [Select] chose.
type RankedColumn struct {
	Column string `json:"column"`
	// Explained is the share of the label's variation that this column and those before
	// it account for.
	Explained float64 `json:"explained"`
	// Alone is the normalised HSIC of this column by itself with the label, from 0 to 1.
	Alone float64 `json:"hsic"`
	// Adjusted is the chance that the best of so many columns of noise would add as much.
	// Significant tells that it is at most [Options.Alpha].
	Adjusted    float64 `json:"p_adjusted"`
	Significant bool    `json:"significant"`
	// Partner is the chosen column with which this one interacts, if any.
	Partner string `json:"partner,omitempty"`
	// CopyOf is the earlier column that this one all but repeats, if any.
	CopyOf string `json:"copy_of,omitempty"`
}

// Selection is the outcome of [Select].
type Selection struct {
	// Ranking is in the order chosen.
	Ranking []RankedColumn `json:"ranking"`
	SelectionSummary
}

// SelectionSummary is what [Select] and [Screen] both report.
type SelectionSummary struct {
	// Features names the columns: all that Select ranked, or those that Screen found.
	Features []string `json:"features"`
	// Estimator names the method: "greedy-hsic" or "screen-hsic".
	Estimator string `json:"estimator"`
	// Label is the target's column. Kernel is its kernel as an expression, and Bandwidth
	// that kernel's σ, or 0 if it has none.
	Label     string  `json:"label"`
	Kernel    string  `json:"kernel"`
	Bandwidth float64 `json:"sigma,omitempty"`
	// Rows is that of the table, and Seed that of the options.
	Rows int    `json:"rows"`
	Seed uint64 `json:"seed"`
	// Seconds is the time that the search took.
	Seconds float64 `json:"seconds"`
	// Verdict is the conclusion, in a sentence.
	Verdict string `json:"verdict"`
}

// candidates are the columns of a table beside its label, as package hsic takes them.
type candidates struct {
	*frame
	data    *mat.Dense
	label   hsic.Variable
	options *hsic.SelectOptions
	name    string // of the label
	start   time.Time
}

func newCandidates(t *dataset.Table, target *dataset.Target, opts *Options) (*candidates, error) {
	f, err := newFrame(t, opts, askSelection)
	if err == nil {
		err = checkTarget(t, target)
	}
	if err == nil {
		f.useDates()
		err = f.learnAloud(f.Columns, target.Name)
	}
	if err != nil {
		return nil, err
	}
	x, categorical, err := f.cells()
	if err != nil {
		return nil, err
	}
	fillBlanks(x)
	if f.kept != nil {
		target = folds.Subset(target, f.kept)
	}
	c := &candidates{
		frame: f, data: dense.Mat(x), label: hsic.Categorical(target.Labels), name: target.Name, start: time.Now(),
	}
	if target.Task == dataset.Regress {
		c.label = hsic.Column(target.Values)
	}
	c.options = &hsic.SelectOptions{
		Categorical: categorical, Independent: f.Independent, Alpha: f.Alpha,
		Seed: f.Seed, Backend: f.Backend, MaxMemory: f.budget.MaxMemory(), Progress: f.Progress,
	}
	return c, nil
}

func checkTarget(t *dataset.Table, target *dataset.Target) error {
	if t == nil || target == nil || max(len(target.Labels), len(target.Values)) != t.Len() {
		return check.Inputf("the target is not that of the table's rows; get it from the table's Target method")
	}
	return nil
}

func (c *candidates) summary(estimator string, kernel hsic.Kernel) SelectionSummary {
	return SelectionSummary{
		Features: []string{}, Estimator: estimator, Label: c.name, Kernel: kernel.Name, Bandwidth: kernel.Bandwidth,
		Rows: c.table.Len(), Seed: c.Seed, Seconds: time.Since(c.start).Seconds(),
	}
}

// Select ranks the k columns of t on which the target depends most, as [hsic.Select]
// does. The target comes from [dataset.Table.Target]. A k of 0 means 10, or all the
// columns if there are fewer. A missing cell counts as a value of its own.
func Select(ctx context.Context, t *dataset.Table, target *dataset.Target, k int, opts *Options) (*Selection, error) {
	c, err := newCandidates(t, target, opts)
	if err != nil {
		return nil, err
	}
	chosen, err := hsic.Select(ctx, c.data, c.label, cmp.Or(k, min(10, len(c.inputs))), c.options)
	if err != nil {
		return nil, err
	}
	s := &Selection{SelectionSummary: c.summary("greedy-hsic", chosen.Target)}
	names := append([]string{""}, c.names()...) // so that -1 has no name
	var significant []string
	for _, f := range chosen.Features {
		name := names[f.Column+1]
		s.Features = append(s.Features, name)
		s.Ranking = append(s.Ranking, RankedColumn{
			Column: name, Explained: f.Explained, Alone: f.Alone, Adjusted: f.PValue, Significant: f.Significant,
			Partner: names[f.Partner+1], CopyOf: names[f.CopyOf+1],
		})
		if f.Significant {
			significant = append(significant, name)
		}
	}
	switch len(significant) {
	case 0:
		s.Verdict = fmt.Sprintf("No column tells more about %s than chance would.", s.Label)
	case len(s.Features):
		s.Verdict = fmt.Sprintf("%s depends on %s, and each adds to those before it.", s.Label, inProse(significant))
	default:
		s.Verdict = fmt.Sprintf("%s depends on %s; the rest add no more than chance would.", s.Label, inProse(significant))
	}
	return s, nil
}

// ScreenedColumn is the test of one column alone against the label.
type ScreenedColumn struct {
	Column string `json:"column"`
	// Alone is the normalised HSIC of the column with the label, from 0 to 1.
	Alone float64 `json:"hsic"`
	// PValue is the column's own, and Adjusted has Benjamini and Hochberg's correction.
	// Significant tells that Adjusted is at most [Options.Alpha].
	PValue      float64 `json:"p_value"`
	Adjusted    float64 `json:"p_adjusted"`
	Significant bool    `json:"significant"`
}

// Screening is the outcome of [Screen].
type Screening struct {
	// Ranking has every column, the smallest p-value first.
	Ranking []ScreenedColumn `json:"ranking"`
	SelectionSummary
}

// Screen tests every column of t against the target, as [hsic.Screen] does, and finds
// those on which it depends at a false discovery rate of Options.Alpha.
func Screen(ctx context.Context, t *dataset.Table, target *dataset.Target, opts *Options) (*Screening, error) {
	c, err := newCandidates(t, target, opts)
	if err != nil {
		return nil, err
	}
	screened, err := hsic.Screen(ctx, c.data, c.label, c.options)
	if err != nil {
		return nil, err
	}
	s := &Screening{SelectionSummary: c.summary("screen-hsic", screened.Target)}
	for _, test := range screened.Columns {
		name, found := c.inputs[test.Column].Name, test.Adjusted <= c.Alpha
		s.Ranking = append(s.Ranking, ScreenedColumn{name, test.Alone, test.PValue, test.Adjusted, found})
		if found {
			s.Features = append(s.Features, name)
		}
	}
	s.Verdict = fmt.Sprintf("%s depends on %d of %d columns (at a false discovery rate of %v).",
		s.Label, len(s.Features), len(s.Ranking), c.Alpha)
	return s, nil
}
