package kernelnet

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/engine/split"
	"github.com/kernelnet/kernelnet/internal/front/keys"
)

const (
	// heldShare of a sample judges the passes. By time it is less, as the sample's fit has to do without the latest rows.
	heldShare, latestShare = 0.2, 0.1
	// A class with fewer than leastToHold rows in the sample has none held.
	leastToHold = 10
)

// holding is the rule by which rows of a large table are held out of its passes. It is made
// from a sample, and takes in every other row that would give a held one away: those that
// are as late, of the same group, or copies.
type holding struct {
	kind   split.Kind
	drawn  map[int]bool // single rows, by their numbers in the whole table
	spared map[int]bool // classes, which must be learned

	clock *dataset.Encoder // of the time alone, which settles how its dates are written
	from  float64

	twins twins
}

// twins is the rows that are equal to some held ones in certain columns.
type twins struct {
	columns []string
	hashes  map[uint64]bool
}

func newTwins(t *dataset.Table, held []int, columns ...string) twins {
	w := twins{columns, map[uint64]bool{}}
	for _, h := range keys.Hashes(t.Rows(held), columns...) {
		w.hashes[h] = true
	}
	return w
}

func (w twins) mark(held []bool, t *dataset.Table) {
	if len(w.hashes) > 0 {
		for row, h := range keys.Hashes(t, w.columns...) {
			held[row] = held[row] || w.hashes[h]
		}
	}
}

// newHolding takes the rows of a sample, their numbers in the whole table, and the columns that are inputs.
func newHolding(s training, numbers []int, inputs []string, from uint64) (h *holding, err error) {
	k, rng := s.keys.Keys, seed.Stream(from, len(numbers))
	k.Classes = s.target.Labels
	// The method judges a time or group that it reads by itself, within the sample. The passes
	// then serve the rows that are like the table's own.
	if slices.Contains(inputs, s.keys.Time) {
		k.Times = nil
	}
	if slices.Contains(inputs, s.keys.Group) {
		k.Groups = nil
	}
	h = &holding{kind: k.Honest(), drawn: map[int]bool{}}
	if h.kind == split.Forward {
		_, latest := k.Hold(split.Forward, latestShare, rng)
		time := []string{s.keys.Time}
		if h.clock, err = dataset.NewEncoder(s.Table, &dataset.EncoderOptions{Use: time, Numeric: time, NoScale: true}); err != nil {
			return nil, err
		}
		times, err := h.clock.Encode(s.Table.Rows(latest), nil)
		if err != nil {
			return nil, err
		}
		h.from = mat.Min(times.ColView(0))
		return h, nil
	}
	k.Copies = keys.Copies(s.Table, inputs, s.target)
	_, held := k.Hold(h.kind, heldShare, rng)
	for _, row := range held {
		h.drawn[numbers[row]] = true
	}
	if h.kind == split.Grouped {
		h.twins = newTwins(s.Table, slices.DeleteFunc(held, func(row int) bool { return k.Groups[row] < 0 }), s.keys.Group)
	} else if k.Copies != nil {
		h.twins = newTwins(s.Table, notCommon(held, keys.Hashes(s.Table, inputs...), k.Copies), inputs...)
	}
	return h, nil
}

// notCommon leaves out the rows that equal others by chance, and so are not their copies.
func notCommon(rows []int, hashes []uint64, copies []int) []int {
	first, common := map[uint64]int{}, map[uint64]bool{}
	for row, h := range hashes {
		if earlier, seen := first[h]; !seen {
			first[h] = row
		} else if copies[row] != copies[earlier] {
			common[h] = true
		}
	}
	return slices.DeleteFunc(rows, func(row int) bool { return common[hashes[row]] })
}

// mark returns which rows are held, given their numbers in the whole table and their classes, if any.
func (h *holding) mark(t *dataset.Table, numbers, labels []int) ([]bool, error) {
	held := make([]bool, t.Len())
	for row, number := range numbers {
		held[row] = h.drawn[number]
	}
	if h.clock != nil {
		times, err := h.clock.Encode(t, nil)
		if err != nil {
			return nil, err
		}
		for row := range held {
			held[row] = times.At(row, 0) >= h.from
		}
	}
	h.twins.mark(held, t)
	for row, class := range labels {
		held[row] = held[row] && !h.spared[class]
	}
	return held, nil
}

// divide returns the rows of the sample that train, and those that are held. It spares
// each class that is rare there, or that would be held nearly whole.
func (h *holding) divide(s training, numbers []int) (train, held []int, err error) {
	marks, err := h.mark(s.Table, numbers, nil)
	if err != nil {
		return nil, nil, err
	}
	sizes, trained := make([]int, len(s.target.Classes)), make([]int, len(s.target.Classes))
	for row, class := range s.target.Labels {
		if sizes[class]++; !marks[row] {
			trained[class]++
		}
	}
	h.spared = map[int]bool{}
	for class, size := range sizes {
		h.spared[class] = size < leastToHold || trained[class] < leastToHold/2
	}
	for row, isHeld := range marks {
		if isHeld && (s.target.Labels == nil || !h.spared[s.target.Labels[row]]) {
			held = append(held, row)
		} else {
			train = append(train, row)
		}
	}
	return train, held, nil
}
