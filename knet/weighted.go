package knet

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/engine/algebra"
	"github.com/kernelnet/kernelnet/internal/engine/heldout"
	"github.com/kernelnet/kernelnet/knet/internal/columns"
)

// trainer fits the layers of a ridge-weighted network. docs/knet.md derives the method.
type trainer struct {
	x       *blocks.Source
	groups  []columns.Input // of the columns, one for each input
	bags    []columns.Input // runs of those that stand for one input of the caller's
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

	layers []layer
	blend  *blend // of those layers

	// allowance is the work, in multiply-adds for one row, that further exact layers may take
	// without showing a clear gain for it.
	allowance float64

	difficulty     *difficulty // of each row; only fits on landmarks need it
	firstLandmarks int         // of the first layer on the input, once there is one
}

// fitWeighted trains a ridge-weighted network: a column layer, a joint layer that reads
// it, and layers that project the input. It keeps those that help on held-out rows.
func fitWeighted(ctx context.Context, e *examples, t *targets, o *Options) (*network, error) {
	n, err := newTrainer(ctx, e, t, o)
	if err != nil {
		return nil, err
	}
	s := n.newSearch(n.pool)
	heldSets := [][]int{n.held}
	if len(n.held) == 0 {
		heldSets = s.heldSets()
	}
	n.blend = newBlend(t, slices.Concat(heldSets...))
	if n.plan.columnRows > 0 {
		if err := n.addLearnedLayers(ctx, s, heldSets); err != nil {
			return nil, solveError(err)
		}
	}
	if err := n.addSumLayer(ctx, e.sum); err != nil {
		return nil, err
	}
	stop, err := n.addInputLayers(ctx, s)
	if err != nil {
		return nil, solveError(err)
	}
	net := &network{inputs: n.inputs, layers: n.layers, output: n.blend.output(), stop: stop}
	if net.columnWeights, err = n.importances(ctx, net); err != nil {
		return nil, err
	}
	if p := heldout.Wanted(ctx); p != nil {
		p.Rows, p.Values = dense.Pick(e.rows, n.blend.rows), n.blend.answers()
	}
	return net, ctx.Err()
}

func newTrainer(ctx context.Context, e *examples, t *targets, o *Options) (_ *trainer, err error) {
	n := &trainer{x: e.x, bags: e.bags, targets: t, options: o, be: o.Backend, rng: seed.Stream(o.Seed)}
	if n.groups, err = groupColumns(n.x.Cols, o.Categories); err != nil {
		return nil, err
	}
	if n.plan, err = newPlan(size{n.x.Rows, n.x.Cols, len(n.groups), t.columns(), e.bytes}, o); err != nil {
		return nil, err
	}
	n.allowance, t.threads = n.plan.rowWork, n.be.Threads()
	rows := t.shuffled(n.rng, n.rng.Perm(n.x.Rows), 0)
	n.held, n.pool, n.sample = rows[:n.plan.heldRows], rows[n.plan.heldRows:], rows[:n.plan.sampleRows]
	sample, err := n.x.Select(n.sample).Collect(ctx, n.be.Threads())
	if err != nil {
		return nil, err
	}
	if err := n.learnScaling(ctx, sample); err != nil {
		return nil, err
	}
	n.inputs.scaling.apply(sample, sample)
	if n.inputs.ranks, err = newRanks(ctx, n.be.Threads(), sample); err != nil {
		return nil, err
	}
	if n.spread = math.Sqrt(2 * floats.Sum(algebra.ColumnVariances(sample))); n.spread < 1e-100 {
		n.spread = 1
	}
	n.fixed = setting{o.Sigma / n.spread, o.Lambda}
	return n, nil
}

// learnScaling bounds the columns, and standardises what is left of them.
func (n *trainer) learnScaling(ctx context.Context, sample blas64.General) error {
	b, err := newBounds(ctx, n.be.Threads(), n.x, sample)
	if err != nil {
		return err
	}
	for g, in := range n.groups {
		if !in.Category {
			n.groups[g].Low, n.groups[g].High = b.low[in.Column], b.high[in.Column]
		}
	}
	if n.options.NoScale {
		b = bounds{}
	}
	s, err := newScaling(ctx, n.x.Map(n.x.Cols, func(dst, x blas64.General) {
		dense.Copy(dst, x)
		for i := range dst.Rows {
			b.clip(dense.Row(dst, i))
		}
	}), n.options.NoScale)
	if err != nil {
		return err
	}
	for _, in := range n.groups {
		if in.Coded() { // the order of codes means nothing
			s.factor[in.Column] = 0
		}
	}
	s.bounds = b
	n.inputs.scaling = s
	return nil
}

// addLearnedLayers starts the network with a column layer and a joint layer.
func (n *trainer) addLearnedLayers(ctx context.Context, s *search, heldSets [][]int) error {
	n.options.Progress("fitting columns", 0, 2)
	first, err := n.fitColumns(ctx)
	if err != nil || first == nil {
		return err
	}
	m := n.blend.mixed(0, 1, first.forecast(n.blend.rows), 1)
	first.layer.gain = m.share
	n.add(first.layer, &first.layer.record, m)
	n.options.Progress("fitting columns", 1, 2)
	before := n.blend.loss
	if n.options.Depth != 1 && n.plan.jointSteps > 0 {
		joint, corrections, err := n.fitJoint(ctx, first, heldSets)
		if err != nil {
			return err
		}
		if m = n.blend.step(corrections); n.blend.gains(m) {
			joint.take(m)
			n.add(joint, &joint.record, m)
		}
	}
	// If a joint layer could see every input and found little, the table is nearly a sum of small
	// terms. If it is large too, a search of small samples seldom adds to that, and must soon show its worth.
	// Where the classes hardly overlap it cannot show that, though a fit to all the rows would sharpen their borders.
	large := n.x.Rows > n.plan.exactRows && len(n.groups) <= jointColumns
	sharp := n.targets.class != nil && n.blend.loss < sharpShare*stat.Entropy(n.targets.mean)
	if large && !sharp && n.options.Depth == 0 && !n.targets.improves(before, n.blend.loss, jointGain) {
		s.rival = newBlend(n.targets, s.held)
		s.rival.accept(s.rival.mixed(0, 1, first.forecast(s.held), 1))
	}
	n.options.Progress("fitting columns", 2, 2)
	return nil
}

// addInputLayers searches for layers that project the input, fits the best to all the
// rows, and adds those that help. The first replaces the network if it is better alone.
func (n *trainer) addInputLayers(ctx context.Context, s *search) (Stop, error) {
	if err := s.run(ctx, n.gather); err != nil {
		return "", err
	}
	shortlist, err := s.shortlist(ctx)
	if err != nil {
		return "", err
	}
	depth, added := n.options.Depth, 0
	for i, c := range shortlist {
		full := depth > 0 && len(n.layers) == depth
		if full && i > 0 {
			break
		}
		l, scores, err := n.fitLayer(ctx, c)
		if err != nil {
			return "", err
		}
		alone := n.blend.alone(scores)
		m := n.blend.average(alone)
		if full || i == 0 && n.blend.betterAlone(alone, m) {
			m = alone
		}
		n.options.Progress("fitting layers", i+1, len(shortlist))
		slow := l.work() > n.allowance && !n.blend.empty() && !n.targets.improves(n.blend.loss, m.loss, slowGain)
		if (slow || !n.blend.gains(m)) && (depth == 0 || full) {
			if len(n.held) > 0 { // the rest are less promising, and as dear
				break
			}
			continue
		}
		if m.carry == 0 && i == 0 {
			n.layers = nil
		}
		l.take(m)
		n.add(l, &l.record, m)
		n.firstLandmarks = cmp.Or(n.firstLandmarks, l.landmarks.Rows)
		n.allowance -= l.work()
		added++
	}
	if added == n.plan.layers || len(n.layers) == depth {
		return AtLimit, nil
	}
	return NoGain, nil
}

// add appends l, which makes the mix m, and completes its record.
func (n *trainer) add(l layer, record *Layer, m mix) {
	n.blend.accept(m)
	n.blend.describe(n.be, record)
	n.layers = append(n.layers, l)
}

// work returns about how many multiply-adds l takes for one row.
func (l *landmarkLayer) work() float64 { return float64(l.landmarks.Rows * (l.width() + kernelWork)) }

// take gives l its part in the mix m.
func (l *landmarkLayer) take(m mix) {
	floats.Scale(m.share, l.coef.Data)
	l.carry = m.carry
}

// source returns the given rows as a layer reads them.
func (n *trainer) source(rows []int, ranked bool) *blocks.Source {
	return n.inputs.of(n.x.Select(rows), ranked)
}

// gather is like source for a sample that is small enough to hold.
func (n *trainer) gather(rows []int, ranked bool) blas64.General {
	r := dense.New(len(rows), n.x.Cols)
	source := n.source(rows, ranked)
	_ = parallel.Blocks(context.Background(), n.be.Threads(), r.Rows, blocks.Size, func(_, lo, hi int) { // never cancelled
		source.Read(dense.Rows(r, lo, hi), lo)
	})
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

// solveError adds the remedy to a failed factorisation.
func solveError(err error) error {
	if errors.Is(err, fault.ErrNumerical) {
		return check.Numericalf("%w; raise %s or leave it unset, and use less extreme class weights",
			err, check.Worded("lambda", "Lambda", ""))
	}
	return err
}
