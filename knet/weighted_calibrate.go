package knet

import (
	"math"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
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

// newton sets the loss of c, and returns Newton's step in its gain and prior, with the fall that it promises.
func (t *targets) newton(c *calibration, f forecast, rows []int) (step [2]float64, fall float64) {
	// As in Platt scaling, one imagined miss keeps the gain finite on separable rows.
	doubt := 1 / float64(len(rows)+2)
	var total, loss, gu, gv, huu, huv, hvv float64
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
		w := t.weights[row]
		total += w
		loss += w * (normaliser - c.gain*trueU - c.prior*trueV)
		gu, gv = gu+w*pu, gv+w*pv
		huu, huv, hvv = huu+w*(puu-pu*pu), huv+w*(puv-pu*pv), hvv+w*(pvv-pv*pv)
	}
	// A faint pull settles the prior where equal shares leave it free.
	pull := total * doubt / 10
	gv, hvv, huu = gv+pull*(c.prior-1), hvv+pull, huu+1e-12*total
	c.loss = (loss + pull*(c.prior-1)*(c.prior-1)/2) / total
	det := max(huu*hvv-huv*huv, math.SmallestNonzeroFloat64)
	step = [2]float64{(huv*gv - hvv*gu) / det, (huv*gu - huu*gv) / det}
	return step, -(step[0]*gu + step[1]*gv) / total / 2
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
