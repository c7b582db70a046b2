package knet

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/engine/passes"
)

// rates returns each amount over its exposure, which is a column of x, and its weight times that.
// A year's row then counts as its two halves do. The weights may be nil.
func rates(x mat.Matrix, column int, amounts, weights []float64) (y, exposed []float64) {
	y, exposed = make([]float64, len(amounts)), make([]float64, len(amounts))
	for i, amount := range amounts {
		if exposed[i] = x.At(i, column); weights != nil {
			exposed[i] *= weights[i]
		}
		y[i] = amount / x.At(i, column)
	}
	return y, exposed
}

// trainRates trains on the rates of a task that has an exposure, and returns a network of amounts.
func trainRates(ctx context.Context, t Task, o Options) (trained, error) {
	column := t.Roles.Exposure[0]
	if t.Values, o.Weights = rates(t.X, column, t.Values, o.Weights); t.Table != nil {
		table := *t.Table
		table.Whole, t.Table = perExposure{table.Whole, column}, &table
	}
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

// perExposure is a table of amounts, read as [rates].
type perExposure struct {
	passes.Whole
	column int
}

func (p perExposure) WithHeld() passes.Whole { return perExposure{p.Whole.WithHeld(), p.column} }

func (p perExposure) Each(ctx context.Context, stage string, use func(passes.Batch) error) error {
	return p.Whole.Each(ctx, stage, func(b passes.Batch) error {
		b.Y, b.Weights = rates(b.X, p.column, b.Y, b.Weights)
		return use(b)
	})
}
