package monotone

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/knet/internal/layer"
)

// A knot stands for at most one in so many of the rows, and of the range.
const knotsByRows, knotsByRange = 128, 64

// newRamp returns the line of the right direction that is nearest to the effects at the values x. Its mean is 0.
func newRamp(c Constraint, x, effects, weights []float64) layer.Ramp {
	sorted, order := slices.Clone(x), make([]int, len(x))
	floats.Argsort(sorted, order)
	r, reach := layer.Ramp{Column: c.Column}, (sorted[len(x)-1]-sorted[0])/knotsByRange
	var masses []float64
	for lo, hi := 0, 0; lo < len(x); lo = hi {
		var mass, place, effect float64
		for ; hi < len(x) && (hi == lo || sorted[hi] == sorted[hi-1] || (hi-lo)*knotsByRows < len(x) && sorted[hi]-sorted[lo] < reach); hi++ {
			w := weights[order[hi]]
			mass, place, effect = mass+w, place+w*(sorted[hi]-sorted[lo]), effect+w*effects[order[hi]]
		}
		r.Knots, r.Values = append(r.Knots, min(sorted[lo]+place/mass, sorted[hi-1])), append(r.Values, effect/mass)
		masses = append(masses, mass)
	}
	direction := 1.0
	if c.Falls {
		direction = -1
	}
	floats.Scale(direction, r.Values)
	poolViolators(r.Values, masses)
	floats.AddConst(-stat.Mean(r.Values, masses), r.Values)
	if c.GoesOn {
		extend(&r, masses)
	}
	floats.Scale(direction, r.Values)
	return r
}

// extend lets a rising line go on for as long again, at the gentler of its slopes over all its knots and over their later half.
func extend(r *layer.Ramp, masses []float64) {
	last := len(r.Knots) - 1
	if last < 2 {
		return
	}
	_, whole := stat.LinearRegression(r.Knots, r.Values, masses, false)
	_, late := stat.LinearRegression(r.Knots[last/2:], r.Values[last/2:], masses[last/2:], false)
	if span, slope := r.Knots[last]-r.Knots[0], min(whole, late); slope > 0 {
		r.Knots, r.Values = append(r.Knots, r.Knots[last]+span), append(r.Values, r.Values[last]+slope*span)
	}
}

// poolViolators replaces the values with the ascending ones of least weighted squared distance.
func poolViolators(values, weights []float64) {
	type pool struct {
		mean, weight float64
		first        int
	}
	var pools []pool
	for k, v := range values {
		p := pool{v, weights[k], k}
		for len(pools) > 0 && pools[len(pools)-1].mean > p.mean {
			before := pools[len(pools)-1]
			total := before.weight + p.weight
			p, pools = pool{before.mean + (p.mean-before.mean)*p.weight/total, total, before.first}, pools[:len(pools)-1]
		}
		pools = append(pools, p)
	}
	for _, p := range pools {
		for k := p.first; k < len(values); k++ {
			values[k] = p.mean
		}
	}
}
