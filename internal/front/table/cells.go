package table

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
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
	if c.single = true; !c.slow {
		return
	}
	if slices.ContainsFunc(b.opts.missingNumbers, func(mark float64) bool { return float32(mark) == v }) {
		c.numbers[b.rows] = math.NaN()
	}
	if c.keep && !math.IsNaN(float64(v)) {
		c.raw[len(c.raw)-1] = cell.Format(shortest(float64(v)))
	}
}

// shortest returns the float64 of the fewest digits that is v as a float32.
func shortest(v float64) float64 {
	v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', -1, 32), 64)
	return v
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
			long[v] = shortest(v)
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
	c.codes, c.slow = true, true
	if text := trim(raw); len(text) > 0 && len(text) <= len("<NA>") && cell.IsMissing(string(text)) &&
		!slices.Contains(b.notMissing, string(text)) {
		b.notMissing = append(b.notMissing, string(text))
	}
	b.setText(c, raw, 0)
}

// setText stores a cell of text, which began on the given line.
func (b *builder) setText(c *column, raw []byte, line int) {
	if c.unused {
		return
	}
	raw = trim(raw)
	v, ok := parsePlain(raw, c.mark)
	if ok && isPadded(raw) {
		c.spelled, c.slow = true, true
	}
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
	if cell.IsMissing(text) && !slices.Contains(b.opts.NotMissing, text) && !slices.Contains(b.notMissing, text) ||
		slices.Contains(b.opts.Missing, text) {
		if cell.MayBeClass(text) {
			if c.marks == nil {
				c.marks = map[string]int{}
			}
			c.marks[text]++
		}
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
		b.text += float64(len(text) + 8)
		if len(c.interned) < maxInterned {
			c.interned[string(raw)] = text
			b.text += float64(64 + len(raw))
		}
	}
	c.texts[b.rows] = text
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
	case !b.semicolons && cell.PresumesPoint(text):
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
