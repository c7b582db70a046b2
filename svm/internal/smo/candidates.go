package smo

import (
	"math"
	"sort"
)

type candidate struct {
	index int
	gain  float64
}

// candidates keeps the few variables of largest gain, best first.
type candidates struct {
	list  []candidate
	limit int
	floor float64 // the gain that a newcomer must exceed
}

func (c *candidates) reset(limit int) {
	c.list, c.limit, c.floor = c.list[:0], max(limit, 1), math.Inf(-1)
}

// add inserts a variable whose gain exceeds the floor.
func (c *candidates) add(index int, gain float64) {
	if len(c.list) < c.limit {
		c.list = append(c.list, candidate{})
	}
	at := sort.Search(len(c.list)-1, func(at int) bool { return c.list[at].gain < gain })
	copy(c.list[at+1:], c.list[at:])
	c.list[at] = candidate{index, gain}
	if len(c.list) == c.limit {
		c.floor = c.list[c.limit-1].gain
	}
}

func (c *candidates) best() float64 {
	if len(c.list) == 0 {
		return math.Inf(-1)
	}
	return c.list[0].gain
}
