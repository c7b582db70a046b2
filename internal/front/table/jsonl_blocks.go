package table

import (
	"math"
	"slices"

	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/rawjson"
)

// jsonCutter cuts the lines that have only keys which [jsonLines.readRow] has already dealt with.
type jsonCutter struct {
	*jsonLines
	b      *builder
	keys   []jsonKey // of the line before, which the next most likely repeats
	next   int
	since  int      // the line at which they were noted
	values [][]byte // of each column
}

// jsonKey is what is known of a key where it stands in a line.
type jsonKey struct {
	raw, name string
	depth     int
	column    int  // or −1 if it is not read
	scalar    bool // whether it may hold a number or a text
	null      bool
	object    bool
}

func (f *jsonLines) newCutter(b *builder) cutter { return (&jsonCutter{jsonLines: f, b: b}).cut }

var jsonNull = []byte("null")

func (f *jsonCutter) cut(cells [][]byte, line []byte) ([][]byte, bool) {
	if f.since != f.lines.number { // other lines may have changed what the keys are
		f.keys, f.since = f.keys[:0], f.lines.number
	}
	width := len(f.b.columns)
	cells = slices.Grow(cells, width)[:len(cells)+width]
	f.next, f.values = 0, cells[len(cells)-width:]
	clear(f.values)
	ok := f.gather(line, "", 0)
	for j, value := range f.values {
		if value == nil {
			f.values[j] = jsonNull
		}
	}
	return cells, ok
}

// recallJSON is to [setJSON] as [builder.recall] is to [builder.setText].
func recallJSON(b *builder, c *column, row int, value []byte) (bytes int) {
	switch {
	case value[0] == 'n' && c.hasNumber:
		c.numbers[row] = math.NaN()
		return 0
	case value[0] == '"' && c.codes:
		return b.recall(c, row, trim(rawjson.Value(value).Text()))
	case value[0] == 'n' || value[0] == '"':
		return undecided
	}
	return b.recall(c, row, value)
}

// gather sorts the members of an object into their columns.
func (f *jsonCutter) gather(object []byte, prefix string, depth int) bool {
	return rawjson.Walk(object, func(raw, value rawjson.Value) bool {
		if f.next == len(f.keys) || f.keys[f.next].raw != string(raw) || f.keys[f.next].depth != depth {
			f.keys = append(f.keys[:f.next], f.keyOf(raw, prefix, depth))
		}
		key := &f.keys[f.next]
		switch f.next++; {
		case value.IsObject():
			return key.object && f.gather(value, key.name+".", depth+1)
		case !key.scalar && (!key.null || value[0] != 'n'):
			return false
		case key.column < 0:
			return true
		case value.IsList() || f.values[key.column] != nil:
			return false
		}
		f.values[key.column] = value
		return true
	})
}

func (f *jsonCutter) keyOf(raw rawjson.Value, prefix string, depth int) jsonKey {
	name, uses := prefix+cell.Clean(raw.Unquote()), f.b.opts.Uses
	j, known := f.find(name, f.b)
	if j >= 0 && f.b.columns[j].unused {
		j = -1
	}
	known = known && (j < 0 || f.seenOn[j] > 0)
	return jsonKey{
		raw: string(raw), name: name, depth: depth, column: j,
		null: known, scalar: known && (f.valued[name] || uses != nil), object: depth < deepest && f.opens(name, f.b),
	}
}
