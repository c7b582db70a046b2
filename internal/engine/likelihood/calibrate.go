package likelihood

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
)

// Calibrator turns a classifier's scores into logits by Platt scaling.
type Calibrator struct {
	// Rows are under [Logistic] or [Multinomial], and start from the base rates.
	Rows
	// Along is the direction in which the logits of all the rows may shift.
	Along []float64
	// Doubt is the share of each label that is put down to the base rates. It keeps the
	// gain finite on separable rows.
	Doubt float64
	// Tolerance is the share of the loss that another step must promise.
	Tolerance float64
	Threads   int
}

// Calibration stands for the logits base + Gain·scores + Shift·Along.
type Calibration struct{ Gain, Shift, Loss float64 }

// Fit finds the calibration of least log loss by Newton's method, from the given gain.
// Scores that say nothing, or the opposite, get no gain and leave the base rates.
func (c *Calibrator) Fit(scores blas64.General, gain float64) Calibration {
	at := Calibration{Gain: gain}
	step, fall := c.newton(&at, scores)
	for length, tries := 1.0, 0; tries < 100 && length*fall > c.Tolerance*at.Loss; tries++ {
		next := Calibration{Gain: at.Gain + length*step[0], Shift: at.Shift + length*step[1]}
		if nextStep, nextFall := c.newton(&next, scores); next.Loss < at.Loss {
			at, step, fall, length = next, nextStep, nextFall, 1
		} else {
			length /= 4
		}
	}
	if at.Gain <= 0 {
		at = Calibration{}
		c.newton(&at, scores)
	}
	return at
}

// newton sets the loss of at, and returns the step in its gain and shift, with the fall that it promises.
func (c *Calibrator) newton(at *Calibration, scores blas64.General) (step [2]float64, fall float64) {
	size := max(1, 4096/(scores.Cols+4)) // about as long as a thread takes to wake
	parts := make([]logLoss, (scores.Rows+size-1)/size)
	sum := c.sumMultinomial
	if scores.Cols == 1 {
		sum = c.sumLogistic
	}
	_ = parallel.For(context.Background(), min(c.Threads, len(parts)/2), len(parts), func(_, k int) { // never cancelled
		parts[k] = sum(*at, scores, k*size, min(scores.Rows, (k+1)*size))
	})
	var s logLoss
	for _, part := range parts {
		s.add(1, part)
	}
	// A faint pull settles the shift where equal base rates leave it free.
	pull := s.weight * (c.Doubt/10 + 1e-12)
	gv, hvv, huu := s.gv+pull*at.Shift, s.hvv+pull, s.huu+1e-12*s.weight
	at.Loss = (s.loss + pull*at.Shift*at.Shift/2) / s.weight
	det := max(huu*hvv-s.huv*s.huv, math.SmallestNonzeroFloat64)
	step = [2]float64{(s.huv*gv - hvv*s.gu) / det, (s.huv*s.gu - huu*gv) / det}
	return step, -(step[0]*s.gu + step[1]*gv) / s.weight / 2
}

// logLoss is a weighted sum of log losses, with its gradient g and Hessian h in the gain u and the shift v.
type logLoss struct{ weight, loss, gu, gv, huu, huv, hvv float64 }

func (s *logLoss) add(w float64, o logLoss) {
	s.weight, s.loss, s.gu, s.gv = s.weight+w*o.weight, s.loss+w*o.loss, s.gu+w*o.gu, s.gv+w*o.gv
	s.huu, s.huv, s.hvv = s.huu+w*o.huu, s.huv+w*o.huv, s.hvv+w*o.hvv
}

func (c *Calibrator) sumLogistic(at Calibration, scores blas64.General, lo, hi int) (sum logLoss) {
	var logit, slope, curvature [1]float64
	rate, v := 1/(1+math.Exp(-c.Start[0])), c.Along[0]
	for row := lo; row < hi; row++ {
		u := dense.Row(scores, row)[0]
		c.Base(logit[:], row)
		logit[0] += at.Gain*u + at.Shift*v
		loss := Logistic{}.Expand(slope[:], curvature[:], logit[:], (1-c.Doubt)*c.Y[row]+c.Doubt*rate)
		g, h := -slope[0], curvature[0]
		sum.add(c.Weights[row], logLoss{1, loss, g * u, g * v, h * u * u, h * u * v, h * v * v})
	}
	return sum
}

func (c *Calibrator) sumMultinomial(at Calibration, scores blas64.General, lo, hi int) (sum logLoss) {
	rates, p, v := slices.Clone(c.Start), make([]float64, scores.Cols), c.Along
	Softmax(rates)
	for row := lo; row < hi; row++ {
		u := dense.Row(scores, row)
		c.Base(p, row)
		for k := range p {
			p[k] += at.Gain*u[k] + at.Shift*v[k]
		}
		// The means under the label, and then the moments about them under p.
		mean := func(x []float64) float64 { return (1-c.Doubt)*x[int(c.Y[row])] + c.Doubt*floats.Dot(x, rates) }
		trueU, trueV, trueLogit := mean(u), mean(v), mean(p)
		loss := Softmax(p) - trueLogit
		var pu, pv, puu, puv, pvv float64
		for k, share := range p {
			du, dv := u[k]-trueU, v[k]-trueV
			pu, pv = pu+share*du, pv+share*dv
			puu, puv, pvv = puu+share*du*du, puv+share*du*dv, pvv+share*dv*dv
		}
		sum.add(c.Weights[row], logLoss{1, loss, pu, pv, puu - pu*pu, puv - pu*pv, pvv - pv*pv})
	}
	return sum
}
