//go:build race

package svm

// The race detector makes sync.Pool drop items, so allocations cannot be counted.
func init() { raceEnabled = true }
