package testkit

import (
	"runtime"

	"gonum.org/v1/gonum/mat"
)

// Moved returns the rows of x in the given order, with shift added to every element.
func Moved(x *mat.Dense, order []int, shift float64) *mat.Dense {
	var moved mat.Dense
	moved.Apply(func(i, j int, _ float64) float64 { return x.At(order[i], j) + shift }, x)
	return &moved
}

// Allocated returns the bytes that work allocates in all, which bounds its peak.
func Allocated(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}
