package table

import (
	"cmp"
	"encoding/binary"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/memory"
)

// parquetTable reads the flat columns of a Parquet file. It fills the builder a column
// at a time, so that a row group that fits in the batch needs only one column's pages in memory.
type parquetTable struct {
	in      *input
	columns []parquetColumn // as the builder's
	groups  []meta.RowGroup // not yet finished
	chunks  []parquet.RowGroup
	done    int64   // rows of the first of them
	pages   float64 // bytes reserved for its open columns
	buffer  [1024]parquet.Value
}

func openParquet(in *input, b *builder) (format, error) {
	file, err := openParquetFile(in, b)
	if err != nil {
		return nil, err
	}
	names, columns, err := parquetColumns(file, b)
	if err != nil {
		return nil, err
	}
	f := &parquetTable{in: in, columns: columns, groups: file.Metadata().RowGroups, chunks: file.RowGroups()}
	in.closers = append(in.closers, func() {
		for j := range columns {
			columns[j].close()
		}
	})
	b.expected, b.exact = float64(file.NumRows()), true
	if err := b.setColumns(names); err != nil {
		return nil, err
	}
	for _, group := range f.groups {
		if float64(group.NumRows)*b.rowBytes() < f.pageBytes(group, b)/2 && f.storedBytes(group, b) < 4*b.batchBytes() {
			b.leastBatch = max(b.leastBatch, int(group.NumRows))
		}
	}
	return f, nil
}

// emptyPages lets a compressed page have no bytes, as one of nulls alone may.
type emptyPages struct{ compress.Codec }

func (c emptyPages) Decode(dst, src []byte) ([]byte, error) {
	if len(src) == 0 {
		return dst[:0], nil
	}
	return c.Codec.Decode(dst, src)
}

func openParquetFile(in *input, b *builder) (*parquet.File, error) {
	data, err := in.randomAccess(b)
	if err != nil {
		return nil, err
	}
	// The library would allocate the footer's length unchecked.
	var tail [8]byte
	_, err = data.ReadAt(tail[:], data.Size()-8)
	footer := int64(binary.LittleEndian.Uint32(tail[:]))
	if string(tail[4:]) == "PARE" {
		return nil, check.Inputf("%s is an encrypted Parquet file, which is not supported; "+
			"export it without encryption", in.name)
	} else if err != nil || string(tail[4:]) != "PAR1" || footer > data.Size() {
		return nil, damaged(in.name, "parquet", "its footer is missing")
	}
	if err := b.reserve(footerGrowth*float64(footer), "the description of the columns"); err != nil {
		return nil, err
	}
	codecs := []compress.Codec{&parquet.Snappy, &parquet.Gzip, &parquet.Brotli, &parquet.Zstd, &parquet.Lz4Raw}
	for i, codec := range codecs {
		codecs[i] = emptyPages{codec}
	}
	file, err := parquet.OpenFile(data, data.Size(),
		parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.FileCompressionCodecs(codecs...))
	if err != nil {
		return nil, damaged(in.name, "parquet", err)
	}
	var unpacked float64
	for _, group := range file.Metadata().RowGroups {
		unpacked += float64(group.TotalByteSize)
	}
	if unpacked > maxDecompressed {
		return nil, check.Inputf("%s unpacks to over the limit of %s; split it",
			in.name, memory.Format(maxDecompressed))
	}
	// The footer's free text, such as the schemas of pandas and Arrow, does not grow.
	for _, entry := range file.Metadata().KeyValueMetadata {
		b.beside -= (footerGrowth - 2) * float64(len(entry.Value))
	}
	return file, nil
}

// footerGrowth is about how many times its size a footer takes once decoded.
const footerGrowth = 8

// pageBytes estimates the memory that a row group takes with all its columns open:
// for each, some buffers, a page of about 1 MiB in two forms, and a dictionary.
func (f *parquetTable) pageBytes(group meta.RowGroup, b *builder) (bytes float64) {
	for j, c := range f.columns {
		if c.counts == nil && !b.columns[j].unused {
			bytes += 24<<10 + min(2*float64(group.Columns[c.index].MetaData.TotalUncompressedSize), 4<<20)
		}
	}
	return bytes
}

// storedBytes is about what the cells of a row group take.
func (f *parquetTable) storedBytes(group meta.RowGroup, b *builder) (bytes float64) {
	for j, c := range f.columns {
		if c.counts == nil && !b.columns[j].unused {
			bytes += float64(group.Columns[c.index].MetaData.TotalUncompressedSize)
		}
	}
	return bytes
}

func (f *parquetTable) readRow(b *builder) error {
	for len(f.groups) == 0 || f.done >= f.groups[0].NumRows {
		b.beside, f.pages, f.done = b.beside-f.pages, 0, 0
		if len(f.groups) == 0 {
			return io.EOF
		}
		f.groups, f.chunks = f.groups[1:], f.chunks[1:]
	}
	left := f.groups[0].NumRows - f.done
	first, n := b.rows, int(min(left, int64(b.capacity-b.rows)))
	if stored := f.storedBytes(f.groups[0], b); b.streams && left > int64(b.leastBatch) && stored > b.batchBytes() {
		n = min(n, 1+int(b.batchBytes()/stored*float64(f.groups[0].NumRows)))
	}
	if int64(n) < left && f.done == 0 {
		if first > 0 && left <= int64(b.leastBatch) && b.streams {
			return errBatchFull
		}
		f.pages = f.pageBytes(f.groups[0], b)
		if err := b.reserve(f.pages, "a row group"); err != nil {
			return err
		}
	}
	chunks := f.chunks[0].ColumnChunks()
	for j := range f.columns {
		if b.rows = first; b.columns[j].unused {
			continue
		}
		if err := f.readColumn(b, j, chunks, first+n); err != nil {
			return err
		}
		if int64(n) == left {
			f.columns[j].close()
		}
	}
	for b.rows = first; b.rows < first+n; {
		b.endRow(0)
	}
	f.done += int64(n)
	return nil
}

// readColumn fills column j of the builder from b.rows up to end.
func (f *parquetTable) readColumn(b *builder, j int, chunks []parquet.ColumnChunk, end int) error {
	from, to := &f.columns[j], &b.columns[j]
	if r := from.counts; r != nil {
		for ; b.rows < end; b.rows++ {
			setInteger(b, to, r.Start+r.Step*int64(b.before+b.rows))
		}
		return nil
	}
	if from.values == nil {
		from.values = parquet.NewColumnChunkValueReader(chunks[from.index])
	}
	for b.rows < end {
		if err := cmp.Or(f.in.ctx.Err(), b.checkMemory(float64(end), b.rowBytes())); err != nil {
			return err
		}
		n, err := from.values.ReadValues(f.buffer[:min(len(f.buffer), end-b.rows)])
		if n == 0 || unlessEOF(err) != nil {
			return damaged(b.name, "parquet", cmp.Or(unlessEOF(err), io.ErrUnexpectedEOF))
		}
		for _, v := range f.buffer[:n] {
			from.set(b, to, v)
			b.rows++
		}
	}
	return nil
}
