package svm

import (
	"context"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/engine/split"
	"github.com/kernelnet/kernelnet/svm/internal/smo"
)

// costGrid holds the values of C that are tried, for a kernel whose diagonal
// averages 1 and a target of standard deviation 1.
var costGrid = []float64{0.1, 0.3, 1, 3, 10, 30, 100}

const (
	maxDoublings = 6 // of σ, either way from where the search starts

	// The search runs on a subsample with at most this many rows in all and in
	// one dual problem, but thins no class below the least.
	searchRows, searchPartRows, searchLeastRows = 20_000, 3_000, 50

	// Ranking the candidates needs less precision than the final fit.
	searchSlack, searchStepsPerRow = 10, 30
)

// tabulator prepares the kernel on the given rows of the caller. Sigma is zero
// unless it is being searched.
type tabulator func(rows []int, sigma float64) (*gram, error)

// trial is the best cost for one σ.
type trial struct{ sigma, cost, loss float64 }

// search sets t.C, if it is unset, by cross-validation. Unless sigma is zero it
// also searches σ from there, doubling or halving while the loss falls, and
// returns the best.
func (t *task) search(ctx context.Context, tabulate tabulator, sigma float64) (float64, error) {
	if t.C != 0 && sigma == 0 {
		return 0, nil
	}
	sub := t.subsample()
	step := t.counter("search", 0)
	sigmas := []float64{0}
	if sigma != 0 {
		sigmas = []float64{sigma, 2 * sigma, sigma / 2}
	}
	best := trial{loss: math.Inf(1)}
	widest, narrowest := slices.Max(sigmas), slices.Min(sigmas)
	for range maxDoublings {
		// Several σ are tried at once only if the parts of one leave threads idle.
		atOnce := (t.Backend.Threads()-1)/len(sub.parts()) + 1
		for wave := range slices.Chunk(sigmas, atOnce) {
			trials, err := sub.try(ctx, tabulate, wave, step)
			if err != nil {
				return 0, err
			}
			for _, trial := range trials {
				if trial.loss < best.loss {
					best = trial
				}
			}
		}
		if sigma != 0 && best.sigma == widest {
			widest *= 2
			sigmas = []float64{widest}
		} else if sigma != 0 && best.sigma == narrowest {
			narrowest /= 2
			sigmas = []float64{narrowest}
		} else {
			break
		}
	}
	t.C = best.cost
	return best.sigma, nil
}

// subsample returns the task on a stratified share of its rows.
func (t *task) subsample() *task {
	share := min(1, searchRows/float64(len(t.order)), searchPartRows/float64(t.largestPart()))
	members := make([][]int, len(t.starts)-1)
	pool := t.keys().Pool(int(share*float64(len(t.order))), seed.Stream(t.Seed, streamSubsample))
	for c := range members {
		run := t.run(c)
		from, _ := slices.BinarySearch(pool, run.lo)
		to, _ := slices.BinarySearch(pool, run.hi)
		rows := dense.Pick(t.order, pool[from:to])
		if len(rows) < searchLeastRows {
			rows = t.order[run.lo:run.hi]
		}
		size := max(searchLeastRows, int(share*float64(run.len())))
		members[c] = dense.Pick(rows, seed.Sample(seed.Stream(t.Seed, streamSubsample, c), len(rows), size))
	}
	sub := *t
	sub.arrange(members)
	return &sub
}

// try cross-validates every cost at each σ.
func (t *task) try(ctx context.Context, tabulate tabulator, sigmas []float64, step func()) ([]trial, error) {
	grams, costs := make([]*gram, len(sigmas)), make([][]float64, len(sigmas))
	var reserved float64
	for i, sigma := range sigmas {
		var err error
		if grams[i], err = tabulate(t.order, sigma); err != nil {
			return nil, err
		}
		costs[i] = t.costs(grams[i])
		reserved += grams[i].bytes
	}
	parts, folds := t.parts(), t.folds(t.keys())
	sheets := make([]*scoreSheet, len(sigmas))
	for i := range sheets {
		sheets[i] = newScoreSheet(len(costs[i]), len(t.order))
	}
	err := t.share(ctx, len(sigmas)*len(parts), reserved, smo.New, func(w *worker, job int) error {
		defer step()
		i, p := job/len(parts), parts[job%len(parts)]
		w.use(grams[i], p)
		return t.crossValidate(ctx, w, p, folds, costs[i], sheets[i])
	})
	if err != nil {
		return nil, err
	}
	trials := make([]trial, len(sigmas))
	for i, sheet := range sheets {
		losses := make([]float64, len(costs[i]))
		for j := range losses {
			losses[j] = t.loss(sheet.worst[j])
		}
		best := floats.MinIdx(losses)
		trials[i] = trial{sigmas[i], costs[i][best], losses[best]}
	}
	return trials, nil
}

// costs returns the values of C to try, in rising order.
func (t *task) costs(k *gram) []float64 {
	if t.C != 0 {
		return []float64{t.C}
	}
	unit := t.scale
	if t.Weights != nil {
		unit /= stat.Mean(dense.Pick(t.Weights, t.order), nil)
	}
	if size := floats.Norm(k.diagonal, 1) / float64(len(k.diagonal)); size > 1e-100 {
		unit /= size
	}
	return floats.ScaleTo(make([]float64, len(costGrid)), unit, costGrid)
}

// crossValidate scores the rows of one part at each cost. All folds share the
// cached kernel rows, and each cost starts from the solution of the one before.
func (t *task) crossValidate(ctx context.Context, w *worker, p part, folds split.Folds, costs []float64,
	sheet *scoreSheet) error {
	dual := t.problem(p)
	dual.Tolerance *= searchSlack
	dual.MaxIterations = min(dual.MaxIterations, searchStepsPerRow*p.len())
	var held []int
	for fold := range folds.Count {
		w.solver.Reset()
		for j, cost := range costs {
			t.setCost(dual, p, cost)
			if held = holdOut(held[:0], dual, p, folds, fold); len(held) == 0 {
				break
			}
			result, err := w.solver.Solve(ctx, dual)
			if err != nil {
				return err
			}
			sheet.Lock()
			for _, i := range held {
				value := w.solver.Fitted()[i] + result.Intercept
				score := value * dual.Y[i]
				if t.classes == nil {
					score = -math.Abs(value - dual.Y[i])
				}
				worst := &sheet.worst[j][p.position(i)]
				*worst = min(*worst, score)
			}
			sheet.Unlock()
		}
	}
	return nil
}

// scoreSheet holds, for each cost and position, the worst held-out score in any
// part: the margin, or minus the size of the error. A row whose worst margin is
// positive wins the vote. Unscored rows hold +∞.
type scoreSheet struct {
	sync.Mutex
	worst [][]float64
}

func newScoreSheet(costs, rows int) *scoreSheet {
	sheet := &scoreSheet{worst: make([][]float64, costs)}
	for j := range sheet.worst {
		sheet.worst[j] = slices.Repeat([]float64{math.Inf(1)}, rows)
	}
	return sheet
}

// loss is the squared error or, for classes, the weighted count of errors with its
// step smoothed, so that on few rows it neither ties nor turns on one of them.
func (t *task) loss(scores []float64) float64 {
	const softness = 0.1 // in units of the margin
	var loss float64
	for position, score := range scores {
		if t.classes != nil {
			loss += t.weight(position) / (1 + math.Exp(score/softness))
		} else if score < 0 {
			loss += t.weight(position) * score * score
		}
	}
	return min(loss, math.MaxFloat64)
}
