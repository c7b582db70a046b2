package tablestat

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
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

// Showing where samples differ must not cost more than the test, so it looks at this
// many rows of each.
const examinedRows = 10_000

// ColumnTest is the comparison of two samples in one column alone.
type ColumnTest struct {
	Column string `json:"column"`
	// Statistic is as in [Comparison].
	Statistic float64 `json:"statistic"`
	// PValue is the column's own, and Adjusted is corrected for the number of columns.
	PValue   float64 `json:"p_value"`
	Adjusted float64 `json:"p_adjusted"`
	// Missing is the share of missing cells in the reference and in the other sample. It
	// is nil if there are none, or if the test is not robust.
	Missing []float64 `json:"missing,omitempty"`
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
func (s *samples) testColumns(ctx context.Context, res *mmd.Result, batch int, tokens map[string]float64,
) ([]ColumnTest, error) {
	first := s.atMost(examinedRows, 0)
	rows := slices.Concat(first, s.atMost(examinedRows, batch))
	tests := make([]ColumnTest, len(s.inputs))
	err := parallel.Try(ctx, s.Backend.Threads(), len(tests), func(_, c int) error {
		in := s.inputs[c]
		x := dense.Gather(s.encoded(in), rows)
		o := &mmd.Options{
			Kernel: kernelmat.Delta{}, Null: mmd.Linear, Rank: 32, Independent: true,
			Seed: s.Seed, Backend: s.Backend.WithThreads(1),
		}
		// The standard deviation is near the median distance, and costs far less.
		if sd := stat.PopStdDev(x.Data, nil); in.Kind == dataset.Number && sd > 1e-100 && sd < 1e100 {
			o.Kernel, o.Rank = kernelmat.Gaussian{Sigma: sd}, 16
		}
		res, err := mmd.Test(ctx, dense.Mat(dense.Rows(x, 0, len(first))), dense.Mat(dense.Rows(x, len(first), x.Rows)), o)
		if err == nil {
			tests[c] = ColumnTest{Column: in.Name, Statistic: res.Statistic}
		}
		return err
	})
	if m, serial := len(first), res.Block > 0; err == nil && len(tests) > 0 {
		if s.robust() || serial {
			m, rows = len(s.rows[0]), slices.Concat(s.rows[0], s.rows[batch])
		}
		err = s.testRanks(ctx, tests, s.encodedRows(rows), m, !serial)
	}
	pValues := make([]float64, len(tests))
	for c := range tests {
		if p, ok := tokens[tests[c].Column]; ok {
			tests[c].PValue = permute.Simes([]float64{tests[c].PValue, p}, nil)
		}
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

// testRanks gives each column the p-value of a robust test of the first m rows of x against
// the rest. It joins those of its encoded columns, and of the one that marks its missing cells.
func (s *samples) testRanks(ctx context.Context, tests []ColumnTest, x blas64.General, m int, independent bool) error {
	levels, err := multiscale.Columns(ctx, s.Backend.Threads(), x, multiscale.ColumnFeatures, nil)
	if err != nil {
		return err
	}
	pValues, err := s.differences(ctx, x, levels, m, independent)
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

// differences tests each column of x, given its levels, as the robust test of package mmd does.
func (s *samples) differences(ctx context.Context, x blas64.General, levels []*multiscale.Levels, m int, independent bool,
) ([]float64, error) {
	bases := multiscale.Bases(levels)
	if !independent {
		serial := multiscale.Serial(x, levels, m, multiscale.Suspicion(s.Serial))
		if _, err := multiscale.DiscountEach(ctx, s.Backend.Threads(), bases, serial, m); err != nil {
			return nil, err
		}
	}
	return multiscale.Differences(ctx, s.Backend, bases, m)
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
