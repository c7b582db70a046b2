package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/mmd"
)

// errDrift is the failure that --fail-below asks for. It has its own exit status.
var errDrift = errors.New("the samples differ")

type mmdFlags struct {
	testFlags
	by        string
	columns   []string
	adaptive  bool
	failBelow positive
}

func (a *app) mmdCommand() *cobra.Command {
	var f mmdFlags
	cmd := &cobra.Command{
		Use:     "mmd A B... | mmd DATA --by COL",
		GroupID: groupAnalysis,
		Short:   "Test whether two samples differ, and show where",
		Long: `Test whether the rows of A and B come from one distribution, with the maximum
mean discrepancy, and list the columns and rows in which they differ most.

Given further files, or a --by column with more than two values, the first sample
is the reference and each of the others is tested against it.`,
		Example: `  knet mmd builtin:diabetes --by sex --plot witness.png
  knet mmd reference.csv today.csv --fail-below 0.01`,
		Args: func(cmd *cobra.Command, args []string) error {
			if f.by != "" {
				return operands("DATA")(cmd, args)
			}
			return operands("A", "B")(cmd, args[:min(len(args), 2)])
		},
		RunE: func(cmd *cobra.Command, args []string) error { return a.runMMD(cmd.Context(), args, &f) },
	}
	cmd.Flags().StringVar(&f.by, "by", "", "split one table into samples by the values of `COL`")
	cmd.Flags().StringSliceVar(&f.columns, "columns", nil, "compare only these `COLS`")
	cmd.Flags().BoolVar(&f.adaptive, "adaptive", false, "try five bandwidths, and allow for the search")
	cmd.Flags().Var(&f.failBelow, "fail-below", "exit with status 3 if a p-value is below this")
	f.add(cmd, "the witness function", "permutation", "linear")
	return cmd
}

func (a *app) runMMD(ctx context.Context, sources []string, f *mmdFlags) error {
	if err := f.check(sources); err != nil {
		return err
	}
	if f.failBelow > 1 {
		return check.Optionf("--fail-below is %v; give a p-value between 0 and 1", f.failBelow)
	}
	kernel, err := f.kernel.parse()
	if err != nil {
		return err
	}
	s, err := a.readSamples(ctx, sources, kernel, f)
	if err != nil {
		return err
	}
	if len(s.names) > 2 && f.plot != "" {
		return check.Optionf("--plot draws two samples, but there are %d; test one batch at a time", len(s.names))
	}
	limit, err := a.memoryBeside(s.bytes(), s.table.Len())
	if err != nil {
		return err
	}
	options := mmd.Options{
		Adaptive: f.adaptive, Null: mmd.Null(f.null), Permutations: int(f.permutations), Rank: int(f.rank),
		Seed: a.seed, Backend: a.be, MaxMemory: limit, Progress: a.progress,
	}
	start := time.Now()
	results, err := s.test(ctx, s.rows, options)
	if err == nil && sharpen(&options, results, float64(f.failBelow)) {
		results, err = s.test(ctx, s.rows, options)
	}
	if err != nil {
		return err
	}
	seconds := time.Since(start).Seconds()
	outs := make([]*mmdResult, len(results))
	for i, res := range results {
		outs[i] = newMMDResult(res, s, i+1, f.alpha)
		outs[i].Seconds = seconds / float64(len(results))
		a.notes(res.Notes)
		if outs[i].Columns, err = a.differingColumns(ctx, s, i+1); err != nil {
			return err
		}
	}
	a.noteFloor(outs[0].nullResult, outs[0].fewestHits(), f.alpha)
	if len(outs) > 1 {
		batches := newBatchesResult(outs, seconds, f.alpha)
		err = a.result(batches, batches.print)
	} else if err = a.showWitness(ctx, s, outs[0], f.plot); err == nil {
		err = a.result(outs[0], outs[0].print)
	}
	if err != nil && !isClosedPipe(err) {
		return err
	}
	return checkDrift(outs, float64(f.failBelow))
}

// sharpen changes the defaults if they are too coarse for a small threshold and
// some p-value may lie below it. It reports whether to test again.
func sharpen(o *mmd.Options, results []*mmd.Result, threshold float64) bool {
	const coarse, finest = 0.01, 1e-4
	if threshold == 0 || threshold >= coarse || o.Permutations > 0 ||
		!slices.ContainsFunc(results, func(r *mmd.Result) bool { return r.Permutations > 0 && !r.Exhaustive && r.PValue < coarse }) {
		return false
	}
	if threshold >= finest {
		o.Permutations = int(10/threshold) - 1
	} else {
		o.Null = cmp.Or(o.Null, mmd.Linear)
	}
	return true
}

// checkDrift also fails if a p-value is near a floor that is above the threshold,
// since a check that cannot fire would pass for a healthy one.
func checkDrift(results []*mmdResult, threshold float64) error {
	for _, r := range results {
		if r.PValue < threshold {
			return fmt.Errorf("%w: p = %.3g for %s, below %v", errDrift, r.PValue, r.Samples[1], threshold)
		}
	}
	for _, r := range results {
		if floor := float64(r.fewestHits()) / float64(r.arrangements()); threshold > 0 && r.Permutations > 0 && floor >= threshold && r.PValue < 10*floor {
			return check.Optionf("--fail-below %v can never be met, as %d arrangements give no p-value below %.3g; raise it or --permutations, or use --null linear", threshold, r.arrangements(), floor)
		}
	}
	return nil
}

type mmdResult struct {
	Statistic float64 `json:"statistic"`
	Estimator string  `json:"estimator"`
	Biased    float64 `json:"biased"`
	PValue    float64 `json:"p_value"`
	nullResult
	Kernel     string         `json:"kernel"`
	Bandwidth  float64        `json:"sigma,omitempty"`
	Bandwidths []float64      `json:"sigmas,omitempty"`
	Samples    [2]string      `json:"samples"`
	Rows       [2]int         `json:"sample_rows"`
	Dropped    int            `json:"rows_dropped"`
	Columns    []columnGap    `json:"by_column,omitempty"` // the most different first
	Witness    []witnessedRow `json:"witness,omitempty"`
	Seconds    float64        `json:"seconds"`
	Different  bool           `json:"different"`
	Verdict    string         `json:"verdict"`
}

func newMMDResult(res *mmd.Result, s *samples, batch int, alpha float64) *mmdResult {
	claim := fmt.Sprintf("%s and %s come from different distributions", printable(s.names[0]), printable(s.names[batch]))
	return &mmdResult{
		Statistic: res.Statistic, Estimator: "unbiased", Biased: res.Estimates.Biased, PValue: res.PValue,
		nullResult: nullResult{string(res.Null), res.Permutations, res.Exhaustive, res.Approximate, res.Seed},
		Kernel:     res.Kernel, Bandwidth: res.Bandwidth, Bandwidths: res.Bandwidths,
		Samples: [2]string{s.names[0], s.names[batch]}, Rows: [2]int{res.RowsX, res.RowsY}, Dropped: s.dropped,
		Different: res.PValue <= alpha, Verdict: verdict(res.PValue, alpha, claim),
	}
}

// fewestHits is 2 when every split of equal samples is met with its mirror image.
func (r *mmdResult) fewestHits() int {
	if r.Exhaustive && r.Rows[0] == r.Rows[1] {
		return 2
	}
	return 1
}

func (r *mmdResult) print(w io.Writer) {
	fmt.Fprintf(w, "statistic\t%.6g  (MMD², unbiased, so it can be negative)\nbiased\t%.6g\np-value\t%.4g\n", r.Statistic, r.Biased, r.PValue)
	r.nullResult.print(w)
	fmt.Fprintf(w, "kernel\t%s", shortKernel(r.Kernel, r.Bandwidth))
	if len(r.Bandwidths) > 0 {
		fmt.Fprintf(w, ", the best of %d from %.4g to %.4g", len(r.Bandwidths), r.Bandwidths[0], slices.Max(r.Bandwidths))
	}
	fmt.Fprintf(w, "\nrows\t%d and %d\n", r.Rows[0], r.Rows[1])
	if len(r.Columns) > 1 {
		fmt.Fprintln(w, "\ncolumn that differs most\tMMD²\tp-value, uncorrected")
		for _, c := range r.Columns[:min(len(r.Columns), listedColumns)] {
			fmt.Fprintf(w, "%s\t%.4g\t%.3g\n", printable(c.Column), c.Statistic, c.PValue)
		}
	}
	fmt.Fprintln(w, "\nrow least like the other sample\tsample\twitness")
	for _, row := range r.Witness {
		fmt.Fprintf(w, "%s\t%s\t%+.4g\n", printable(row.Place), printable(row.Sample), row.Value)
	}
	fmt.Fprintf(w, "\n%s\n", r.Verdict)
}

type batchesResult struct {
	Batches []*mmdResult `json:"batches"`
	Seconds float64      `json:"seconds"`
	Verdict string       `json:"verdict"`
}

func newBatchesResult(batches []*mmdResult, seconds, alpha float64) *batchesResult {
	different := 0
	for _, b := range batches {
		if b.Different {
			different++
		}
	}
	return &batchesResult{batches, seconds, fmt.Sprintf("A difference from %s shows in %d of %d batches (each at level %v, uncorrected).",
		printable(batches[0].Samples[0]), different, len(batches), alpha)}
}

func (r *batchesResult) print(w io.Writer) {
	fmt.Fprintln(w, "batch\trows\tunbiased MMD²\tp-value\tnull\tkernel\tdiffers most in")
	for _, b := range r.Batches {
		column := "-"
		if b.Different && len(b.Columns) > 0 {
			column = printable(b.Columns[0].Column)
		}
		fmt.Fprintf(w, "%s\t%d\t%.4g\t%.3g\t%s\t%s\t%s\n", printable(b.Samples[1]), b.Rows[1], b.Statistic, b.PValue, b.Null, shortKernel(b.Kernel, b.Bandwidth), column)
	}
	fmt.Fprintf(w, "\nseed\t%d\n\n%s\n", r.Batches[0].Seed, r.Verdict)
}
