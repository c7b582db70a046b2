package column

import (
	"slices"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/split"
	"github.com/kernelnet/kernelnet/knet/internal/loop"
	"github.com/kernelnet/kernelnet/knet/internal/order"
	"github.com/kernelnet/kernelnet/knet/internal/timeline"
)

const (
	// One late period is a noisy judge, so a forecast is also made from so many earlier origins.
	earlyOrigins = 3
	// An origin trains on at most pastRows, and an early one is judged on at most laterRows.
	// A group's own effect needs more of its rows. The fits look for interactions in pastRounds.
	pastRows, pastRowsOfGroups, laterRows, pastRounds = 6000, 20_000, 2000, 2
	// New groups are judged on the latest lateShare of the rows. Groups that first appear there
	// stand for them if they have leastNewcomers rows, and are otherwise set aside for it.
	lateShare, leastNewcomers = 0.3, 200
)

// origin is rows from which to forecast some later ones. It is final if the judge has
// those, or some of them.
type origin struct {
	loop.Fold
	final bool
}

// origins returns those whose later rows are of the kind that the layer will predict: of new
// groups under a split by groups, and otherwise of known ones. It also reports whether the new
// groups are real newcomers.
func (c *Stage) origins(s *loop.State) (all []origin, newcomers bool) {
	keys := s.Keys
	keys.Times = c.Clock.Times
	most := pastRows
	if c.Clock.Group >= 0 {
		most = pastRowsOfGroups
	}
	add := func(train, later []int, final bool) {
		train = order.Sorted(train, keys.N)
		known, o := keys.Known(train, later), origin{final: final}
		for i, row := range later {
			if keys.Groups == nil || known[i] == (s.Split != split.Grouped) {
				o.Held = append(o.Held, row)
			}
		}
		if o.Train = dense.Thin(train, most); !final {
			o.Held = dense.Thin(o.Held, laterRows)
		}
		if p := timeline.Span(dense.Pick(keys.Times, o.Train)); p.First < p.Last && len(o.Held) > 0 {
			all = append(all, o)
		}
	}
	early, late := keys.Hold(split.Forward, lateShare, nil)
	unknown := slices.DeleteFunc(keys.Known(early, late), func(known bool) bool { return known })
	if newcomers = s.Split == split.Grouped && len(unknown) >= leastNewcomers; newcomers {
		add(early, late, true)
	}
	for _, trial := range s.Trials {
		if s.Split != split.Grouped {
			add(trial.Train, trial.Held, true)
		} else if !newcomers {
			add(order.Without(trial.Train, late), order.Without(trial.Held, early), true)
		}
	}
	if len(all) > 1 {
		return all, newcomers
	}
	periods := keys.Origins(earlyOrigins+1, loop.LaterShare)
	for k := range periods.Count - 1 {
		train, later := periods.Rows(k)
		_, next := periods.Rows(k + 1)
		if s.Split == split.Grouped && !newcomers {
			train = slices.DeleteFunc(train, func(row int) bool { return int(c.folds[row]) == k })
		}
		add(train, append(later, next...), false)
	}
	return all, newcomers
}
