package layer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/knet/internal/radial"
)

// A game is the passages from each of some background rows, the starts, to each of some other rows.
// The players are the caller's inputs, and each has a share in whatever changes on a passage.
type game struct {
	*Explainer
	ends     blas64.General // raw rows: the starts, and then the others
	passages []radial.Leg   // to each row in turn from each start
	outputs  int            // free scores
	curved   bool           // whether the worth of an answer is far from linear in those of one network

	mixed, sums, before, after []float64 // serve a walk
}

// A splitter is a layer that can share out the change in its own scores.
type splitter interface {
	// split adds to the tally, when the signals of the game's ends have just passed the layer.
	split(be backend.Backend, s *Signals, g *game, t *tally)
}

// A tally has a row for each passage, with each player's share of each output.
type tally struct {
	scores blas64.General // the free ones
	skew   blas64.General // what the first order of a walk adds to those shares, and its reverse takes away
	// These are of the last column layer, for a joint layer to read: its sums, and its scores after the link.
	column       *Column
	sums, linked blas64.General
}

func (g *game) newShares() blas64.General {
	return dense.New(len(g.passages), len(g.columns)*g.outputs)
}

// passage returns the number of the one that a leg is part of.
func (g *game) passage(leg radial.Leg) int { return (leg.To-g.starts.Rows)*g.starts.Rows + leg.From }

// split returns the tally of a network, and its free scores at the ends.
func (g *game) split(be backend.Backend, n *Network, s *Signals) (t *tally, scores blas64.General) {
	t = &tally{scores: g.newShares(), skew: g.newShares()}
	n.forward(be, g.ends, len(n.Layers), s, func(l Layer) {
		floats.Scale(l.About().Carry, t.scores.Data)
		floats.Scale(l.About().Carry, t.skew.Data)
		l.(splitter).split(be, s, g, t)
	})
	return t, narrowed(s.scores)
}

// credit adds to one output's shares the change in each of some values on a passage, times its slope.
func (g *game) credit(shares []float64, output int, players []int, from, to, slopes []float64) {
	for j, player := range players {
		shares[player*g.outputs+output] += (to[j] - from[j]) * slopes[j]
	}
}

// walk adds the players' shares in the values of f on a passage. It is a function of the raw row, and
// of some sums that begin at start and in which the players have the given parts; either may be empty.
// The players join in one order and in its reverse, which is exact if they interact only in pairs.
func (g *game) walk(shares []float64, leg radial.Leg, start, parts []float64, f func(dst, sums, row []float64)) {
	for _, o := range g.orders[leg.From] {
		g.walkIn(o, shares, leg, start, parts, f)
	}
}

// walkIn is the half of a walk that takes one of its orders.
func (g *game) walkIn(o sequence, shares []float64, leg radial.Leg, start, parts []float64, f func(dst, sums, row []float64)) {
	from, to, width := dense.Row(g.ends, leg.From), dense.Row(g.ends, leg.To), len(shares)/len(g.columns)
	before, after := dense.Resize(&g.before, 1, width).Data, dense.Resize(&g.after, 1, width).Data
	g.mixed, g.sums = append(g.mixed[:0], from...), append(g.sums[:0], start...)
	f(before, g.sums, g.mixed)
	for _, player := range o.players {
		moved := false
		for c, part := range parts[player*len(start):][:len(start)] {
			g.sums[c], moved = g.sums[c]+part, moved || part != 0
		}
		for _, j := range g.columns[player] {
			g.mixed[j], moved = to[j], moved || to[j] != from[j]
		}
		if !moved {
			continue
		}
		f(after, g.sums, g.mixed)
		for c, v := range after {
			shares[player*width+c] += (v - before[c]) / 2
		}
		before, after = after, before
	}
}

// A sequence is an order of the players, and the turn of each in it.
type sequence struct{ players, turns []int }

// bothWays returns an order and its reverse.
func bothWays(players []int) (both [2]sequence) {
	for k := range both {
		both[k] = sequence{slices.Clone(players), make([]int, len(players))}
		for turn, player := range players {
			both[k].turns[player] = turn
		}
		slices.Reverse(players)
	}
	return both
}

// settle makes every stride-th share add up to the total, by moving each in proportion to its size.
func settle(shares []float64, stride int, total float64) {
	var size float64
	for k := 0; k < len(shares); k += stride {
		total, size = total-shares[k], size+math.Abs(shares[k])
	}
	for k := 0; size > 0 && k < len(shares); k += stride {
		shares[k] += total * (math.Abs(shares[k]) / size)
	}
}

// walkRows adds to the tally the shares in some free scores that are quick to find for any raw row.
func (g *game) walkRows(t *tally, scores func(dst, row []float64)) {
	for k, leg := range g.passages {
		g.walk(dense.Row(t.scores, k), leg, nil, nil, func(dst, _, row []float64) { scores(dst, row) })
	}
}

// parts appends each player's shares of one passage in each tally, plus so many times the skew.
func (g *game) parts(dst []float64, tallies []*tally, passage int, sign float64) []float64 {
	for player := range g.columns {
		for _, t := range tallies {
			at := passage*t.scores.Stride + player*g.outputs
			for c, share := range t.scores.Data[at:][:g.outputs] {
				dst = append(dst, share+sign*t.skew.Data[at+c])
			}
		}
	}
	return dst
}
