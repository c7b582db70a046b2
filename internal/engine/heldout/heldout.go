// Package heldout is what a fit predicted for training rows that it had set aside, so that
// intervals need no second fit.
package heldout

import (
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/engine/split"
)

// Predictions are of training rows, by a model that had not seen them.
type Predictions struct {
	// Rows index the rows that the fit was given.
	Rows []int
	// Values has a row for each: the number in the target's units, or the probability
	// of each class in order.
	Values blas64.General
	// Split says how the rows were set aside. Empty means shuffled.
	Split split.Kind
	// Known, if the rows have groups, is of rows whose group had trained. Rows are then of groups that had not.
	Known *Predictions
}
