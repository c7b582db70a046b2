package knet

import (
	"context"

	"github.com/kernelnet/kernelnet/internal/engine/passes"
)

// trainRates trains on the rates of a task that has an exposure, and returns a network of amounts.
func trainRates(ctx context.Context, t Task, o Options) (trained, error) {
	column := t.Roles.Exposure[0]
	rates := passes.Batch{X: t.X, Y: t.Values, Weights: o.Weights}.PerExposure(column)
	t.Values, o.Weights = rates.Y, rates.Weights
	t.Table = t.Table.Edited(func(b passes.Batch) passes.Batch { return b.PerExposure(column) })
	r, err := train(ctx, t, &o)
	if err != nil {
		return r, err
	}
	for _, n := range r.net.All() {
		n.Exposure = new(given{front: r.net.Front}.place(column))
	}
	for held := &r.held; held != nil; held = held.Easier {
		for i, row := range held.Rows {
			held.Values.Data[i] *= t.X.At(row, column)
		}
	}
	return r, nil
}
