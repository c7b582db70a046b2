package knet

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
)

// trainer fits a ridge-weighted network. docs/knet.md derives the method.
type trainer struct {
	model   *Model
	x       blas64.General
	targets *targets
	options *Options
	plan    plan
	be      backend.Backend
	rng     *rand.Rand

	pool, held []int // the rows that the search may see, and the others
	sample     []int
	spread     float64 // root mean squared distance between scaled rows
	fixed      setting

	difficulty *difficulty // of each row; only fits on landmarks need it
}

func (m *Model) fitClasses(ctx context.Context, x blas64.General, class []int, o *Options) error {
	t, err := classTargets(class, m.classes, o)
	if err != nil {
		return err
	}
	b, err := m.fitWeighted(ctx, x, t, o)
	if err != nil {
		return err
	}
	m.output = t.calibrate(ctx, b.scores, b.rows)
	return ctx.Err()
}

func (m *Model) fitNumbers(ctx context.Context, x blas64.General, y []float64, o *Options) error {
	if x.Rows < 2 {
		return check.Inputf("there is only one row; a fit needs at least two")
	}
	var t *targets
	t, m.output = numberTargets(y)
	_, err := m.fitWeighted(ctx, x, t, o)
	return err
}

// fitWeighted builds the layers, and returns their scores on held-out rows.
func (m *Model) fitWeighted(ctx context.Context, x blas64.General, t *targets, o *Options) (*blend, error) {
	n, err := newTrainer(m, x, t, o)
	if err != nil {
		return nil, err
	}
	s := n.newSearch(n.pool)
	if err := s.run(ctx); err != nil {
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
	m.columnWeights, m.depthStop = make([]float64, x.Cols), NoGain
	for i, c := range shortlist {
		l, scores, err := n.fitLayer(ctx, c)
		if err != nil {
			return nil, solveError(err)
		}
		if share, loss := b.bestShare(scores); b.gains(loss) || o.Depth > 0 {
			b.add(scores, share)
			n.describe(&l.record, b.scores, b.rows)
			n.addLayer(l, share)
		}
		o.Progress("fitting layers", i+1, len(shortlist))
	}
	if len(m.layers) == n.plan.layers {
		m.depthStop = AtLimit
	}
	return b, nil
}

func newTrainer(m *Model, x blas64.General, t *targets, o *Options) (*trainer, error) {
	p, err := newPlan(x.Rows, x.Cols, t.columns(), o)
	if err != nil {
		return nil, err
	}
	n := &trainer{model: m, x: x, targets: t, options: o, plan: p, be: o.Backend, rng: seed.Stream(o.Seed)}
	rows := t.shuffled(n.rng, n.rng.Perm(x.Rows), 0)
	n.held, n.pool, n.sample = rows[:p.heldRows], rows[p.heldRows:], rows[:p.sampleRows]
	sample := n.inputs(n.sample, false)
	m.ranks = newRanks(sample)
	if n.spread = math.Sqrt(2 * floats.Sum(columnVariances(sample))); n.spread < 1e-100 {
		n.spread = 1
	}
	n.fixed = setting{o.Sigma / n.spread, o.Lambda}
	return n, nil
}

// inputs returns the given rows as a layer reads them.
func (n *trainer) inputs(rows []int, ranked bool) blas64.General {
	r := dense.Gather(n.x, rows)
	n.model.scaling.apply(r, r)
	if ranked {
		n.model.ranks.apply(r, r)
	}
	return r
}

// covering returns at most count of the rows, in which rare classes are well represented.
func (n *trainer) covering(rows []int, count int) []int {
	return n.targets.shuffled(n.rng, rows, 0.25/float64(n.targets.columns()))[:min(count, len(rows))]
}

// newLayer returns a layer with the mean of c's projections and no landmarks yet.
func (n *trainer) newLayer(c *candidate) (*layer, error) {
	p, err := meanProjection(n.be, c.projections)
	if err != nil {
		return nil, err
	}
	// The directions dropped add next to nothing to any distance.
	negligible := 2e-3 * min(c.setting.sigma*c.setting.sigma, 0.5)
	p, spectrum, err := p.narrowed(n.be, n.inputs(n.sample, c.ranked), false, func(variances []float64) int {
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
	return &layer{
		projection: p.times(n.spread),
		ranked:     c.ranked,
		record:     Layer{Kernel: string(c.kernel), Width: p.width(), Iterations: c.steps, Stop: c.stop, Spectrum: spectrum},
	}, nil
}

// addLayer appends l to the network with the given share of the scores.
func (n *trainer) addLayer(l *layer, share float64) {
	floats.Scale(share, l.coef.Data)
	l.carry = 1 - share
	n.model.layers = append(n.model.layers, l)

	weights := l.gains()
	floats.Mul(weights, columnVariances(n.inputs(n.sample, l.ranked)))
	if total := floats.Sum(weights); total > 1e-200 {
		floats.Scale(l.carry, n.model.columnWeights)
		floats.AddScaled(n.model.columnWeights, share/total, weights)
	}
}

// crossNorm returns the Frobenius norm of AᵀB.
func (n *trainer) crossNorm(a, b blas64.General) float64 {
	return floats.Norm(product(n.be, blas.Trans, blas.NoTrans, a, b).Data, 2)
}

// solveError adds the remedy to a failed factorisation.
func solveError(err error) error {
	if errors.Is(err, fault.ErrNumerical) {
		return check.Numericalf("%w; raise lambda or leave it unset, and use less extreme class weights", err)
	}
	return err
}
