// Package projection is the stage that looks at the input afresh. It searches for
// projections by the iterative spectral method, and fits kernel ridge regression on the best.
package projection

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/engine/algebra"
	"github.com/kernelnet/kernelnet/knet/internal/judge"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
	"github.com/kernelnet/kernelnet/knet/internal/loop"
	"github.com/kernelnet/kernelnet/knet/internal/stage/column"
	"github.com/kernelnet/kernelnet/knet/internal/stage/joint"
)

// plan is how much work the stage may do.
type plan struct {
	foldRows     int     // most rows that a fold of the search trains on, or holds out
	steps        int     // most spectral steps on a path
	rotations    int     // how many of the two kernels get a full W as well as a diagonal one
	rotatedWidth int     // most directions of a full W
	allowance    float64 // multiply-adds for one row that exact layers may take, unless more clearly pay
}

var efforts = [loop.MaxEffort + 1]plan{
	1: {400, 10, 0, 64, 1e5},
	2: {500, 12, 1, 100, 2e5},
	3: {800, 16, 1, 150, 3e5},
	4: {1200, 20, 2, 250, 2e6},
	5: {1800, 24, 2, 400, 1e7},
}

const (
	rareShare  = 0.25 // of an even share, which a rare class gets in a sample to fit on
	kernelWork = 16   // multiply-adds of a kernel value, beside those of its distance
	sharpShare = 0.1  // of the base rates' log loss, below which the classes hardly overlap
	// negligibleVariance, times the squared bandwidth, is what a layer may drop
	// with its weakest directions: it adds next to nothing to any distance.
	negligibleVariance = 2e-3
)

var (
	slowGain  = judge.Gain{OfLoss: 0.04} // that a layer must bring for going beyond the allowance
	jointGain = judge.Gain{OfLoss: 0.15} // that shows a table to be far from a sum of small terms
)

// Stage proposes layers that project the input. The first may replace the network.
type Stage struct {
	// After, if set, is the column stage whose layer the search may soon give way to.
	After *column.Stage
}

// fit is the state of a [Stage].
type fit struct {
	*loop.State
	plan
	pool, held []int   // the rows that a layer is tuned on and for; the second are none if folds judge
	spread     float64 // root mean squared distance between scaled rows
	fixed      setting

	difficulty     *difficulty // of each row; only fits on landmarks need it
	firstLandmarks int         // of the first layer, once there is one
}

// Propose implements [loop.Stage].
func (stage Stage) Propose(ctx context.Context, s *loop.State) error {
	n := &fit{State: s, plan: efforts[s.Effort], pool: dense.Span(0, s.X.Rows)}
	if len(s.Trials) == 1 {
		n.pool, n.held = s.Trials[0].Train, s.Trials[0].Held
	}
	if n.spread = math.Sqrt(2 * floats.Sum(algebra.ColumnVariances(n.gather(s.Sample, layer.Scaled)))); n.spread < 1e-100 {
		n.spread = 1
	}
	n.fixed = setting{s.Sigma / n.spread, s.Lambda}
	shortlist, err := n.newSearch().run(ctx, stage.After)
	if err != nil {
		return err
	}
	added := 0
	for i, c := range shortlist {
		if s.Full() && i > 0 {
			break
		}
		l, scores, err := n.fitLayer(ctx, c)
		if err != nil {
			return err
		}
		s.Progress("fitting layers", i+1, len(shortlist))
		if n.offer(l, scores, i == 0) {
			added++
		} else if len(n.held) > 0 { // the rest are less promising, and as dear
			break
		}
	}
	if added == s.Layers || s.Full() {
		s.Network.Stop = layer.AtLimit
	}
	return nil
}

func (n *fit) offer(l *layer.Landmark, scores blas64.General, first bool) bool {
	m := n.Judge.Ridge(scores)
	switch {
	case n.Full():
	case first:
		m = n.Judge.Best(m)
	default:
		m = n.Judge.Average(m)
	}
	slow := work(l) > n.allowance && !n.Judge.Empty() && !n.Targets.Improves(n.Judge.Loss, m.Loss, slowGain)
	if slow || !n.Offer(loop.Proposal{Layer: l, Mix: m, Insist: n.Depth > 0 && !n.Full()}) {
		return false
	}
	n.firstLandmarks, n.allowance = cmp.Or(n.firstLandmarks, l.Landmarks.Rows), n.allowance-work(l)
	return true
}

// work returns about how many multiply-adds l takes for one row.
func work(l *layer.Landmark) float64 { return float64(l.Landmarks.Rows * (l.Width() + kernelWork)) }

// size fits the plan to the table and the spare bytes, and returns the number of the search's folds.
func (n *fit) size() (folds int) {
	rows, width, scores := n.X.Rows, n.X.Cols, n.Targets.Width
	if folds = n.Folds; n.Width > 0 {
		n.rotations, n.rotatedWidth = max(n.rotations, 1), max(n.rotatedWidth, n.Width)
	}
	// With rows to spare, two larger folds find finer structure than many small ones.
	if rows > 10*n.foldRows && len(n.held) > 0 {
		n.foldRows, folds = min(max(n.foldRows*3/2, 4*width, 20*scores), 3*n.foldRows, rows/8), max(2, folds/2)
	}
	n.foldRows = min(n.foldRows, rows)
	n.rotatedWidth = max(min(n.rotatedWidth, n.foldRows/2), n.Width, 1)
	// Each step of the search's four paths keeps two sets of scores, and a full W for each fold.
	n.foldRows = loop.Largest(min(loop.LeastRows, rows), n.foldRows, func(r int) bool {
		return float64(folds)*n.FoldBytes(r)+memory.Floats(min(rows, folds*r), 8*n.steps*scores) <= n.Spare
	})
	n.rotatedWidth = loop.Largest(max(n.Width, 1), n.rotatedWidth, func(w int) bool {
		return memory.Floats(width, min(w, width))*float64(n.rotations*folds*(n.steps+3)) <= n.Spare/2
	})
	if len(n.held) == 0 || rows > n.ExactRows || n.ProjectsOnly() || n.Depth > 0 {
		n.allowance = math.Inf(1)
	}
	return folds
}

// nearlyAdditive reports whether a search of small samples is unlikely to add to a column
// layer: the table is large, and a joint layer that could see every input found little.
// Where the classes hardly overlap, a fit to all the rows would still sharpen their borders.
func (n *fit) nearlyAdditive(first *column.Stage) bool {
	sharp := !n.Targets.Dispersed() && n.Judge.Loss < sharpShare*n.Judge.Baseline()
	return first != nil && first.Layer != nil && n.X.Rows > n.ExactRows && len(n.Inputs) <= joint.MostColumns &&
		!sharp && n.Depth == 0 && !n.Targets.Improves(first.Loss, n.Judge.Loss, jointGain)
}

// gather returns a sample that is small enough to hold, as a layer reads it.
func (n *fit) gather(rows []int, as layer.Input) blas64.General {
	r, _ := n.Source(rows, as).Collect(context.Background(), n.Threads()) // never cancelled
	return r
}

// stratified returns at most count of the rows, in which rare classes are well represented.
func (n *fit) stratified(rows []int, count int) []int {
	return n.Targets.Shuffled(n.Rand, rows, rareShare/float64(n.Targets.Width))[:min(count, len(rows))]
}

// newLayer returns a layer with the mean of c's projections and no landmarks yet.
func (n *fit) newLayer(c *candidate) (*layer.Landmark, error) {
	p, err := layer.MeanProjection(n.Backend, c.projections)
	if err != nil {
		return nil, err
	}
	negligible := negligibleVariance * min(c.setting.sigma*c.setting.sigma, 0.5)
	p, spectrum, err := p.Narrowed(n.Backend, n.gather(n.Sample, c.input), false, func(variances []float64) int {
		if n.Width > 0 {
			return min(n.Width, len(variances))
		}
		width := len(variances)
		for dropped := 0.0; width > 1 && dropped+variances[width-1] <= negligible; width-- {
			dropped += variances[width-1]
		}
		return width
	})
	if err != nil {
		return nil, err
	}
	floats.Scale(n.spread*n.spread, spectrum)
	record := layer.Record{Kernel: string(c.kernel), Width: p.Width(), Iterations: c.steps, Stop: c.stop, Spectrum: spectrum}
	return &layer.Landmark{Head: layer.Head{Record: record, Input: c.input, Projection: p.Times(n.spread)}}, nil
}
