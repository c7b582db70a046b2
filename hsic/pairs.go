package hsic

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/kernelnet/kernelnet/internal/engine/permute"
)

// Correction is a way to adjust p-values for the number of tests.
type Correction string

const (
	// Holm, the default, bounds the chance of any false discovery.
	Holm Correction = "holm"
	// BenjaminiHochberg bounds the expected share of false discoveries.
	BenjaminiHochberg Correction = "bh"
)

// Pair is the test of variables I and J, where I < J.
type Pair struct {
	I, J int
	Result
	// Adjusted is the p-value after the correction for the number of pairs.
	Adjusted float64
}

func (p *Pair) of(all []*prepared) []*prepared { return []*prepared{all[p.I], all[p.J]} }

// TestPairs tests every pair of the variables, in the order (0,1), (0,2), ….
//
// B permutations cannot give a corrected p-value below pairs/(B+1). So the
// default is at least 100 for each pair, and [Linear] when that is too slow.
func TestPairs(ctx context.Context, variables []Variable, opts *Options) ([]Pair, error) {
	return TestPairsWithGaps(ctx, variables, nil, opts)
}

// TestPairsWithGaps is [TestPairs] for variables with missing observations. Variable i
// holds only those that it has, and rows[i] lists their rows in rising order. Its kernel
// is chosen from all of them, and each pair is tested on the rows that both have. A pair
// that shares too few gets a p-value of 1, and a note.
func TestPairsWithGaps(ctx context.Context, variables []Variable, rows [][]int, opts *Options) ([]Pair, error) {
	r, all, err := begin(ctx, variables, rows, opts)
	if err != nil {
		return nil, err
	}
	return r.testPairs(ctx, all)
}

// testShared tests a pair on the rows that both variables have.
func (r run) testShared(ctx context.Context, pair []*prepared) (*Result, error) {
	x, y := pair[0].rows, pair[1].rows
	if slices.Equal(x, y) {
		return r.test(ctx, pair)
	}
	var shared [2][]int
	for i, j := 0, 0; i < len(x) && j < len(y); i++ {
		for j < len(y) && y[j] < x[i] {
			j++
		}
		if j < len(y) && y[j] == x[i] {
			shared[0], shared[1] = append(shared[0], i), append(shared[1], j)
		}
	}
	if n := len(shared[0]); n < minRows || n < 6 && r.Null == Gamma {
		res := r.newResult(pair)
		res.Rows, res.Notes = n, append(res.Notes, fmt.Sprintf("the variables share too few rows (%d) to be tested", n))
		return res, nil
	}
	for side, whole := range pair {
		pair[side] = &prepared{name: whole.name, set: whole.set.Pick(shared[side]), order: whole.order}
	}
	return r.testAnew(ctx, pair)
}

func (r *run) testPairs(ctx context.Context, all []*prepared) ([]Pair, error) {
	count := len(all) * (len(all) - 1) / 2
	const pairBytes = 400
	what := fmt.Sprintf("testing %d pairs", count)
	if err := r.budget.Reserve(pairBytes*float64(count), what, "test fewer variables"); err != nil {
		return nil, err
	}
	pairs := make([]Pair, 0, count)
	for i := range all {
		for j := i + 1; j < len(all); j++ {
			pairs = append(pairs, Pair{I: i, J: j})
		}
	}
	if err := r.settlePairs(ctx, all, pairs); err != nil {
		return nil, err
	}

	// Many pairs share out the threads and the memory; a few take turns with all.
	each, threads := *r, 1
	if len(pairs) >= 2*r.Backend.Threads() {
		threads = r.Backend.Threads()
		each.Backend, each.budget = r.Backend.WithThreads(1), r.budget.Share(threads)
	}
	each.Progress = permute.Quiet
	progress := func(_ string, done, total int) { r.Progress("testing pairs", done, total) }
	err := permute.Plan{Count: count}.Run(ctx, threads, 1, progress, func(_, i, _ int) error {
		res, err := each.testShared(ctx, pairs[i].of(all))
		if err == nil {
			pairs[i].Result = *res
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	adjust(pairs, r.Correction)
	return pairs, nil
}

// settlePairs picks one null for all the pairs, and prepares the variables for it.
func (r *run) settlePairs(ctx context.Context, all []*prepared, pairs []Pair) error {
	if err := cmp.Or(r.findOrders(ctx, all), r.expand(ctx, all), r.factoriseFor(ctx, all)); err != nil {
		return err
	}
	permutations := min(max(permute.Default, 100*len(pairs)-1), permute.Limit)
	if r.Null == "" {
		var total float64
		for _, pair := range pairs {
			total += r.pairCost(pair.of(all)) * float64(permutations)
		}
		r.Null = Linear
		if total <= permute.Affordable/3 {
			r.Null = Permutation
		}
	}
	if r.Null == Linear {
		return r.approximate(ctx, all)
	}
	if r.Null == Permutation && r.Permutations == 0 && permutations > permute.Default {
		r.Permutations = permutations
	}
	return nil
}

// pairCost is the rough nanoseconds of one arrangement of a pair.
func (r *run) pairCost(pair []*prepared) float64 {
	if pair[0].constant || pair[1].constant {
		return 0
	}
	return r.cost(pair) + 300
}

func adjust(pairs []Pair, correction Correction) {
	pValues := make([]float64, len(pairs))
	for i := range pairs {
		pValues[i] = pairs[i].PValue
	}
	for i, p := range permute.Adjust(pValues, correction == BenjaminiHochberg) {
		pairs[i].Adjusted = p
	}
}
