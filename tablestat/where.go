package tablestat

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/seed"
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
			tests[c] = ColumnTest{in.Name, res.Statistic, res.PValue}
		}
		return err
	})
	slices.SortStableFunc(tests, func(a, b ColumnTest) int {
		return cmp.Or(cmp.Compare(a.PValue, b.PValue), cmp.Compare(b.Statistic, a.Statistic))
	})
	return tests, err
}

// findWitness evaluates the witness function under the kernel of the test.
func (c comparer[S]) findWitness(ctx context.Context, out *Comparison) (err error) {
	o := &mmd.Options{Backend: c.Backend}
	if c.inputs != nil {
		if o.Kernel, err = kernelmat.Parse(out.Kernel.Name); err != nil {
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
			out.Witness = append(out.Witness, WitnessRow{c.names[which], c.place(rows[i]), values[i]})
		}
	}
	out.Curve = curve
	for _, test := range out.Columns {
		if c.input(test.Column).Kind == dataset.Number {
			column, err := c.table.Column(test.Column)
			curve.Column, curve.X = column.Name, dense.Pick(column.Numbers, rows)
			return err
		}
	}
	return nil
}
