package column

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
	"github.com/kernelnet/kernelnet/knet/internal/loop"
	"github.com/kernelnet/kernelnet/knet/internal/order"
)

const (
	// A few origins cannot tell close forms apart, so those are averaged. A form's share falls
	// e-fold with each tolerance in the logarithm of its loss, and it is dropped below leastShare.
	tolerance, leastShare = 0.1, 0.1
	growthHeadroom        = 4 // times further than usual, which a forecast may go under a log link
)

// Rehearsal is what a column layer predicted for rows of the kind that it is made for,
// when it was fitted as it will be used: without their groups, or on earlier rows.
type Rehearsal struct {
	// Rows may repeat. The first so many, Final, are among the judge's.
	Rows   []int
	Final  int
	Scores blas64.General
	// Stretches say how large each error was expected to be. They are nil without a clock.
	Stretches []float64
}

// attempt is one form's forecast from one origin.
type attempt struct {
	sums      blas64.General
	stretches []float64
}

// fitOthers weighs the forms of a forecast, and fits those but the best to all the design's
// rows. It returns the best, with its level.
func (c *Stage) fitOthers(ctx context.Context, d *design, forms []form) ([]form, error) {
	forms, err := c.rehearse(ctx, d.s, d.plan, forms)
	if err == nil {
		err = d.addLevels(ctx, forms, d.s.Threads())
	}
	if err != nil {
		return nil, err
	}
	c.others = make([]*layer.Column, len(forms)-1)
	return forms[:1], parallel.Teams(ctx, d.s.Threads(), d.fits, len(c.others), func(k, threads int) error {
		f := forms[1+k]
		fitted, err := d.fit(ctx, d.problem(f, threads), nil)
		if err != nil {
			return err
		}
		if c.others[k], err = d.layer(ctx, f, threads, fitted); err == nil {
			c.others[k].Gain = f.share
		}
		return err
	})
}

// rehearse forecasts from each origin in every form. It returns the forms that earned a
// share, the best first, and sets the stage's rehearsal to their blend.
func (c *Stage) rehearse(ctx context.Context, s *loop.State, p plan, forms []form) ([]form, error) {
	origins, newcomers := c.origins(s)
	if len(origins) == 0 {
		return forms[:1], nil
	}
	p.rounds = min(p.rounds, pastRounds)
	attempts := make([][]attempt, len(forms)) // by form, and then by origin
	for k := range attempts {
		attempts[k] = make([]attempt, len(origins))
	}
	err := parallel.Teams(ctx, s.Threads(), p.fits, len(origins), func(o, threads int) error {
		d, err := c.newDesign(ctx, s, p, origins[o].Train, threads)
		own := slices.Clone(forms)
		if err == nil {
			err = d.addLevels(ctx, own, threads)
		}
		for k := 0; err == nil && k < len(own); k++ {
			attempts[k][o], err = d.attempt(ctx, own[k], origins[o].Held, threads)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	losses := dense.New(len(origins), len(forms))
	for k, f := range forms {
		if newcomers {
			forms[k].shift = shiftNewcomers(f, origins, attempts[k])
		}
		for o, a := range attempts[k] {
			held := s.Targets.Pick(origins[o].Held)
			dense.Row(losses, o)[k] = held.Loss(f.scores(a.sums))
		}
	}
	best, shares := weigh(losses, s.Depth > 0)
	blends := make([]attempt, len(origins))
	for o := range blends {
		blends[o] = attempt{dense.New(len(origins[o].Held), s.Targets.Outputs()), attempts[best[0]][o].stretches}
		for i, k := range best {
			floats.AddScaled(blends[o].sums.Data, shares[i], attempts[k][o].sums.Data)
		}
	}
	c.Rehearsal = newRehearsal(s, origins, blends)
	forms = dense.Pick(forms, best)
	for i := range forms {
		forms[i].share = shares[i]
	}
	return forms, nil
}

func (d *design) attempt(ctx context.Context, f form, later []int, threads int) (a attempt, err error) {
	fitted, err := d.fit(ctx, d.problem(f, threads), nil)
	if err != nil {
		return a, err
	}
	m, err := d.forecaster(ctx, f, threads, fitted)
	if err != nil {
		return a, err
	}
	for _, t := range d.clock.cells(later) {
		a.stretches = append(a.stretches, f.level.Stretch(t))
	}
	a.sums, err = sumsOf(m, f, d.s.X.Select(later)).Collect(ctx, threads)
	return a, err
}

// weigh returns the forms that earn a share by their losses, the best first, and those shares.
// Each origin, which has a row of losses, gives out an equal part, so that one wild forecast rules no form out.
func weigh(losses blas64.General, onlyOne bool) (best []int, shares []float64) {
	for _, votes := range dense.Split(losses) {
		for k, loss := range votes {
			votes[k] = -math.Log(loss+1e-300) / tolerance
		}
		likelihood.Softmax(votes)
	}
	odds := dense.ColumnMeans(losses)
	for _, k := range order.LargestFirst(odds) {
		share := odds[k]
		if best != nil && (onlyOne || !(share >= leastShare*(share+floats.Sum(shares)))) {
			break
		}
		best, shares = append(best, k), append(shares, share)
	}
	floats.Scale(1/floats.Sum(shares), shares)
	return best, shares
}

// shiftNewcomers finds by how much groups that have just appeared differ from the usual one,
// as recruits do from all staff, and adds that to the attempts. It is shrunk by how little
// the origins agree on it.
func shiftNewcomers(f form, origins []origin, attempts []attempt) []float64 {
	outputs := len(f.rows.Start)
	steps, e, sums := dense.New(len(origins), outputs), f.rows.Expansion(), make([]float64, outputs)
	for o, step := range dense.Split(steps) {
		const newtonSteps, longest = 4, 1.0
		for range newtonSteps {
			slope, curvature := make([]float64, outputs), make([]float64, outputs)
			for i, row := range origins[o].Held {
				e.At(row, floats.AddTo(sums, dense.Row(attempts[o].sums, i), step))
				floats.AddScaled(slope, f.rows.Weights[row], e.Slope)
				floats.AddScaled(curvature, f.rows.Weights[row], e.Curvature)
			}
			for c := range step {
				step[c] += max(-longest, min(slope[c]/(curvature[c]+1), longest))
			}
		}
	}
	shift := make([]float64, outputs)
	for c, found := range dense.Split(dense.Transpose(steps)) {
		// Origins share rows, so their mean is no surer than one of them.
		if mean, variance := stat.MeanVariance(found, nil); mean*mean > variance {
			shift[c] = mean - variance/mean
		}
	}
	for _, a := range attempts {
		for _, row := range dense.Split(a.sums) {
			floats.Add(row, shift)
		}
	}
	return shift
}

func newRehearsal(s *loop.State, origins []origin, blends []attempt) (r Rehearsal) {
	judged := make([]bool, s.X.Rows)
	for _, row := range s.Judge.Rows {
		judged[row] = true
	}
	var scores [][]float64
	for _, final := range []bool{true, false} {
		r.Final = len(r.Rows)
		for o, from := range origins {
			for i, row := range from.Held {
				if final == (from.final && judged[row]) {
					r.Rows, r.Stretches = append(r.Rows, row), append(r.Stretches, blends[o].stretches[i])
					scores = append(scores, dense.Row(blends[o].sums, i))
				}
			}
		}
	}
	r.Scores = dense.Stack(scores)
	return r
}
