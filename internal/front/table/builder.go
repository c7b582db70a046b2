package table

import (
	"cmp"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strconv"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/memory"
)

// builder gathers the cells that a format reads into columns.
type builder struct {
	name       string
	opts       *Options
	limit      float64 // bytes
	columns    []column
	partitions []partition // further columns, which the path gives
	codes      cell.Names  // the columns whose numbers are codes
	categories []string    // the columns whose type is a category
	label      string
	lines      []int
	rows       int // finished in this batch
	before     int // rows of earlier batches
	capacity   int
	text       float64 // bytes in this batch's texts
	beside     float64 // bytes that the format and the columns take, whatever the rows
	mostBytes  float64 // past which the batch ends
	unused     int     // columns
	streams    bool    // whether there may be several batches
	leastBatch int     // rows that the format would rather read at once
	err        error   // of the first cell that could not be stored

	expected float64 // estimated rows in the source, or zero
	exact    bool    // whether expected is declared by the file

	decimal    byte // the file's decimal mark; zero until it shows
	semicolons bool
	typed      bool // the format stores numbers as such, so the mark applies only to text
	quoted     bool // the cell at hand is a string of such a format

	// What the cells have shown, for the model to keep.
	commaDecimals, commaThousands, pointThousands bool
	notMissing                                    []string
}

type column struct {
	numbers []float64
	texts   []string
	known   *dictionary
	style
	keep      bool
	unused    bool
	single    bool // its numbers were stored as float32
	hasNumber bool

	name  string
	raw   []string
	marks map[string]int // as in dataset.Column
}

// style is all that a column has shown of how its texts are to be read.
type style struct {
	currency   rune
	mark       byte // zero until the column shows one
	spelled    bool // numbers keep their spelling, if few
	codes      bool // numbers always keep their spelling
	commaTexts bool // in a format with types, its numbers written as text have a decimal comma
}

func (b *builder) note(format string, args ...any) {
	b.opts.notef("%s: "+format, append([]any{b.name}, args...)...)
}

func (b *builder) at(line int) fault.Place { return fault.Place{File: b.name, Line: line} }

// setColumns declares the columns, and renames any that repeat a name.
func (b *builder) setColumns(names []string) error {
	if len(names) > maxColumns {
		return tooWide(b.name)
	} else if len(names) == 0 {
		return check.Inputf("%s has no columns of numbers or text; check how it was exported", b.name)
	}
	if err := b.reserve(columnBytes*float64(len(names)), cell.Count(len(names), "column")); err != nil {
		return err
	}
	codeNames, label := slices.Clone(b.opts.Categorical), b.opts.Label
	if like := b.opts.Like; like != nil {
		for _, in := range like.Inputs() {
			if in.Kind != dataset.Number {
				codeNames = append(codeNames, in.Name)
			}
		}
		_, trained := like.Layout()
		label = cmp.Or(label, trained)
	}
	b.codes, b.label, b.unused = cell.IndexNames(codeNames), label, 0
	b.columns = make([]column, len(names))
	taken, copies := map[string]bool{}, map[string]int{}
	for j, given := range names {
		name := given
		for taken[name] {
			copies[given]++
			name = given + "." + strconv.Itoa(copies[given])
		}
		if taken[name] = true; name != given {
			b.note("column name %s repeats, so a later one is called %s", cell.Quote(given), cell.Quote(name))
		}
		b.columns[j] = b.newColumn(name, j == len(names)-1)
	}
	return nil
}

// columnBytes is about what a column takes without its cells, here and in a table.
const columnBytes = 400

func (b *builder) newColumn(name string, last bool) column {
	c := column{name: name, style: style{mark: b.decimal}, keep: cell.HasName(b.opts.Keep, name)}
	_, c.codes = b.codes.Find(name)
	decimal := cmp.Or(b.opts.Decimal, b.opts.Trained.Decimal)
	c.commaTexts = b.typed && (decimal == "comma" || decimal == "either")
	c.spelled = last && !b.opts.predicts() || cell.SameName(name, b.label)
	if c.unused = (b.opts.Uses != nil || b.opts.ignores(name)) && !b.asksFor(name); c.unused {
		b.unused++
	}
	return c
}

// asksFor reports whether an option names the column.
func (b *builder) asksFor(name string) bool {
	_, ok := b.opts.asked.Find(name)
	return name != "" && (ok || b.opts.Like.IsLater(name) || cell.HasName(b.opts.Keep, name) || cell.SameName(b.opts.Label, name))
}

// positionalNames names columns that came without a header.
func (b *builder) positionalNames(width int) ([]string, error) {
	like := b.opts.Like
	if width > maxColumns {
		return nil, tooWide(b.name)
	}
	if like == nil {
		return cell.Numbered("x", width), nil
	}
	layout, _ := like.Layout()
	var inputs []string
	for _, in := range like.Inputs() {
		inputs = append(inputs, in.Name)
	}
	for _, names := range [][]string{layout, featureNames(like), inputs} {
		if len(names) == width {
			return names, nil
		}
	}
	return nil, check.Inputf("%s has %s and no header, but the model was fitted on %s: %s; "+
		"add a header, or give the same columns in the same order",
		b.name, cell.Count(width, "column"), cell.Count(len(layout), "column"), cell.List(layout))
}

// featureNames returns the training table's columns other than its label.
func featureNames(like *dataset.Encoder) []string {
	layout, label := like.Layout()
	return slices.DeleteFunc(layout, func(name string) bool { return name == label })
}

func (b *builder) rowBytes() float64 { return 8 * float64(len(b.columns)-max(0, b.unused-1)+1) }

const memoryRemedy = "use fewer rows or columns, or raise --max-memory"

func (b *builder) checkMemory(rows, rowBytes float64) error {
	need := rows*rowBytes + b.text + b.beside
	if need <= b.limit {
		return nil
	}
	return memory.Check(need, int64(b.limit), fmt.Sprintf("holding %.0f rows of %s", rows, b.name), memoryRemedy)
}

// isFull reports whether the batch has as many bytes as it should.
func (b *builder) isFull() bool { return b.text+float64(b.rows)*b.rowBytes() > b.mostBytes }

// hasRoom reports whether another row is within both the batch and the memory limit.
func (b *builder) hasRoom() bool {
	return !b.isFull() && float64(b.rows+1)*b.rowBytes()+b.text+b.beside <= b.limit
}

// reserve counts bytes that reading takes beside the cells.
func (b *builder) reserve(bytes float64, what string) error {
	b.beside += bytes
	need := b.beside + b.text + float64(b.rows)*b.rowBytes()
	return memory.Check(need, int64(b.limit), "reading "+what+" of "+b.name, memoryRemedy)
}

// makeRoom readies the columns for one more row, in a batch of at most so many.
func (b *builder) makeRoom(most int) error {
	rows := float64(b.rows + 1)
	if b.rows == 0 {
		// An estimate from the file's size is believed only if it is far too much.
		if all := min(b.expected, float64(most)); b.exact || all*b.rowBytes() > 2*b.limit {
			rows = all
		}
	}
	if err := b.checkMemory(rows, b.rowBytes()); err != nil || b.rows < b.capacity {
		return err
	}
	// Room that is never written to costs address space, not memory.
	want := max(1.15*b.expected-float64(b.before), 1.5*float64(b.capacity), 16)
	b.capacity = max(b.rows+1, int(min(want, float64(most), (b.limit-b.beside)/b.rowBytes())))
	b.lines = resize(b.lines, b.capacity)
	dropped, discard := 0, make([]float64, min(b.unused, 1)*b.capacity)
	for j := range b.columns {
		c := &b.columns[j]
		if c.unused {
			c.numbers = discard
			continue
		}
		// Large arrays start on a page, so a row's cells would all share one cache set.
		if stagger := min(8*(j%64), b.capacity/16); len(c.numbers) < b.capacity {
			grown := make([]float64, stagger+b.capacity)[stagger:]
			copy(grown, c.numbers)
			c.numbers = grown
		}
		if c.texts != nil || c.known != nil && c.known.hasTexts {
			c.texts = resize(c.texts, b.capacity)
		}
		// Left to itself, the collector would let the outgrown columns double the peak.
		if dropped += 8 * b.rows; dropped > 32<<20 {
			runtime.GC()
			dropped = 0
		}
	}
	return nil
}

func resize[T any](old []T, n int) []T {
	grown := make([]T, n)
	copy(grown, old)
	return grown
}

// endRow finishes a row that began on the given line. In a format without lines,
// zero stands for the number of the row.
func (b *builder) endRow(line int) {
	if line == 0 {
		line = b.before + b.rows + 1
	}
	b.lines[b.rows] = line
	b.rows++
}

// take returns the finished rows and starts a new batch. It adds the raw text of
// the columns of Options.Keep to kept.
func (b *builder) take(kept map[string][]string) (columns []dataset.Column, lines []int) {
	b.restoreSingles()
	cleared := false
	for j := range b.columns {
		c := &b.columns[j]
		if c.unused && !cleared { // they share their cells
			for i := range b.rows {
				c.numbers[i] = math.NaN()
			}
			cleared = true
		}
		taken := dataset.Column{Name: c.name, Marks: c.marks}
		if c.texts != nil && slices.ContainsFunc(c.texts[:b.rows], func(text string) bool { return text != "" }) {
			taken.Texts = c.texts[:b.rows]
		}
		if c.hasNumber || taken.Texts == nil {
			taken.Numbers = c.numbers[:b.rows]
		}
		if taken.Numbers != nil || !b.streams { // or else the next batch has them
			c.numbers = nil
		}
		columns, kept[c.name] = append(columns, taken), c.raw
		c.texts, c.raw, c.hasNumber, c.marks = nil, nil, false, nil
	}
	lines = b.lines[:b.rows]
	b.before += b.rows
	b.expected = max(b.expected, float64(b.before+b.rows))
	b.rows, b.capacity, b.text, b.lines = 0, 0, b.trimDictionaries(), nil
	return columns, lines
}

// trimDictionaries keeps for the next batch those that are small, and returns their bytes. One that may fill
// up is begun again: at once if that would lose spellings, and otherwise now and then, as sorted codes move on.
func (b *builder) trimDictionaries() (bytes float64) {
	const lifetime = 16 * batchMaxRows
	for j := range b.columns {
		c := &b.columns[j]
		if c.known.size() > maxInterned-batchMaxRows && (!c.codes || b.before-c.known.since > lifetime) ||
			c.known != nil && bytes+c.known.bytes > min(b.batchBytes()/4, 8<<20) {
			c.known = nil
		} else if c.known != nil {
			bytes += c.known.bytes
		}
	}
	return bytes
}

// reading returns how the cells so far were read.
func (b *builder) reading() dataset.Reading {
	o := b.opts
	r := dataset.Reading{
		Missing: o.Missing, NotMissing: marks(o.NotMissing, b.notMissing), Decimal: o.Decimal, DateOrder: o.DateOrder,
		Delimiter: o.Delimiter, Encoding: o.Encoding, Categories: b.categories,
	}
	switch {
	case r.Decimal != "" || b.commaDecimals == b.commaThousands:
	case b.commaThousands:
		r.Decimal = "point"
	case b.pointThousands:
		r.Decimal = "comma"
	default:
		r.Decimal = "either"
	}
	return r
}
