package tablestat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/front/folds"
	"github.com/kernelnet/kernelnet/internal/front/structured"
	"github.com/kernelnet/kernelnet/kernelmat"
	"github.com/kernelnet/kernelnet/mmd"
)

// Comparison is the test of one sample against the reference.
type Comparison struct {
	// Statistic is the squared maximum mean discrepancy, which is near 0 for samples
	// that are alike. Its Estimator is "unbiased", so it can be negative. Biased is the
	// other estimate.
	Statistic float64 `json:"statistic"`
	Estimator string  `json:"estimator"`
	Biased    float64 `json:"biased"`
	// PValue is the chance of such evidence if both samples had one distribution, and
	// Adjusted is corrected for the number of batches.
	PValue   float64 `json:"p_value"`
	Adjusted float64 `json:"p_adjusted"`
	Calibration
	// Kernel is the kernel as an expression, and Bandwidth its σ, or 0 if it has none.
	Kernel    string  `json:"kernel"`
	Bandwidth float64 `json:"sigma,omitempty"`
	// Bandwidths are those that were tried under [Options.Adaptive].
	Bandwidths []float64 `json:"sigmas,omitempty"`
	// Samples names the reference and the other sample, and Rows counts their rows.
	Samples [2]string `json:"samples"`
	Rows    [2]int    `json:"sample_rows"`
	// Dropped counts the rows, of all samples, that were left out for a missing cell.
	Dropped int `json:"rows_dropped"`
	// Columns holds each column's own test, the most different first.
	Columns []ColumnTest `json:"by_column,omitempty"`
	// Witness holds each sample's rows that are least like the other sample. It and
	// WitnessCurve are set only if there are just two samples.
	Witness      []WitnessRow  `json:"witness,omitempty"`
	WitnessCurve *WitnessCurve `json:"-"`
	// WitnessAt is the witness function at each row of [Options.At].
	WitnessAt []float64 `json:"witness_at,omitempty"`
	// Seconds is this batch's share of the time.
	Seconds float64 `json:"seconds"`
	// Different tells that PValue, not Adjusted, is at most [Options.Alpha].
	Different bool `json:"different"`
	// Verdict is the conclusion in words, with the columns that differ.
	Verdict string `json:"verdict"`
}

// Comparisons is the outcome of [Compare] and [CompareBy].
type Comparisons struct {
	// Batches holds the test of each sample but the reference, so one for two samples.
	Batches []*Comparison `json:"batches"`
	// Seconds is the time that the tests took.
	Seconds float64 `json:"seconds"`
	// Verdict counts the batches that differ, in a sentence.
	Verdict string `json:"verdict"`

	failBelow float64
}

// Compare tests whether each further sample comes from the distribution of the
// first, the reference. Columns are matched by name.
func Compare(ctx context.Context, all []Sample, opts *Options) (*Comparisons, error) {
	if len(all) < 2 || slices.ContainsFunc(all, func(s Sample) bool { return s.Table == nil }) {
		return nil, check.Inputf("a comparison needs two or more samples, each with a table")
	}
	if opts != nil && opts.Reference != "" {
		return nil, check.Optionf("%s names a value of the column that splits one table; "+
			"of several, the first is the reference",
			check.Option("Reference"))
	}
	var s samples
	for i, each := range all {
		s.names = append(s.names, cmp.Or(each.Name, fmt.Sprint("sample ", i+1)))
		s.tables = append(s.tables, each.Table)
	}
	return s.compare(ctx, opts, nil, "")
}

// CompareBy is [Compare] for the samples into which a column of classes splits t.
// The column comes from [dataset.Table.Target], with the task Classify.
func CompareBy(ctx context.Context, t *dataset.Table, by *dataset.Target, opts *Options) (*Comparisons, error) {
	if err := checkTarget(t, by); err != nil {
		return nil, err
	}
	t, kept, err := cmp.Or(opts, &Options{}).withoutTotals(t, "")
	if err != nil {
		return nil, err
	} else if kept != nil {
		by = folds.WithoutEmptyClasses(folds.Subset(by, kept))
	}
	if len(by.Classes) < 2 {
		return nil, check.Inputf("column %s has one value, so it gives one sample; name a column with two or more",
			check.Column(by.Name))
	}
	classes, labels := by.Classes, by.Labels
	if opts != nil && opts.Reference != "" {
		i, ok := cell.IndexNames(classes).Find(opts.Reference)
		if !ok {
			_, found := (&dataset.Target{Classes: []string{opts.Reference}, Labels: []int{0}}).Match(classes)
			i = found[0] // by its value, if it is a number
		}
		if i >= len(classes) {
			return nil, check.Inputf("column %s has no value %q to be the reference; its values are %s",
				check.Column(by.Name), opts.Reference, cell.List(classes))
		}
		classes, labels = by.Match(classes[i : i+1])
	}
	s := samples{tables: []*dataset.Table{t}}
	for _, class := range classes {
		s.names = append(s.names, by.Name+"="+class)
	}
	return s.compare(ctx, opts, labels, by.Name)
}

func (s *samples) compare(ctx context.Context, opts *Options, sampleOf []int, by string) (_ *Comparisons, err error) {
	defer func() {
		if errors.Is(err, fault.ErrMemory) {
			err = s.needs(err)
		}
	}()
	if err := s.open(opts, sampleOf, by); err != nil {
		return nil, err
	}
	if s.At != nil && len(s.rows) != 2 {
		return nil, check.Optionf("%s needs two samples, not %d; test one batch at a time", check.Option("At"), len(s.rows))
	}
	s.independent = s.Independent
	s.settleSamples()
	switch k := s.Kernel.(type) {
	case kernelmat.Kernel[string]:
		return compareCells(ctx, s, k, structured.Strings)
	case kernelmat.Kernel[kernelmat.Graph]:
		return compareCells(ctx, s, k, structured.Graphs)
	}
	pick := func(rows []int) mat.Matrix { return dense.Mat(s.encodedRows(rows)) }
	return comparer[mat.Matrix]{s, pick, mmd.Test, mmd.NewReference}.run(ctx)
}

// encodedRows returns the given rows, and copies them only if they are not one run.
func (s *samples) encodedRows(rows []int) blas64.General {
	for i, row := range rows {
		if row != rows[0]+i {
			return dense.Gather(s.x, rows)
		}
	}
	return dense.Rows(s.x, rows[0], rows[0]+len(rows))
}

// comparer runs package mmd on lists of rows, where S is the type of a sample.
type comparer[S any] struct {
	*samples
	pick      func(rows []int) S
	pair      func(ctx context.Context, x, y S, o *mmd.Options) (*mmd.Result, error)
	reference func(ctx context.Context, x S, o *mmd.Options) (*mmd.Reference[S], error)
}

func compareCells[T any](ctx context.Context, s *samples, k kernelmat.Kernel[T],
	read func(*dataset.Table, string) ([]T, error),
) (*Comparisons, error) {
	cells, err := read(s.table, s.table.Names()[0])
	if err != nil {
		return nil, err
	}
	return comparer[[]T]{
		s, func(rows []int) []T { return dense.Pick(cells, rows) },
		func(ctx context.Context, x, y []T, o *mmd.Options) (*mmd.Result, error) {
			return mmd.TestOf(ctx, k, x, y, o)
		},
		func(ctx context.Context, x []T, o *mmd.Options) (*mmd.Reference[[]T], error) {
			return mmd.NewReferenceOf(ctx, k, x, o)
		},
	}.run(ctx)
}

func (c comparer[S]) run(ctx context.Context) (*Comparisons, error) {
	o := &mmd.Options{
		Robust: c.robust(), Serial: c.Serial, Independent: c.Independent,
		Adaptive: c.Adaptive, Null: mmd.Null(c.Null), Permutations: c.Permutations, Rank: c.Rank,
		Seed: c.Seed, Backend: c.Backend, MaxMemory: c.budget.MaxMemory(), Progress: c.Progress,
	}
	o.Kernel, _ = c.Kernel.(kernelmat.Vector)
	start := time.Now()
	results, err := c.test(ctx, o)
	if err == nil && sharpen(o, results, c.FailBelow) {
		results, err = c.test(ctx, o)
	}
	if err != nil {
		return nil, err
	}
	all := &Comparisons{Seconds: time.Since(start).Seconds(), failBelow: c.FailBelow}
	var pValues []float64
	different := 0
	for i, res := range results {
		b, err := c.describe(ctx, res, i+1)
		if err != nil {
			return nil, err
		}
		b.Seconds = all.Seconds / float64(len(results))
		if b.Different {
			different++
		}
		all.Batches = append(all.Batches, b)
		pValues = append(pValues, b.PValue)
	}
	for i, p := range c.adjust(pValues) {
		all.Batches[i].Adjusted = p
	}
	all.Verdict = fmt.Sprintf("A difference from %s shows in %d of %d batches (each at level %v, uncorrected).",
		c.names[0], different, len(results), c.Alpha)
	first := all.Batches[0]
	c.noteFloor(first.Calibration, first.fewestHits())
	if len(results) == 1 {
		err = c.findWitness(ctx, first)
	}
	return all, err
}

// describe words the result of one batch, and adds the tests of its columns.
func (s *samples) describe(ctx context.Context, res *mmd.Result, batch int) (*Comparison, error) {
	tokens, err := s.testTokens(ctx, batch)
	if err != nil {
		return nil, err
	} else if len(tokens) == 0 {
		noteAll(s.Options, res.Notes)
	}
	res.PValue = s.joinTokens(res.PValue, tokens)
	c := &Comparison{
		Statistic: res.Statistic, Estimator: "unbiased", Biased: res.Estimates.Biased,
		PValue: res.PValue, Different: res.PValue <= s.Alpha, Calibration: res.Calibration,
		Kernel: res.Kernel, Bandwidth: res.Bandwidth, Bandwidths: res.Bandwidths,
		Samples: [2]string{s.names[0], s.names[batch]}, Rows: [2]int{res.RowsX, res.RowsY}, Dropped: s.dropped,
	}
	if c.Columns, err = s.testColumns(ctx, res, batch, tokens); err != nil {
		return nil, err
	}
	c.Verdict = s.verdict(c.PValue, inProse(c.Samples[:])+" come from different distributions") + s.nameColumns(c)
	return c, nil
}

func (c comparer[S]) test(ctx context.Context, o *mmd.Options) ([]*mmd.Result, error) {
	first := c.pick(c.rows[0])
	if len(c.rows) == 2 {
		res, err := c.pair(ctx, first, c.pick(c.rows[1]), o)
		return []*mmd.Result{res}, err
	}
	reference, err := c.reference(ctx, first, o)
	results := make([]*mmd.Result, len(c.rows)-1)
	for i := 0; i < len(results) && err == nil; i++ {
		results[i], err = reference.Test(ctx, c.pick(c.rows[i+1]))
	}
	return results, err
}
