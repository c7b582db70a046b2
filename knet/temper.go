package knet

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
)

// temperedRows are so many that the odds which they allow pass the precision of a probability.
const temperedRows = 52

// temper shrinks the logits of a classifier of few rows, until no odds in training pass 2ⁿ⁺¹: a
// label can tell at most one bit about which of two classes is likelier. Calibration alone does not
// see to that, as a kernel may score a held-out row near 0, and the same row in training near 1.
func (r trained) temper(ctx context.Context, t Task, o *Options) error {
	rows := len(t.Labels)
	if t.Table != nil {
		rows = t.Table.Rows
	}
	if rows > temperedRows {
		return nil
	}
	x, err := r.net.Raw(ctx, 1, t.X)
	if err != nil {
		return err
	}
	for held := &r.held; held != nil; held = held.Easier {
		n := cmp.Or(r.net.Routes.Others[held.Kind], r.net)
		scores, err := n.Scores(o.Backend.WithThreads(1), blocks.Held(x)).Collect(ctx, 1)
		if err != nil {
			return err
		}
		factor := 1.0
		for _, logits := range dense.Split(layer.Widened(n.Output.Gain, scores, len(n.Output.Offset))) {
			floats.Add(logits, n.Output.Offset)
			factor = min(factor, float64(rows+1)*math.Ln2/(floats.Max(logits)-floats.Min(logits)))
		}
		if factor == 1 {
			continue
		}
		n.Output.Gain *= factor
		floats.Scale(factor, n.Output.Offset)
		for _, p := range dense.Split(held.Values) {
			for c := range p {
				p[c] = math.Pow(p[c], factor)
			}
			floats.Scale(1/floats.Sum(p), p)
		}
	}
	return nil
}
