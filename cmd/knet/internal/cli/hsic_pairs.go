package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/kernelnet/kernelnet/cmd/knet/internal/report"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/hsic"
	"github.com/kernelnet/kernelnet/internal/base/check"
)

type pairResult struct {
	X          string  `json:"x"`
	Y          string  `json:"y"`
	Statistic  float64 `json:"statistic"`
	Normalized float64 `json:"normalized"`
	PValue     float64 `json:"p_value"`
	Adjusted   float64 `json:"p_adjusted"`
	Dependent  bool    `json:"dependent"`
}

type pairsResult struct {
	Pairs      []pairResult `json:"pairs"` // the strongest first
	Estimator  string       `json:"estimator"`
	Correction string       `json:"correction"`
	nullResult
	Variables []variableResult `json:"variables"`
	Rows      int              `json:"rows"`
	Dropped   int              `json:"rows_dropped"`
	Seconds   float64          `json:"seconds"`
	Verdict   string           `json:"verdict"`
}

func (a *app) testPairs(ctx context.Context, t *dataset.Table, f *hsicFlags) error {
	shared, err := f.kernel.parse()
	if err != nil {
		return err
	}
	if isVerbatim(shared) {
		return check.Optionf("all pairs are tested on numbers and categories; to use %v, name its column in --x and another in --y", shared)
	}
	o, err := a.observe(t, &f.read, nil, nil)
	if err != nil {
		return err
	}
	if len(o.names) < 2 {
		return check.Inputf("only the column %q holds numbers or categories, and a pair needs two; name a column of text in --x and another in --y", o.names[0])
	}
	variables := make([]hsic.Variable, len(o.names))
	for i := range variables {
		if variables[i], err = o.variable(o.names[i:i+1], nil, shared); err != nil {
			return err
		}
	}
	options, err := a.hsicOptions(f, o)
	if err != nil {
		return err
	}
	start := time.Now()
	pairs, err := hsic.TestPairs(ctx, variables, options)
	if err != nil {
		return err
	}
	out := newPairsResult(pairs, o, f)
	out.Seconds = time.Since(start).Seconds()
	a.noteFloor(out.nullResult, len(pairs), f.alpha)
	if f.plot != "" {
		cells := make([]report.PairCell, len(pairs))
		for i, p := range pairs {
			cells[i] = report.PairCell{I: p.I, J: p.J, Strength: p.Estimates.Normalized, Significant: p.Adjusted <= f.alpha}
		}
		title := fmt.Sprintf("Normalised HSIC; in colour where the corrected p ≤ %v", f.alpha)
		if err := a.savePlot(ctx, f.plot, report.PairMatrix(title, o.names, cells)); err != nil {
			return err
		}
	}
	return a.result(out, out.print)
}

func newPairsResult(pairs []hsic.Pair, o *observations, f *hsicFlags) *pairsResult {
	out := &pairsResult{
		Estimator: "biased", Correction: f.correction, Rows: o.table.Len(), Dropped: o.dropped,
		Variables: make([]variableResult, len(o.names)),
	}
	// A pair with a constant column is not permuted, so it cannot speak for the rest.
	widest := slices.MaxFunc(pairs, func(a, b hsic.Pair) int { return a.Permutations - b.Permutations })
	out.nullResult = hsicNull(&widest.Result)
	dependent := 0
	for _, p := range pairs {
		out.Pairs = append(out.Pairs, pairResult{o.names[p.I], o.names[p.J], p.Statistic, p.Estimates.Normalized, p.PValue, p.Adjusted, p.Adjusted <= f.alpha})
		for side, c := range []int{p.I, p.J} {
			out.Variables[c] = variableResult{o.names[c : c+1], p.Kernels[side].Name, p.Kernels[side].Bandwidth}
		}
		out.Approximate = out.Approximate || p.Approximate
		if p.Adjusted <= f.alpha {
			dependent++
		}
	}
	slices.SortStableFunc(out.Pairs, func(a, b pairResult) int {
		return cmp.Or(cmp.Compare(a.Adjusted, b.Adjusted), cmp.Compare(b.Normalized, a.Normalized))
	})
	correction := map[string]string{"holm": "Holm's", "bh": "the Benjamini-Hochberg"}[f.correction]
	out.Verdict = fmt.Sprintf("Dependence shows in %d of %d pairs (at level %v, after %s correction).", dependent, len(pairs), f.alpha, correction)
	return out
}

func (r *pairsResult) print(w io.Writer) {
	fmt.Fprintln(w, "x\ty\tHSIC\tnormalised\tp-value\tcorrected")
	for _, p := range r.Pairs {
		mark := ""
		if p.Dependent {
			mark = " *"
		}
		fmt.Fprintf(w, "%s\t%s\t%.4g\t%.3f\t%.3g\t%.3g%s\n", printable(p.X), printable(p.Y), p.Statistic, p.Normalized, p.PValue, p.Adjusted, mark)
	}
	fmt.Fprintln(w, "\nestimator\tHSIC, biased")
	r.nullResult.print(w)
	for _, v := range r.Variables {
		fmt.Fprintf(w, "kernel\t%s on %s\n", shortKernel(v.Kernel, v.Bandwidth), groupName(v.Columns))
	}
	fmt.Fprintf(w, "rows\t%d\n\n%s\n", r.Rows, r.Verdict)
}
