package kernelmat

import (
	"fmt"
	"slices"

	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/engine/traits"
)

// Graph is an undirected graph with labelled nodes.
type Graph struct {
	// Labels holds each node's label. Give unlabelled nodes all the same one.
	Labels []int
	// Edges joins nodes, numbered from 0. An edge that is listed twice, in
	// either direction, counts once.
	Edges [][2]int
}

func (g Graph) validate() error {
	for _, edge := range g.Edges {
		if min(edge[0], edge[1]) < 0 || max(edge[0], edge[1]) >= len(g.Labels) {
			return fmt.Errorf("has the edge %v but %d nodes; number the nodes from 0, and give each a label",
				edge, len(g.Labels))
		}
	}
	return nil
}

func (g Graph) neighbours() [][]int {
	lists := make([][]int, len(g.Labels))
	for _, edge := range g.Edges {
		lists[edge[0]] = append(lists[edge[0]], edge[1])
		lists[edge[1]] = append(lists[edge[1]], edge[0])
	}
	for node, list := range lists {
		slices.Sort(list)
		lists[node] = slices.Compact(list)
	}
	return lists
}

// WeisfeilerLehman is the subtree kernel on graphs. It counts the pairs of
// nodes with equal labels, at the start and after each of Rounds rounds that
// join every node's label with those of its neighbours. A value depends only on
// its two graphs, and not on how their nodes are numbered.
type WeisfeilerLehman struct{ Rounds int }

// Eval implements [Kernel].
func (k WeisfeilerLehman) Eval(a, b Graph) float64 { return k.features(a).dot(k.features(b)) }

func (k WeisfeilerLehman) features(g Graph) features {
	n, neighbours := len(g.Labels), g.neighbours()
	keys := make([]uint64, 0, n*(k.Rounds+1))
	for _, label := range g.Labels {
		keys = append(keys, seed.Derive(0, label))
	}
	for round := range k.Rounds {
		labels := keys[round*n:]
		for node, list := range neighbours {
			// A sum of hashes identifies a multiset without sorting it.
			var around uint64
			for _, other := range list {
				around += seed.Derive(labels[other], 0)
			}
			keys = append(keys, seed.Derive(seed.Derive(labels[node], 1)+around, round))
		}
	}
	return countKeys(keys)
}

func (k WeisfeilerLehman) String() string { return format(k) }

func init() { register(WeisfeilerLehman{Rounds: 3}) }

func (k WeisfeilerLehman) describe() traits.Traits {
	return traits.Traits{Self: &k, Name: "wl", Count: traits.Count{Name: "rounds", Value: &k.Rounds}}
}

var _ sampleBinder[Graph] = WeisfeilerLehman{}

func (k WeisfeilerLehman) bindSamples(y []Graph) boundSamples[Graph] {
	return bindFeatures(k.features, y)
}
