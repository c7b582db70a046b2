package loop

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/engine/split"
	"github.com/kernelnet/kernelnet/knet/internal/columns"
	"github.com/kernelnet/kernelnet/knet/internal/judge"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
	"github.com/kernelnet/kernelnet/knet/internal/order"
)

// Settings are those of knet.Options that the stages read, with the defaults filled in.
type Settings struct {
	Effort, Depth, Width, Features int
	Sigma, Lambda                  float64
	NoScale                        bool
	Seed                           uint64
	MaxMemory                      int64
	Backend                        backend.Backend
	Progress                       func(stage string, done, total int)
}

// ProjectsOnly reports whether the settings describe a projection layer, and so leave no room for others.
func (s Settings) ProjectsOnly() bool {
	return s.Sigma != 0 || s.Lambda != 0 || s.Width != 0 || s.Features != 0
}

// ForColumns returns the settings without those that leave no room for a column layer.
func (s Settings) ForColumns() Settings {
	s.Depth, s.Width, s.Features, s.Sigma, s.Lambda = 0, 0, 0, 0, 0
	return s
}

// Problem is what one run of the loop learns from.
type Problem struct {
	X *blocks.Source
	// Inputs are the columns of X that the layers may read. Bags are runs of the last of
	// them, each of which stands for one input of the caller's.
	Inputs, Bags []columns.Input
	// Muted are columns of those inputs that only a column layer may read.
	Muted   []int
	Targets *judge.Targets
	// Monotone, if set, is the layer that gives the targets' offsets. It ends the network.
	Monotone *layer.Monotone
	// Keys hold the rows' times and groups, and Split says how the judge's rows must differ from the rest.
	Keys  split.Keys
	Split split.Kind
	// Thorough asks for more judged rows from a table of middling size, as its errors must show their quantiles.
	Thorough bool
	// From, if set, is a network to go on from, which has not seen the rows Held.
	From *layer.Network
	Held []int
	// Bytes is the memory that the caller holds, that of X included.
	Bytes float64
	Settings
}

// Select returns the problem of some of the rows.
func (p Problem) Select(rows []int) Problem {
	p.X, p.Targets, p.Keys = p.X.Select(rows), p.Targets.Select(rows), p.Keys.Select(rows)
	return p
}

// Fold is rows to train on, and rows to judge by. If the rows that were dealt were shuffled, so are these.
type Fold struct{ Train, Held []int }

// Deal deals some rows into at most count folds. Rows that the kind of split cannot part are shuffled.
func (p *Problem) Deal(kind split.Kind, rows []int, count int, rng *rand.Rand) (folds []Fold) {
	keys := p.Keys
	keys.Classes = p.Targets.Classes
	if keys = keys.Select(rows); kind != split.Shuffled && keys.Units(kind) < 2 {
		kind = split.Shuffled
	}
	dealt := keys.Deal(kind, count, rng)
	if kind == split.Forward {
		dealt = keys.Origins(count, LaterShare)
	}
	for k := range dealt.Count {
		train, held := dealt.Rows(k)
		folds = append(folds, Fold{dense.Pick(rows, train), dense.Pick(rows, held)})
	}
	return folds
}

// CrossFit deals some rows into at most count folds, each of which trains on all the others. It
// returns each row's fold, which is the number of folds for a row that was not given.
func (p *Problem) CrossFit(rows []int, count int, rng *rand.Rand) (of []uint8, folds int) {
	keys, kind, parts := p.Keys, p.Split, count
	if keys.Classes = p.Targets.Classes; kind == split.Forward { // short periods in turn, so that no fit is stale
		kind, parts = split.Blocks, count*periodsPerFold
	}
	dealt := keys.Select(rows).Deal(kind, parts, rng)
	folds = min(count, dealt.Count)
	of = slices.Repeat([]uint8{uint8(folds)}, p.X.Rows)
	for i, row := range rows {
		of[row] = uint8(dealt.Of[i] % folds)
	}
	return of, folds
}

// State is what the stages share.
type State struct {
	Problem
	Plan
	Rand   *rand.Rand
	Serial backend.Backend // of one thread
	// Sample is some shuffled rows, which serve to estimate ranks and variances.
	Sample []int
	// Trials make the judge's rows, which are their held rows in turn. A stage scores each
	// by a fit that never saw it. A large table has one trial, and a small one has folds.
	Trials []Fold

	Network *layer.Network
	Judge   *judge.Judge
	losses  []float64 // the judge's, after each stage
}

func start(ctx context.Context, p Problem) (_ *State, err error) {
	p.Inputs = slices.Clone(p.Inputs)
	p.Keys.N, p.Keys.Classes, p.Split = p.X.Rows, p.Targets.Classes, cmp.Or(p.Split, split.Shuffled)
	s := &State{Problem: p, Rand: seed.Stream(p.Seed), Serial: p.Backend.WithThreads(1)}
	if s.Plan, err = newPlan(&p); err != nil {
		return nil, err
	}
	rows := p.Targets.Shuffled(s.Rand, dense.Span(0, p.X.Rows), 0)
	s.Sample = rows[:s.sampleRows]
	s.Network = &layer.Network{Method: layer.DefaultMethod, Stop: layer.NoGain}
	if s.Network.Inputs, err = layer.LearnInputs(ctx, s.Threads(), p.X, s.Sample, p.Inputs, p.Muted, p.NoScale); err != nil {
		return nil, err
	}
	if p.From != nil {
		return s, s.Resume(ctx, p.From)
	}
	if s.heldRows == 0 {
		s.Trials = s.Deal(s.Split, rows, s.Folds, s.Rand)
	} else {
		train, held := p.Keys.Hold(p.Split, float64(s.heldRows)/float64(len(rows)), s.Rand)
		s.Trials = []Fold{{order.Without(rows, held), order.Without(rows, train)}}
	}
	var judged []int
	for _, trial := range s.Trials {
		judged = append(judged, trial.Held...)
	}
	if s.Judge = s.NewJudge(judged); s.Split != split.Shuffled {
		s.Judge.Clusters = p.Keys.Select(judged).Clusters(s.Split, judgedPeriods)
	}
	s.Network.Output = s.Judge.Output()
	return s, nil
}

// Resume goes on from a network that has not seen the rows Held.
func (s *State) Resume(ctx context.Context, n *layer.Network) error {
	scores, err := n.Scores(s.Serial, s.X.Select(s.Held)).Collect(ctx, s.Threads())
	if s.Network, s.Judge = n, s.NewJudge(s.Held); err == nil {
		s.Judge.Resume(scores, n.Output)
	}
	return err
}

// NewJudge returns a judge for a stage's own choices.
func (s *State) NewJudge(rows []int) *judge.Judge { return judge.New(s.Targets, rows, s.Threads()) }

// Threads returns how many the fit may use.
func (s *State) Threads() int { return s.Backend.Threads() }

// Source returns the given rows, scaled or ranked.
func (s *State) Source(rows []int, as layer.Input) *blocks.Source {
	return s.Network.Of(s.X.Select(rows), as)
}
