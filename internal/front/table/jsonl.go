package table

import (
	"errors"
	"io"
	"math"
	"regexp"
	"slices"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/rawjson"
)

// jsonLines reads one JSON object a line. Each key is a column, and a key that a
// line lacks is a missing cell.
type jsonLines struct {
	lines    *lines
	blocks   blockReader
	position map[string]int  // of each key's column, or −1 if it is left out
	valued   map[string]bool // the keys that have had a value, other than an object
	known    cell.Names      // of the columns, when no more may be added
	label    int             // the column that stays last
	seenOn   []int           // the last line on which each column was given
}

type member struct {
	key   string
	value rawjson.Value
	inner bool // of a nested object
}

// deepest is the last level of nested objects whose members are columns.
const deepest = 8

// membersOf returns the members of an object, in order. Those of a nested one are named like address.city.
func membersOf(line []byte) (members []member, ok bool) {
	object, err := rawjson.Parse(line)
	return appendMembers(nil, object, "", 0), err == nil && object.IsObject()
}

func appendMembers(members []member, object rawjson.Value, prefix string, depth int) []member {
	for key, value := range object.Members() {
		key = prefix + cell.Clean(key)
		if members = append(members, member{key, value, depth > 0}); value.IsObject() && depth < deepest {
			members = appendMembers(members, value, key+".", depth+1)
		}
	}
	return members
}

func (m member) isNested() bool { return m.value.IsObject() || m.value.IsList() }

var startsVector = regexp.MustCompile(`^\[\s*-?\d+\.\d`)

func looksLikeJSONLines(sample [][]byte) bool {
	first := slices.IndexFunc(sample, func(line []byte) bool { return len(trim(line)) > 0 })
	if first < 0 || trim(sample[first])[0] != '{' {
		return false
	}
	_, ok := membersOf(sample[first])
	return ok
}

func openJSONLines(l *lines, sample [][]byte, b *builder) (format, error) {
	f := &jsonLines{lines: l, position: map[string]int{}, valued: map[string]bool{}}
	var names, nested []string
	timesLast, objects := map[string]int{}, 0
	for i, line := range sample {
		members, ok := membersOf(line)
		if !ok && len(trim(line)) > 0 {
			return nil, notAnObject(b.at(l.number + i + 1))
		} else if ok {
			objects++
		}
		last := ""
		for _, m := range members {
			if m.value.IsObject() {
				continue
			}
			j, seen := f.position[m.key]
			if !seen {
				f.position[m.key], names = 0, append(names, m.key)
			}
			if !m.isNested() {
				if !m.inner {
					last = m.key
				}
			} else if err := b.refuseVector(m.key); err != nil && startsVector.Match(m.value) {
				return nil, err
			} else if j >= 0 {
				f.position[m.key], nested = -1, append(nested, m.key)
			}
		}
		timesLast[last]++
	}
	if objects == 0 && !b.opts.EveryRow {
		return nil, noRows(b.name)
	}
	b.noteLists(nested)
	names = slices.DeleteFunc(names, func(name string) bool { return f.position[name] < 0 })
	if objects == 0 || !l.sampledAll { // a column that is needed may yet turn up
		given := slices.Concat(names, nested)
		for _, p := range b.partitions {
			given = append(given, p.name)
		}
		sampled := cell.IndexNames(given)
		for _, name := range marks(b.opts.Uses, nil) {
			if _, ok := sampled.Find(name); !ok {
				names = append(names, name)
			}
		}
	}
	for j, name := range names {
		if f.position[name] = j; timesLast[name] >= timesLast[names[f.label]] {
			f.label = j
		}
	}
	b.decimal, b.typed = '.', true
	f.known, f.seenOn = cell.IndexNames(names), make([]int, len(names))
	if err := b.setColumns(names); err != nil {
		return nil, err
	}
	b.columns[f.label].spelled = b.columns[f.label].spelled || !b.opts.predicts()
	f.blocks = blockReader{lines: l, newCutter: f.newCutter, recall: recallJSON, set: setJSON}
	return f, nil
}

func (b *builder) noteLists(names []string) {
	if names != nil {
		b.note("left out as lists: %s", cell.List(names))
	}
}

// refuseVector stops at lists of measurements, such as embeddings, which are too likely to matter to be left out.
func (b *builder) refuseVector(name string) error {
	if b.opts.Uses != nil || b.opts.ignores(name) {
		return nil
	}
	return check.Inputf("%s, column %s holds lists of numbers; give each element a column, or leave them out with --ignore",
		b.name, check.Column(name))
}

func notAnObject(place fault.Place) error {
	return check.Inputf(`%s is not one JSON object; `+
		`write each row on a line of its own, like {"mass": 1.5, "tree": "oak"}`, place)
}

func (f *jsonLines) readRow(b *builder) error {
	if f.blocks.read(b) {
		return nil
	}
	line, err := f.lines.nextFilled("")
	if errors.Is(err, io.EOF) && b.opts.Uses != nil && b.before+b.rows > 0 {
		for j, on := range f.seenOn {
			if name := b.columns[j].name; on == 0 && cell.HasName(b.opts.Uses, name) {
				return check.Inputf("no line of %s has the key %s, which the model needs; give it, as null if it is unknown",
					b.name, check.Column(name))
			}
		}
	}
	if err != nil {
		return err
	}
	number := f.lines.number
	members, ok := membersOf(line)
	if !ok {
		return notAnObject(b.at(number))
	}
	for _, m := range members {
		if m.value.IsObject() && f.opens(m.key, b) {
			continue // its members follow
		} else if m.value[0] != 'n' && !f.valued[m.key] && b.opts.Uses == nil {
			f.valued[m.key] = true
		}
		j, err := f.columnOf(m, b)
		switch {
		case err != nil:
			return err
		case j < 0 || b.columns[j].unused:
			continue
		case f.seenOn[j] == number:
			return check.Inputf("%s gives %s twice; keep one", b.at(number), check.Column(m.key))
		case m.isNested():
			return check.Inputf("%s, column %s holds a list or an object; give a number, a text or null",
				b.at(number), check.Column(m.key))
		}
		f.seenOn[j] = number
		setJSON(b, &b.columns[j], m.value, number)
	}
	for j, on := range f.seenOn {
		if on != number {
			b.setNumber(&b.columns[j], math.NaN())
		}
	}
	b.endRow(number)
	return nil
}

func setJSON(b *builder, c *column, value []byte, line int) {
	switch value[0] {
	case 'n':
		b.setNumber(c, math.NaN())
	case '"':
		b.setCode(c, rawjson.Value(value).Text())
	default:
		b.setText(c, value, line)
	}
}

// opens reports whether an object under the key stands for its members, and not for a cell.
func (f *jsonLines) opens(key string, b *builder) bool {
	return !f.valued[key] && !cell.HasName(b.opts.Uses, key)
}

// find returns the column of a key or −1, and false if the key is new and may become one.
func (f *jsonLines) find(key string, b *builder) (j int, known bool) {
	if j, known = f.position[key]; !known && b.opts.Uses != nil {
		j, known = f.known.Find(key)
	}
	if !known {
		return -1, b.opts.Uses != nil
	}
	return j, true
}

// columnOf returns the column of a member, which it adds if need be, or −1.
func (f *jsonLines) columnOf(m member, b *builder) (int, error) {
	switch j, known := f.find(m.key, b); {
	case known:
		return j, nil
	case len(f.position) >= maxColumns:
		return 0, tooWide(b.name)
	case m.isNested():
		f.position[m.key] = -1
		b.note("left out %s, as a list, and any later key like it", cell.Quote(m.key))
		return -1, nil
	}
	if err := b.reserve(columnBytes+8*float64(b.capacity-b.rows), "the key "+cell.Quote(m.key)); err != nil {
		return 0, err
	}
	c := b.newColumn(m.key, false)
	c.numbers = slices.Repeat([]float64{math.NaN()}, b.capacity)
	if c.keep {
		c.raw = make([]string, b.rows)
	}
	f.position[m.key], f.seenOn, b.columns = len(b.columns), append(f.seenOn, 0), append(b.columns, c)
	return len(b.columns) - 1, nil
}

// arrange puts last the column that most lines end with, as it is the usual label.
func (f *jsonLines) arrange(columns []dataset.Column) []dataset.Column {
	label := columns[f.label]
	return append(slices.Delete(columns, f.label, f.label+1), label)
}
