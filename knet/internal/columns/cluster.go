package columns

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// The rows of a cluster, such as a patient or a day, have errors with some correlation ρ.
// They then say less about a coefficient than their number suggests: the variance of its
// sum of slopes is inflated by 1 + ρ·A. Its company A is the number of other rows in a
// row's cluster that share its function φ,
//
//	A = Σ_clusters (Σφ)² / Σφ² − 1.
//
// So a column that is constant within a cluster counts each cluster about once, and
// one that varies freely counts every row.

// clusters are those of a design's rows.
type clusters struct {
	of        []int
	members   [][]int32
	companies sync.Map // of the functions of each axis and line
}

// Cluster tells fits that rows with the same number, which is not negative, have alike errors.
func (d *Design) Cluster(of []int) {
	c := &clusters{of: of}
	all := make([]int32, len(of))
	for i := range all {
		all[i] = int32(i)
	}
	if c.members = c.order(all); len(c.members) > 1 && len(c.members) < len(of) {
		d.clusters = c
	}
}

// order returns the places in rows of the members of each cluster that has any.
func (c *clusters) order(rows []int32) [][]int32 {
	if c == nil {
		return nil
	}
	places := make([][]int32, slices.Max(c.of)+1)
	for k, i := range rows {
		places[c.of[i]] = append(places[c.of[i]], int32(k))
	}
	return slices.DeleteFunc(places, func(p []int32) bool { return p == nil })
}

// company returns A for each of so many functions whose mean square is 1. The function
// add adds their values at a row to sums. The result is kept under the key.
func (c *clusters) company(key any, functions int, add func(sums []float64, row int32)) []float64 {
	if known, ok := c.companies.Load(key); ok {
		return known.([]float64)
	}
	company, sums := make([]float64, functions), make([]float64, functions)
	for _, rows := range c.members {
		clear(sums)
		for _, row := range rows {
			add(sums, row)
		}
		for k, sum := range sums {
			company[k] += sum * sum / float64(len(c.of))
		}
	}
	for k, a := range company {
		company[k] = max(0, a-1)
	}
	c.companies.Store(key, company)
	return company
}

// ofCells is company for functions, a row each, of the cell that a row is in.
func (c *clusters) ofCells(key any, functions blas64.General, cell func(row int32) int32) []float64 {
	var byCell blas64.General
	return c.company(key, functions.Rows, func(sums []float64, row int32) {
		if byCell.Rows == 0 {
			byCell = dense.Transpose(functions)
		}
		floats.Add(sums, dense.Row(byCell, int(cell(row))))
	})
}

func (f *fit) findCompany(t *term) {
	c := f.clusters
	switch t.kind {
	case line:
		amounts := f.variables[t.input].line
		t.company = c.company(t.input, 1, func(sums []float64, row int32) { sums[0] += float64(amounts[row]) })
	case plane:
		t.company = c.ofCells(plane, t.functions[0], func(row int32) int32 { return row })
	case smooth:
		// Each axis keeps its own share of the company that a constant has.
		most := c.company(constant, 1, func(sums []float64, _ int32) { sums[0]++ })[0]
		t.company = []float64{most}
		for k, a := range t.used() {
			t.company = outer(t.company, c.ofCells(a, t.functions[k], func(row int32) int32 { return a.merged[a.fine[row]] }))
			floats.Scale(1/most, t.company)
		}
	case independent:
		f.countCompany(t)
	}
}

// countCompany finds the company of each cell of t, and the cells that have only one cluster.
func (f *fit) countCompany(t *term) {
	type tally struct{ rows, clusters, last, run int32 }
	cells := make([]tally, t.size)
	t.company, t.lonely = make([]float64, t.size), nil
	for cluster, places := range f.byCluster {
		for _, k := range places {
			cell := &cells[t.cells[k]]
			if cell.rows == 0 || cell.last != int32(cluster) {
				cell.last, cell.run, cell.clusters = int32(cluster), 0, cell.clusters+1
			}
			t.company[t.cells[k]] += 2 * float64(cell.run)
			cell.run, cell.rows = cell.run+1, cell.rows+1
		}
	}
	for k, cell := range cells {
		if t.company[k] /= float64(max(1, cell.rows)); cell.clusters == 1 {
			t.lonely = append(t.lonely, int32(k))
		}
	}
}

// measureLikeness estimates ρ from the products of the slopes within clusters. The
// variance of a slope is ratio times its curvature.
func (f *fit) measureLikeness(ratio float64) {
	var products, scale float64
	for c := range f.at.slopes.Rows {
		slopes, curvatures := dense.Row(f.at.slopes, c), dense.Row(f.at.curvatures, c)
		for _, places := range f.byCluster {
			var slope, root float64 // sums over the cluster's rows so far
			for _, k := range places {
				own := math.Sqrt(curvatures[k])
				products, scale = products+slope*slopes[k], scale+root*own
				slope, root = slope+slopes[k], root+own
			}
		}
	}
	if !(scale*ratio > 0) {
		return
	}
	// What the terms have absorbed of the clusters' errors is given back. Otherwise
	// each bit that they learn by heart would make the next look more real.
	var absorbed float64
	for _, t := range f.terms {
		absorbed += t.absorbed
	}
	unexplained := 1 - absorbed/float64(len(f.at.slopes.Data))
	f.likeness = max(0, min(products/(scale*ratio), 1)) / max(unexplained, minUnexplained)
}

// inflation returns 1 + ρ·A for a coefficient of t.
func (f *fit) inflation(t *term, k int) float64 {
	if t.company == nil {
		return 1
	}
	return 1 + f.likeness*t.company[k]
}
