package judge

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/algebra"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
)

// Output returns what turns the network's scores into answers.
func (j *Judge) Output() layer.Output { return j.Targets.output(j.Bias) }

func (t *Targets) output(bias []float64) layer.Output {
	start := floats.AddTo(make([]float64, len(bias)), t.Start, bias)
	offset := layer.Widened(t.Scale, dense.Of(1, len(start), start), t.Width).Data
	floats.AddConst(t.Centre, offset)
	if t.rarity != nil {
		floats.Add(offset, t.rarity)
	}
	return layer.Output{
		Gain: t.Scale, Offset: offset, Likelihood: t.link(t), NeverNegative: t.Positive, Unit: t.Unit, Most: t.Most,
	}
}

// Answers returns the probabilities, or the target, of the judge's rows.
func (j *Judge) Answers() blas64.General {
	scores := dense.Clone(j.Scores)
	if j.held.Offsets.Rows > 0 {
		floats.Add(scores.Data, j.held.Offsets.Data)
	}
	answers := layer.Widened(1, scores, j.Targets.Width)
	j.Targets.output(make([]float64, scores.Cols)).Answer(answers)
	return answers
}

// Describe fills in a record's measures of the forecast.
func (j *Judge) Describe(be backend.Backend, record *layer.Record) {
	crossNorm := func(a, b blas64.General) float64 { // the Frobenius norm of AᵀB
		return floats.Norm(algebra.Product(be, blas.Trans, blas.NoTrans, a, b).Data, 2)
	}
	y, _ := j.Targets.Gather(j.Rows)
	fitted := shifted(dense.Clone(j.Scores), j.Targets.Start)
	if j.held.Offsets.Rows > 0 {
		y, _ = j.Targets.After(blas64.General{}).Gather(j.Rows)
		floats.Add(fitted.Data, j.held.Offsets.Data)
	}
	for _, row := range dense.Split(fitted) {
		j.Targets.Answer(row)
	}
	algebra.CentreColumns(fitted)
	algebra.CentreColumns(y)
	if norms := crossNorm(fitted, fitted) * crossNorm(y, y); norms > 0 {
		record.HSIC = math.Pow(crossNorm(fitted, y), 2) / norms
	}
	j.Targets.describe(j, record)
}
