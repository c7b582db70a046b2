package folds

import (
	"slices"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// Subset returns the given rows of t, with all its classes.
func Subset(t *dataset.Target, rows []int) *dataset.Target {
	return &dataset.Target{
		Name: t.Name, Task: t.Task, Classes: t.Classes, Labels: dense.Pick(t.Labels, rows), Values: dense.Pick(t.Values, rows),
	}
}

// FindClass returns the index of the class that a name spells, as a cell of the label might, or −1.
func FindClass(classes []string, name string) int {
	named := dataset.Target{Classes: []string{name}, Labels: []int{0}}
	if _, at := named.Match(classes); at[0] < len(classes) {
		return at[0]
	}
	return -1
}

// WithoutEmptyClasses renumbers the labels of t in place, and returns t.
func WithoutEmptyClasses(t *dataset.Target) *dataset.Target {
	var classes []string
	renumbered := classSizes(t)
	for class, size := range renumbered {
		if renumbered[class] = len(classes); size > 0 {
			classes = append(classes, t.Classes[class])
		}
	}
	for row, class := range t.Labels {
		t.Labels[row] = renumbered[class]
	}
	t.Classes = classes
	return t
}

func classSizes(t *dataset.Target) []int {
	sizes := make([]int, len(t.Classes))
	for _, class := range t.Labels {
		sizes[class]++
	}
	return sizes
}

// QuantileClasses cuts numbers into at most ten classes of about equal size.
func QuantileClasses(values []float64) []int {
	sorted := slices.Sorted(slices.Values(values))
	classes := max(2, min(10, len(values)/20))
	var ends []float64 // the largest value of each class
	for c := 1; c <= classes; c++ {
		ends = append(ends, sorted[max(0, c*len(sorted)/classes-1)])
	}
	ends = slices.Compact(ends)
	labels := make([]int, len(values))
	for i, v := range values {
		labels[i], _ = slices.BinarySearch(ends, v)
	}
	return labels
}
