// Package clustering groups rows that have no label, by kernel spectral clustering on landmarks.
//
// The columns are first put on one scale, and those that show no structure are left out. Each
// row is then tied to its nearest landmarks by a Gaussian kernel, and the clusters come from the
// leading eigenvectors of that graph. A narrow kernel finds shapes, such as rings, that have gaps
// between them. A wide one finds clumps that touch, if need be in a projection that the iterative
// spectral method learns.
//
// A fit learns from a sample of the rows, so assigning all of them takes linear time.
package clustering

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/seed"
)

const (
	// SampleRows is the most rows that a fit learns from.
	SampleRows = 10000
	// MaxClusters is the most that can be asked for.
	MaxClusters = 200
	// mostChosen is the most that a fit chooses by itself.
	mostChosen = 20
)

// Options are the settings of a fit. A field left zero is chosen from the data.
type Options struct {
	// Clusters is the number to find. If it is chosen, it is 1 for rows that have no clusters.
	Clusters int
	// Unlike gives each row a class, and asks for clusters that depend little on those, by HSIC.
	Unlike []int
	// Categories lists the ranges of columns, each from its first to one past its last, that
	// are the zeros and ones of one category.
	Categories [][2]int
	// Blank gives, for each column, the value that stands for a missing cell, or NaN if none does.
	// Such a cell is filled from the training row that is nearest in the other columns.
	Blank []float64

	// Seed fixes every random choice.
	Seed uint64
	// MaxMemory is the limit in bytes, the input included. The default is a share
	// of the machine's memory.
	MaxMemory int64
	// Backend does the linear algebra and sets the number of threads.
	Backend backend.Backend
}

func (o *Options) check(x blas64.General) error {
	switch {
	case o.Clusters > min(x.Rows, MaxClusters):
		return check.Optionf("%d clusters were asked of %d rows; ask for at most %d", o.Clusters, x.Rows, min(x.Rows, MaxClusters))
	case o.Unlike != nil && len(o.Unlike) != x.Rows:
		return check.Inputf("%s has %d classes for %d rows; give one for each", check.Option("Unlike"), len(o.Unlike), x.Rows)
	case o.Blank != nil && len(o.Blank) != x.Cols:
		return check.Inputf("%s has %d values for %d columns; give one for each", check.Option("Blank"), len(o.Blank), x.Cols)
	}
	end := 0
	for _, span := range o.Categories {
		if span[0] < end || span[1] <= span[0] || span[1] > x.Cols {
			return check.Optionf("%s has the range %v; list separate ranges of the %d columns, in order",
				check.Option("Categories"), span, x.Cols)
		}
		end = span[1]
	}
	const copies = 4 // of the sample, and of the landmarks' graph
	need := copies * (memory.Floats(min(x.Rows, SampleRows), x.Cols+o.Clusters) + memory.Floats(min(x.Rows, mostLandmarks), mostLandmarks))
	return memory.Check(need+memory.Floats(x.Rows, x.Cols), o.MaxMemory, "clustering", "raise the limit, or use fewer columns")
}

// Fit finds clusters among the rows of x. They are numbered from 0, the largest first.
// There are fewer than were asked for only if too few rows differ.
func Fit(ctx context.Context, x mat.Matrix, opts *Options) (*Model, error) {
	o, err := check.Options(opts)
	if err != nil {
		return nil, err
	}
	all, err := check.Matrix("x", x)
	if err != nil {
		return nil, err
	}
	if err := o.check(all); err != nil {
		return nil, err
	}
	drawn := seed.Sample(seed.Stream(o.Seed), all.Rows, SampleRows)
	raw := dense.Gather(all, drawn) // in random order, so that any prefix is a sample too
	m := &Model{be: auto.Or(o.Backend)}
	var structured bool
	if m.scale, structured, err = learnScale(ctx, raw, o); err != nil {
		return nil, err
	}
	complete := m.scale.fullest(raw)
	s := &search{ctx: ctx, be: m.be, seed: o.Seed, rows: m.scale.apply(dense.Gather(raw, complete))}
	if o.Unlike != nil {
		if err := s.avoid(dense.Pick(dense.Pick(o.Unlike, drawn), complete)); err != nil {
			return nil, err
		}
	}
	found := s.whole()
	if o.Clusters > 1 || o.Clusters == 0 && structured {
		if found, err = s.run(o.Clusters); err != nil {
			return nil, err
		}
	}
	m.partition = found.partition
	m = m.WithBackend(m.be)
	return m, m.number(ctx, raw)
}

// number sorts the clusters by their size among the rows, and drops any that has none.
func (m *Model) number(ctx context.Context, raw blas64.General) error {
	labels, err := m.Classify(ctx, dense.Mat(raw))
	if err != nil {
		return err
	}
	size := sizes(labels, m.votes.Cols)
	order := slices.DeleteFunc(dense.Span(0, len(size)), func(c int) bool { return size[c] == 0 })
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(size[b], size[a]) })
	m.votes = dense.Transpose(dense.Gather(dense.Transpose(m.votes), order))
	return nil
}

func sizes(labels []int, k int) []int {
	size := make([]int, k)
	for _, c := range labels {
		size[c]++
	}
	return size
}

func isBlank(v float64) bool { return math.IsNaN(v) }
