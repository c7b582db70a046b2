package knet

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/engine/heldout"
)

// trainer fits the layers of a ridge-weighted network. docs/knet.md derives the method.
type trainer struct {
	x       *blocks.Source
	inputs  inputs
	targets *targets
	options *Options
	plan    plan
	be      backend.Backend
	rng     *rand.Rand

	pool, held []int // the rows that the search may see, and the others
	sample     []int
	spread     float64 // root mean squared distance between scaled rows
	fixed      setting

	difficulty     *difficulty // of each row; only fits on landmarks need it
	firstLandmarks int         // of the first layer, once there is one
}

// fitWeighted trains a ridge-weighted network on the raw rows x. It searches for
// candidates on samples, fits the best to all the rows, and keeps those that help.
func fitWeighted(ctx context.Context, x *blocks.Source, t *targets, o *Options) (*network, error) {
	n, err := newTrainer(ctx, x, t, o)
	if err != nil {
		return nil, err
	}
	s := n.newSearch(n.pool)
	if err := s.run(ctx, n.gather); err != nil {
		return nil, err
	}
	shortlist, err := s.shortlist(ctx)
	if err != nil {
		return nil, err
	}
	b := &blend{targets: t, rows: n.held}
	if len(n.held) == 0 {
		b = s.newBlend()
	}
	net := &network{inputs: n.inputs, output: t.units, columnWeights: make([]float64, x.Cols), stop: NoGain}
	for i, c := range shortlist {
		l, scores, err := n.fitLayer(ctx, c)
		if err != nil {
			return nil, solveError(err)
		}
		if share, loss := b.bestShare(scores); b.gains(loss) || o.Depth > 0 {
			b.add(scores, share)
			t.describe(n.be, &l.record, b.scores, b.rows)
			n.addLayer(net, l, share)
		}
		o.Progress("fitting layers", i+1, len(shortlist))
	}
	if len(net.layers) == n.plan.layers {
		net.stop = AtLimit
	}
	if t.class != nil {
		net.output = t.calibrate(ctx, b.scores, b.rows)
	}
	if held := heldout.Wanted(ctx); held != nil {
		held.Rows, held.Values = b.rows, b.scores
		for _, scores := range dense.Split(b.scores) {
			if net.output.apply(scores); t.class != nil {
				softmax(scores)
			}
		}
	}
	return net, ctx.Err()
}

func newTrainer(ctx context.Context, x *blocks.Source, t *targets, o *Options) (_ *trainer, err error) {
	n := &trainer{x: x, targets: t, options: o, be: o.Backend, rng: seed.Stream(o.Seed)}
	if n.inputs.scaling, err = newScaling(ctx, x, o.NoScale); err != nil {
		return nil, err
	}
	if n.plan, err = newPlan(x.Rows, x.Cols, t.columns(), o); err != nil {
		return nil, err
	}
	rows := t.shuffled(n.rng, n.rng.Perm(x.Rows), 0)
	n.held, n.pool, n.sample = rows[:n.plan.heldRows], rows[n.plan.heldRows:], rows[:n.plan.sampleRows]
	sample := n.gather(n.sample, false)
	n.inputs.ranks = newRanks(sample)
	if n.spread = math.Sqrt(2 * floats.Sum(columnVariances(sample))); n.spread < 1e-100 {
		n.spread = 1
	}
	n.fixed = setting{o.Sigma / n.spread, o.Lambda}
	return n, nil
}

// source returns the given rows as a layer reads them.
func (n *trainer) source(rows []int, ranked bool) *blocks.Source {
	return n.inputs.of(n.x.Select(rows), ranked)
}

// gather is like source for a sample that is small enough to hold.
func (n *trainer) gather(rows []int, ranked bool) blas64.General {
	r := dense.New(len(rows), n.x.Cols)
	n.source(rows, ranked).Read(r, 0)
	return r
}

// stratified returns at most count of the rows, in which rare classes are well represented.
func (n *trainer) stratified(rows []int, count int) []int {
	return n.targets.shuffled(n.rng, rows, rareShare/float64(n.targets.columns()))[:min(count, len(rows))]
}

// newLayer returns a layer with the mean of c's projections and no landmarks yet.
func (n *trainer) newLayer(c *candidate) (*landmarkLayer, error) {
	p, err := meanProjection(n.be, c.projections)
	if err != nil {
		return nil, err
	}
	negligible := negligibleVariance * min(c.setting.sigma*c.setting.sigma, 0.5)
	p, spectrum, err := p.narrowed(n.be, n.gather(n.sample, c.ranked), false, func(variances []float64) int {
		if n.options.Width > 0 {
			return min(n.options.Width, len(variances))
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
	return &landmarkLayer{
		projection: p.times(n.spread),
		ranked:     c.ranked,
		record:     Layer{Kernel: string(c.kernel), Width: p.width(), Iterations: c.steps, Stop: c.stop, Spectrum: spectrum},
	}, nil
}

// addLayer appends l to net with the given share of the scores.
func (n *trainer) addLayer(net *network, l *landmarkLayer, share float64) {
	floats.Scale(share, l.coef.Data)
	l.carry = 1 - share
	net.layers = append(net.layers, l)
	n.firstLandmarks = cmp.Or(n.firstLandmarks, l.landmarks.Rows)

	weights := l.gains()
	floats.Mul(weights, columnVariances(n.gather(n.sample, l.ranked)))
	if total := floats.Sum(weights); total > 1e-200 {
		floats.Scale(l.carry, net.columnWeights)
		floats.AddScaled(net.columnWeights, share/total, weights)
	}
}

// solveError adds the remedy to a failed factorisation.
func solveError(err error) error {
	if errors.Is(err, fault.ErrNumerical) {
		return check.Numericalf("%w; raise %s or leave it unset, and use less extreme class weights",
			err, check.Worded("lambda", "Lambda", ""))
	}
	return err
}
