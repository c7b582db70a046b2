package folds

import (
	"math/rand/v2"
	"slices"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/split"
)

const (
	// Known groups are the lesser question, so they get fewer fits.
	knownFolds = 3
	// A period in which less than leastNew of the rows are of new groups is predicted a second
	// time, by a fit from which the groups of withheldShare of its rows were kept.
	leastNew, withheldShare = 0.2, 1.0 / 3
)

// A Round is one fit. It is scored on Test, and apart from that on Known, whose groups
// it has seen. Either may be empty, and all three ascend.
type Round struct{ Train, Test, Known []int }

func newPlan(k split.Keys, dealt split.Folds, rng *rand.Rand) *Plan {
	p := &Plan{Split: dealt.Kind}
	for fold := range dealt.Count {
		train, held := dealt.Rows(fold)
		p.Rounds = append(p.Rounds, Round{Train: train, Test: held})
	}
	switch {
	case p.Split == split.Grouped:
		p.NewGroups = true
		shuffled := k.Deal(split.Shuffled, dealt.Count, rng)
		for fold := range min(shuffled.Count, knownFolds) {
			train, held := shuffled.Rows(fold)
			if r := sorted(k, train, held); r.Known != nil {
				p.Rounds = append(p.Rounds, Round{Train: train, Known: r.Known})
			}
		}
	case p.Split == split.Forward && k.Groups != nil:
		var rounds []Round
		for _, period := range p.Rounds {
			rounds = append(rounds, knownAndNew(k, period, rng)...)
		}
		if p.NewGroups = slices.ContainsFunc(rounds, func(r Round) bool { return r.Test != nil }); p.NewGroups {
			p.Rounds = rounds
		}
	}
	return p
}

// sorted tells the held rows of new groups from those of known ones.
func sorted(k split.Keys, train, held []int) Round {
	r := Round{Train: train}
	for i, known := range k.Known(train, held) {
		if known {
			r.Known = append(r.Known, held[i])
		} else {
			r.Test = append(r.Test, held[i])
		}
	}
	return r
}

// knownAndNew returns the fits that score a period on both kinds of group.
func knownAndNew(k split.Keys, period Round, rng *rand.Rand) []Round {
	r := sorted(k, period.Train, period.Test)
	if float64(len(r.Test)) >= leastNew*float64(len(period.Test)) {
		return []Round{r}
	}
	_, withheld := k.Select(period.Test).Hold(split.Grouped, withheldShare, rng)
	others := sorted(k, dense.Pick(period.Test, withheld), period.Train).Test
	if withheld == nil || len(others) < min(leastPeriod, len(period.Train)/2+1) {
		return []Round{r}
	}
	return []Round{{Train: r.Train, Known: r.Known}, {Train: others, Test: sorted(k, others, period.Test).Test}}
}
