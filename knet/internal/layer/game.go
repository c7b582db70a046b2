package layer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/knet/internal/radial"
)

// A game is the passages from each of some background rows, the starts, to each of some other rows.
// The players are the caller's inputs, and each has a share in whatever changes on a passage.
type game struct {
	*Explainer
	ends     blas64.General // raw rows: the starts, and then the others
	passages []radial.Leg   // to each row in turn from each start
	outputs  int            // free scores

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
	// These are of the last column layer, for a joint layer to read: its sums, and its scores after the link.
	column       *Column
	sums, linked blas64.General
}

func (g *game) newShares() blas64.General {
	return dense.New(len(g.passages), len(g.columns)*g.outputs)
}

// passage returns the number of the one that a leg is part of.
func (g *game) passage(leg radial.Leg) int { return (leg.To-g.starts.Rows)*g.starts.Rows + leg.From }

// split returns the shares in a network's free scores, and those scores at the ends.
func (g *game) split(be backend.Backend, n *Network, s *Signals) (shares, scores blas64.General) {
	t := &tally{scores: g.newShares()}
	n.forward(be, g.ends, len(n.Layers), s, func(l Layer) {
		floats.Scale(l.About().Carry, t.scores.Data)
		l.(splitter).split(be, s, g, t)
	})
	return t.scores, narrowed(s.scores)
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
	from, to, order := dense.Row(g.ends, leg.From), dense.Row(g.ends, leg.To), g.orders[leg.From]
	width := len(shares) / len(g.columns)
	before, after := dense.Resize(&g.before, 1, width).Data, dense.Resize(&g.after, 1, width).Data
	for reversed := range 2 {
		g.mixed, g.sums = append(g.mixed[:0], from...), append(g.sums[:0], start...)
		f(before, g.sums, g.mixed)
		for step := range order {
			player, moved := order[step+reversed*(len(order)-1-2*step)], false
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

// An Explainer shares out a network's answers among the caller's inputs, layer by layer. docs/judging.md
// describes the method. It is safe for concurrent use.
type Explainer struct {
	net     *Network
	starts  blas64.General
	weights []float64 // of the starts, adding up to 1
	players []int     // of each raw column
	columns [][]int   // of each player
	orders  [][]int   // of the players, for each start
}

// Affordable returns how many predictions take about half a millisecond for each free score. It counts their
// work, so it is the same on any machine. It is 0 without a kernel layer, and has no bound for an old network.
func (n *Network) Affordable() int {
	const (
		budget   = 25e6 // in coordinates of a distance, as are the others
		perPoint = 20   // for its profile
		perLayer = 15e3
	)
	if n.Old || n.Method == PaperMethod {
		return math.MaxInt
	}
	var most float64
	for _, net := range n.All() {
		var kernels float64
		for _, l := range net.Layers {
			switch l := l.(type) {
			case *Landmark:
				kernels += float64(l.Landmarks.Rows * (perPoint + l.Landmarks.Cols))
			case *Experts:
				kernels += float64(l.Each[0].Coef.Rows * (perPoint + l.Centres.Cols))
			}
		}
		if kernels > 0 {
			most = max(most, kernels+perLayer*float64(len(net.Layers)))
		}
	}
	if most == 0 {
		return 0
	}
	return int(budget * float64(FreeScores(len(n.Output.Offset))) / most)
}

// Explainer returns one against the weighted raw rows. Each of the caller's inputs begins at one of the ascending
// offsets. It is nil if the network must be explained by its predictions alone.
func (n *Network) Explainer(background blas64.General, weights []float64, offsets []int) *Explainer {
	e := &Explainer{net: n, starts: background, weights: weights, players: n.players(offsets), columns: make([][]int, len(offsets))}
	for _, net := range n.All() {
		if net.Old || e.players == nil || slices.ContainsFunc(net.Layers, func(l Layer) bool { _, ok := l.(splitter); return !ok }) {
			return nil
		}
	}
	for j, player := range e.players {
		e.columns[player] = append(e.columns[player], j)
	}
	for start := range background.Rows {
		e.orders = append(e.orders, seed.Stream(0, start).Perm(len(offsets)))
	}
	return e
}

// players returns the input that each raw column comes from, or nil if a bag mixes several.
func (n *Network) players(offsets []int) (players []int) {
	input := func(column int) int {
		k, _ := slices.BinarySearch(offsets, column+1)
		return k - 1
	}
	if n.Front == nil {
		for column := range n.Columns() {
			players = append(players, input(column))
		}
		return players
	}
	rest := append(slices.Clone(offsets[1:]), n.Columns()) // each input's columns that are neither kept nor in a text
	for k, offset := range offsets {
		rest[k] -= offset
	}
	for _, column := range n.Front.Kept {
		players = append(players, input(int(column)))
		rest[input(int(column))]--
	}
	for _, b := range n.Front.Bags { // that of the rest is last
		own := input(b.Column)
		if rest[own] -= b.Width; b.Width == 0 {
			rest[own] = 0
		}
		players = append(players, slices.Repeat([]int{own}, b.Outputs())...)
	}
	if slices.ContainsFunc(rest, func(columns int) bool { return columns != 0 }) {
		return nil
	}
	return players
}

// Block returns how many rows to explain at a time.
func (e *Explainer) Block() int {
	const mostShares = 1 << 19
	return max(1, min(BlockRows, mostShares/(e.starts.Rows*len(e.columns)*len(e.net.Output.Offset))))
}

// Explain adds to a row of dst, for each raw row of x, the inputs' shares in the worth of its answer
// and then the mean worth of the background's. Together they make up that worth.
func (e *Explainer) Explain(be backend.Backend, dst, x blas64.General, worth func(row int, answer []float64) float64, s *Signals) {
	g := e.newGame(x)
	// Each network that a mixture of two ends may go to has a run of the sums.
	nets, scores := e.net.between(g.ends), dense.New(1, len(e.net.Output.Offset))
	shares, sums := make([]blas64.General, len(nets)), make([]blas64.General, len(nets))
	for k, n := range nets {
		shares[k], sums[k] = g.split(be, n, s)
	}
	answers := dense.Clone(e.net.Predictions(be, g.ends, s))
	var start, parts []float64
	own := make([]float64, len(e.columns), len(e.columns)+1)
	for k, leg := range g.passages {
		start, parts = start[:0], parts[:0]
		for _, sum := range sums {
			start = append(start, dense.Row(sum, leg.From)...)
		}
		for player := range e.columns {
			for _, share := range shares {
				parts = append(parts, dense.Row(share, k)[player*g.outputs:][:g.outputs]...)
			}
		}
		i := leg.To - e.starts.Rows
		clear(own)
		g.walk(own, leg, start, parts, func(dst, sums, row []float64) {
			at := 0
			if len(nets) > 1 {
				to, _ := e.net.route(row)
				at = max(0, slices.Index(nets, to))
			}
			clear(scores.Data)
			addFree(scores.Data, 1, sums[at*g.outputs:][:g.outputs])
			nets[at].answer(scores, dense.Of(1, len(row), row))
			if e.net.Spread.Levels != nil {
				scores.Data[0] = e.net.median(row, scores.Data[0], s)
			}
			dst[0] = worth(i, scores.Data)
		})
		base := worth(i, dense.Row(answers, leg.From))
		settle(own, 1, worth(i, dense.Row(answers, leg.To))-base) // for rounding, and quantiles that cross
		floats.AddScaled(dense.Row(dst, i), e.weights[leg.From], append(own, base))
	}
}

func (e *Explainer) newGame(x blas64.General) *game {
	starts := e.starts.Rows
	g := &game{Explainer: e, ends: dense.New(starts+x.Rows, x.Cols), outputs: FreeScores(len(e.net.Output.Offset))}
	dense.Copy(dense.Rows(g.ends, 0, starts), e.starts)
	dense.Copy(dense.Rows(g.ends, starts, g.ends.Rows), x)
	for k := range x.Rows * starts {
		g.passages = append(g.passages, radial.Leg{From: k % starts, To: starts + k/starts, T1: 1})
	}
	return g
}
