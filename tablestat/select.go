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
)

// RankedColumn is a selected column. Its figures are as in [hsic.Feature].
type RankedColumn struct {
	Column      string  `json:"column"`
	Explained   float64 `json:"explained"`
	Alone       float64 `json:"hsic"`
	Adjusted    float64 `json:"p_adjusted"`
	Significant bool    `json:"significant"`
	Partner     string  `json:"partner,omitempty"`
	CopyOf      string  `json:"copy_of,omitempty"`
}

// Choice is what [Select] and [Screen] both report.
type Choice struct {
	// Features names the columns: all that Select ranked, or those that Screen found.
	Features  []string `json:"features"`
	Estimator string   `json:"estimator"`
	Label     string   `json:"label"`
	Kernel             // on the label
	Rows      int      `json:"rows"`
	Seed      uint64   `json:"seed"`
	Seconds   float64  `json:"seconds"`
	Verdict   string   `json:"verdict"`
}

// Selection is the outcome of [Select].
type Selection struct {
	Ranking []RankedColumn `json:"ranking"` // in the order chosen
	Choice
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
	f, err := newFrame(t, opts)
	if err == nil {
		err = checkTarget(t, target)
	}
	if err == nil {
		_, err = f.learn(f.Columns, target.Name, true)
	}
	if err != nil {
		return nil, err
	}
	if f.Serial || f.Kernel != nil || len(f.Given) > 0 {
		return nil, check.Optionf("a selection takes no %s, %s or %s; leave them unset",
			check.Option("Serial"), check.Option("Kernel"), check.Option("Given"))
	}
	x, categorical, err := f.cells()
	if err != nil {
		return nil, err
	}
	fillBlanks(x)
	c := &candidates{
		frame: f, data: dense.Mat(x), label: hsic.Categorical(target.Labels), name: target.Name, start: time.Now(),
	}
	if target.Task == dataset.Regress {
		c.label = hsic.Column(target.Values)
	}
	c.options = &hsic.SelectOptions{
		Categorical: categorical, Alpha: f.Alpha,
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

func (c *candidates) choice(estimator string, kernel hsic.Kernel) Choice {
	return Choice{
		Features: []string{}, Estimator: estimator, Label: c.name, Kernel: Kernel(kernel),
		Rows: c.table.Len(), Seed: c.Seed, Seconds: time.Since(c.start).Seconds(),
	}
}

// Select ranks the k columns of t on which the target depends most, as [hsic.Select]
// does. A k of 0 means 10, or all the columns if there are fewer. A missing cell
// counts as a value of its own.
func Select(ctx context.Context, t *dataset.Table, target *dataset.Target, k int, opts *Options) (*Selection, error) {
	c, err := newCandidates(t, target, opts)
	if err != nil {
		return nil, err
	}
	chosen, err := hsic.Select(ctx, c.data, c.label, cmp.Or(k, min(10, len(c.inputs))), c.options)
	if err != nil {
		return nil, err
	}
	s := &Selection{Choice: c.choice("greedy-hsic", chosen.Target)}
	names := append([]string{""}, c.names()...) // so that -1 has no name
	var significant []string
	for _, f := range chosen.Features {
		name := names[f.Column+1]
		s.Features = append(s.Features, name)
		s.Ranking = append(s.Ranking,
			RankedColumn{name, f.Explained, f.Alone, f.PValue, f.Significant, names[f.Partner+1], names[f.CopyOf+1]})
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

// ScreenedColumn is one column's test. Its figures are as in [hsic.Screened].
type ScreenedColumn struct {
	Column      string  `json:"column"`
	Alone       float64 `json:"hsic"`
	PValue      float64 `json:"p_value"`
	Adjusted    float64 `json:"p_adjusted"`
	Significant bool    `json:"significant"`
}

// Screening is the outcome of [Screen].
type Screening struct {
	Ranking []ScreenedColumn `json:"ranking"` // every column, the smallest p-value first
	Choice
}

// Screen tests every column of t against the target, as [hsic.Screen] does, and finds
// those on which it depends at a false discovery rate of Options.Alpha.
func Screen(ctx context.Context, t *dataset.Table, target *dataset.Target, opts *Options) (*Screening, error) {
	c, err := newCandidates(t, target, opts)
	if err != nil {
		return nil, err
	}
	tests, kernel, err := hsic.Screen(ctx, c.data, c.label, c.options)
	if err != nil {
		return nil, err
	}
	s := &Screening{Choice: c.choice("screen-hsic", kernel)}
	for _, test := range tests {
		name, found := c.inputs[test.Column].Name, test.Adjusted <= c.Alpha
		if s.Ranking = append(s.Ranking, ScreenedColumn{name, test.Alone, test.PValue, test.Adjusted, found}); found {
			s.Features = append(s.Features, name)
		}
	}
	s.Verdict = fmt.Sprintf("%s depends on %d of %d columns (at a false discovery rate of %v).",
		s.Label, len(s.Features), len(tests), c.Alpha)
	return s, nil
}
