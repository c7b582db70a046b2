package clustering

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/algebra"
	"github.com/kernelnet/kernelnet/internal/engine/pairwise"
)

// A tie joins a point to a landmark.
type tie struct {
	landmark int
	weight   float64
}

// tiesOf returns the ties of a point to its count nearest landmarks, given its squared distances to all.
// The weights are a Gaussian kernel whose width follows those distances, and they sum to 1.
func tiesOf(buf []tie, distances []float64, count int) []tie {
	const decay = 3 // of the kernel's logarithm, from the nearest landmark to the first that is left out
	ties := buf[:0]
	for j, d := range distances {
		if len(ties) <= count {
			ties = append(ties, tie{})
		} else if d >= ties[count].weight {
			continue
		}
		at := len(ties) - 1
		for ; at > 0 && ties[at-1].weight > d; at-- {
			ties[at] = ties[at-1]
		}
		ties[at] = tie{j, d}
	}
	nearest, width := ties[0].weight, max(ties[len(ties)-1].weight-ties[0].weight, 1e-300)
	ties = ties[:min(count, len(ties))]
	var sum float64
	for i := range ties {
		ties[i].weight = math.Exp(-decay * (ties[i].weight - nearest) / width)
		sum += ties[i].weight
	}
	for i := range ties {
		ties[i].weight /= sum
	}
	return ties
}

// A graph joins the points of a search to landmarks. With Z for its ties and D for the landmarks'
// degrees, the kernel between points is Z·D⁻¹·Zᵀ, which has the eigenvalues of the small D^-½·ZᵀZ·D^-½.
type graph struct {
	*search
	landmarks  blas64.General
	neighbours int
	ties       [][]tie

	cuts    []float64      // 1 less each leading eigenvalue: how much its eigenvector cuts
	vectors blas64.General // D^-½ times the eigenvectors, a row for each landmark
}

func (s *search) newGraph(landmarks blas64.General, neighbours int) *graph {
	g := &graph{search: s, landmarks: landmarks, neighbours: neighbours, ties: make([][]tie, s.rows.Rows)}
	eachDistances(pairwise.NewSet(s.be, landmarks), landmarks.Rows, s.rows, func(i int, distances []float64) {
		g.ties[i] = tiesOf(make([]tie, 0, neighbours+1), distances, neighbours)
	})
	return g
}

// withoutIslands returns the graph less the landmarks of its parts that have under least points.
// Each would take an eigenvector for itself.
func (g *graph) withoutIslands(least int) *graph {
	links, points := simple.NewUndirectedGraph(), make([]int, g.landmarks.Rows)
	for j := range points {
		links.AddNode(simple.Node(j))
	}
	for _, ties := range g.ties {
		points[ties[0].landmark]++
		for _, t := range ties[1:] {
			links.SetEdge(simple.Edge{F: simple.Node(ties[0].landmark), T: simple.Node(t.landmark)})
		}
	}
	var kept []int
	for _, part := range topo.ConnectedComponents(links) {
		before, size := len(kept), 0
		for _, node := range part {
			kept, size = append(kept, int(node.ID())), size+points[node.ID()]
		}
		if size < least {
			kept = kept[:before]
		}
	}
	if len(kept) == len(points) || len(kept) == 0 {
		return g
	}
	slices.Sort(kept)
	return g.newGraph(dense.Gather(g.landmarks, kept), g.neighbours)
}

// dropStrays cuts the ties between landmarks that very few points join, as among many points some stray into any gap.
func (g *graph) dropStrays() {
	const rare = 0.1 // of the points that a landmark has on average
	m := g.landmarks.Rows
	joins := dense.New(m, m)
	for _, ties := range g.ties {
		for _, t := range ties[1:] {
			dense.Row(joins, ties[0].landmark)[t.landmark] += t.weight / ties[0].weight
			dense.Row(joins, t.landmark)[ties[0].landmark] += t.weight / ties[0].weight
		}
	}
	least := rare * (float64(len(g.ties))/float64(m) - 1/rare)
	for i, ties := range g.ties {
		nearest, lost := ties[0].landmark, 0.0
		g.ties[i] = slices.DeleteFunc(ties, func(t tie) bool {
			stray := t.landmark != nearest && dense.Row(joins, nearest)[t.landmark] < least
			if stray {
				lost += t.weight
			}
			return stray
		})
		g.ties[i][0].weight += lost
	}
}

// decompose finds the leading count eigenvectors. A slack, as a share of the mean degree, is added to each
// degree, which keeps them off small outlying groups. If there are classes, the eigenvectors U maximise
// tr(UᵀKU) less their HSIC with those.
func (g *graph) decompose(count int, slack float64, classes []int) error {
	m, n := g.landmarks.Rows, float64(len(g.ties))
	a, degree := dense.New(m, m), make([]float64, m)
	for _, ties := range g.ties {
		for _, t := range ties {
			degree[t.landmark] += t.weight
			row := dense.Row(a, t.landmark)
			for _, u := range ties {
				row[u.landmark] += t.weight * u.weight
			}
		}
	}
	if classes != nil {
		sums := dense.New(slices.Max(classes)+1, m)
		for i, ties := range g.ties {
			for _, t := range ties {
				dense.Row(sums, classes[i])[t.landmark] += t.weight
			}
		}
		for c, size := range sizes(classes, sums.Rows) {
			simd.Axpy(-float64(size)/n, degree, dense.Row(sums, c))
			floats.Scale(1/math.Sqrt(float64(max(size, 1))), dense.Row(sums, c))
		}
		g.be.Gram(blas.Trans, -1, sums, 1, a)
	}
	for j, d := range degree {
		degree[j] = 1 / math.Sqrt(d+max(slack, 1e-12)*n/float64(m))
	}
	algebra.ScaleRows(algebra.ScaleColumns(a, degree), degree)
	count = min(count, m)
	values, err := parallel.EigenTop(g.ctx, g.be, a, count)
	if err != nil {
		return err
	}
	g.cuts = make([]float64, count)
	for c := range count {
		g.cuts[c] = max(1-values[c], 0)
		floats.Mul(dense.Row(a, c), degree)
	}
	g.vectors = dense.Transpose(dense.Rows(a, 0, count))
	return nil
}

// mix stores in dst the sum of the tied landmarks' rows of a.
func mix(dst []float64, ties []tie, a blas64.General) {
	clear(dst)
	for _, t := range ties {
		simd.Axpy(t.weight, dense.Row(a, t.landmark), dst)
	}
}

func normalise(v []float64) {
	if length := floats.Norm(v, 2); length > 0 {
		floats.Scale(1/length, v)
	}
}

// cut groups the points by the direction of their leading k eigenvectors.
func (g *graph) cut(k int) *candidate {
	const centreRows = 2000
	vectors := dense.Slice(g.vectors, 0, g.vectors.Rows, 0, min(k, g.vectors.Cols))
	embedded := dense.New(min(len(g.ties), centreRows), vectors.Cols)
	for i := range embedded.Rows {
		mix(dense.Row(embedded, i), g.ties[i], vectors)
		normalise(dense.Row(embedded, i))
	}
	centres := kMeans(g.be, embedded, k, seed.Stream(g.seed, 2, k))
	for c := range centres.Rows {
		normalise(dense.Row(centres, c))
	}
	return g.candidate(algebra.Product(g.be, blas.NoTrans, blas.Trans, vectors, centres))
}

func (g *graph) candidate(votes blas64.General) *candidate {
	c := &candidate{partition: partition{g.projection, g.landmarks, votes, g.neighbours}, labels: make([]int, len(g.ties))}
	scores := make([]float64, votes.Cols)
	for i, ties := range g.ties {
		mix(scores, ties, votes)
		c.labels[i] = floats.MaxIdx(scores)
	}
	return c
}
