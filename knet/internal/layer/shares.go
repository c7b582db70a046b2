package layer

import (
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/knet/internal/radial"
)

// This file holds each kind of layer's part in an explanation.

func (l *Column) split(_ backend.Backend, s *Signals, g *game, t *tally) {
	p, parts, half := l.Model.Splitter(g.ends, g.players), make([]float64, t.scores.Cols), make([]float64, t.scores.Cols)
	limited := func(dst, sums, _ []float64) {
		copy(dst, sums)
		l.Link.limit(dst)
	}
	linked := func(dst, sums, _ []float64) {
		copy(dst, sums)
		l.Link.Answer(dst)
	}
	t.column, t.sums = l, g.newShares()
	if t.linked = t.sums; l.Link.Unit != 0 {
		t.linked = g.newShares()
	}
	for k, leg := range g.passages {
		p.Split(parts, leg.From, leg.To, nil)
		if l.Link.Limit == 0 {
			copy(dense.Row(t.sums, k), parts)
		} else if l.Link.Unit == 0 || s.keepLearned {
			g.walk(dense.Row(t.sums, k), leg, p.Scores(leg.From), parts, limited)
		}
		if l.Link.Unit == 0 && !g.curved {
			continue
		}
		for reversed, o := range g.orders[leg.From] { // with the sums of their own mixtures, since a link magnifies interactions
			clear(half)
			p.Split(parts, leg.From, leg.To, o.turns)
			if g.walkIn(o, half, leg, p.Scores(leg.From), parts, linked); l.Link.Unit != 0 {
				floats.Add(dense.Row(t.linked, k), half)
			}
			floats.AddScaled(dense.Row(t.skew, k), float64(1-2*reversed)*l.Gain, half)
		}
	}
	floats.AddScaled(t.scores.Data, l.Gain, t.linked.Data)
}

func (l *Sum) split(_ backend.Backend, _ *Signals, g *game, t *tally) {
	slopes := dense.Transpose(narrowed(l.W))
	for k, leg := range g.passages {
		for c := range g.outputs {
			g.credit(dense.Row(t.scores, k), c, g.players, dense.Row(g.ends, leg.From), dense.Row(g.ends, leg.To), dense.Row(slopes, c))
		}
	}
}

func (l *Monotone) split(_ backend.Backend, s *Signals, g *game, t *tally) {
	g.walkRows(t, func(dst, row []float64) { dst[0] = l.at(row, s) })
}

func (l *Recall) split(_ backend.Backend, _ *Signals, g *game, t *tally) {
	g.walkRows(t, func(dst, row []float64) {
		clear(dst)
		if effect := l.effect(row); effect != nil {
			Narrow(dst, effect)
		}
	})
}

func (l *Landmark) split(be backend.Backend, s *Signals, g *game, t *tally) {
	sum, in, own := l.single, s.input(l.Input), t.scores
	if sum == nil {
		sum = l.radial().Double(l.Landmarks, narrowed(l.Coef))
	}
	if l.Link.Unit != 0 {
		own = g.newShares()
	}
	// What a joint layer reads is the columns, then the sums, and then each input's own effects.
	columns, effects := g.ends.Cols, g.ends.Cols+g.outputs
	var owners []int
	if l.Input == Learned {
		owners = t.column.Model.Owners(g.players)
	}
	p := l.Apply(be, in, &s.projected)
	sum.Slopes(be, p, g.passages, func(legs []radial.Leg, slopes blas64.General) {
		slopes = l.back(be, slopes, &s.features)
		for row := range slopes.Rows {
			leg, c, slope := legs[row/g.outputs], row%g.outputs, dense.Row(slopes, row)
			from, to, shares := dense.Row(in, leg.From), dense.Row(in, leg.To), dense.Row(own, g.passage(leg))
			if g.credit(shares, c, g.players, from, to, slope); l.Input != Learned {
				continue
			}
			g.credit(shares, c, owners, from[effects:], to[effects:], slope[effects:])
			for at, part := range dense.Row(t.sums, g.passage(leg)) {
				shares[at-at%g.outputs+c] += part * slope[columns+at%g.outputs]
			}
		}
	})
	if l.Link.Unit == 0 {
		return
	}
	// In a product, each factor's shares count by the mean of the other at the two ends.
	steps := dense.New(p.Rows, g.outputs)
	sum.Eval(steps, p)
	for k, leg := range g.passages {
		slope := l.Link.Slope(dense.Row(s.learned, leg.From)) + l.Link.Slope(dense.Row(s.learned, leg.To))
		floats.AddScaled(dense.Row(t.scores, k), slope/2, dense.Row(own, k))
		floats.AddScaled(dense.Row(t.scores, k), (steps.Data[leg.From]+steps.Data[leg.To])/2, dense.Row(t.linked, k))
	}
}

// back returns the slopes in p's inputs, given those in its outputs. They are held in *buf.
func (p Projection) back(be backend.Backend, slopes blas64.General, buf *[]float64) blas64.General {
	out := dense.Resize(buf, slopes.Rows, p.W.Rows+len(p.Diagonal))
	if !p.IsDiagonal() {
		be.Gemm(blas.NoTrans, blas.Trans, 1, slopes, p.W, 0, out)
		return out
	}
	clear(out.Data)
	for k, j := range p.kept() {
		for i := range out.Rows {
			out.Data[i*out.Stride+j] = p.Diagonal[j] * slopes.Data[i*slopes.Stride+k]
		}
	}
	return out
}

// toCodes is [Projection.back] from points to codes.
func (m *Metric) toCodes(be backend.Backend, slopes blas64.General, buf *[]float64) blas64.General {
	out := Projection{Diagonal: m.Stretches}.back(be, slopes, buf)
	be.Gemm(blas.NoTrans, blas.Trans, 1, dense.Slice(slopes, 0, slopes.Rows, slopes.Cols-m.Mix.Cols, slopes.Cols), m.Mix, 1, out)
	return out
}

func (l *Experts) split(be backend.Backend, s *Signals, g *game, t *tally) {
	at, shares, totals := &s.experts, t.scores, narrowed(s.scores)
	if l.Link.Unit != 0 {
		shares, totals = g.newShares(), dense.Of(len(at.sums), 1, at.sums)
	}
	var owners []int // of the codes
	for _, c := range l.Codebook {
		owners = append(owners, slices.Repeat([]int{g.players[c.Input.Column]}, c.Table.Cols)...)
	}
	for k, legs := range at.legs(g.passages) {
		if legs == nil {
			continue
		}
		sum, linear := l.Each[k].single, dense.Transpose(narrowed(l.Each[k].Linear))
		if sum == nil {
			sum = l.radial().Double(l.members(be, k), narrowed(l.Each[k].Coef))
		}
		sum.Slopes(be, at.points, legs, func(legs []radial.Leg, slopes blas64.General) {
			slopes = l.toCodes(be, slopes, &s.features)
			for row := range slopes.Rows {
				leg, c, slope := legs[row/g.outputs], row%g.outputs, dense.Row(slopes, row)
				floats.AddScaled(slope, leg.T1-leg.T0, dense.Row(linear, c))
				g.credit(dense.Row(shares, g.passage(leg)), c, owners, dense.Row(at.codes, leg.From), dense.Row(at.codes, leg.To), slope)
			}
		})
	}
	// The step from one expert to the other belongs to no player in particular.
	for k, leg := range g.passages {
		for c := range g.outputs {
			settle(dense.Row(shares, k)[c:], g.outputs, dense.Row(totals, leg.To)[c]-dense.Row(totals, leg.From)[c])
		}
		if l.Link.Unit != 0 {
			g.walk(dense.Row(t.scores, k), leg, dense.Row(totals, leg.From), dense.Row(shares, k), func(dst, sums, _ []float64) {
				copy(dst, sums)
				l.Link.Answer(dst)
				dst[0] *= l.Gain
			})
		}
	}
}

// legs returns each expert's. A passage goes from the first end's to the last one's where their centres are equally far.
func (t *expertScratch) legs(passages []radial.Leg) [][]radial.Leg {
	legs := make([][]radial.Leg, t.distances.Cols)
	for _, leg := range passages {
		first, last := t.nearest[leg.From], t.nearest[leg.To]
		from, to := dense.Row(t.distances, leg.From), dense.Row(t.distances, leg.To)
		if lead, lag := from[last]-from[first], to[first]-to[last]; lead > 0 {
			leg.T0 = lead / (lead + lag)
			legs[first] = append(legs[first], radial.Leg{From: leg.From, To: leg.To, T1: leg.T0})
		}
		legs[last] = append(legs[last], leg)
	}
	return legs
}
