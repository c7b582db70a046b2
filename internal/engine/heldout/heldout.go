// Package heldout lets a fit hand back what it predicted for training rows that it had
// set aside, so that intervals need no second fit. It travels in the context, since
// it is no part of any method's public options.
package heldout

import (
	"context"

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

type key struct{}

// Ask returns a context under which a fit that has such predictions sets them in p.
func Ask(ctx context.Context, p *Predictions) context.Context {
	return context.WithValue(ctx, key{}, p)
}

// Wanted returns where a fit should put its predictions, or nil if nobody asked.
func Wanted(ctx context.Context) *Predictions {
	p, _ := ctx.Value(key{}).(*Predictions)
	return p
}
