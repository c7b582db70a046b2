package knet

import (
	"context"
	"math"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
)

// forecast is a prediction for held-out rows. For classes, the logits of a row are
// its scores, plus the tilt, plus the logits of the base rates.
type forecast struct {
	scores blas64.General
	tilt   []float64
}

// calibration stands for the logits gain·(scores + tilt) + prior·log(base rate).
type calibration struct{ gain, prior, loss float64 }

// calibrate finds the calibration of least log loss by Newton's method, starting from
// the given gain. Scores that say nothing get the gain 0 and the prior 1, which leaves
// the base rates. A number needs no calibration, and gets only its loss.
func (t *targets) calibrate(f forecast, rows []int, gain float64) calibration {
	if t.class == nil {
		return calibration{1, 1, t.loss(f.scores, rows)}
	}
	at := calibration{gain: gain, prior: 1}
	step, fall := t.newton(&at, f, rows)
	for length, tries := 1.0, 0; tries < 40 && length*fall > 1e-6*at.loss; tries++ {
		next := calibration{gain: at.gain + length*step[0], prior: at.prior + length*step[1]}
		if nextStep, nextFall := t.newton(&next, f, rows); next.loss < at.loss {
			at, step, fall, length = next, nextStep, nextFall, 1
		} else {
			length /= 4
		}
	}
	if at.gain <= 0 {
		at = calibration{gain: 0, prior: 1}
		t.newton(&at, f, rows)
	}
	return at
}

// logLoss is a weighted sum of log losses, with its gradient g and Hessian h in the gain u and the prior v.
type logLoss struct{ weight, loss, gu, gv, huu, huv, hvv float64 }

func (s *logLoss) add(w float64, o logLoss) {
	s.weight, s.loss, s.gu, s.gv = s.weight+w*o.weight, s.loss+w*o.loss, s.gu+w*o.gu, s.gv+w*o.gv
	s.huu, s.huv, s.hvv = s.huu+w*o.huu, s.huv+w*o.huv, s.hvv+w*o.hvv
}

// logLoss sums over the rows, each of whose labels has that much doubt.
func (t *targets) logLoss(c calibration, f forecast, rows []int, doubt float64) (sum logLoss) {
	u, v, p := make([]float64, t.columns()), t.logMean, make([]float64, t.columns())
	meanV := floats.Dot(v, t.mean)
	for i, row := range rows {
		var meanU float64
		for k, s := range dense.Row(f.scores, i) {
			u[k] = s + f.tilt[k]
			p[k] = c.gain*u[k] + c.prior*v[k]
			meanU += u[k] * t.mean[k]
		}
		normaliser := likelihood.Softmax(p)
		// The means of u and v under the label, and their moments under p.
		trueU, trueV := (1-doubt)*u[t.class[row]]+doubt*meanU, (1-doubt)*v[t.class[row]]+doubt*meanV
		var pu, pv, puu, puv, pvv float64
		for k, share := range p {
			du, dv := u[k]-trueU, v[k]-trueV
			pu, pv = pu+share*du, pv+share*dv
			puu, puv, pvv = puu+share*du*du, puv+share*du*dv, pvv+share*dv*dv
		}
		loss := normaliser - c.gain*trueU - c.prior*trueV
		sum.add(t.weights[row], logLoss{1, loss, pu, pv, puu - pu*pu, puv - pu*pv, pvv - pv*pv})
	}
	return sum
}

// newton sets the loss of c, and returns Newton's step in its gain and prior, with the fall that it promises.
func (t *targets) newton(c *calibration, f forecast, rows []int) (step [2]float64, fall float64) {
	// As in Platt scaling, one imagined miss keeps the gain finite on separable rows.
	doubt := 1 / float64(len(rows)+2)
	size := max(1, 4096/(t.columns()+4)) // about as long as a thread takes to wake
	parts := make([]logLoss, (len(rows)+size-1)/size)
	_ = parallel.For(context.Background(), min(t.threads, len(parts)/2), len(parts), func(_, k int) { // never cancelled
		lo, hi := k*size, min(len(rows), (k+1)*size)
		parts[k] = t.logLoss(*c, forecast{dense.Rows(f.scores, lo, hi), f.tilt}, rows[lo:hi], doubt)
	})
	var s logLoss
	for _, part := range parts {
		s.add(1, part)
	}
	// A faint pull settles the prior where equal shares leave it free.
	pull := s.weight * doubt / 10
	gv, hvv, huu := s.gv+pull*(c.prior-1), s.hvv+pull, s.huu+1e-12*s.weight
	c.loss = (s.loss + pull*(c.prior-1)*(c.prior-1)/2) / s.weight
	det := max(huu*hvv-s.huv*s.huv, math.SmallestNonzeroFloat64)
	step = [2]float64{(s.huv*gv - hvv*s.gu) / det, (s.huv*s.gu - huu*gv) / det}
	return step, -(step[0]*s.gu + step[1]*gv) / s.weight / 2
}

// calibrated returns a copy of f with c applied.
func (t *targets) calibrated(f forecast, c calibration) forecast {
	out := forecast{dense.Clone(f.scores), floats.ScaleTo(make([]float64, len(f.tilt)), c.gain, f.tilt)}
	floats.Scale(c.gain, out.scores.Data)
	for k, logit := range t.logMean {
		out.tilt[k] += (c.prior - 1) * logit
	}
	return out
}
