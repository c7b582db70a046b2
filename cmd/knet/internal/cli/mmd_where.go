package cli

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/cmd/knet/internal/report"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/kernelmat"
	"github.com/kernelnet/kernelnet/mmd"
)

const (
	listedColumns = 5
	listedRows    = 3 // of each sample
	// Showing where samples differ must not cost more than the test, so it looks at
	// this many rows of each, and takes the witness from fewer still.
	examinedRows = 10_000
	witnessRows  = 2000
)

type columnGap struct {
	Column    string  `json:"column"`
	Statistic float64 `json:"statistic"`
	PValue    float64 `json:"p_value"`
}

type witnessedRow struct {
	Sample string  `json:"sample"`
	Place  string  `json:"place"`
	Value  float64 `json:"value"`
}

// atMost returns the rows, or a seeded choice among them.
func (a *app) atMost(rows []int, most int) []int {
	if len(rows) <= most {
		return rows
	}
	return elementsAt(rows, seed.Sample(seed.Stream(a.seed, len(rows)), len(rows), most))
}

// differingColumns tests each column alone, in linear time.
func (a *app) differingColumns(ctx context.Context, s *samples, batch int) ([]columnGap, error) {
	if s.x == nil {
		return nil, nil
	}
	first := a.atMost(s.rows[0], examinedRows)
	rows := slices.Concat(first, a.atMost(s.rows[batch], examinedRows))
	gaps := make([]columnGap, len(s.observations.names))
	err := parallel.Try(ctx, a.be.Threads(), len(gaps), func(_, c int) error {
		name := s.observations.names[c]
		x := dense.Gather(dense.Slice(s.x.RawMatrix(), 0, s.table.Len(), s.spans[name].lo, s.spans[name].hi), rows)
		o := &mmd.Options{Kernel: kernelmat.Delta{}, Null: mmd.Linear, Rank: 32, Seed: a.seed, Backend: a.be.WithThreads(1)}
		// The standard deviation is near the median distance, and costs far less.
		if sd := stat.PopStdDev(x.Data, nil); !s.spans[name].categorical && sd > 1e-100 && sd < 1e100 {
			o.Kernel, o.Rank = kernelmat.Gaussian{Sigma: sd}, 16
		}
		res, err := mmd.Test(ctx, dense.Mat(dense.Rows(x, 0, len(first))), dense.Mat(dense.Rows(x, len(first), x.Rows)), o)
		if err == nil {
			gaps[c] = columnGap{name, res.Statistic, res.PValue}
		}
		return err
	})
	slices.SortStableFunc(gaps, func(a, b columnGap) int {
		return cmp.Or(cmp.Compare(a.PValue, b.PValue), cmp.Compare(b.Statistic, a.Statistic))
	})
	return gaps, err
}

// showWitness adds to the result each sample's rows that are least like the other
// sample, and draws the witness function if there is a path.
func (a *app) showWitness(ctx context.Context, s *samples, out *mmdResult, path string) error {
	first := a.atMost(s.rows[0], examinedRows)
	rows := slices.Concat(first, a.atMost(s.rows[1], examinedRows))
	values, err := s.witness(ctx, out.Kernel, a.atMost(s.rows[0], witnessRows), a.atMost(s.rows[1], witnessRows), rows, mmd.Options{Backend: a.be})
	if err != nil {
		return err
	}
	points := report.Points{Y: values, Classes: s.names, Labels: make([]int, len(rows)), X: make([]float64, len(rows))}
	falling := make([]int, len(rows))
	for i := range rows {
		falling[i], points.Labels[i] = i, min(i/len(first), 1)
	}
	slices.SortStableFunc(falling, func(i, j int) int { return cmp.Compare(values[j], values[i]) })
	for sample := range 2 {
		own := slices.DeleteFunc(slices.Clone(falling), func(i int) bool { return points.Labels[i] != sample })
		if sample == 1 {
			slices.Reverse(own)
		}
		for _, i := range own[:min(len(own), listedRows)] {
			out.Witness = append(out.Witness, witnessedRow{s.names[sample], s.place(s.kept[rows[i]]), values[i]})
		}
	}
	if path == "" {
		return nil
	}
	xLabel := "rows, by falling witness"
	for rank, i := range falling {
		points.X[i] = float64(rank + 1)
	}
	if c := slices.IndexFunc(out.Columns, func(c columnGap) bool { return !s.spans[c.Column].categorical }); c >= 0 {
		xLabel = out.Columns[c].Column
		column, err := s.table.Column(xLabel)
		if err != nil {
			return err
		}
		for i, row := range rows {
			points.X[i] = column.Number(row)
		}
	}
	p, err := report.Witness(xLabel, points)
	if err != nil {
		return err
	}
	return a.savePlot(ctx, path, p)
}
