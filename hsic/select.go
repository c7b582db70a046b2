package hsic

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/engine/multiscale"
	"github.com/kernelnet/kernelnet/internal/engine/sample"
)

// SelectOptions are the settings of [Select] and [Screen]. A zero field means automatic.
type SelectOptions struct {
	// Categorical lists the columns whose numbers are codes without an order.
	Categorical []int
	// Alpha is the level at which a feature is significant, 0.05 by default.
	Alpha float64
	// Independent is as in [Options].
	Independent bool

	// Seed fixes every random choice.
	Seed uint64
	// Backend does the linear algebra, and sets the number of threads.
	Backend backend.Backend
	// MaxMemory is the limit in bytes, the data included.
	MaxMemory int64
	// Progress, if set, is told of the work done. It is never called concurrently.
	Progress func(stage string, done, total int)
}

// Feature is a selected column.
type Feature struct {
	Column int
	// Alone is the normalised HSIC between the column's ranks and the target.
	Alone float64
	// Explained is the share of the target's variance, in its kernel's feature
	// space, that the columns so far account for, adjusted for their number.
	Explained float64
	// PValue is the chance that the best of so many columns of noise would add as much.
	// Significant tells that it is at most SelectOptions.Alpha.
	PValue      float64
	Significant bool
	// Partner is the selected column with which this one interacts, or -1.
	Partner int
	// CopyOf is the earlier column that this one all but repeats, or -1. Copies and
	// constant columns are selected only when no other is left.
	CopyOf int
}

// Selection is the outcome of [Select].
type Selection struct {
	// Features are in the order chosen.
	Features []Feature
	// Target is the kernel of the target.
	Target Kernel
}

// Select returns the k columns of x on which the target depends most.
//
// It is greedy. Each step takes the column, or the interacting pair of columns,
// with the strongest HSIC against the part of the target's features that the
// earlier ones leave unexplained. So a copy of a chosen column adds nothing, and
// the two columns of an XOR are found though neither tells anything alone.
// Columns are compared by rank, so their scale and outliers do not matter.
func Select(ctx context.Context, x mat.Matrix, target Variable, k int, opts *SelectOptions) (*Selection, error) {
	s, kernel, err := newSelector(ctx, x, target, k, rankFeatures, opts)
	if err == nil {
		err = s.choose(ctx, k)
	}
	if err != nil {
		return nil, err
	}
	return &Selection{s.chosen, kernel}, nil
}

// newSelector prepares to choose k columns, each with at most so many features.
func newSelector(ctx context.Context, x mat.Matrix, target Variable, k, features int, opts *SelectOptions,
) (s *selector, kernel Kernel, err error) {
	o := cmp.Or(opts, &SelectOptions{})
	r, err := (&Options{
		Independent: o.Independent, Seed: o.Seed, Backend: o.Backend, MaxMemory: o.MaxMemory, Progress: o.Progress,
	}).withDefaults()
	if err != nil {
		return nil, kernel, err
	}
	data, err := check.Matrix("the data", x)
	if err != nil {
		return nil, kernel, err
	}
	if k < 1 || k > data.Cols {
		return nil, kernel, check.Optionf("cannot select %d of %d columns; ask for 1 to %d", k, data.Cols, data.Cols)
	}
	vectors := min(data.Rows/2, k*(rankFeatures+leadFeatures*leadFeatures)) + 3*r.Rank +
		maxPartners*leadFeatures*leadResiduals
	const tableBytes = 512 // for each feature
	need := memory.Floats(data.Rows, data.Cols+vectors) + float64(data.Cols)*float64(data.Rows+tableBytes*features)
	if err := r.budget.Reserve(need, "the selection", "select on a random part of the rows"); err != nil {
		return nil, kernel, err
	}
	s = &selector{run: r, alpha: cmp.Or(o.Alpha, 0.05)}
	if !(s.alpha > 0 && s.alpha < 1) {
		return nil, kernel, check.Optionf("%s is %v; give a level between 0 and 1", check.Option("Alpha"), o.Alpha)
	}
	s.taken, s.alone = make([]bool, data.Cols), make([]float64, data.Cols)
	if kernel, err = s.setTarget(ctx, target, data.Rows); err != nil {
		return nil, kernel, err
	}
	levels, err := multiscale.Columns(ctx, r.Backend.Threads(), data, features, o.Categorical)
	if err != nil {
		return nil, kernel, err
	}
	for c, l := range levels {
		s.columns, s.taken[c] = append(s.columns, column{Levels: l, weights: l.Weights(rankSigma)}), len(l.Table) == 0
	}
	return s, kernel, s.findPersistences(ctx, data)
}

const (
	maxPartners   = 8    // chosen columns whose interactions with the rest are sought
	leadFeatures  = 2    // features of a column that enter an interaction
	leadResiduals = 4    // features of the target against which interactions are sought
	maxScreens    = 3    // searches of all pairs
	copyAlignment = 0.95 // the normalised HSIC from which a column is a copy
	// significance is the evidence, after allowing for the number of candidates,
	// that noise alone seldom reaches.
	significance = 3
	// Single columns get this share of the level, and each kind of pair half of the rest.
	singlesShare = 0.8
)

// selector is the state of a greedy selection.
type selector struct {
	*run
	alpha   float64
	target  sample.Set
	columns []column
	alone   []float64

	residual blas64.General // a row for each of the target's features
	variance float64        // the residual's sum of squares at the start
	basis    basis          // what has been removed from it

	chosen    []Feature
	taken     []bool // chosen, constant or a copy
	leftovers []Feature
	shortlist []candidate // the best pairs of the last screen
}

// candidate is column a alone, if b is -1, or its interaction with column b.
type candidate struct {
	a, b     int
	evidence float64 // quick to find, and so what candidates are ranked by
	pValue   float64 // of the finalists alone
}

func (s *selector) choose(ctx context.Context, k int) error {
	var constants []Feature
	for c, constant := range s.taken {
		if constant {
			constants = append(constants, Feature{Column: c, PValue: 1, Partner: -1, CopyOf: -1})
		}
	}
	screens, stale := 0, true
	for len(s.chosen) < k && slices.Contains(s.taken, false) {
		s.Progress("selecting", len(s.chosen), k)
		singles, partnered, err := s.scan(ctx)
		if err != nil {
			return err
		}
		best := s.best(ctx, singles, partnered, k)
		// Pairs that strong columns masked may show once those are accounted for.
		if screens == 0 || stale && screens < maxScreens && best.pValue > s.alpha {
			if s.shortlist, err = s.screen(ctx); err != nil {
				return err
			}
			screens, stale, best = screens+1, false, s.best(ctx, singles, partnered, k)
		}
		if best.a < 0 {
			break
		}
		stale = stale || best.pValue <= s.alpha
		s.take(best, k)
	}
	for _, f := range slices.Concat(s.leftovers, constants) {
		if len(s.chosen) < k {
			f.Alone, f.Explained = s.alone[f.Column], s.explained()
			s.chosen = append(s.chosen, f)
		}
	}
	return ctx.Err()
}

// best returns the significant candidate with the most evidence for the size of its
// family or, if there is none, the single column with the most.
func (s *selector) best(ctx context.Context, singles, partnered []candidate, k int) candidate {
	d := float64(len(s.columns))
	best := candidate{a: -1, pValue: 1}
	for _, c := range singles {
		c.evidence -= math.Log(d)
		if best.pValue <= s.alpha || best.a >= 0 && c.evidence < 0 {
			break
		}
		if s.available(c.a) {
			c.pValue = s.pValueOf(ctx, s.columns[c.a].features(maxCategories), d/singlesShare, s.columns[c.a].persistence)
			if best.a < 0 || c.pValue <= s.alpha {
				best = c
			}
		}
	}
	for _, c := range slices.Concat(partnered, s.shortlist) {
		if s.isChosen(c.a) {
			c.a, c.b = c.b, c.a
		}
		family := d * maxPartners
		if !s.isChosen(c.b) {
			family = d * d / 2
			noRoom := k-len(s.chosen) < 2 && best.pValue <= s.alpha
			if noRoom || !s.available(c.b) || s.columns[c.a].alignment(&s.columns[c.b]) > copyAlignment {
				continue
			}
		}
		if !s.available(c.a) {
			continue
		}
		product := s.interaction(c.a, c.b)
		c.evidence = s.evidenceOf(product) - math.Log(family)
		if c.evidence < significance || best.pValue <= s.alpha && c.evidence <= best.evidence*(1+1e-9) {
			continue
		}
		persistence := min(s.columns[c.a].persistence, s.columns[c.b].persistence)
		if c.pValue = s.pValueOf(ctx, product, family*2/(1-singlesShare), persistence); c.pValue <= s.alpha {
			best = c
		}
	}
	return best
}

func (s *selector) isChosen(c int) bool {
	return slices.ContainsFunc(s.chosen, func(f Feature) bool { return f.Column == c })
}

// available reports whether column c may be chosen, and sets it aside if it is a copy.
func (s *selector) available(c int) bool {
	for _, f := range s.chosen {
		if !s.taken[c] && s.columns[c].alignment(&s.columns[f.Column]) > copyAlignment {
			s.taken[c] = true
			s.leftovers = append(s.leftovers, Feature{Column: c, PValue: 1, Partner: -1, CopyOf: f.Column})
		}
	}
	return !s.taken[c]
}

func (s *selector) take(c candidate, k int) {
	newPair := c.b >= 0 && !s.isChosen(c.b)
	s.add(c.a, c.b, c.pValue)
	if newPair && len(s.chosen) < k {
		s.add(c.b, c.a, c.pValue)
	}
}

// add chooses column c, and removes from the residual its own effect and its clear
// interactions with the columns before it.
func (s *selector) add(c, partner int, pValue float64) {
	col := &s.columns[c]
	s.absorb(col.features(len(col.weights)))
	partners := s.partners()
	if s.isChosen(partner) && !slices.Contains(partners, partner) {
		partners = append(partners, partner)
	}
	for _, other := range partners {
		if product := s.interaction(c, other); other == partner || s.evidenceOf(product) > 2*significance {
			s.absorb(product)
		}
	}
	s.taken[c] = true
	s.chosen = append(s.chosen, Feature{c, s.alone[c], s.explained(), pValue, pValue <= s.alpha, partner, -1})
}

// partners returns the first significant columns chosen.
func (s *selector) partners() []int {
	var partners []int
	for _, f := range s.chosen {
		if f.Significant && len(partners) < maxPartners {
			partners = append(partners, f.Column)
		}
	}
	return partners
}
