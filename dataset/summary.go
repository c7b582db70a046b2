package dataset

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// summary describes a column's numbers well enough to tell the wild ones from the
// rest, in a form that merges exactly: a bin for each sign and power of two.
type summary struct {
	moments
	bins map[uint16]bin // by the top 12 bits of a float64
}

// bin describes some numbers, which lie from lo to hi.
type bin struct {
	moments
	lo, hi float64
}

func (b *bin) join(o bin) {
	if b.count == 0 {
		b.lo, b.hi = o.lo, o.hi
	}
	b.lo, b.hi = min(b.lo, o.lo), max(b.hi, o.hi)
	b.moments.join(o.moments)
}

// add takes in the values that are not NaN.
func (s *summary) add(values []float64) {
	// Within a bin, offsets from its first value are summed in units of that value.
	type tally struct{ origin, perUnit, count, sum, squares, lo, hi float64 }
	var slots [1 << 12]uint16
	tallies := make([]tally, 1, 32)
	for _, v := range values {
		if math.IsNaN(v) {
			continue
		}
		slot := &slots[math.Float64bits(v)>>52]
		if *slot == 0 {
			*slot = uint16(len(tallies))
			tallies = append(tallies, tally{origin: v, perUnit: 1 / max(math.Abs(v), minScale), lo: v, hi: v})
		}
		t := &tallies[*slot]
		d := (v - t.origin) * t.perUnit
		t.count, t.sum, t.squares = t.count+1, t.sum+d, t.squares+d*d
		if v < t.lo {
			t.lo = v
		} else if v > t.hi {
			t.hi = v
		}
	}
	block := summary{momentsOf(values), map[uint16]bin{}}
	for _, t := range tallies[1:] {
		mean := t.sum / t.count
		sd := math.Sqrt(max(0, t.squares/t.count-mean*mean)) / t.perUnit
		m := moments{t.count, t.origin + mean/t.perUnit, sd, t.hi - t.lo}
		block.bins[uint16(math.Float64bits(t.origin)>>52)] = bin{m, t.lo, t.hi}
	}
	s.merge(block)
}

func (s *summary) merge(o summary) {
	s.join(o.moments)
	if s.bins == nil {
		s.bins = map[uint16]bin{}
	}
	for key, other := range o.bins {
		b := s.bins[key]
		b.join(other)
		s.bins[key] = b
	}
}

// split returns all the numbers, of which there must be one, and those that are
// not wild. Wild ones are few, or a few placeholders over and over; a gap of many
// times the range of the rest sets them apart; and they at least double the deviation.
func (s *summary) split() (all, tame bin) {
	bins := slices.SortedFunc(maps.Values(s.bins), func(a, b bin) int {
		return cmp.Or(cmp.Compare(a.lo, b.lo), cmp.Compare(a.count, b.count))
	})
	all = bin{s.moments, bins[0].lo, bins[len(bins)-1].hi}
	first := 0
	for below := bins[0].count; 2*below < s.count; below += bins[first].count {
		first++
	}
	// The range says little of a column that is mostly one value, or has but two.
	tame, last := bins[first], first
	sparse := tame.lo == tame.hi && tame.count > 0.9*s.count
	for varied := tame.lo < tame.hi; last-first+1 < len(bins); {
		below, above := math.Inf(1), math.Inf(1)
		if first > 0 {
			below = tame.lo - bins[first-1].hi
		}
		if last+1 < len(bins) {
			above = bins[last+1].lo - tame.hi
		}
		wide := 10.0
		if sparse || !varied && last-first < 2 {
			wide = 300
		}
		if 2*tame.count > s.count && tame.lo < tame.hi && min(below, above) > wide*(tame.hi-tame.lo) {
			break
		}
		next := last + 1
		if below < above {
			next = first - 1
		}
		first, last, varied = min(first, next), max(last, next), varied || bins[next].lo < bins[next].hi
		tame.join(bins[next])
	}
	wild := slices.Delete(bins, first, last+1)
	placeholders := len(wild) <= 3 && !slices.ContainsFunc(wild, func(b bin) bool { return b.lo < b.hi })
	if tame.count < 8 || s.sd < 2*tame.sd || len(wild) == 0 || !placeholders && tame.count < 0.9*s.count {
		return all, all
	}
	return all, tame
}
