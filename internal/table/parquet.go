package table

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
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
	logical meta.LogicalTypeValue // nil for a plain type
	values  parquet.ColumnChunkValueReader
	buffer  [128]parquet.Value
	pending []parquet.Value
}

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
			logical := cmp.Or(c.Type().LogicalType(), &meta.LogicalType{}).Value
			f.columns = append(f.columns, parquetColumn{index: c.Index(), logical: logical})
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
		setParquet(b, &b.columns[j], v, f.columns[j].logical)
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

// setParquet stores a value of the given logical type.
func setParquet(b *builder, c *column, v parquet.Value, logical meta.LogicalTypeValue) {
	if v.IsNull() {
		b.setNumber(c, math.NaN())
		return
	}
	switch logical := logical.(type) {
	case *meta.DecimalType:
		digits := unscaled(v).String()
		if logical.Scale == 0 {
			b.setText(c, []byte(digits), 0)
		} else {
			value, _ := cell.Number(fmt.Sprint(digits, "e", -logical.Scale))
			b.setNumber(c, value)
		}
	case *meta.DateType:
		b.setTime(c, time.Unix(86400*integer(v), 0), time.DateOnly)
	case *meta.TimestampType:
		b.setTime(c, instant(integer(v), logical.Unit), timestampLayout)
	case *meta.TimeType:
		b.setTime(c, instant(integer(v), logical.Unit), "15:04:05.999999999")
	case *meta.UUIDType:
		b.setCode(c, []byte(uuid.UUID(v.ByteArray()).String()))
	case *meta.Float16Type:
		b.setNumber(c, float16(binary.LittleEndian.Uint16(v.ByteArray())))
	case *meta.IntType:
		if logical.IsSigned {
			setInteger(b, c, integer(v))
		} else if v.Kind() == parquet.Int32 {
			b.setNumber(c, float64(v.Uint32()))
		} else {
			setInteger(b, c, v.Uint64())
		}
	default:
		setPhysical(b, c, v)
	}
}

func setPhysical(b *builder, c *column, v parquet.Value) {
	switch v.Kind() {
	case parquet.Boolean:
		b.setCode(c, strconv.AppendBool(nil, v.Boolean()))
	case parquet.Int32, parquet.Int64:
		setInteger(b, c, integer(v))
	case parquet.Int96: // Spark's timestamp: nanoseconds of the day, then the Julian day
		const unixEpoch = 2440588
		words := v.Int96()
		b.setTime(c, time.Unix((int64(words[2])-unixEpoch)*86400, int64(words[1])<<32|int64(words[0])), timestampLayout)
	case parquet.Float:
		b.setNumber(c, float64(v.Float()))
	case parquet.Double:
		b.setNumber(c, v.Double())
	default:
		b.setCode(c, v.ByteArray())
	}
}

func (b *builder) setTime(c *column, t time.Time, layout string) {
	b.setCode(c, t.UTC().AppendFormat(nil, layout))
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
		return time.UnixMilli(ticks)
	case *meta.MicroSeconds:
		return time.UnixMicro(ticks)
	}
	return time.Unix(0, ticks)
}
