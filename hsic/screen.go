package hsic

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/engine/multiscale"
	"github.com/kernelnet/kernelnet/internal/engine/permute"
)

// Screening is the outcome of [Screen].
type Screening struct {
	// Columns has the smallest p-value first.
	Columns []Screened
	// Target is the kernel of the target.
	Target Kernel
}

// Screened is the test of one column against a target.
type Screened struct {
	// Column counts from 0.
	Column int
	// Alone is the normalised HSIC between the column's ranks and the target.
	Alone float64
	// PValue is the column's own.
	PValue float64
	// Adjusted is the p-value after Benjamini and Hochberg's correction. Among the
	// columns for which it is at most q, a share of about q or less are false discoveries.
	Adjusted float64
}

// Screen tests every column of x alone against the target. Where [Select] finds a few
// columns that suffice, Screen finds all that tell something, however much they repeat
// each other. Each test is the robust one of [Options], in linear time.
func Screen(ctx context.Context, x mat.Matrix, target Variable, opts *SelectOptions) (*Screening, error) {
	s, kernel, err := newSelector(ctx, x, target, 1, multiscale.ColumnFeatures, opts)
	if err != nil {
		return nil, err
	}
	label, err := s.basisOf(ctx, s.target, 0)
	if err == nil {
		_, _, err = s.scan(ctx)
	}
	if err != nil {
		return nil, err
	}
	label.Persist()
	pValues, serial := make([]float64, len(s.columns)), s.Backend.WithThreads(1)
	progress := func(_ string, done, total int) { s.Progress("screening", done, total) }
	err = permute.Plan{Count: len(pValues)}.Run(ctx, s.Backend.Threads(), 1, progress, func(_, c, _ int) (err error) {
		basis, persistence := s.columns[c].Basis(), s.columns[c].persistence
		if persistence > 0 {
			basis.Persist()
		}
		pValues[c], err = multiscale.PValue(ctx, serial, basis, label, persistence)
		return err
	})
	if err != nil {
		return nil, err
	}
	tests := make([]Screened, len(pValues))
	for c, adjusted := range permute.Adjust(pValues, true) {
		tests[c] = Screened{c, s.alone[c], pValues[c], adjusted}
	}
	slices.SortStableFunc(tests, func(a, b Screened) int {
		// Single precision keeps a column before its copy, whatever the backend's rounding.
		return cmp.Or(cmp.Compare(float32(math.Log(a.PValue)), float32(math.Log(b.PValue))), cmp.Compare(float32(b.Alone), float32(a.Alone)))
	})
	return &Screening{tests, kernel}, nil
}
