package dataset

import (
	"math"
	"strings"

	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
)

// minScale keeps the reciprocal of a standard deviation finite.
const minScale = 1e-300

// number encodes v as (v − shift)/scale, and a missing cell as fill. A scale of
// zero marks a constant column, which always becomes fill.
type number struct{ shift, scale, fill float64 }

func (n number) describe() (Input, []output) {
	return Input{Kind: Number}, []output{{"", n.shift, n.scale}}
}

func (n number) save(*savedInput) []float64 { return []float64{n.shift, n.scale, n.fill} }

func (n number) put(dst []float64, v value) outcome {
	dst[0] = n.fill
	x, ok := v.number, true
	if math.IsNaN(x) {
		if cell.IsMissingNumber(v.text) {
			return missing
		}
		if x, ok = cell.Number(v.text); !ok && v.unread {
			x, ok = readSpelled(v.text)
		}
	}
	if n.scale != 0 {
		dst[0] = (x - n.shift) / n.scale
	}
	if !ok {
		return notNumber
	} else if math.Abs(x) > check.MaxMagnitude || math.Abs(dst[0]) > check.MaxMagnitude {
		return tooLarge
	}
	return known
}

// readSpelled reads a number such as 15% or $1,234.50, as the program reads it in a
// file. A lone record cannot settle whether a comma is the decimal mark, so a cell
// in which it may be is refused.
func readSpelled(text string) (float64, bool) {
	if _, _, byComma := cell.Spelled(text, ','); byComma && strings.Contains(text, ",") {
		return 0, false
	}
	v, _, ok := cell.Spelled(text, '.')
	return v, ok
}

type numberSums struct {
	moments
	missing     int
	standardise bool
}

func (s *numberSums) add(block *Table, c Column) error {
	for i := range block.n {
		switch v := c.Number(i); {
		case math.Abs(v) > check.MaxMagnitude:
			return unusable(block.Locate(i), c.Name, cell.Format(v))
		case !math.IsNaN(v):
		case cell.IsMissingNumber(c.Text(i)):
			s.missing++
		default:
			return strayWord(block.Locate(i), c.Name, c.Text(i), strayRemedy)
		}
	}
	s.join(momentsOf(c.Numbers))
	return nil
}

func (s *numberSums) merge(other sums) {
	o := other.(*numberSums)
	s.missing += o.missing
	s.join(o.moments)
}

func (s *numberSums) finish(name string, found *findings) (encoding, error) {
	found.noteMissing(name, s.missing)
	n := number{scale: 1, fill: s.mean}
	if s.standardise {
		n = number{shift: s.mean, scale: s.sd}
	}
	// Standardising would blow differences in the last bit up to unit variance.
	if s.reach < minScale || s.standardise && s.reach <= 0x1p-51*math.Abs(s.mean) {
		found.note(foundConstant, name)
		n.scale = 0
	}
	return n, nil
}
