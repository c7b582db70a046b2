package columns

import (
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// mostAxes is the most that a table has.
const mostAxes = len(shape{}.axes)

// orderShares[n][k] is the share of the orders of n players in which one of them follows just k given others.
var orderShares = [mostAxes + 1][mostAxes]float64{1: {1}, 2: {1.0 / 2, 1.0 / 2}, 3: {1.0 / 3, 1.0 / 6, 1.0 / 3}}

// A Splitter finds the exact Shapley values of the change in a model's scores between two of some rows.
// A term reads at most three inputs, so all their mixtures can be looked up.
type Splitter struct {
	m       *Model
	owners  []int
	learned blas64.General // of each row, as by [Model.Eval]
	values  []float64      // a run of the rows for each input
	crosses []cross
}

// cross is a table of several axes.
type cross struct {
	*table
	players []int
	// parts holds, for each row, what each player's cells add to its number in the grid. It is far below 0 if one is missing.
	parts [][mostAxes]int64
}

// Splitter takes the player that each column belongs to.
func (m *Model) Splitter(x blas64.General, players []int) *Splitter {
	var s Scratch
	p := &Splitter{m: m, owners: m.Owners(players), learned: dense.New(x.Rows, (1+len(m.inputs))*m.Outputs())}
	m.Eval(p.learned, x, &s)
	m.read(x, &s)
	p.values = s.values
	for k, t := range m.tables {
		if len(t.axes) < 2 {
			continue
		}
		c, stride := cross{table: &m.tables[k], parts: make([][mostAxes]int64, x.Rows)}, int64(1)
		for _, axis := range slices.Backward(t.axes) {
			player := players[m.inputs[m.partitions[axis].input].Column]
			if !slices.Contains(c.players, player) {
				c.players = append(c.players, player)
			}
			at := slices.Index(c.players, player)
			for i, cell := range s.cells[axis*x.Rows:][:x.Rows] {
				if c.parts[i][at] += int64(cell) * stride; cell < 0 {
					c.parts[i][at] -= 2 * mostKeys
				}
			}
			stride *= int64(m.partitions[axis].size())
		}
		p.crosses = append(p.crosses, c)
	}
	return p
}

// Owners returns the player of each input's own effect on each output, given that of each column.
func (m *Model) Owners(players []int) (owners []int) {
	for _, in := range m.inputs {
		owners = append(owners, slices.Repeat([]int{players[in.Column]}, m.Outputs())...)
	}
	return owners
}

// Scores returns those of a row.
func (p *Splitter) Scores(row int) []float64 { return dense.Row(p.learned, row)[:p.m.Outputs()] }

// Split stores each player's share of each score's change from one row to another. If the players
// have turns, those are what they change in that order, and otherwise the mean over all orders.
func (p *Splitter) Split(shares []float64, from, to int, turns []int) {
	outputs := p.m.Outputs()
	clear(shares)
	before, after := dense.Row(p.learned, from)[outputs:], dense.Row(p.learned, to)[outputs:]
	for k := 0; k < len(p.owners); k += outputs {
		for c := range outputs {
			shares[p.owners[k]*outputs+c] += after[k+c] - before[k+c]
		}
	}
	for k := range p.crosses {
		p.crosses[k].split(shares, from, to, turns)
	}
	if p.m.timed.Entities != nil {
		p.creditTime(shares, from, to, turns)
	}
}

func (c *cross) split(shares []float64, from, to int, turns []int) {
	// Only the players whose cells differ have a share.
	var players [mostAxes]int
	var keys [1 << mostAxes]int64
	n, start, end := 0, &c.parts[from], &c.parts[to]
	keys[0] = start[0] + start[1] + start[2]
	for k, player := range c.players {
		if start[k] != end[k] {
			for set := range 1 << n {
				keys[set|1<<n] = keys[set] + end[k] - start[k]
			}
			players[n], n = player, n+1
		}
	}
	outputs := c.effects.Cols
	for set := 0; n > 0 && set < 1<<n; set++ {
		at := keys[set]
		if c.keys != nil {
			at = int64(c.keys.cell(float64(at)))
		}
		for k := 0; at >= 0 && k < n; k++ {
			weight := chanceToFollow(players[:n], k, set&^(1<<k), turns)
			if set>>k&1 == 0 {
				weight = -weight
			}
			for o, effect := range c.effects.Data[int(at)*outputs:][:outputs] {
				shares[players[k]*outputs+o] += weight * effect
			}
		}
	}
}

// chanceToFollow returns the chance that the k-th of some players comes after just the given set of the others.
func chanceToFollow(players []int, k, set int, turns []int) float64 {
	if turns == nil {
		return orderShares[len(players)][bits.OnesCount(uint(set))]
	}
	for other, player := range players {
		if (turns[player] < turns[players[k]]) != (set>>other&1 == 1) {
			return 0
		}
	}
	return 1
}

// creditTime moves to the time its share of the entities' effect, which counts as the group's own.
func (p *Splitter) creditTime(shares []float64, from, to int, turns []int) {
	t, rows, outputs := &p.m.timed, p.learned.Rows, p.m.Outputs()
	players := []int{p.owners[t.Group*outputs], p.owners[t.Time*outputs]}
	for set := range 4 {
		group, time, effect := [...]int{from, to}[set&1], [...]int{from, to}[set>>1], make([]float64, outputs)
		t.Entities.Add(effect, int(p.values[t.Group*rows+group]), p.values[t.Time*rows+time])
		weight := chanceToFollow(players, 1, set&1, turns) * float64(set&2-1)
		floats.AddScaled(shares[players[1]*outputs:][:outputs], weight, effect)
		floats.AddScaled(shares[players[0]*outputs:][:outputs], -weight, effect)
	}
}
