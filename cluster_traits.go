package kernelnet

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"sort"

	"github.com/kernelnet/kernelnet/dataset"
)

// ClusterSummary describes one cluster.
type ClusterSummary struct {
	Name string `json:"name"`
	Rows int    `json:"rows"`
	// Traits are the few columns that best set it apart from the other rows, the best first.
	Traits []Trait `json:"traits"`
}

// A Trait compares a column inside a cluster and outside it.
type Trait struct {
	Column string `json:"column"`
	// Level is set for a category. Inside and Outside are then its shares, and otherwise the column's medians.
	Level   string  `json:"level,omitempty"`
	Inside  float64 `json:"inside"`
	Outside float64 `json:"outside"`
	// Strength runs from 0 to 1: the largest difference, between the cluster and the other
	// rows, in the share that has a level or lies in a range.
	Strength float64 `json:"strength"`
}

// describeClusters takes the sizes from all the labels, and the traits from a sample and its own.
func (m *Model) describeClusters(sample *dataset.Table, labels, all []int) []ClusterSummary {
	const most, weakest = 3, 0.2
	clusters := make([]ClusterSummary, len(m.classes))
	for _, c := range all {
		clusters[c].Rows++
	}
	for _, in := range m.Encoder().Inputs() {
		column, _ := sample.Column(in.Name) // the encoder has read it
		traits := numberTraits
		if in.Kind == dataset.Category {
			traits = categoryTraits
		}
		for c, trait := range traits(column, labels, len(clusters)) {
			if trait.Column = in.Name; trait.Strength >= weakest {
				clusters[c].Traits = append(clusters[c].Traits, trait)
			}
		}
	}
	for c := range clusters {
		traits := clusters[c].Traits
		slices.SortStableFunc(traits, func(a, b Trait) int { return cmp.Compare(b.Strength, a.Strength) })
		clusters[c].Name, clusters[c].Traits = m.classes[c], append([]Trait{}, traits[:min(most, len(traits))]...)
	}
	return clusters
}

// numberTraits measures the strength by Kuiper's statistic, which also sees a cluster in the middle of the others.
func numberTraits(column dataset.Column, labels []int, k int) []Trait {
	var rows []int
	for row := range labels {
		if !math.IsNaN(column.Number(row)) {
			rows = append(rows, row)
		}
	}
	sort.Slice(rows, func(a, b int) bool { return column.Number(rows[a]) < column.Number(rows[b]) })
	traits := make([]Trait, k)
	for c := range traits {
		var inside, outside []float64
		for _, row := range rows {
			if labels[row] == c {
				inside = append(inside, column.Number(row))
			} else {
				outside = append(outside, column.Number(row))
			}
		}
		if inside == nil || outside == nil {
			continue
		}
		var above, below float64
		for i, j := 0, 0; i < len(inside) && j < len(outside); {
			v := min(inside[i], outside[j])
			for i < len(inside) && inside[i] == v {
				i++
			}
			for j < len(outside) && outside[j] == v {
				j++
			}
			gap := float64(i)/float64(len(inside)) - float64(j)/float64(len(outside))
			above, below = max(above, gap), max(below, -gap)
		}
		traits[c] = Trait{Inside: inside[len(inside)/2], Outside: outside[len(outside)/2], Strength: above + below}
	}
	return traits
}

// categoryTraits takes the level whose share is most raised in each cluster.
func categoryTraits(column dataset.Column, labels []int, k int) []Trait {
	counts, totals, sizes := map[string][]float64{}, map[string]float64{}, make([]float64, k)
	for row, c := range labels {
		level := column.Text(row)
		if counts[level] == nil {
			counts[level] = make([]float64, k)
		}
		counts[level][c]++
		totals[level]++
		sizes[c]++
	}
	delete(counts, "")
	traits, n := make([]Trait, k), float64(len(labels))
	for _, level := range slices.Sorted(maps.Keys(counts)) {
		for c, count := range counts[level] {
			inside, outside := count/sizes[c], (totals[level]-count)/(n-sizes[c])
			if inside-outside > traits[c].Strength {
				traits[c] = Trait{Level: level, Inside: inside, Outside: outside, Strength: inside - outside}
			}
		}
	}
	return traits
}
