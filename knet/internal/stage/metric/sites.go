package metric

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
	"github.com/kernelnet/kernelnet/internal/engine/ridge"
)

const (
	damping        = 0.8  // of a site's change
	leastPrecision = 1e-8 // keeps a site's noise finite
	longestStep    = 10   // in logits, that a site may ask for beyond its doubt
	jitter         = 1e-9 // of a row's prior variance, is added to its noise
)

// A site is the Gaussian that stands in for one row's likelihood: a target for each score, with this precision.
type site struct {
	precision float64
	freedom   float64 // the number of scores that the precision holds for
	doubt     float64 // the variance of a score, given the other rows
}

// sites are those of some rows.
type sites struct {
	rows    []int
	each    []site
	targets blas64.General
}

// pick returns a copy of the sites at some places.
func (s sites) pick(places []int) sites {
	return sites{dense.Pick(s.rows, places), dense.Pick(s.each, places), dense.Gather(s.targets, places)}
}

// put stores the i-th of some other sites at a place.
func (s sites) put(place int, from sites, i int) {
	s.each[place] = from.each[i]
	copy(dense.Row(s.targets, place), dense.Row(from.targets, i))
}

// nodes are points with the logarithms of their weights, whose sums stand for means over a standard normal.
type nodes struct {
	points blas64.General
	logs   []float64
}

// newNodes returns a grid for one score, and a Latin hypercube with its mirror image for more.
func newNodes(outputs int) nodes {
	const gridPoints, reach, cubePoints = 20, 3.5, 20
	if outputs == 1 {
		n := nodes{dense.Of(gridPoints, 1, floats.Span(make([]float64, gridPoints), -reach, reach)), nil}
		for _, x := range n.points.Data {
			n.logs = append(n.logs, -x*x/2)
		}
		return n
	}
	n, rng := nodes{dense.New(2*cubePoints, outputs), make([]float64, 2*cubePoints)}, seed.Stream(0)
	for c := range outputs {
		for i, k := range rng.Perm(cubePoints) {
			x := distuv.UnitNormal.Quantile(0.5+(float64(k)+0.5)/(2*cubePoints)) * float64(2*rng.IntN(2)-1)
			dense.Row(n.points, 2*i)[c], dense.Row(n.points, 2*i+1)[c] = x, -x
		}
	}
	return n
}

// squares is the squared error of a class's indicators, less their shares. It knows nothing
// of odds, but weighs a surprising label no more than any other, and so makes other errors.
type squares struct {
	likelihood.Gaussian
	residuals blas64.General // of each class
}

func newSquares(classes likelihood.Rows, count int) *likelihood.Rows {
	l := squares{residuals: dense.New(count, len(classes.Start))}
	for class, row := range dense.Split(l.residuals) {
		classes.Expand(row, make([]float64, len(row)), classes.Start, float64(class))
	}
	return &likelihood.Rows{Likelihood: l, Y: classes.Y, Weights: classes.Weights, Start: make([]float64, len(classes.Start))}
}

func (l squares) Expand(slope, curvature, scores []float64, y float64) float64 {
	floats.SubTo(slope, dense.Row(l.residuals, int(y)), scores)
	for c := range curvature {
		curvature[c] = 1
	}
	return floats.Dot(slope, slope) / 2
}

// matcher fits sites to a likelihood, on one goroutine.
type matcher struct {
	*likelihood.Rows
	nodes
	e                        *likelihood.Expansion
	slopes, curvatures       blas64.General // at each node
	chances                  []float64
	at, mean, slope, bending []float64
}

func newMatcher(rows *likelihood.Rows) *matcher {
	outputs := len(rows.Start)
	m, v := &matcher{Rows: rows, nodes: newNodes(outputs), e: rows.Expansion()}, dense.Split(dense.New(4, outputs))
	m.slopes, m.curvatures, m.chances = dense.New(len(m.logs), outputs), dense.New(len(m.logs), outputs), make([]float64, len(m.logs))
	m.at, m.mean, m.slope, m.bending = v[0], v[1], v[2], v[3]
	return m
}

// average sets the slope and bending of a row's log likelihood, once that is averaged over
// scores with m's mean and the given variance. It returns the greatest curvature among those.
func (m *matcher) average(row int, variance float64) (steepest float64) {
	w := m.Weights[row]
	for k, log := range m.logs {
		floats.AddScaledTo(m.at, m.mean, math.Sqrt(variance), dense.Row(m.points, k))
		m.chances[k] = log - w*m.e.At(row, m.at)
		copy(dense.Row(m.slopes, k), m.e.Slope)
		copy(dense.Row(m.curvatures, k), m.e.Curvature)
	}
	likelihood.Softmax(m.chances)
	for c := range m.slope {
		var slope, bending float64
		for k, chance := range m.chances {
			g := w * m.slopes.Data[k*m.slopes.Stride+c]
			slope, bending = slope+chance*g, bending+chance*(w*m.curvatures.Data[k*m.slopes.Stride+c]-g*g)
		}
		m.slope[c], m.bending[c] = slope, max(bending+slope*slope, math.Abs(slope)/(longestStep+variance))
	}
	return w * floats.Max(m.curvatures.Data)
}

// match returns the site of a row whose scores, given the other rows, have m's mean and the
// variance doubt. It leaves the targets in m.at. This is expectation propagation.
func (m *matcher) match(row int, doubt float64) site {
	steepest := m.average(row, doubt)
	bending, freedom := ridge.SharedCurvature(m.bending), 1.0
	if len(m.bending) > 1 { // k classes in doubt bend k − 1 directions, each by k/(k − 1) of the diagonal
		classes := max(2, floats.Sum(m.bending)/(bending+1e-300))
		bending, freedom, steepest = bending*classes/(classes-1), classes-1, 2*steepest
	}
	precision := max(leastPrecision, min(steepest, bending/max(1-doubt*bending, 1e-3)))
	floats.AddScaledTo(m.at, m.mean, doubt+1/precision, m.slope)
	return site{precision, freedom, doubt}
}

// expand is like match for a likelihood of unknown scale. The site is Newton's parabola at m's
// mean, made steeper if its lowest point would raise the loss.
func (m *matcher) expand(row int) site {
	loss := m.e.At(row, m.mean)
	curvature := max(m.e.Curvature[0], leastPrecision)
	copy(m.slope, m.e.Slope)
	for range 60 {
		if floats.AddScaledTo(m.at, m.mean, 1/curvature, m.slope); m.e.At(row, m.at) <= loss*(1+1e-9)+1e-300 {
			break
		}
		curvature *= 2
	}
	return site{precision: max(m.Weights[row]*curvature, 1e-100), freedom: float64(max(1, len(m.at)-1))}
}

// start sets the i-th site from a guess of its scores, which may be nil.
func (m *matcher) start(s sites, i int, guess []float64, doubt float64) {
	clear(m.mean)
	if copy(m.mean, guess); m.Dispersed() {
		s.each[i] = m.expand(s.rows[i])
	} else {
		s.each[i] = m.match(s.rows[i], doubt)
	}
	copy(dense.Row(s.targets, i), m.at)
}

// posterior is a Gaussian process that has been solved for some sites.
type posterior struct {
	*matcher
	sites
	be      backend.Backend
	k, root blas64.General // the lower triangles of the kernel, and of the factor of that plus the noises
	scale   float64        // of the noises
	noises  []float64
	coef    blas64.General
}

// solve factors the kernel plus the sites' noises.
func (p *posterior) solve(ctx context.Context) error {
	p.noises = p.noises[:0]
	weights := make([]float64, len(p.each))
	for i, s := range p.each {
		copy(dense.Row(p.root, i), dense.Row(p.k, i)[:i+1])
		p.noises = append(p.noises, p.scale/s.precision+jitter*dense.Row(p.k, i)[i])
		weights[i] = 1 / p.noises[i]
	}
	exact, err := ridge.SolveExact(ctx, p.be, p.root, p.targets, 1, weights)
	if err == nil {
		p.coef = exact.Coef
	}
	return err
}

// pivots returns the diagonal of the inverse of the kernel plus the noises. A likelihood of
// unknown scale does not need it, and gets zeros.
func (p *posterior) pivots(ctx context.Context) []float64 {
	const panel = 120
	n := p.root.Rows
	pivots, work := make([]float64, n), dense.Borrow(n, panel)
	defer work.Release()
	for lo := 0; lo < n && !p.Dispersed() && ctx.Err() == nil; lo += panel {
		columns := dense.Of(n-lo, min(panel, n-lo), work.Data)
		clear(work.Data)
		for j := range columns.Cols {
			dense.Row(columns, j)[j] = 1
		}
		p.be.SolveTriangular(blas.Left, blas.NoTrans, dense.Slice(p.root, lo, n, lo, n), columns)
		for _, row := range dense.Split(columns) {
			simd.Mul(row, row)
			floats.Add(pivots[lo:lo+len(row)], row)
		}
	}
	return pivots
}

// revise moves each site towards the one that suits the solution, and reports whether any moved.
func (p *posterior) revise(pivots []float64) (moved bool) {
	for i, row := range p.rows {
		var next site
		old, targets := p.each[i], dense.Row(p.targets, i)
		if p.Dispersed() {
			floats.AddScaledTo(p.mean, targets, -p.noises[i], dense.Row(p.coef, i))
			next = p.expand(row)
		} else {
			floats.AddScaledTo(p.mean, targets, -1/pivots[i], dense.Row(p.coef, i))
			next = p.match(row, max(0, min(1/pivots[i]-p.noises[i], dense.Row(p.k, i)[i])))
		}
		moved = moved || !floats.EqualApprox(targets, p.at, 1e-6)
		precision := old.precision + damping*(next.precision-old.precision)
		share := damping * next.precision / precision
		floats.Scale(1-share, targets)
		floats.AddScaled(targets, share, p.at)
		next.precision = precision
		p.each[i] = next
	}
	return moved
}

// polish revises the targets alone, which needs no new factor.
func (p *posterior) polish(sweeps int) {
	for ; sweeps > 0 && !p.Dispersed(); sweeps-- {
		for i, row := range p.rows {
			variance, targets, coef := p.each[i].doubt+p.noises[i], dense.Row(p.targets, i), dense.Row(p.coef, i)
			floats.AddScaledTo(p.mean, targets, -variance, coef)
			p.average(row, p.each[i].doubt)
			floats.Sub(p.slope, coef)
			// Both terms are 1/variance if the site suits its row. If not, the first keeps it from
			// overshooting where its neighbours pull with it, and the second where they pull against it.
			bending := slices.Max(p.bending)
			floats.AddScaled(targets, damping/max(bending, (1-bending*p.each[i].doubt)/p.noises[i]), p.slope)
		}
		dense.Copy(p.coef, p.targets)
		p.be.SolveTriangular(blas.Left, blas.NoTrans, p.root, p.coef)
		p.be.SolveTriangular(blas.Left, blas.Trans, p.root, p.coef)
	}
}

// settle solves, and revises the sites and solves again up to so many times.
func (p *posterior) settle(ctx context.Context, revisions int) error {
	err := p.solve(ctx)
	for ; revisions > 0 && err == nil; revisions-- {
		if pivots := p.pivots(ctx); ctx.Err() != nil || !p.revise(pivots) {
			return ctx.Err()
		}
		err = p.solve(ctx)
	}
	return err
}
