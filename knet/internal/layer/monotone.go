package layer

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// Monotone is a layer that adds the effects of columns which no other layer reads. Each
// only rises or only falls, whatever the rest of the row. Its W has a 1 for each of them.
type Monotone struct {
	Head
	Ramps  []Ramp
	Shift  float64
	scores int
}

// Ramp is the effect of one column: a broken line that is level beyond its ends, times a
// steepness. That depends on no ramp's column, and counts as 0 if it is below.
type Ramp struct {
	Column        int
	Knots, Values []float64
	Steepness     Side
}

// Line returns the value of the broken line at x.
func (r *Ramp) Line(x float64) float64 {
	k, _ := slices.BinarySearch(r.Knots, x)
	if k == 0 || k == len(r.Knots) {
		return r.Values[max(k-1, 0)]
	}
	from, to := r.Values[k-1], r.Values[k]
	v := from + (to-from)*((x-r.Knots[k-1])/(r.Knots[k]-r.Knots[k-1]))
	return max(min(from, to), min(v, max(from, to))) // lest rounding pass the next knot
}

func (l *Monotone) forward(_ backend.Backend, s *Signals) {
	floats.Scale(l.Carry, s.scores.Data)
	for i := range s.raw.Rows {
		addFree(dense.Row(s.scores, i), 1, []float64{l.at(dense.Row(s.raw, i), s)})
	}
	s.output = s.scores
}

// at returns the free score of a raw row.
func (l *Monotone) at(row []float64, s *Signals) float64 {
	own := l.Shift
	for k := range l.Ramps {
		r := &l.Ramps[k]
		own += max(0, r.Steepness.at(row, s)) * r.Line(row[r.Column])
	}
	return own
}

// After returns a copy of l that follows the layers of a network with so many columns and scores.
func (l Monotone) After(columns, scores int) *Monotone {
	l.Carry, l.Diagonal, l.scores = 1, make([]float64, columns), scores
	l.Record = Record{Kind: MonotoneKind, Kernel: "isotonic", Width: len(l.Ramps), Stop: Converged}
	for _, r := range l.Ramps {
		l.Diagonal[r.Column] = 1
		l.Record.Features += len(r.Knots)
	}
	return &l
}

func (l *Monotone) Outputs() int             { return l.scores }
func (l *Monotone) on(backend.Backend) Layer { return l }

type savedRamp struct {
	Column    int              `json:"column"`
	Knots     container.Matrix `json:"knots"`
	Values    container.Matrix `json:"values"`
	Steepness savedSide        `json:"steepness"`
}

func (l *Monotone) save(w *container.Writer) savedLayer {
	saved := savedLayer{Record: l.Record, Diagonal: w.Vector(l.Diagonal), Carry: l.Carry, Shift: l.Shift}
	for _, r := range l.Ramps {
		saved.Ramps = append(saved.Ramps, savedRamp{r.Column, w.Vector(r.Knots), w.Vector(r.Values), r.Steepness.save(w)})
	}
	return saved
}

func loadMonotone(saved savedLayer, r *container.Reader, scores int) Layer {
	l := &Monotone{Head: saved.head(r, Raw), Shift: saved.Shift, scores: scores}
	for _, s := range saved.Ramps {
		l.Ramps = append(l.Ramps, Ramp{s.Column, r.Vector(s.Knots), r.Vector(s.Values), s.Steepness.load(r)})
	}
	return l
}

func (l *Monotone) fits(at place) bool {
	return l.reads(at.columns) && FreeScores(at.scores) == 1 && !slices.ContainsFunc(l.Ramps, func(r Ramp) bool {
		return r.Column < 0 || r.Column >= at.columns || len(r.Knots) == 0 || len(r.Knots) != len(r.Values) || !r.Steepness.reads(at.columns)
	})
}
