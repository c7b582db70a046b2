// Package heldout holds what a fit predicted for training rows that it had set aside, so
// that scores and intervals need no second fit.
package heldout

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/engine/split"
)

// A Kind is how a row stands to the training rows. Each is harder to predict than the one before.
type Kind int

const (
	Familiar Kind = iota // within their period, and of one of their groups
	Later                // outside that period
	NewGroup

	Kinds = 3
)

var kindNames = [Kinds]string{"familiar", "later", "new group"}

// MarshalText returns the kind's name in a model file.
func (k Kind) MarshalText() ([]byte, error) { return []byte(kindNames[k]), nil }

// UnmarshalText reads that name.
func (k *Kind) UnmarshalText(name []byte) error {
	if *k = Kind(slices.Index(kindNames[:], string(name))); *k < 0 {
		return fmt.Errorf("%q is no kind of row", name)
	}
	return nil
}

// A Case is a row's kind, and how many times the usual error of that kind to expect of it.
type Case struct {
	Kind    Kind
	Stretch float64
}

// Predictions are of training rows, by a model that had not seen them.
type Predictions struct {
	// Rows index the rows that the fit was given. They may repeat.
	Rows []int
	// Values has a row for each: the number in the target's units, or the probability
	// of each class in order.
	Values blas64.General
	// Quantiles, if the model has several, holds those of each row.
	Quantiles [][]float64
	// Rough counts the last rows, which a rougher model predicted. They serve intervals, but not scores.
	Rough int
	// Stretches, if set, hold that of each row's [Case]. Clusters, if set, are equal for rows whose errors go together.
	Stretches []float64
	Clusters  []int

	// Kind is what the rows stand for, and Split how they were set aside. Empty means shuffled.
	Kind  Kind
	Split split.Kind
	// Easier, if set, is of the next easier kind that the fit was judged on.
	Easier *Predictions
}

// Stretch returns that of the i-th row.
func (p *Predictions) Stretch(i int) float64 {
	if p.Stretches == nil {
		return 1
	}
	return p.Stretches[i]
}
