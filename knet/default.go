package knet

import (
	"context"

	"github.com/kernelnet/kernelnet/internal/engine/heldout"
	"github.com/kernelnet/kernelnet/knet/internal/loop"
	"github.com/kernelnet/kernelnet/knet/internal/stage/bags"
	"github.com/kernelnet/kernelnet/knet/internal/stage/column"
	"github.com/kernelnet/kernelnet/knet/internal/stage/joint"
	"github.com/kernelnet/kernelnet/knet/internal/stage/projection"
)

// fitDefault is the default model. Each stage proposes layers, and the loop's judge keeps
// those that help on rows which they have not seen. docs/knet.md derives the method.
func fitDefault(ctx context.Context, p loop.Problem, sum bags.Stage) (trained, error) {
	effects := new(column.Stage)
	s, err := loop.Run(ctx, p,
		effects,                          // each input's own shape, then pairs and triples
		joint.Stage{Of: effects},         // a kernel on what that layer learned
		sum,                              // the linear scores of texts and other sparse columns
		projection.Stage{After: effects}, // kernels on projections of the input
	)
	if err != nil {
		return trained{}, err
	}
	s.Network.ColumnWeights, err = s.Importances(ctx, s.Network)
	return trained{s.Network, heldout.Predictions{Rows: s.Judge.Rows, Values: s.Judge.Answers(), Split: s.Split}}, err
}
