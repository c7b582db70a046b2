package dataset

import (
	"math"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
)

// minScale keeps the reciprocal of a standard deviation finite.
const minScale = 1e-300

// scaling takes v to (v − shift)/scale, and a missing cell to fill. A scale of zero
// marks a constant, which always becomes fill.
type scaling struct{ shift, scale, fill float64 }

// scalingOf centres and scales by the tame numbers among all, or only fills by them.
func scalingOf(all, tame bin, standardise bool) scaling {
	s := scaling{scale: 1, fill: tame.mean}
	if standardise {
		s = scaling{shift: tame.mean, scale: tame.sd}
		if tame != all { // the wild ones must stay usable
			s.scale = max(s.scale, 2*(all.hi-all.lo)/check.MaxMagnitude)
		}
	}
	// Standardising would blow differences in the last bit up to unit variance.
	if tame.reach < minScale || standardise && tame.reach <= 0x1p-51*math.Abs(tame.mean) {
		s.scale = 0
	}
	return s
}

func (s scaling) apply(v float64) float64 {
	if s.scale == 0 {
		return s.fill
	}
	return (v - s.shift) / s.scale
}

// number encodes a cell as one scaled number.
type number struct {
	scaling
	blanks bool    // a second column tells the missing cells
	lo, hi float64 // the training range; equal if it is not known
}

func (n *number) describe() (Input, []output) {
	outputs := []output{{"", n.shift, n.scale}}
	if n.blanks {
		outputs = append(outputs, missingOutput)
	}
	return Input{Kind: Number}, outputs
}

func (n *number) save(s *savedInput) []float64 {
	if s.Blanks, s.Ranged = n.blanks, n.lo < n.hi; s.Ranged {
		return []float64{n.shift, n.scale, n.fill, n.lo, n.hi}
	}
	return []float64{n.shift, n.scale, n.fill}
}

func (n *number) put(dst []float64, v value) outcome {
	x := v.number
	if math.IsNaN(x) {
		if cell.IsMissingNumber(v.text) {
			dst[0] = n.fill
			return markMissing(dst, n.blanks)
		}
		var ok bool
		if x, ok = v.spelledNumber(); !ok {
			return notNumber
		}
	}
	if dst[0] = n.apply(x); n.blanks {
		dst[1] = 0
	}
	switch low, high := n.usual(); {
	case math.Abs(x) > check.MaxMagnitude || math.Abs(dst[0]) > check.MaxMagnitude:
		return tooLarge
	case x < low || x > high:
		return farOut
	}
	return known
}

// usual returns the range outside which a number is far from those of training.
func (n *number) usual() (low, high float64) {
	if margin := (n.hi - n.lo) / 2; margin > 0 {
		return n.lo - margin, n.hi + margin
	}
	return math.Inf(-1), math.Inf(1)
}

// markMissing sets the last column of dst, if it is one that tells missing cells.
func markMissing(dst []float64, blanks bool) outcome {
	if !blanks {
		return missing
	}
	dst[len(dst)-1] = 1
	return blank
}

type numberSums struct {
	summary
	missing                  int
	least, most              placed
	standardise, everyColumn bool
	truths                   bool // true and false count as 1 and 0
}

// withTruths returns c with the numbers 1 and 0 for true and false, as a prediction reads them.
func (c Column) withTruths() Column {
	if c.Texts == nil {
		return c
	}
	numbers := make([]float64, len(c.Texts))
	for i, text := range c.Texts {
		if truth, ok := truthOf(text); ok {
			numbers[i] = truth
		} else {
			numbers[i] = c.Number(i)
		}
	}
	c.Numbers = numbers
	return c
}

// placed is a number and where it stands.
type placed struct {
	number float64
	place  fault.Place
}

func (s *numberSums) add(t *Table, c Column) error {
	least, most := -1, -1
	if s.truths {
		c = c.withTruths()
	}
	for i := range t.n {
		switch v := c.Number(i); {
		case math.Abs(v) > check.MaxMagnitude:
			return unusable(t.Locate(i), c.Name, cell.Format(v))
		case math.IsNaN(v) && cell.IsMissingNumber(c.Text(i)):
			s.missing++
		case math.IsNaN(v):
			return strayWord(t.Locate(i), c.Name, c.Text(i), strayRemedy)
		case least < 0:
			least, most = i, i
		case v < c.Numbers[least]:
			least = i
		case v > c.Numbers[most]:
			most = i
		}
	}
	if least >= 0 {
		s.summary.add(c.Numbers)
		s.least = placed{c.Numbers[least], t.Locate(least)}
		s.most = placed{c.Numbers[most], t.Locate(most)}
	}
	return nil
}

func (s *numberSums) finish(name string, found *findings) (encoding, error) {
	all, tame := s.split()
	if tame != all {
		if found.note(foundWild, name); len(found.names[foundWild]) <= wildNotes {
			found.cautions.Add(s.wildNote(name, tame))
		}
	}
	if !s.everyColumn {
		tame = all
	}
	n := &number{scaling: scalingOf(all, tame, s.standardise), blanks: s.everyColumn && s.missing > 0}
	if n.scale == 0 && found.keepConstant {
		if n.scale = 1; s.standardise {
			n.scale = max(1e-6*math.Abs(n.shift), 1e-9) // above the rounding of single precision
		}
	}
	const enough = 8 // numbers, for their range to say what is usual
	if blanksCount := s.missing > 0 && (s.everyColumn || found.ownMissing); n.scale == 0 && !blanksCount {
		found.note(foundConstant, name)
	} else if n.scale != 0 && s.count >= enough {
		n.lo, n.hi = all.lo, all.hi
	}
	found.noteMissing(name, s.missing, n.blanks)
	return n, nil
}

func (s *numberSums) wildNote(name string, tame bin) fault.Message {
	worst, others := s.most, ""
	if tame.lo-s.least.number > s.most.number-tame.hi {
		worst = s.least
	}
	if more := int(s.count-tame.count) - 1; more > 0 {
		others = " (and " + cell.Count(more, "more cell") + ")"
	}
	return check.Notef("%s, column %s: %s%s lies far from the rest, which run from %.4g to %.4g; "+
		"correct it or, if it stands for no value, name it in %s",
		worst.place, check.Column(name), cell.Format(worst.number), others, tame.lo, tame.hi, optionMissing)
}
