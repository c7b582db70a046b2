package gp

import (
	"cmp"
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
)

// LogLikelihood returns the log marginal likelihood of an exact process whose Kernel and Noise are just as given,
// for a search of the caller's own. The slopes are in the logarithm of each variance, bandwidth, scale, period
// and shape of the kernel, a combination's before those of its parts, and last in that of the noise.
func LogLikelihood(ctx context.Context, x mat.Matrix, y []float64, opts *Options) (value float64, slopes []float64, err error) {
	rows, err := check.Matrix("the data", x)
	o, optionErr := opts.withDefaults()
	if err := cmp.Or(err, optionErr); err != nil {
		return 0, nil, err
	}
	if o.Kernel == nil || o.Trend != nil || o.Landmarks > 0 {
		return 0, nil, check.Optionf("the likelihood needs a %s, and takes no trend or landmarks", check.Option("Kernel"))
	}
	d, err := data[[]float64]{samples: dense.Split(rows), columns: rows.Cols, y: y}.checked()
	if err != nil {
		return 0, nil, err
	}
	p := newProblem(d, o.ZeroMean || o.Classify, run{o.Backend, o.Seed, o.Progress}, o.MaxMemory)
	what := fmt.Sprintf("the likelihood of %d rows", len(y))
	if err := p.budget.Check(memory.Floats(likelihoodCopies*len(y), len(y)), what, "use fewer rows or a higher limit"); err != nil {
		return 0, nil, err
	}
	l := newEvidence(p, o.Classify)
	if value, err = l.value(ctx, o.Kernel, o.Noise); err != nil {
		return 0, nil, err
	}
	slopes, err = l.gradient(ctx)
	return value, slopes, err
}
