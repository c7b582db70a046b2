package tablestat

import (
	"context"
	"time"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/hsic"
	"github.com/kernelnet/kernelnet/internal/base/cell"
)

// A Group asks for some columns to be tested together, as one variable.
type Group struct {
	Columns []string
	// Kernel, if set, takes the place of [Options.Kernel] for these columns.
	Kernel any
}

// A Variable is a [Group] as it was tested.
type Variable struct {
	// Columns are spelled as in the table.
	Columns []string `json:"columns"`
	// Kernel is the kernel as an expression, and Bandwidth its σ, or 0 if it has none.
	Kernel    string  `json:"kernel"`
	Bandwidth float64 `json:"sigma,omitempty"`
}

// Dependence is the outcome of [Independence].
type Dependence struct {
	// Statistic is HSIC, which is near 0 for independent variables. Estimator names its
	// form: "biased" for two variables, "dhsic" for more, or "conditional".
	Statistic float64 `json:"statistic"`
	Estimator string  `json:"estimator"`
	// These are the other [hsic.Estimates], of which Normalized runs from 0 to 1. They
	// are nil for three or more variables, and in a conditional test.
	Unbiased           *float64 `json:"unbiased,omitempty"`
	Normalized         *float64 `json:"normalized,omitempty"`
	NormalizedUnbiased *float64 `json:"normalized_unbiased,omitempty"`
	// PValue is the chance of such evidence under independence. Dependent tells that it
	// is at most [Options.Alpha].
	PValue    float64 `json:"p_value"`
	Dependent bool    `json:"dependent"`
	// Given names the columns that a conditional test allowed for.
	Given []string `json:"given,omitempty"`
	DependenceSummary
}

// DependenceSummary is what [Independence] and [Pairs] both report.
type DependenceSummary struct {
	Calibration
	// Variables follow the order of the groups, or of the table's columns.
	Variables []Variable `json:"variables"`
	// Rows counts those that were tested, and Dropped those left out for a missing cell.
	Rows    int `json:"rows"`
	Dropped int `json:"rows_dropped"`
	// Seconds is the time that the test took.
	Seconds float64 `json:"seconds"`
	// Verdict is the conclusion, in a sentence.
	Verdict string `json:"verdict"`
}

// Independence tests whether two or more groups of columns are jointly independent or,
// under Options.Given, whether two are independent given other columns.
//
// Numbers get the Gaussian kernel, a lone column of categories the delta kernel, free text
// a spectrum kernel, and graphs the Weisfeiler-Lehman kernel. The statistic is that of the
// complete rows. A robust test of two groups also finds that one is missing according to
// the other's value.
func Independence(ctx context.Context, t *dataset.Table, groups []Group, opts *Options) (*Dependence, error) {
	f, err := newFrame(t, opts, askIndependence)
	if err != nil {
		return nil, err
	}
	if groups, err = f.resolve(groups); err != nil {
		return nil, err
	}
	whole := *f
	if err := f.encodeGroups(groups); err != nil {
		return nil, err
	}
	variables := make([]hsic.Variable, len(groups))
	for i, g := range groups {
		if variables[i], err = f.variable(g); err != nil {
			return nil, err
		}
	}
	start := time.Now()
	f.settleOrder(f.x, f.keys(f.table), harmlessInPairs)
	var res *hsic.Result
	if f.Given == nil {
		res, err = hsic.TestJoint(ctx, variables, f.hsicOptions())
	} else {
		res, err = hsic.TestGiven(ctx, variables[0], variables[1], f.matrix(f.Given), f.hsicOptions())
	}
	if err == nil && res.Robust && f.dropped > 0 && f.Given == nil {
		whole.inputs = f.inputs
		res.PValue, err = joinBlanks(ctx, whole, groups, res.PValue)
	}
	if err != nil {
		return nil, err
	}
	o := f.Options
	d := &Dependence{
		Statistic: res.Statistic, Estimator: "dhsic", PValue: res.PValue, Dependent: res.PValue <= o.Alpha,
		DependenceSummary: f.summary(res, start),
	}
	var names []string
	for i, g := range groups {
		d.Variables = append(d.Variables, Variable{g.Columns, res.Kernels[i].Name, res.Kernels[i].Bandwidth})
		names = append(names, cell.Group(g.Columns))
	}
	claim := " are not jointly independent"
	if e := &res.Estimates; f.Given != nil {
		d.Given, d.Estimator, claim = f.Given, "conditional", " are dependent given "+cell.Group(f.Given)
	} else if len(groups) == 2 {
		d.Unbiased, d.Normalized, d.NormalizedUnbiased = &e.Unbiased, &e.Normalized, &e.NormalizedUnbiased
		d.Estimator, claim = "biased", " are dependent"
	}
	d.Verdict = o.verdict(res.PValue, inProse(names)+claim)
	noteAll(o, res.Notes)
	o.noteFloor(d.Calibration, 1)
	return d, nil
}

func (f *frame) hsicOptions() *hsic.Options {
	return &hsic.Options{
		Robust: f.robust(), Serial: f.Serial, Independent: f.Independent,
		Null: hsic.Null(f.Null), Permutations: f.Permutations, Rank: f.Rank, Correction: f.Correction,
		Seed: f.Seed, Backend: f.Backend, MaxMemory: f.budget.MaxMemory(), Progress: f.Progress,
	}
}

func (f *frame) summary(res *hsic.Result, start time.Time) DependenceSummary {
	return DependenceSummary{
		Calibration: res.Calibration, Rows: f.table.Len(), Dropped: f.dropped, Seconds: time.Since(start).Seconds(),
	}
}
