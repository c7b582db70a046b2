package dataset

import (
	"math"
	"math/bits"
	"unsafe"
)

// identity tells a cell by its number and by where its text lies. The readers of files and frames
// give equal cells one string, so its address serves as a dictionary's code, and no letter is compared.
// It holds for as long as the table is in use.
type identity struct {
	text, number uint64
	length       int
}

func (c *Column) identity(i int) (id identity) {
	if c.Texts != nil {
		id.text, id.length = uint64(uintptr(unsafe.Pointer(unsafe.StringData(c.Texts[i])))), len(c.Texts[i])
	}
	if c.Numbers != nil {
		id.number = math.Float64bits(c.Numbers[i])
	}
	return id
}

// memo is a hash table of how the first distinct cells of a column were encoded.
type memo struct {
	slots   []uint16 // positions in encoded, from 1
	encoded []encodedCell
	values  []float64
}

// encodedCell has zeros, but for the memo's values[from:to], which begin at its column first.
type encodedCell struct {
	identity
	first, from, to int32
	result          outcome
}

func newMemo(rows int) *memo {
	const mostSlots = 1 << 13
	return &memo{slots: make([]uint16, min(mostSlots, 2<<bits.Len(uint(rows))))}
}

// find returns the encoding of a cell, or else nil and the slot for it.
func (m *memo) find(id identity) (found *encodedCell, slot int) {
	const golden = 0x9e3779b97f4a7c15
	for slot = int((id.text ^ id.number) * golden >> 51); ; slot++ {
		slot &= len(m.slots) - 1
		if m.slots[slot] == 0 {
			return nil, slot
		} else if found = &m.encoded[m.slots[slot]-1]; found.identity == id {
			return found, slot
		}
	}
}

func (m *memo) add(slot int, id identity, values []float64, result outcome) {
	const mostValues = 1 << 15
	if 2*len(m.encoded) >= len(m.slots) || len(m.values) > mostValues {
		return
	}
	first, end := 0, len(values)
	for first < end && math.Float64bits(values[first]) == 0 {
		first++
	}
	for end > first && math.Float64bits(values[end-1]) == 0 {
		end--
	}
	from := len(m.values)
	m.values = append(m.values, values[first:end]...)
	m.encoded = append(m.encoded, encodedCell{id, int32(first), int32(from), int32(len(m.values)), result})
	m.slots[slot] = uint16(len(m.encoded))
}
