package insight

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/gp"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// WidenAtGaps corrects the standard deviations of the rows of x in which e filled an input.
// The filling, a mean, lies where a Gaussian process is surest. The corrected variance is
// the mean squared error if the true input may be that of any background row.
//
// A number that happens to be the training mean looks filled too, so hasGaps is asked
// to confirm a row.
func WidenAtGaps(p *gp.Posterior, x *mat.Dense, e *dataset.Encoder, background blas64.General,
	hasGaps func(row int) bool, posterior func(x any) (*gp.Posterior, error),
) error {
	blank := Blank(e).Data
	varying := slices.DeleteFunc(e.Inputs(), func(in dataset.Input) bool {
		return !slices.ContainsFunc(dense.Split(background), func(row []float64) bool { return !sameInput(row, blank, in) })
	})
	for i, row := range dense.Split(x.RawMatrix()) {
		filled := slices.DeleteFunc(slices.Clone(varying), func(in dataset.Input) bool { return !sameInput(row, blank, in) })
		if len(filled) == 0 || !hasGaps(i) {
			continue
		}
		guesses := dense.New(background.Rows, len(row))
		for b, guess := range dense.Split(guesses) {
			copy(guess, row)
			for _, in := range filled {
				copyInput(guess, dense.Row(background, b), in)
			}
		}
		q, err := posterior(dense.Mat(guesses))
		if err != nil {
			return err
		}
		floats.AddConst(-p.Mean[i], q.Mean)
		widened := func(own float64, sds []float64) float64 {
			return max(own, math.Hypot(floats.Norm(q.Mean, 2), floats.Norm(sds, 2))/math.Sqrt(float64(guesses.Rows)))
		}
		p.SD[i], p.NoisySD[i] = widened(p.SD[i], q.SD), widened(p.NoisySD[i], q.NoisySD)
	}
	return nil
}
