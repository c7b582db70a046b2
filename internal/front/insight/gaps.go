package insight

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/gp"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// WidenAtGaps corrects the standard deviations of the rows of x that have filled inputs.
// The filling, a mean, lies where a Gaussian process is surest. The corrected variance is
// the mean squared error if the true inputs may be those of any background row.
func (k Kit) WidenAtGaps(p *gp.Posterior, e *dataset.Encoder, x *mat.Dense, filled map[int][]int,
	posterior func(x any) (*gp.Posterior, error),
) error {
	background := k.Background
	if background.Rows == 0 {
		return nil
	}
	all := e.Inputs()
	for i, inputs := range filled {
		guesses := dense.New(background.Rows, background.Cols)
		for b, guess := range dense.Split(guesses) {
			copy(guess, x.RawRowView(i))
			for _, in := range inputs {
				copyInput(guess, dense.Row(background, b), all[in])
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
