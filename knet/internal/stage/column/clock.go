package column

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/knet/internal/columns"
	"github.com/kernelnet/kernelnet/knet/internal/timeline"
)

const (
	halfLife = 0.3 // of a row's weight in a form that favours recent rows, as a share of the period
	// The year has a season once the period covers leastYear of it: before that, a forecast
	// meets no day of the year that was seen. Any other cycle is a guess, and must come round twice.
	leastYear, leastCycles = 0.75, 2
)

// Clock makes the layer a forecast. Its fits stand on a level that goes on in time.
type Clock struct {
	// Time is the input that holds the time. Group is that whose levels have effects of
	// their own over time, or −1. Slow are the parts of the date that repeat within no week.
	Time, Group int
	Slow        []int
	// Cells are the values of Time. Times are the same, but NaN where a cell is blank or wild.
	Cells, Times []float64
	// Year is a year's length, if the time is a date. Otherwise Cycles are lengths that a season may have.
	Year   float64
	Cycles []float64
}

// Reading returns c for a layer on the inputs, or nil if c is nil. The time's columns are
// the time itself and then its slow parts. The group may be no input.
func (c *Clock) Reading(inputs []columns.Input, time []int, group columns.Input) *Clock {
	if c == nil {
		return nil
	}
	own := *c
	own.Group = slices.Index(inputs, group)
	for j, in := range inputs {
		if k := slices.Index(time, in.Column); k == 0 {
			own.Time = j
		} else if k > 0 {
			own.Slow = append(own.Slow, j)
		}
	}
	return &own
}

func (c *Clock) cells(rows []int) []float64 { return dense.Pick(c.Cells, rows) }

// seasons returns the cycles that a period can show.
func (c *Clock) seasons(p timeline.Period) []float64 {
	if span := p.Last - p.First; c.Year == 0 {
		return slices.DeleteFunc(slices.Clone(c.Cycles), func(cycle float64) bool { return span < leastCycles*cycle })
	} else if span >= leastYear*c.Year {
		return []float64{c.Year}
	}
	return nil
}

// aged returns the weights of the design's rows, with the older ones counting less.
func (d *design) aged(weights []float64) []float64 {
	aged := make([]float64, len(weights))
	for i, t := range d.clock.cells(d.rows) {
		aged[i] = weights[i] * math.Exp2((max(0, min(d.period.Place(t), 1))-1)/halfLife)
	}
	floats.Scale(floats.Sum(weights)/floats.Sum(aged), aged)
	return aged
}

// addLevels gives each form the level of its link. A quick fit of single inputs first
// tells their effects from those of time, to which it leaves the slow cycles.
func (d *design) addLevels(ctx context.Context, forms []form, threads int) error {
	for k, f := range forms {
		if same := slices.IndexFunc(forms[:k], func(g form) bool { return g.link == f.link }); same >= 0 {
			forms[k].level = forms[same].level
			continue
		}
		f.recent, f.level = false, nil
		p := d.problem(f, threads)
		p.Rounds, p.Without = 0, d.clock.Slow
		quick, err := d.fit(ctx, p, nil)
		if err != nil {
			return err
		}
		e, _, err := d.evidence(ctx, d.Mean(quick), f, d.clock.Time, threads)
		if err != nil {
			return err
		}
		if forms[k].level, err = timeline.FitLevel(ctx, d.s.Backend, e, d.clock.seasons(d.period)); err != nil {
			return err
		}
	}
	return nil
}

// forecaster is like [design.model], and gives each known group an effect that moves with time.
func (d *design) forecaster(ctx context.Context, f form, threads int, fits ...*columns.Fitted) (*columns.Model, error) {
	m := d.model(f, fits...)
	if d.clock == nil || d.clock.Group < 0 {
		return m, nil
	}
	e, groups, err := d.evidence(ctx, m, f, d.clock.Group, threads)
	if err != nil {
		return nil, err
	}
	entities := timeline.FitEntities(e, groups)
	m = m.With(columns.Timed{Time: d.clock.Time, Level: f.level, Group: d.clock.Group, Entities: entities})
	if d.s.Targets.Unit == 0 {
		return m, nil
	}
	// The groups' new effects are logarithms from few rows, which no longer give the right total. Training rows
	// lack the groups' departures, so the shift makes up for those too, and may come in only as they fade.
	shift, err := d.shortfall(ctx, f, m, threads)
	if shift != nil {
		m = m.Shifted(shift)
		entities.Depart(-shift[0])
	}
	return m, err
}

// evidence returns what the design's rows say of one input's effect, under a model. It
// also returns that input's code in each row, if it is a category.
func (d *design) evidence(ctx context.Context, m *columns.Model, f form, input, threads int) (*timeline.Evidence, []int, error) {
	rows, outputs, in := d.targets(f), m.Outputs(), d.s.Inputs[input]
	e, codes := &timeline.Evidence{Period: d.period, Times: d.times, Noise: 1}, make([]int, len(d.rows))
	e.Effects, e.Slopes, e.Curvatures = dense.New(len(codes), outputs), dense.New(len(codes), outputs), dense.New(len(codes), outputs)
	e.Curved = f.link.Unit != 0 || d.s.Targets.Unit != 0 || !rows.Dispersed()
	err := d.x.Each(ctx, threads, blocks.Size, func(_, lo int, block blas64.General) {
		var scratch columns.Scratch
		learned, expansion := make([]float64, (1+m.Inputs())*outputs), rows.Expansion()
		for i := lo; i < lo+block.Rows; i++ {
			f.link.Learn(m, learned, dense.Row(block, i-lo), &scratch)
			expansion.At(i, learned[:outputs])
			copy(dense.Row(e.Effects, i), learned[(1+input)*outputs:])
			for c, curvature := range expansion.Curvature {
				dense.Row(e.Slopes, i)[c] = rows.Weights[i] * expansion.Slope[c]
				dense.Row(e.Curvatures, i)[c] = rows.Weights[i] * max(curvature, 1e-6)
			}
			if in.Category {
				codes[i] = int(in.Value(dense.Row(block, i-lo)))
			}
		}
	})
	if rows.Dispersed() {
		e.Noise = max(floats.Dot(e.Slopes.Data, e.Slopes.Data)/floats.Sum(e.Curvatures.Data), 1e-9)
	} else { // uneven weights make the rows worth fewer
		e.Noise = floats.Dot(rows.Weights, rows.Weights) / floats.Sum(rows.Weights)
	}
	return e, codes, err
}
