package knet

import (
	"context"

	"github.com/kernelnet/kernelnet/knet/internal/judge"
	"github.com/kernelnet/kernelnet/knet/internal/loop"
	"github.com/kernelnet/kernelnet/knet/internal/stage/bags"
	"github.com/kernelnet/kernelnet/knet/internal/stage/column"
	"github.com/kernelnet/kernelnet/knet/internal/stage/joint"
	"github.com/kernelnet/kernelnet/knet/internal/stage/metric"
	"github.com/kernelnet/kernelnet/knet/internal/stage/projection"
	"github.com/kernelnet/kernelnet/knet/internal/stage/recall"
)

// carriedGain is what a stage must bring on familiar rows, where it may also recall a
// row's neighbours, to be worth its time on harder ones.
var carriedGain = judge.Gain{OfLoss: 0.02}

// fitDefault is the default model: a network for each kind of row that it may meet, which are
// familiar rows, later ones and new groups. In each, the stages propose layers, and the loop's
// judge keeps those that help on rows of that kind. docs/knet.md derives the method.
func fitDefault(ctx context.Context, kinds []kind, sum bags.Stage, seen recall.Stage) (r trained, err error) {
	var easiest *loop.State
	for _, k := range kinds {
		effects := &column.Stage{Clock: k.clock}
		stages := []loop.Stage{
			effects,                          // each input's own shape, then pairs and triples
			joint.Stage{Of: effects},         // a kernel on what that layer learned
			sum,                              // the linear scores of texts and other sparse columns
			projection.Stage{After: effects}, // kernels on projections of the input
			metric.Stage{After: effects},     // an exact Gaussian process on the codes of the inputs
		}
		if easiest != nil {
			stages = easiest.Worthwhile(stages, carriedGain)
		}
		s, err := loop.Run(ctx, k.Problem, stages...)
		if err == nil && easiest == nil {
			easiest = s
			s.Network.ColumnWeights, err = s.Importances(ctx, s.Network)
		}
		if err == nil { // after the importances, in which every column would share what it recalls
			err = seen.Propose(ctx, s)
		}
		if err != nil {
			return r, err
		}
		r = r.under(k, s, effects)
	}
	return r, nil
}
