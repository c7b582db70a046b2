package table

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
)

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

// setSingle is like setNumber for a float32, which equals a mark such as -999.9
// only once the mark is rounded too.
func (b *builder) setSingle(c *column, v float32) {
	b.setNumber(c, float64(v))
	if c.single = true; !c.keep && b.opts.missingNumbers == nil {
		return
	}
	if slices.ContainsFunc(b.opts.missingNumbers, func(mark float64) bool { return float32(mark) == v }) {
		c.numbers[b.rows] = math.NaN()
	}
	if c.keep && !math.IsNaN(float64(v)) {
		c.raw[len(c.raw)-1] = cell.Format(cell.AsWritten(float32(v)))
	}
}

// restoreSingles applies [restoreDecimals] to the batch's columns of float32.
func (b *builder) restoreSingles() {
	var singles [][]float64
	for _, c := range b.columns {
		if c.single && !c.unused && !b.opts.Trained.AsStored {
			singles = append(singles, c.numbers[:b.rows])
		}
	}
	_ = parallel.For(context.Background(), runtime.GOMAXPROCS(0), len(singles), func(_, j int) { restoreDecimals(singles[j]) })
}

// restoreDecimals undoes the rounding to float32 of a column of numbers that were
// written in decimal, so that its 0.1 is the 0.1 of other files. It tells such a
// column by its short numbers or its few values, and leaves any other as stored.
func restoreDecimals(values []float64) {
	const few = 64
	long := map[float64]float64{}
	restored := func(v float64) float64 {
		if v == math.Trunc(v) || math.IsNaN(v) {
			return v
		}
		unit := math.Pow10(5 - int(math.Floor(math.Log10(math.Abs(v)))))
		for _, unit := range [...]float64{unit, 10 * unit} {
			if short := math.Round(v*unit) / unit; float32(short) == float32(v) && unit <= 1e22 {
				return short
			}
		}
		if _, ok := long[v]; !ok {
			long[v] = cell.AsWritten(float32(v))
		}
		return long[v]
	}
	for _, v := range values {
		if restored(v); len(long) > min(few, len(values)/4) {
			return
		}
	}
	for i, v := range values {
		values[i] = restored(v)
	}
}

// setInteger keeps the digits of an integer that a float64 would round.
func setInteger[T int64 | uint64](b *builder, c *column, n T) {
	if v := float64(n); math.Abs(v) < 1<<53 {
		b.setNumber(c, v)
	} else {
		b.setCode(c, fmt.Append(nil, n))
	}
}

// setCode stores a string of a format with types. Its spelling always matters, and
// NA is a word, since the format has its own way to say missing.
func (b *builder) setCode(c *column, raw []byte) {
	if c.unused {
		return
	}
	c.codes = true
	if text := trim(raw); len(text) > 0 && len(text) <= len("<NA>") && cell.IsMissing(string(text)) &&
		!slices.Contains(b.notMissing, string(text)) {
		b.notMissing = append(b.notMissing, string(text))
	}
	b.quoted = true
	b.setText(c, raw, 0)
	b.quoted = false
}

// textBytes is what a cell of text takes beside its letters.
const textBytes = 16

// undecided is what [builder.recall] returns for a cell that it leaves alone.
const undecided = -1

// recall stores a trimmed cell in a row if that takes no decision: it is empty, a plain number, one that has
// been read before, or a plain word among too many to remember. It returns the bytes of the text that it
// stored. It changes nothing else, so several goroutines may fill rows at once.
func (b *builder) recall(c *column, row int, raw []byte) (bytes int) {
	if c.keep {
		return undecided
	} else if len(raw) == 0 {
		c.numbers[row] = math.NaN()
		return 0
	}
	var e *entry
	if c.codes || c.spelled {
		if e = c.known.find(raw); e == nil && c.known.size() < maxInterned {
			return undecided
		}
	}
	if e == nil {
		v, ok := parsePlain(raw, c.mark)
		if ok && !c.codes && math.Abs(v) < 1<<53 && (c.spelled || !isPadded(raw)) && (b.opts.missingNumbers == nil || !b.opts.marksMissing(raw, v)) {
			c.numbers[row] = v
			return 0
		} else if !ok && c.codes {
			return b.storeWord(c, row, string(raw))
		}
		e = c.known.find(raw)
	}
	if e == nil || e.style != c.style || e.counted {
		return undecided
	} else if c.numbers[row] = e.number; e.missing {
		return 0
	}
	c.texts[row] = e.text
	return textBytes
}

func (b *builder) storeWord(c *column, row int, text string) (bytes int) {
	if c.texts == nil || !cell.IsWord(text) || b.isMissing(text) || !utf8.ValidString(text) || cell.Clean(text) != text {
		return undecided
	}
	c.numbers[row], c.texts[row] = math.NaN(), text
	return textBytes + len(text) + 8
}

func (o *Options) marksMissing(raw []byte, v float64) bool {
	return slices.Contains(o.missingNumbers, v) || slices.ContainsFunc(o.Missing, func(mark string) bool { return mark == string(raw) })
}

// setText stores a cell of text, which began on the given line.
func (b *builder) setText(c *column, raw []byte, line int) {
	if c.unused {
		return
	}
	raw = trim(raw)
	if bytes := b.recall(c, b.rows, raw); bytes != undecided {
		b.text += float64(bytes)
	} else {
		b.setNew(c, raw, line)
	}
	c.hasNumber = c.hasNumber || !math.IsNaN(c.numbers[b.rows])
}

// setNew stores a cell that [builder.recall] could not, and remembers it unless it is a mere number.
func (b *builder) setNew(c *column, raw []byte, line int) {
	known := c.known.find(raw)
	e := b.readCell(c, raw, known, line)
	if c.numbers[b.rows] = e.number; c.keep {
		c.raw = append(c.raw, e.text)
		b.text += float64(textBytes + len(e.text))
	}
	switch {
	case e.counted:
		if c.marks == nil {
			c.marks = map[string]int{}
		}
		c.marks[e.text]++
	case e.missing:
	case !c.codes && math.Abs(e.number) < 1<<53 && (!c.spelled || known == nil && c.known.size() >= maxInterned):
		return
	default:
		if c.texts == nil {
			c.texts = make([]string, b.capacity)
			b.text += textBytes * float64(b.rows)
		}
		c.texts[b.rows] = e.text
		if b.text += textBytes; known == nil {
			b.text += float64(len(e.text) + 8)
		}
	}
	if c.known == nil {
		c.known = newDictionary(b.before)
	}
	if c.known.hasTexts = c.known.hasTexts || !e.missing; known != nil {
		e.key = known.key
		*known = e
	} else if c.known.add(raw, e) && !e.missing {
		b.text += float64(entryBytes + len(raw))
	}
}

// readCell works out what a cell stands for, unless it is known under the column's present style.
func (b *builder) readCell(c *column, raw []byte, known *entry, line int) entry {
	if known != nil && known.style == c.style {
		return *known
	}
	v, ok := parsePlain(raw, c.mark)
	c.spelled = c.spelled || ok && isPadded(raw)
	e := entry{text: b.clean(raw), number: math.NaN(), style: c.style}
	if cell.IsMissing(e.text) && !slices.Contains(b.opts.NotMissing, e.text) && !slices.Contains(b.notMissing, e.text) ||
		slices.Contains(b.opts.Missing, e.text) {
		e.missing, e.counted = true, cell.MayBeClass(e.text)
		return e
	}
	if b.quoted && c.commaTexts && strings.Contains(e.text, ".") && cell.MarksOf(e.text) == cell.Ambiguous {
		v, _, ok = cell.Spelled(e.text, ',') // unless that mark is sure, 1.234 stays a text, which no number takes
		ok = ok && cmp.Or(b.opts.Decimal, b.opts.Trained.Decimal) == "comma"
	} else if !ok {
		v, ok = b.parse(c, e.text, line)
	}
	if e.missing = ok && slices.Contains(b.opts.missingNumbers, v); ok && !e.missing {
		e.number = v
	}
	return e
}

// clean returns a cell as normalised UTF-8.
func (b *builder) clean(raw []byte) string {
	if !utf8.Valid(raw) { // only in a binary format, as lines are decoded whole
		if raw, _ = b.opts.charset.NewDecoder().Bytes(raw); !b.opts.isText(raw) && b.err == nil {
			b.err = b.opts.notText(check.Notef("%s has a cell or a name that", b.name))
		}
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
				b.noteDecimalComma(c)
			}
		case cell.Ambiguous:
			if c.mark = b.markFor(text); c.mark == 0 && !c.codes && b.err == nil {
				b.err = check.Inputf("%s, column %s: %s could hold a decimal mark or a thousands separator; "+
					"give --decimal point or --decimal comma", b.at(line), check.Column(c.name), cell.Quote(text))
			}
			if c.mark == 0 {
				return 0, false
			}
		}
	}
	mark := cmp.Or(c.mark, '.')
	if c.commaTexts && strings.Contains(text, ",") {
		mark = ','
	}
	v, currency, ok := cell.Spelled(text, mark)
	if ok && !c.codes {
		b.commaThousands = b.commaThousands || mark == '.' && strings.Contains(text, ",")
		b.pointThousands = b.pointThousands || mark == ',' && strings.Contains(text, ".")
		b.commaDecimals = b.commaDecimals || mark == ','
	}
	c.currency = cmp.Or(c.currency, currency)
	return v, ok && (currency == 0 || currency == c.currency)
}

var decimalMarks = map[string]byte{"point": '.', "comma": ','}

// markFor returns the decimal mark of a cell such as 1,234, or zero if nothing settles it.
func (b *builder) markFor(text string) byte {
	trained := b.opts.Trained.Decimal
	switch mark := cmp.Or(b.decimal, decimalMarks[trained]); {
	case mark != 0:
		return mark
	case trained == "either" && strings.Contains(text, ","):
		return ','
	case trained != "either" && !b.semicolons && cell.PresumesPoint(text):
		return '.'
	}
	return 0
}

func (b *builder) noteDecimalComma(c *column) {
	if c.unused {
		return
	}
	b.commaDecimals = b.commaDecimals || !c.codes
	b.note("numbers such as 1,5 were read with a decimal comma (--decimal overrides)")
}
