package table

import (
	"math"

	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/rawjson"
)

// jsonPlacer places the lines that have only keys which [jsonLines.readRow] has already dealt with.
type jsonPlacer struct {
	*jsonLines
	b      *builder
	keys   []jsonKey // of the line before, which the next most likely repeats
	next   int
	values []rawjson.Value // of each column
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

func (f *jsonLines) newPlacer(b *builder) placer { return (&jsonPlacer{jsonLines: f, b: b}).place }

var jsonNull = rawjson.Value("null")

func (f *jsonPlacer) place(p *piece, line []byte) bool {
	if p.row == p.first { // other lines may have been read since
		f.keys, f.values = f.keys[:0], make([]rawjson.Value, len(f.b.columns))
	}
	if f.next = 0; !f.gather(line, "", 0) {
		return false
	}
	for j, value := range f.values {
		if f.values[j] = nil; value == nil {
			value = jsonNull
		}
		if c := &f.b.columns[j]; !c.unused && !f.recall(p, c, value) {
			p.postpone(j, value)
		}
	}
	return true
}

// recall is to [setJSON] as [builder.recall] is to [builder.setText].
func (f *jsonPlacer) recall(p *piece, c *column, value rawjson.Value) bool {
	switch value[0] {
	case 'n':
		c.numbers[p.row] = math.NaN()
		return c.hasNumber && !c.keep
	case '"':
		return c.codes && p.count(f.b.recall(c, p.row, trim(value.Text())))
	}
	return p.count(f.b.recall(c, p.row, value))
}

// gather sorts the members of an object into their columns.
func (f *jsonPlacer) gather(object []byte, prefix string, depth int) bool {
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

func (f *jsonPlacer) keyOf(raw rawjson.Value, prefix string, depth int) jsonKey {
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
