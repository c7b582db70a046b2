package table

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
)

// maxInterned bounds the distinct texts that a column shares between its cells,
// and the distinct numbers whose spelling a guessed label keeps.
const maxInterned = 20_000

// dictionary remembers what the distinct cells of a column were read as. It is a hash table of its
// own since a map spends most of its time on branches that depend on a word's length. A nil one is empty.
type dictionary struct {
	slots    []uint16 // positions in entries, from 1
	entries  []entry
	bytes    float64
	hasTexts bool
	since    int // the first row of the batch in which it was begun
}

// newDictionary returns one with slots to search, even if it never takes in a cell.
func newDictionary(since int) *dictionary {
	return &dictionary{slots: make([]uint16, 128), since: since}
}

// entry is what a cell was read as.
type entry struct {
	key
	text    string
	number  float64
	style   style // of the column at the time; under another the cell may read otherwise
	missing bool
	counted bool // among the column's marks
}

// entryBytes is what an entry takes without its text.
const entryBytes = 64

// key holds the bytes and the length of a short cell, or the hash of a longer one.
type key struct{ a, b, c uint64 }

const keyBytes = 24

var (
	hashSeed = maphash.MakeSeed()
	keySalt  = key{rand.Uint64(), rand.Uint64(), rand.Uint64()}
	// keyMasks[n] keeps the first n bytes of a key.
	keyMasks = func() (masks [keyBytes]key) {
		for n := range masks {
			masks[n] = key{1<<(8*n) - 1, 1<<(8*max(0, n-8)) - 1, 1<<(8*max(0, n-16)) - 1}
		}
		return masks
	}()
)

func keyOf(raw []byte) key {
	n := len(raw)
	if n >= keyBytes {
		return key{a: maphash.Bytes(hashSeed, raw), c: keyBytes << 56}
	}
	if cap(raw) < keyBytes {
		raw = append(make([]byte, 0, keyBytes), raw...)
	}
	return shortKey((*[keyBytes]byte)(raw[:keyBytes]), n)
}

// shortKey returns that of the first n bytes.
func shortKey(words *[keyBytes]byte, n int) key {
	mask := &keyMasks[n]
	return key{
		binary.LittleEndian.Uint64(words[:]) & mask.a,
		binary.LittleEndian.Uint64(words[8:]) & mask.b,
		binary.LittleEndian.Uint64(words[16:])&mask.c | uint64(n)<<56,
	}
}

func (k *key) is(other key) bool { return (k.a^other.a)|(k.b^other.b)|(k.c^other.c) == 0 }

func (k key) hash() int {
	hi, lo := bits.Mul64(k.a^keySalt.a, k.b^keySalt.b)
	hi, lo = bits.Mul64(hi^lo, k.c^keySalt.c)
	return int(hi ^ lo)
}

// find returns the entry of a cell, or nil.
func (d *dictionary) find(raw []byte) *entry {
	if d == nil {
		return nil
	}
	k := keyOf(raw)
	for at := k.hash(); ; at++ {
		slot := d.slots[at&(len(d.slots)-1)]
		if slot == 0 {
			return nil
		}
		if e := &d.entries[slot-1]; e.is(k) && (len(raw) < keyBytes || e.text == string(raw)) {
			return e
		}
	}
}

func (d *dictionary) size() int {
	if d == nil {
		return 0
	}
	return len(d.entries)
}

// add takes in a cell that d lacks, and reports whether it had room.
func (d *dictionary) add(raw []byte, e entry) bool {
	if len(d.entries) >= maxInterned || len(raw) >= keyBytes && e.text != string(raw) {
		return false
	}
	e.key = keyOf(raw)
	d.entries, d.bytes = append(d.entries, e), d.bytes+float64(entryBytes+len(e.text))
	placed := len(d.entries) - 1
	if 4*len(d.entries) > len(d.slots) {
		d.slots, placed = make([]uint16, 2*len(d.slots)), 0
	}
	for ; placed < len(d.entries); placed++ {
		at := d.entries[placed].hash()
		for d.slots[at&(len(d.slots)-1)] != 0 {
			at++
		}
		d.slots[at&(len(d.slots)-1)] = uint16(placed + 1)
	}
	return true
}
