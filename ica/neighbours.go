package ica

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
)

// Grid says that the rows are the pixels of an image, in reading order, so there
// are Height·Width of them.
type Grid struct{ Height, Width int }

// neighbours is the samples on which the contrast is taken. A sample is a row, which
// is its end 0, with one neighbour of each kind, which are its further ends.
//
// Independent sources are independent across any two rows, so a pair that is not truly
// of neighbours, as where a sequence wraps around, adds no bias.
type neighbours struct {
	samples, ends int
	row           func(sample, end int) int
}

// inSequence pairs each of n rows with those 1 to lags later.
func inSequence(n, lags int) neighbours {
	return neighbours{n, lags + 1, func(sample, end int) int { return (sample + end) % n }}
}

// onGrid pairs each pixel with those 1 to reach steps across, down and along both diagonals.
func onGrid(g Grid, reach int) neighbours {
	steps := [][2]int{{0, 0}}
	for d := 1; d <= reach; d++ {
		steps = append(steps, [2]int{0, d}, [2]int{d, 0}, [2]int{d, d}, [2]int{d, g.Width - d})
	}
	return neighbours{g.Height * g.Width, len(steps), func(sample, end int) int {
		return (sample/g.Width+steps[end][0])%g.Height*g.Width + (sample%g.Width+steps[end][1])%g.Width
	}}
}

// alongEdges takes each edge in both directions, and pairs a row that has none with itself.
func alongEdges(n int, edges [][2]int) neighbours {
	var pairs [][2]int
	joined := make([]bool, n)
	for _, e := range edges {
		pairs, joined[e[0]], joined[e[1]] = append(pairs, e, [2]int{e[1], e[0]}), true, true
	}
	for row := range n {
		if !joined[row] {
			pairs = append(pairs, [2]int{row, row})
		}
	}
	return neighbours{len(pairs), 2, func(sample, end int) int { return pairs[sample][end] }}
}

// neighbours checks the structure that the options give to n rows.
func (o *Options) neighbours(n int) (_ neighbours, structure string, err error) {
	grid, edges, lags := check.Option("Grid"), check.Option("Edges"), check.Option("Lags")
	switch g := o.Grid; {
	case o.Edges != nil && (g != Grid{} || o.Lags > 0):
		err = check.Optionf("%s says all about which rows are neighbours; leave out %s and %s", edges, grid, lags)
	case o.Edges != nil:
		if err = checkEdges(o.Edges, n); err == nil {
			return alongEdges(n, o.Edges), "edges", nil
		}
	case g == Grid{} && o.Lags > n/2:
		err = check.Optionf("there are %d lags but only %d rows; use at most %d", o.Lags, n, n/2)
	case g == Grid{}:
		return inSequence(n, o.Lags), "", nil
	case min(g.Height, g.Width) < 2 || n%g.Width != 0 || n/g.Width != g.Height:
		err = check.Optionf("%s is %d×%d but there are %d rows; give a row for each pixel, and sides of at least 2",
			grid, g.Height, g.Width, n)
	case o.Lags > min(g.Height, g.Width)/2:
		err = check.Optionf("%s is %d, over half a side of the grid; lower it", lags, o.Lags)
	default:
		return onGrid(g, o.Lags), "grid", nil
	}
	return neighbours{}, "", err
}

func checkEdges(edges [][2]int, n int) error {
	for i, e := range edges {
		if min(e[0], e[1]) < 0 || max(e[0], e[1]) >= n {
			return check.Inputf("edge %d has an end outside the %d rows; give the numbers of two rows", i+1, n)
		}
	}
	if len(edges) == 0 {
		return check.Inputf("the list of edges is empty; give at least one, or leave out %s", check.Option("Edges"))
	}
	return nil
}

// gather returns one end of the samples from lo to hi-1, in *buf unless they are a run of x.
func (nb neighbours) gather(buf *[]float64, x blas64.General, end, lo, hi int) blas64.General {
	first, run := nb.row(lo, end), true
	for i := lo + 1; i < hi && run; i++ {
		run = nb.row(i, end) == first+i-lo
	}
	if run {
		return dense.Rows(x, first, first+hi-lo)
	}
	rows := dense.Resize(buf, hi-lo, x.Cols)
	for i := range rows.Rows {
		copy(dense.Row(rows, i), dense.Row(x, nb.row(lo+i, end)))
	}
	return rows
}

// thinned returns at most count of the samples, with a copy of the rows that they need.
func (nb neighbours) thinned(rng *rand.Rand, x blas64.General, count int) (neighbours, blas64.General) {
	if nb.samples <= count {
		return nb, x
	}
	picks := seed.Sample(rng, nb.samples, count)
	var rows []int
	for end := range nb.ends {
		for _, sample := range picks {
			rows = append(rows, nb.row(sample, end))
		}
	}
	return neighbours{count, nb.ends, func(sample, end int) int { return end*count + sample }}, dense.Gather(x, rows)
}
