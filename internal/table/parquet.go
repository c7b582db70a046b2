package table

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/memory"
)

// parquetFile reads the flat columns of a Parquet file, a row group at a time.
type parquetFile struct {
	groups  []parquet.RowGroup
	columns []parquetColumn
	left    int64 // rows in the open group
}

type parquetColumn struct {
	index   int
	set     valueSetter
	values  parquet.ColumnChunkValueReader
	buffer  [128]parquet.Value
	pending []parquet.Value
}

type valueSetter func(b *builder, c *column, v parquet.Value) error

func openParquet(in *input, b *builder) (format, error) {
	data, err := in.randomAccess(b.opts.MaxMemory)
	if err != nil {
		return nil, err
	}
	if err := checkParquetFooter(data, b.name); err != nil {
		return nil, err
	}
	file, err := parquet.OpenFile(data, data.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, damaged(b.name, "parquet", err)
	}
	var unpacked float64
	for _, group := range file.Metadata().RowGroups {
		unpacked += float64(group.TotalByteSize)
	}
	if unpacked > maxDecompressed {
		return nil, check.Inputf("%s unpacks to over the limit of %s; split it", b.name, memory.Format(maxDecompressed))
	}
	f := &parquetFile{groups: file.RowGroups()}
	var names, nested []string
	for _, c := range file.Root().Columns() {
		switch {
		case !c.Leaf() || c.Repeated():
			nested = append(nested, c.Name())
		case strings.HasPrefix(c.Name(), "__index_level_") && !b.asksFor(c.Name()):
			b.note("left out %s, as a row index", c.Name())
		default:
			names = append(names, b.clean([]byte(c.Name())))
			f.columns = append(f.columns, parquetColumn{index: c.Index(), set: setterFor(c.Type())})
		}
	}
	if nested != nil {
		b.note("left out as lists or nested records: %s", cell.List(nested))
	}
	in.closers = append(in.closers, f.closeGroup)
	b.expected, b.exact = float64(file.NumRows()), true
	return f, b.setColumns(names)
}

// checkParquetFooter bounds the length that the library would allocate unchecked.
func checkParquetFooter(data *io.SectionReader, name string) error {
	var tail [8]byte
	if _, err := data.ReadAt(tail[:], data.Size()-8); err != nil || string(tail[4:]) != "PAR1" || int64(binary.LittleEndian.Uint32(tail[:])) > data.Size() {
		return damaged(name, "parquet", "its footer is missing")
	}
	return nil
}

func (f *parquetFile) closeGroup() {
	for j := range f.columns {
		if c := &f.columns[j]; c.values != nil {
			c.values.Close()
			c.values, c.pending = nil, nil
		}
	}
}

func (f *parquetFile) readRow(b *builder) error {
	for f.left <= 0 {
		if f.closeGroup(); len(f.groups) == 0 {
			return io.EOF
		}
		chunks := f.groups[0].ColumnChunks()
		for j := range f.columns {
			f.columns[j].values = parquet.NewColumnChunkValueReader(chunks[f.columns[j].index])
		}
		f.left, f.groups = f.groups[0].NumRows(), f.groups[1:]
	}
	for j := range f.columns {
		v, err := f.columns[j].next()
		if err != nil {
			return damaged(b.name, "parquet", err)
		}
		if v.IsNull() {
			b.setNumber(&b.columns[j], math.NaN())
		} else if err := f.columns[j].set(b, &b.columns[j], v); err != nil {
			return err
		}
	}
	f.left--
	b.endRow(0)
	return nil
}

func (c *parquetColumn) next() (v parquet.Value, err error) {
	if len(c.pending) == 0 {
		n, err := c.values.ReadValues(c.buffer[:])
		if n == 0 || err != nil && !errors.Is(err, io.EOF) {
			return v, cmp.Or(err, io.ErrUnexpectedEOF)
		}
		c.pending = c.buffer[:n]
	}
	v, c.pending = c.pending[0], c.pending[1:]
	return v, nil
}

// setterFor returns the function that stores values of a Parquet type.
func setterFor(t parquet.Type) valueSetter {
	number := func(of func(parquet.Value) float64) valueSetter {
		return func(b *builder, c *column, v parquet.Value) error {
			b.setNumber(c, of(v))
			return nil
		}
	}
	text := func(of func(parquet.Value) string) valueSetter {
		return func(b *builder, c *column, v parquet.Value) error { return b.setCode(c, []byte(of(v))) }
	}
	var logical meta.LogicalTypeValue
	if t.LogicalType() != nil {
		logical = t.LogicalType().Value
	}
	switch logical := logical.(type) {
	case *meta.DecimalType:
		return func(b *builder, c *column, v parquet.Value) error {
			if logical.Scale == 0 {
				return b.setText(c, []byte(unscaled(v).String()), 0)
			}
			value, _ := cell.Number(unscaled(v).String() + "e" + strconv.Itoa(-int(logical.Scale)))
			b.setNumber(c, value)
			return nil
		}
	case *meta.DateType:
		return text(func(v parquet.Value) string { return time.Unix(86400*integer(v), 0).UTC().Format(time.DateOnly) })
	case *meta.TimestampType:
		return text(func(v parquet.Value) string { return instant(integer(v), logical.Unit).Format(timestampLayout) })
	case *meta.TimeType:
		return text(func(v parquet.Value) string { return instant(integer(v), logical.Unit).Format("15:04:05.999999999") })
	case *meta.UUIDType:
		return text(func(v parquet.Value) string { return uuid.UUID(v.ByteArray()).String() })
	case *meta.Float16Type:
		return number(func(v parquet.Value) float64 { return float16(binary.LittleEndian.Uint16(v.ByteArray())) })
	case *meta.IntType:
		if !logical.IsSigned && t.Kind() == parquet.Int32 {
			return number(func(v parquet.Value) float64 { return float64(v.Uint32()) })
		} else if !logical.IsSigned {
			return func(b *builder, c *column, v parquet.Value) error { return setInteger(b, c, v.Uint64()) }
		}
	}
	switch t.Kind() {
	case parquet.Boolean:
		return text(func(v parquet.Value) string { return strconv.FormatBool(v.Boolean()) })
	case parquet.Int32, parquet.Int64:
		return func(b *builder, c *column, v parquet.Value) error { return setInteger(b, c, integer(v)) }
	case parquet.Int96: // Spark's timestamp: nanoseconds of the day, then the Julian day
		return text(func(v parquet.Value) string {
			const unixEpoch = 2440588
			words := v.Int96()
			return time.Unix((int64(words[2])-unixEpoch)*86400, int64(words[1])<<32|int64(words[0])).UTC().Format(timestampLayout)
		})
	case parquet.Float:
		return number(func(v parquet.Value) float64 { return float64(v.Float()) })
	case parquet.Double:
		return number(parquet.Value.Double)
	}
	return func(b *builder, c *column, v parquet.Value) error { return b.setCode(c, v.ByteArray()) }
}

const timestampLayout = "2006-01-02 15:04:05.999999999"

func integer(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

// unscaled returns the digits of a decimal, which may be big-endian two's complement.
func unscaled(v parquet.Value) *big.Int {
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		return big.NewInt(integer(v))
	}
	raw := v.ByteArray()
	n := new(big.Int).SetBytes(raw)
	if len(raw) > 0 && raw[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
	}
	return n
}

func instant(ticks int64, unit meta.TimeUnit) time.Time {
	switch unit.Value.(type) {
	case *meta.MilliSeconds:
		return time.UnixMilli(ticks).UTC()
	case *meta.MicroSeconds:
		return time.UnixMicro(ticks).UTC()
	}
	return time.Unix(0, ticks).UTC()
}
