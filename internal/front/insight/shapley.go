package insight

import (
	"context"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/combin"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
)

const (
	// FullBudget is about how many predictions an explanation takes. With them every subset of six inputs is tried.
	FullBudget = mostBackground << 6
	// batchCells is about how many cells are predicted at once.
	batchCells = 1 << 17
)

// LeastBudget is what one order of so many inputs and its reverse take. An explanation never takes less.
func LeastBudget(inputs int) int { return 2 * inputs * mostBackground }

// An Explainer finds Shapley values by input column. The worth of a set of inputs is
// the mean prediction when they come from the row and the others from the background.
// It is not safe for concurrent use.
//
// That game is the mean of one game for each background row, in which only the inputs
// that differ from that row play. So each is solved alone.
type Explainer struct {
	inputs     []dataset.Input
	background blas64.General
	weights    []float64 // of its rows, adding up to 1
	orders     [][][]int // of the inputs, for each background row; the same for every row explained

	mostExact int // inputs, whose subsets are all tried

	pending []float64 // rows that wait to be predicted
	values  []float64 // the predictions so far
	err     error
}

// NewExplainer returns an explainer against the given encoded rows, whose weights add up to 1.
// The budget is of predictions for each row.
func NewExplainer(inputs []dataset.Input, background blas64.General, weights []float64, budget int) *Explainer {
	e := &Explainer{inputs: inputs, background: background, weights: weights, orders: make([][][]int, background.Rows)}
	e.mostExact = bits.Len(uint(budget/mostBackground)) - 1
	pairs := max(1, budget/(2*len(inputs)*background.Rows))
	for b := range e.orders {
		cycle := seed.Stream(0, b).Perm(len(inputs))
		for pair := range pairs {
			// With its reverse, one order is exact for interactions of two inputs. Cutting
			// one cycle at even steps spreads the orders better than new draws would.
			cut := pair * len(cycle) / pairs
			order := slices.Concat(cycle[cut:], cycle[:cut])
			reverse := slices.Clone(order)
			slices.Reverse(reverse)
			e.orders[b] = append(e.orders[b], order, reverse)
		}
	}
	return e
}

// Explain sets shares, which has an element for each input, and returns the mean
// prediction of the background. Together they add up to whole, the prediction of the row.
func (e *Explainer) Explain(ctx context.Context, shares, row []float64, whole float64, predict Predictor) (base float64, err error) {
	flush := func() {
		if len(e.pending) > 0 && e.err == nil {
			e.values, e.err = predict(ctx, e.values, mat.NewDense(len(e.pending)/len(row), len(row), e.pending))
		}
		e.pending = e.pending[:0]
	}
	queue := func(mixed []float64) {
		if e.pending = append(e.pending, mixed...); len(e.pending) >= batchCells {
			flush()
		}
	}
	e.values, e.err = e.values[:0], nil
	games := make([]game, e.background.Rows)
	for b := range games {
		games[b] = e.newGame(row, b)
		games[b].mix(e.inputs, row, queue)
	}
	if flush(); e.err != nil {
		return 0, e.err
	}
	clear(shares)
	values, own := e.values, make([]float64, len(shares))
	for b, g := range games {
		clear(own)
		base += e.weights[b] * values[0]
		values = g.share(own, whole, values)
		floats.AddScaled(shares, e.weights[b], own)
	}
	return base, nil
}

// game is the passage from one background row to the row being explained.
type game struct {
	start   []float64
	players []int   // the inputs in which the two rows differ
	orders  [][]int // of the players; nil if every subset of them is tried
}

func (e *Explainer) newGame(row []float64, b int) game {
	g := game{start: dense.Row(e.background, b)}
	same := make([]bool, len(e.inputs))
	for k, in := range e.inputs {
		if same[k] = slices.Equal(row[in.Offset:][:in.Width], g.start[in.Offset:][:in.Width]); !same[k] {
			g.players = append(g.players, k)
		}
	}
	if len(g.players) > e.mostExact {
		for _, order := range e.orders[b] {
			g.orders = append(g.orders, slices.DeleteFunc(slices.Clone(order), func(k int) bool { return same[k] }))
		}
	}
	return g
}

// mix visits the start, then the mixtures of it and row that share needs.
func (g game) mix(inputs []dataset.Input, row []float64, visit func(mixed []float64)) {
	visit(g.start)
	mixed := make([]float64, len(row))
	for _, order := range g.orders {
		copy(mixed, g.start)
		for _, k := range order[:len(order)-1] {
			copyInput(mixed, row, inputs[k])
			visit(mixed)
		}
	}
	for set := 1; g.orders == nil && set < 1<<len(g.players)-1; set++ {
		copy(mixed, g.start)
		for bit, k := range g.players {
			if set>>bit&1 == 1 {
				copyInput(mixed, row, inputs[k])
			}
		}
		visit(mixed)
	}
}

// share adds the game's Shapley values to shares. It takes the predictions of the row
// and of what mix visited, and returns the values that come after those.
func (g game) share(shares []float64, whole float64, values []float64) (rest []float64) {
	if g.orders != nil {
		rest = values[1:]
		for _, order := range g.orders {
			before := values[0]
			for step, k := range order {
				after := whole
				if step < len(order)-1 {
					after, rest = rest[0], rest[1:]
				}
				shares[k] += (after - before) / float64(len(g.orders))
				before = after
			}
		}
		return rest
	}
	n := len(g.players)
	all := 1<<n - 1
	worth := append(values[:all:all], whole)
	for set := range all {
		weight := 1 / float64(n*combin.Binomial(n-1, bits.OnesCount(uint(set))))
		for bit, k := range g.players {
			shares[k] += weight * (worth[set|1<<bit] - worth[set])
		}
	}
	return values[max(1, all):]
}
