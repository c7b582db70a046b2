package table

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// strip is the cells of up to 64 lines, which are stored a column at a time. A set of its rows is a bit mask.
type strip struct {
	cells       [][]byte // row by row
	width, rows int
	first       int       // the builder's row for its first
	stored      [64]int32 // the bytes of the texts stored in each row
}

// stripRows keeps the cells of a strip in the cache.
func stripRows(width int) int { return max(1, min(64, 2048/width), min(8, 1<<16/width)) }

// fill stores what [builder.recall] would of column j, and returns the rows that are left undecided.
// The commonest cases have loops of their own, which make no calls.
func (s *strip) fill(b *builder, j int, recall recallFunc) (left uint64) {
	c, left := &b.columns[j], uint64(1)<<s.rows-1
	switch {
	case c.unused:
		return 0
	case c.keep:
		return left
	case !c.codes && !c.spelled && b.opts.missingNumbers == nil:
		left = s.fillNumbers(c, j)
	case c.codes && c.known != nil && c.known.hasTexts && !b.typed:
		left = s.fillWords(c, j)
	}
	for rest := left; rest != 0; rest &= rest - 1 {
		i := bits.TrailingZeros64(rest)
		if bytes := recall(b, c, s.first+i, trim(s.cells[i*s.width+j])); bytes != undecided {
			s.stored[i] += int32(bytes)
			left &^= 1 << i
		}
	}
	return left
}

func (s *strip) fillNumbers(c *column, j int) (left uint64) {
	cells, width, numbers := s.cells[j:], s.width, c.numbers[s.first:][:s.rows]
	for i := range numbers {
		raw := cells[i*width]
		if isPadded(raw) {
			left |= 1 << i
			continue
		}
		if uint(len(raw)-1) < 8 && cap(raw) >= 8 {
			if word := (binary.LittleEndian.Uint64(raw[:8]) ^ '0'*everyByte) << (uint(64-8*len(raw)) & 63); nonDigits(word) == 0 {
				numbers[i] = float64(eightDigits(word))
				continue
			}
		}
		if v, ok := parsePlain(raw, c.mark); ok && math.Abs(v) < 1<<53 {
			numbers[i] = v
		} else {
			left |= 1 << i
		}
	}
	return left
}

// fillWords looks for each short cell in the first slot that it may have. One that needs more trimming is not found.
func (s *strip) fillWords(c *column, j int) (left uint64) {
	cells, width, slots, entries := s.cells[j:], s.width, c.known.slots, c.known.entries
	numbers, texts := c.numbers[s.first:][:s.rows], c.texts[s.first:][:s.rows]
	for i := range numbers {
		raw := cells[i*width]
		if len(raw) > 0 && raw[0] == ' ' { // as after ", "
			raw = raw[1:]
		}
		if len(raw) < keyBytes && cap(raw) >= keyBytes {
			k := shortKey((*[keyBytes]byte)(raw[:keyBytes]), len(raw))
			if slot := slots[k.hash()&(len(slots)-1)]; slot != 0 {
				if e := &entries[slot-1]; e.is(k) && e.style == c.style && !e.missing {
					numbers[i], texts[i] = e.number, e.text
					s.stored[i&63] += textBytes
					continue
				}
			}
		}
		left |= 1 << i
	}
	return left
}
