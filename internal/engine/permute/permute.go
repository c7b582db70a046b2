// Package permute is the engine of every permutation test.
//
// A test evaluates its statistic on numbered arrangements of the rows.
// Arrangement 0 is the data as observed. The others are either all that exist
// or random ones, each a function of the seed and its number alone, so that a
// p-value never depends on the thread count.
package permute

import (
	"context"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"sync"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/seed"
)

const (
	// Default is the number of random arrangements when none is requested.
	Default = 999
	// enumerable is how many arrangements are enumerated when none is requested.
	enumerable = 10_000
	// Limit keeps the statistics of all arrangements within 80 MB.
	Limit = 10_000_000
	// Affordable is the estimated work, in nanoseconds of one core, up to which
	// permutation is a test's default. No choice depends on the thread count.
	Affordable = 15e9
)

// ChooseNull checks a test's null and its number of permutations, where zero means
// automatic. A number implies the first of the known nulls, which is permutation.
func ChooseNull[Null ~string](null Null, permutations int, known ...Null) (Null, error) {
	switch {
	case permutations < 0 || permutations > Limit:
		return "", check.Optionf("the number of permutations is %d; give 1 to %d, or leave it unset", permutations, Limit)
	case null != "" && !slices.Contains(known, null):
		return "", check.Optionf("there is no null %q; use one of %v", null, known)
	case permutations == 0:
		return null, nil
	case null != "" && null != known[0]:
		return "", check.Optionf("the %s null uses no permutations; "+
			"leave their number unset, or use the permutation null", null)
	}
	return known[0], nil
}

// Plan is the list of arrangements of one test.
type Plan struct {
	// Count is the number of arrangements, the observed one included.
	Count int
	// Exhaustive tells whether they are all the arrangements that exist.
	Exhaustive bool

	rows, chosen int // a subset has fewer chosen than rows
	block        int // rows that stay together, if more than one
	seed         uint64
}

// Orders plans to reorder the rows of each of some variables independently.
func Orders(rows, variables, requested int, seed uint64) Plan {
	total := math.Pow(math.Gamma(float64(rows+1)), float64(variables))
	return Plan{rows: rows, chosen: rows, seed: seed}.sized(total, requested)
}

// Subsets plans to choose some of the rows, at most half. The first rows are the
// observed choice.
func Subsets(rows, chosen, requested int, seed uint64) Plan {
	total := combin.GeneralizedBinomial(float64(rows), float64(chosen))
	return Plan{rows: rows, chosen: chosen, seed: seed}.sized(total, requested)
}

func (p Plan) sized(total float64, requested int) Plan {
	few := requested + 1
	if requested == 0 {
		requested, few = Default, enumerable
	}
	p.Count = requested + 1
	if total = math.Round(total); total <= float64(few) {
		p.Count, p.Exhaustive = int(total), true
	}
	return p
}

// InBlocks returns the plan for a time series: it cuts the rows, as a ring and from a
// random start, into blocks of the given length, and shuffles the blocks.
func (p Plan) InBlocks(length int) Plan {
	if length > 1 {
		p.block, p.Exhaustive = length, false
	}
	return p
}

// Permutations is the number to report: all the arrangements of an exhaustive
// plan, and otherwise the random ones.
func (p Plan) Permutations() int {
	if p.Exhaustive {
		return p.Count
	}
	return p.Count - 1
}

// Fill writes the given arrangement of a variable to order, which has an element
// for each row. For a plan of subsets, the chosen rows are the first elements
// and the rest mean nothing.
func (p Plan) Fill(order []int32, arrangement, variable int) {
	for i := range order {
		order[i] = int32(i)
	}
	switch {
	case arrangement == 0:
	case p.block > 1:
		shuffleBlocks(order, p.block, seed.Stream(p.seed, arrangement, variable))
	case !p.Exhaustive:
		shuffle(order, p.chosen, seed.Derive(p.seed, arrangement, variable))
	case p.chosen < p.rows:
		for i, row := range combin.IndexToCombination(nil, arrangement, p.rows, p.chosen) {
			order[i] = int32(row)
		}
	default:
		// The number is read in a mixed radix, one digit for each swap.
		for range variable {
			for i := range order {
				arrangement /= len(order) - i
			}
		}
		for i := range order {
			j := i + arrangement%(len(order)-i)
			arrangement /= len(order) - i
			order[i], order[j] = order[j], order[i]
		}
	}
}

// shuffle takes the given number of Fisher-Yates steps. Scaling 64 random bits
// without rejection favours a position by at most 2⁻³³.
func shuffle(order []int32, steps int, state uint64) {
	source := rand.NewPCG(state, seed.Derive(state))
	for i := range steps {
		offset, _ := bits.Mul64(source.Uint64(), uint64(len(order)-i))
		j := i + int(offset)
		order[i], order[j] = order[j], order[i]
	}
}

func shuffleBlocks(order []int32, length int, rng *rand.Rand) {
	n, at := len(order), 0
	count, start := n/length, rng.IntN(n)
	for _, b := range rng.Perm(count) {
		for row := start + b*n/count; row < start+(b+1)*n/count; row++ {
			order[at] = int32(row)
			if row >= n {
				order[at] -= int32(n)
			}
			at++
		}
	}
}

// Quiet is the progress function that does nothing.
func Quiet(string, int, int) {}

// Run calls task for batches of arrangements lo to hi-1, on at most the given
// number of threads. Progress may be nil.
func (p Plan) Run(ctx context.Context, threads, batch int, progress func(stage string, done, total int),
	task func(worker, lo, hi int) error,
) error {
	var mu sync.Mutex
	done := 0
	return parallel.Try(ctx, threads, (p.Count+batch-1)/batch, func(worker, i int) error {
		lo, hi := i*batch, min(p.Count, (i+1)*batch)
		if err := task(worker, lo, hi); err != nil || progress == nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		done += hi - lo
		progress("permuting", done, p.Count)
		return nil
	})
}
