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

// An Explainer shares out a network's answers among the caller's inputs, layer by layer. docs/judging.md
// describes the method. It is safe for concurrent use.
type Explainer struct {
	net     *Network
	starts  blas64.General
	weights []float64     // of the starts, adding up to 1
	players []int         // of each raw column
	columns [][]int       // of each player
	orders  [][2]sequence // for each start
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
		e.orders = append(e.orders, bothWays(seed.Stream(0, start).Perm(len(offsets))))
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
	nets := e.net.between(g.ends)
	g.curved = len(nets) > 1 || g.outputs > 1 || e.net.Output.Unit != 0
	tallies, sums := make([]*tally, len(nets)), make([]blas64.General, len(nets))
	for k, n := range nets {
		tallies[k], sums[k] = g.split(be, n, s)
	}
	answers, answer := dense.Clone(e.net.Predictions(be, g.ends, s)), make([]float64, len(e.net.Output.Offset))
	var start, parts []float64 // in which each network has a run
	own := make([]float64, len(e.columns), len(e.columns)+1)
	for k, leg := range g.passages {
		i := leg.To - e.starts.Rows
		clear(own)
		start = start[:0]
		for _, sum := range sums {
			start = append(start, dense.Row(sum, leg.From)...)
		}
		for reversed, o := range g.orders[leg.From] {
			parts = g.parts(parts[:0], tallies, k, float64(1-2*reversed))
			g.walkIn(o, own, leg, start, parts, func(dst, sums, row []float64) {
				e.net.answerFrom(answer, nets, sums, row, s)
				dst[0] = worth(i, answer)
			})
		}
		base := worth(i, dense.Row(answers, leg.From))
		settle(own, 1, worth(i, dense.Row(answers, leg.To))-base) // for rounding, and quantiles that cross
		floats.AddScaled(dense.Row(dst, i), e.weights[leg.From], append(own, base))
	}
}

// answerFrom stores the prediction of a raw row, given the free scores of each of the networks that it may go to.
func (n *Network) answerFrom(dst []float64, nets []*Network, scores, row []float64, s *Signals) {
	at, outputs := 0, len(scores)/len(nets)
	if len(nets) > 1 {
		to, _ := n.route(row)
		at = max(0, slices.Index(nets, to))
	}
	clear(dst)
	addFree(dst, 1, scores[at*outputs:][:outputs])
	nets[at].answer(dense.Of(1, len(dst), dst), dense.Of(1, len(row), row))
	if n.Spread.Levels != nil {
		dst[0] = n.median(row, dst[0], s)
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
