package table

import (
	"cmp"
	"io"
	"math"

	"github.com/parquet-go/parquet-go"
	meta "github.com/parquet-go/parquet-go/format"
)

// columnPages reads a column of one row group, a page at a time.
type columnPages struct {
	pages  parquet.Pages
	page   parquet.Page
	left   int     // rows of the page
	levels []byte  // of those rows, if any is null
	codes  []int32 // of their values in the dictionary, if the page has one
	stored int     // values of the page that have been read
	values parquet.ValueReader
	// lastRow has, for each code, a row of the table that holds it, counted from 1.
	lastRow []int
}

func (p *columnPages) close() {
	if p.pages != nil {
		parquet.Release(p.page)
		p.pages.Close()
	}
	*p = columnPages{}
}

func (p *columnPages) turn() (err error) {
	parquet.Release(p.page)
	if p.page, err = p.pages.ReadPage(); err != nil {
		return cmp.Or(unlessEOF(err), io.ErrUnexpectedEOF)
	}
	p.left, p.levels, p.codes, p.stored, p.values = int(p.page.NumValues()), nil, nil, 0, nil
	if p.page.NumNulls() > 0 {
		p.levels = p.page.DefinitionLevels()
	}
	if p.page.Dictionary() != nil {
		data := p.page.Data()
		p.codes = data.Int32()
	}
	return nil
}

// read stores up to n values from b.rows on, and moves that past them.
func (from *parquetColumn) read(b *builder, c *column, n int) error {
	for from.left == 0 {
		if err := from.turn(); err != nil {
			return err
		}
	}
	n = min(n, from.left)
	switch {
	case from.holdsNumbers() && !c.keep && b.opts.missingNumbers == nil:
		from.readNumbers(b, c, n)
	case from.page.Dictionary() != nil:
		from.readCodes(b, c, n)
	default:
		if err := from.readValues(b, c, n); err != nil {
			return err
		}
	}
	if from.left -= n; from.levels != nil {
		from.levels = from.levels[n:]
	}
	return nil
}

// holdsNumbers reports whether the values are numbers that mean what they say.
func (from *parquetColumn) holdsNumbers() bool {
	integer, isInteger := from.logical.(*meta.IntType)
	plain := from.logical == nil || isInteger && integer.IsSigned
	return plain && from.perSecond == 0 && from.period == nil &&
		(from.kind == parquet.Int32 || from.kind == parquet.Int64 || from.kind == parquet.Float || from.kind == parquet.Double)
}

func (from *parquetColumn) readNumbers(b *builder, c *column, n int) {
	data := from.page.Data()
	if dictionary := from.page.Dictionary(); dictionary != nil {
		data = dictionary.Page().Data()
	}
	switch from.kind {
	case parquet.Int32:
		copyNumbers(from, b, c, n, data.Int32())
	case parquet.Int64:
		copyNumbers(from, b, c, n, data.Int64())
	case parquet.Float:
		copyNumbers(from, b, c, n, data.Float())
		c.single = true
	default:
		copyNumbers(from, b, c, n, data.Double())
	}
}

func copyNumbers[T int32 | int64 | float32 | float64](from *parquetColumn, b *builder, c *column, n int, values []T) {
	first, numbers, levels, codes, stored := b.rows, c.numbers[b.rows:][:n], from.levels, from.codes, from.stored
	for i := range numbers {
		if levels != nil && levels[i] != from.defined {
			numbers[i] = math.NaN()
			continue
		}
		at := stored
		if stored++; codes != nil {
			at = int(codes[at])
		}
		if numbers[i] = float64(values[at]); from.kind == parquet.Int64 && math.Abs(numbers[i]) >= 1<<53 {
			b.rows = first + i
			setInteger(b, c, int64(values[at]))
		}
	}
	b.rows, from.stored, c.hasNumber = first+n, stored, true
}

// readCodes works out a value of the dictionary once in a batch, and then copies it from that row.
func (from *parquetColumn) readCodes(b *builder, c *column, n int) {
	dictionary := from.page.Dictionary()
	if from.lastRow == nil {
		from.lastRow = make([]int, dictionary.Len())
	}
	first, texts := b.rows, 0
	for i := range n {
		row := first + i
		if from.levels != nil && from.levels[i] != from.defined {
			b.rows = row
			b.setNumber(c, math.NaN())
			continue
		}
		code := from.codes[from.stored]
		from.stored++
		like := from.lastRow[code] - 1 - b.before
		if like < 0 {
			b.rows = row
			from.set(b, c, dictionary.Index(code))
			// Kept texts are listed, and marks counted, cell by cell.
			if !c.keep && (c.marks == nil || c.texts != nil && c.texts[row] != "") {
				from.lastRow[code] = b.before + row + 1
			}
		} else if c.numbers[row] = c.numbers[like]; c.texts != nil && c.texts[like] != "" {
			c.texts[row] = c.texts[like]
			texts++
		}
	}
	b.rows, b.text = first+n, b.text+textBytes*float64(texts)
}

func (from *parquetColumn) readValues(b *builder, c *column, n int) error {
	if from.values == nil {
		from.values = from.page.Values()
	}
	buffer := make([]parquet.Value, min(n, 128))
	for end := b.rows + n; b.rows < end; {
		got, err := from.values.ReadValues(buffer[:min(len(buffer), end-b.rows)])
		if got == 0 || unlessEOF(err) != nil {
			return cmp.Or(unlessEOF(err), io.ErrUnexpectedEOF)
		}
		for _, v := range buffer[:got] {
			from.set(b, c, v)
			b.rows++
		}
	}
	return nil
}
