package table

import (
	"cmp"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/memory"
)

// maxInterned bounds the distinct texts that a column shares between its cells,
// and the distinct numbers whose spelling a guessed label keeps.
const maxInterned = 20_000

// builder gathers the cells that a format reads into columns.
type builder struct {
	name     string
	opts     *Options
	limit    float64 // bytes
	columns  []column
	lines    []int
	rows     int // finished in this batch
	before   int // rows of earlier batches
	capacity int
	text     float64 // bytes in this batch's texts
	noted    map[string]bool
	err      error // of the first cell that could not be stored

	expected float64 // estimated rows in the source, or zero
	exact    bool    // whether expected is declared by the file

	decimal    byte // the file's decimal mark; zero until it shows
	semicolons bool
}

type column struct {
	numbers []float64
	mark    byte // zero until the column shows one
	slow    bool // every cell needs its text
	spelled bool // numbers keep their spelling, if few
	codes   bool // numbers always keep their spelling
	keep    bool

	name      string
	currency  rune
	texts     []string
	raw       []string
	interned  map[string]string
	hasNumber bool
}

// note passes on a guess, once.
func (b *builder) note(format string, args ...any) {
	if b.opts.Note != nil && !b.noted[format] {
		b.noted[format] = true
		b.opts.Note(b.name + ": " + fmt.Sprintf(format, args...))
	}
}

func (b *builder) at(line int) fault.Place { return fault.Place{File: b.name, Line: line} }

func hasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
}

// setColumns declares the columns, and renames any that repeat a name.
func (b *builder) setColumns(names []string) error {
	if len(names) > maxColumns {
		return tooWide(b.name)
	} else if len(names) == 0 {
		return check.Inputf("%s has no columns of numbers or text; check how it was exported", b.name)
	}
	codes := map[string]bool{}
	for _, name := range b.opts.Categorical {
		codes[strings.ToLower(name)] = true
	}
	label := b.opts.Label
	if like := b.opts.Like; like != nil {
		for _, in := range like.Inputs() {
			if in.Kind != dataset.Number {
				codes[strings.ToLower(in.Name)] = true
			}
		}
		if label == "" {
			_, label = like.Layout()
		}
	}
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
		c := &b.columns[j]
		c.name, c.mark, c.keep = name, b.decimal, hasName(b.opts.Keep, name)
		c.codes = codes[strings.ToLower(name)]
		c.spelled = j == len(names)-1 || strings.EqualFold(name, label)
		c.slow = c.keep || c.codes || c.spelled || len(b.opts.missingNumbers) > 0
	}
	return nil
}

// positionalNames names columns that came without a header.
func (b *builder) positionalNames(width int) ([]string, error) {
	like := b.opts.Like
	if width > maxColumns {
		return nil, tooWide(b.name)
	}
	if like == nil {
		names := make([]string, width)
		for j := range names {
			names[j] = "x" + strconv.Itoa(j+1)
		}
		return names, nil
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
	return nil, check.Inputf("%s has %s and no header, but the model was fitted on %s: %s; add a header, or give the same columns in the same order",
		b.name, cell.Count(width, "column"), cell.Count(len(layout), "column"), cell.List(layout))
}

// featureNames returns the training table's columns other than its label.
func featureNames(like *dataset.Encoder) []string {
	layout, label := like.Layout()
	return slices.DeleteFunc(layout, func(name string) bool { return name == label })
}

func (b *builder) rowBytes() float64 { return 8 * float64(len(b.columns)+1) }

func (b *builder) checkMemory(rows, rowBytes float64) error {
	need := rows*rowBytes + b.text
	if need <= b.limit {
		return nil
	}
	what := fmt.Sprintf("holding %.0f rows of %s", rows, b.name)
	return memory.Check(need, int64(b.limit), what, "use fewer rows or columns, or raise --max-memory")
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
	b.capacity = max(b.rows+1, int(min(want, float64(most), b.limit/b.rowBytes())))
	b.lines = resize(b.lines, b.capacity)
	dropped := 0
	for j := range b.columns {
		c := &b.columns[j]
		// Large arrays start on a page, so a row's cells would all share one cache set.
		stagger := min(8*(j%64), b.capacity/16)
		grown := make([]float64, stagger+b.capacity)[stagger:]
		copy(grown, c.numbers)
		c.numbers = grown
		if c.texts != nil {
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

// setNumber stores a cell of a binary format, where NaN is missing.
func (b *builder) setNumber(c *column, v float64) {
	if c.keep && math.IsNaN(v) {
		c.raw = append(c.raw, "")
	} else if c.keep {
		c.raw = append(c.raw, cell.Format(v))
	}
	if slices.Contains(b.opts.missingNumbers, v) {
		v = math.NaN()
	}
	c.numbers[b.rows], c.hasNumber = v, true
}

// setInteger keeps the digits of an integer that a float64 would round.
func setInteger[T int64 | uint64](b *builder, c *column, n T) {
	if v := float64(n); math.Abs(v) < 1<<53 {
		b.setNumber(c, v)
	} else {
		b.setCode(c, fmt.Append(nil, n))
	}
}

// setCode stores a string of a binary format, whose spelling always matters.
func (b *builder) setCode(c *column, raw []byte) {
	c.codes, c.slow = true, true
	b.setText(c, raw, 0)
}

// setText stores a cell of text, which began on the given line.
func (b *builder) setText(c *column, raw []byte, line int) {
	raw = trim(raw)
	v, ok := parsePlain(raw, c.mark)
	if ok && !c.slow && math.Abs(v) < 1<<53 {
		c.numbers[b.rows], c.hasNumber = v, true
		return
	}
	text, known := c.interned[string(raw)]
	if !known {
		text = b.clean(raw)
	}
	if c.keep {
		c.raw = append(c.raw, text)
		b.text += float64(16 + len(text))
	}
	c.numbers[b.rows] = math.NaN()
	if cell.IsMissing(text) || slices.Contains(b.opts.Missing, text) {
		return
	}
	if !ok {
		v, ok = b.parse(c, text, line)
	}
	if ok && slices.Contains(b.opts.missingNumbers, v) {
		return
	} else if ok {
		c.numbers[b.rows], c.hasNumber = v, true
		if !c.codes && math.Abs(v) < 1<<53 && (!c.spelled || !known && len(c.interned) >= maxInterned) {
			return
		}
	}
	if c.texts == nil {
		c.texts, c.interned = make([]string, b.capacity), map[string]string{}
		b.text += 16 * float64(b.rows)
	}
	if b.text += 16; !known {
		b.text += float64(len(text))
		if len(c.interned) < maxInterned {
			c.interned[string(raw)] = text
		}
	}
	c.texts[b.rows] = text
}

// clean returns a cell as normalised UTF-8.
func (b *builder) clean(raw []byte) string {
	if !utf8.Valid(raw) {
		b.note("the text is not UTF-8, so it was read as Windows-1252 (--encoding names another)")
		raw, _ = charmap.Windows1252.NewDecoder().Bytes(raw) // every byte has a meaning
	}
	return cell.Clean(string(raw))
}

// parse reads a number that is not plain, settling the column's decimal mark if need be.
func (b *builder) parse(c *column, text string, line int) (float64, bool) {
	if c.mark == 0 {
		switch cell.MarksOf(text) {
		case cell.PointOnly:
			c.mark = '.'
		case cell.CommaOnly:
			if c.mark = cmp.Or(b.decimal, ','); c.mark == ',' {
				b.noteDecimalComma()
			}
		case cell.Ambiguous:
			if c.mark = b.decimal; c.mark == 0 && !b.semicolons && strings.Contains(text, ".") {
				c.mark = '.'
			}
			if c.mark == 0 && !c.codes && b.err == nil {
				b.err = check.Inputf("%s, column %s: %s could hold a decimal mark or a thousands separator; "+
					"give --decimal point or --decimal comma", b.at(line), check.Column(c.name), cell.Quote(text))
			}
			if c.mark == 0 {
				return 0, false
			}
		}
	}
	v, currency, ok := cell.Spelled(text, cmp.Or(c.mark, '.'))
	c.currency = cmp.Or(c.currency, currency)
	return v, ok && (currency == 0 || currency == c.currency)
}

func (b *builder) noteDecimalComma() {
	b.note("numbers such as 1,5 were read with a decimal comma (--decimal overrides)")
}

// take returns the finished rows and starts a new batch. It adds the raw text of
// the columns of Options.Keep to kept.
func (b *builder) take(kept map[string][]string) (columns []dataset.Column, lines []int) {
	for j := range b.columns {
		c := &b.columns[j]
		taken := dataset.Column{Name: c.name}
		if c.texts != nil {
			taken.Texts = c.texts[:b.rows]
		}
		if c.hasNumber || c.texts == nil {
			taken.Numbers = c.numbers[:b.rows]
		}
		columns, kept[c.name] = append(columns, taken), c.raw
		c.numbers, c.texts, c.raw, c.interned, c.hasNumber = nil, nil, nil, nil, false
	}
	lines = b.lines[:b.rows]
	b.before += b.rows
	b.expected = max(b.expected, float64(b.before+b.rows))
	b.rows, b.capacity, b.text, b.lines = 0, 0, 0, nil
	return columns, lines
}
