package refine

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
)

const (
	leastFloor   = 1.0 / 32
	mostPassed   = 0.6  // of the rows, beyond which a screen costs more than it saves
	mostVariance = 1.25 // of the gradient with a screen, over that without
)

// screen thins the rows by a network's column layer alone, which costs far less than its landmarks.
type screen struct {
	first *layer.Network
	floor float64 // the least chance of a row, in case the later layers disagree
	// passed holds this process's rows that got through, once a pass has kept them.
	passed []rows
}

// newScreen returns the screen of lowest floor that adds little to the variance of the
// held rows' gradient, Σ (weight·slope)²/chance, or nil if none pays.
func (f *fit) newScreen(ctx context.Context) (*screen, error) {
	first := *f.Network
	hasLandmarks := slices.ContainsFunc(first.Layers, func(l layer.Layer) bool { _, ok := l.(*layer.Landmark); return ok })
	if f.Targets.Dispersed() || !hasLandmarks || first.Layers[0].About().Record.Kind != layer.ColumnKind {
		return nil, nil
	}
	first.Layers = first.Layers[:1]
	scores, err := first.Scores(f.Serial, blocks.Held(f.heldX)).Collect(ctx, f.Threads())
	if err != nil {
		return nil, err
	}
	e, count := f.Targets.Expansion(), len(f.Held)
	early, late, squares := make([]float64, count), make([]float64, count), make([]float64, count)
	for i, row := range f.Held {
		floats.Add(dense.Row(scores, i), f.Judge.Bias)
		early[i] = f.expand(e, row, dense.Row(scores, i))
		late[i] = f.expand(e, row, dense.Row(f.Judge.Scores, i))
		squares[i] = f.Targets.Weights[row] * f.Targets.Weights[row] * floats.Dot(e.Slope, e.Slope)
	}
	if floor := lowestFloor(early, late, squares); floor < 1 {
		return &screen{first: &first, floor: floor}, nil
	}
	return nil, nil
}

// lowestFloor takes each row's chance by the first layer and by the network, and its squared
// weighted slope. It returns 1 if no screen pays.
func lowestFloor(early, late, squares []float64) float64 {
	under := func(floor float64) (passed, variance float64) {
		for i, square := range squares {
			if passed += max(early[i], floor); square > 0 {
				variance += square / min(max(early[i], floor), late[i])
			}
		}
		return passed / float64(len(squares)), variance
	}
	_, unscreened := under(1)
	for floor := leastFloor; floor < 1; floor *= 2 {
		if passed, variance := under(floor); passed <= mostPassed && variance <= mostVariance*unscreened {
			return floor
		}
	}
	return 1
}
