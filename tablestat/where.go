package tablestat

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/engine/multiscale"
	"github.com/kernelnet/kernelnet/internal/engine/permute"
	"github.com/kernelnet/kernelnet/kernelmat"
	"github.com/kernelnet/kernelnet/mmd"
)

const (
	listedRows = 3 // of each sample
	// Showing where samples differ must not cost more than the test, so it looks at
	// this many rows of each, and takes the witness from fewer still.
	examinedRows = 10_000
	witnessRows  = 2000
)

// ColumnTest is the comparison of two samples in one column alone.
type ColumnTest struct {
	Column    string  `json:"column"`
	Statistic float64 `json:"statistic"`
	PValue    float64 `json:"p_value"`
	// Adjusted is corrected for the number of columns.
	Adjusted float64 `json:"p_adjusted"`
	// Missing is the share of missing cells in each sample, if they count as data.
	Missing []float64 `json:"missing,omitempty"`
}

// WitnessRow is the witness function at one row. It is positive where the
// reference is denser than the other sample.
type WitnessRow struct {
	Sample string  `json:"sample"`
	Place  string  `json:"place"`
	Value  float64 `json:"value"`
}

// Curve is the witness function Y at rows of both samples, for drawing. X is the
// numeric column that differs most or, if Column is empty, the rank of Y.
type Curve struct {
	Column string
	X, Y   []float64
	Sample []int // 0 for the reference, and 1 for the other
}

// atMost returns the rows of a sample, or a seeded choice among them.
func (s *samples) atMost(most, sample int) []int {
	rows := s.rows[sample]
	if len(rows) <= most {
		return rows
	}
	return dense.Pick(rows, seed.Sample(seed.Stream(s.Seed, len(rows)), len(rows), most))
}

// testColumns tests each column alone, in linear time.
func (s *samples) testColumns(ctx context.Context, batch int) ([]ColumnTest, error) {
	first := s.atMost(examinedRows, 0)
	rows := slices.Concat(first, s.atMost(examinedRows, batch))
	tests := make([]ColumnTest, len(s.inputs))
	err := parallel.Try(ctx, s.Backend.Threads(), len(tests), func(_, c int) error {
		in := s.inputs[c]
		x := dense.Gather(s.encoded(in), rows)
		o := &mmd.Options{
			Kernel: kernelmat.Delta{}, Null: mmd.Linear, Rank: 32, Seed: s.Seed, Backend: s.Backend.WithThreads(1),
		}
		// The standard deviation is near the median distance, and costs far less.
		if sd := stat.PopStdDev(x.Data, nil); in.Kind == dataset.Number && sd > 1e-100 && sd < 1e100 {
			o.Kernel, o.Rank = kernelmat.Gaussian{Sigma: sd}, 16
		}
		res, err := mmd.Test(ctx, dense.Mat(dense.Rows(x, 0, len(first))), dense.Mat(dense.Rows(x, len(first), x.Rows)), o)
		if err == nil {
			tests[c] = ColumnTest{Column: in.Name, Statistic: res.Statistic, PValue: res.PValue}
		}
		return err
	})
	if err == nil && len(tests) > 0 && (s.robust() || s.Serial) {
		err = s.testRanks(ctx, tests, batch)
	}
	pValues := make([]float64, len(tests))
	for c := range tests {
		pValues[c] = tests[c].PValue
	}
	for c, p := range s.adjust(pValues) {
		tests[c].Adjusted = p
	}
	slices.SortStableFunc(tests, func(a, b ColumnTest) int {
		return cmp.Or(cmp.Compare(a.PValue, b.PValue), cmp.Compare(b.Statistic, a.Statistic))
	})
	return tests, err
}

// testRanks gives each column the p-value of a robust test, on all the rows. It joins
// those of its encoded columns, and of the one that marks its missing cells.
func (s *samples) testRanks(ctx context.Context, tests []ColumnTest, batch int) error {
	m, x := len(s.rows[0]), dense.Gather(s.x, slices.Concat(s.rows[0], s.rows[batch]))
	levels, err := multiscale.Columns(ctx, s.Backend.Threads(), x, multiscale.ColumnFeatures, nil)
	if err != nil {
		return err
	}
	pValues, err := multiscale.Differences(ctx, s.Backend, multiscale.Bases(levels), m, s.Serial)
	if err != nil {
		return err
	}
	for c, in := range s.inputs {
		tests[c].PValue = permute.Simes(pValues[in.Offset:in.Offset+in.Width], nil)
		if mark, ok := s.marks[in.Name]; ok {
			tests[c].PValue = permute.Simes([]float64{tests[c].PValue, pValues[mark]}, nil)
			marks := mat.Col(nil, mark, dense.Mat(x))
			for _, own := range [][]float64{marks[:m], marks[m:]} {
				missing := floats.Count(func(v float64) bool { return v != 0 }, own)
				tests[c].Missing = append(tests[c].Missing, float64(missing)/float64(len(own)))
			}
		}
	}
	return nil
}

// nameColumns returns the sentence that follows the verdict on samples that differ.
func (s *samples) nameColumns(c *Comparison) string {
	var names []string
	for _, test := range c.Columns {
		if test.Adjusted <= s.Alpha {
			names = append(names, test.Column)
		}
	}
	if !c.Different || !c.Robust || names == nil {
		return ""
	}
	return " They differ in " + inProse(names) + "."
}

// findWitness evaluates the witness function under the kernel of the test.
func (c comparer[S]) findWitness(ctx context.Context, out *Comparison) (err error) {
	o := &mmd.Options{Backend: c.Backend}
	if c.inputs != nil {
		if o.Kernel, err = kernelmat.Parse(out.Kernel.Name); err != nil {
			return err
		}
	}
	if c.At != nil {
		if out.WitnessAt, err = c.witnessAt(ctx, *o); err != nil {
			return err
		}
	}
	reference, err := c.reference(ctx, c.pick(c.atMost(witnessRows, 0)), o)
	if err != nil {
		return err
	}
	first := c.atMost(examinedRows, 0)
	rows := slices.Concat(first, c.atMost(examinedRows, 1))
	values, err := reference.Witness(ctx, c.pick(c.atMost(witnessRows, 1)), c.pick(rows))
	if err != nil {
		return err
	}
	curve := &Curve{X: make([]float64, len(rows)), Y: values, Sample: make([]int, len(rows))}
	falling := make([]int, len(rows))
	for i := range rows {
		falling[i], curve.Sample[i] = i, min(i/len(first), 1)
	}
	slices.SortStableFunc(falling, func(i, j int) int { return cmp.Compare(values[j], values[i]) })
	var own [2][]int
	for rank, i := range falling {
		own[curve.Sample[i]], curve.X[i] = append(own[curve.Sample[i]], i), float64(rank+1)
	}
	slices.Reverse(own[1])
	for which, list := range own {
		for _, i := range list[:min(len(list), listedRows)] {
			place := c.locate(c.stacked(rows[i])).String()
			out.Witness = append(out.Witness, WitnessRow{c.names[which], place, values[i]})
		}
	}
	out.Curve = curve
	for _, test := range out.Columns {
		if c.input(test.Column).Kind == dataset.Number {
			column, err := c.table.Column(test.Column)
			curve.Column, curve.X = column.Name, dense.Pick(column.Numbers, rows)
			fillBlanks(dense.Of(len(rows), 1, curve.X))
			return err
		}
	}
	return nil
}
