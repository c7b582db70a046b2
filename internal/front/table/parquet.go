package table

import (
	"cmp"
	"encoding/binary"
	"io"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
)

// parquetTable reads the flat columns of a Parquet file. Each thread fills a column at a time,
// so that a row group that fits in the batch needs only that many columns' pages in memory.
type parquetTable struct {
	in      *input
	columns []parquetColumn // as the builder's
	groups  []meta.RowGroup // not yet finished
	chunks  []parquet.RowGroup
	done    int64   // rows of the first of them
	pages   float64 // bytes reserved for its open columns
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
	if err := f.readColumns(b, first+n, int64(n) == left); err != nil {
		return err
	}
	for range n {
		b.endRow(0)
	}
	f.done += int64(n)
	return nil
}

// readColumns fills every column from b.rows up to end, which may be that of the row group.
func (f *parquetTable) readColumns(b *builder, end int, last bool) error {
	const threadBytes = 32 << 20 // of the limit, for the pages of each further thread
	threads := min(runtime.GOMAXPROCS(0), 1+int((b.limit-b.beside-b.text-float64(end)*b.rowBytes())/threadBytes))
	// Each column is read by a copy of the builder, and what that found is gathered afterwards.
	found, chunks := make([]struct {
		notMissing []string
		err        error
	}, len(f.columns)), f.chunks[0].ColumnChunks()
	var text atomic.Int64
	text.Store(int64(b.text))
	err := parallel.Try(f.in.ctx, threads, len(f.columns), func(_, j int) (err error) {
		if b.columns[j].unused {
			return nil
		}
		defer rescue(b.name, "parquet", &err)
		own := *b
		own.notMissing = slices.Clip(b.notMissing)
		if err = f.readColumn(&own, j, chunks, end, &text); last {
			f.columns[j].close()
		}
		found[j].notMissing, found[j].err = own.notMissing[len(b.notMissing):], own.err
		return err
	})
	b.text = float64(text.Load())
	for _, own := range found {
		if b.err = cmp.Or(b.err, own.err); len(own.notMissing) > 0 {
			b.notMissing = marks(b.notMissing, own.notMissing)
		}
	}
	return err
}

// readColumn fills column j from b.rows up to end. The threads share the count of b.text.
func (f *parquetTable) readColumn(b *builder, j int, chunks []parquet.ColumnChunk, end int, text *atomic.Int64) error {
	from, to := &f.columns[j], &b.columns[j]
	if from.counts == nil && from.pages == nil {
		from.pages = chunks[from.index].Pages()
	}
	for b.rows < end {
		before := text.Load()
		b.text = float64(before)
		if err := cmp.Or(f.in.ctx.Err(), b.checkMemory(float64(end), b.rowBytes())); err != nil {
			return err
		}
		n := min(1024, end-b.rows)
		if r := from.counts; r != nil {
			for range n {
				setInteger(b, to, r.Start+r.Step*int64(b.before+b.rows))
				b.rows++
			}
		} else if err := from.read(b, to, n); err != nil {
			return damaged(b.name, "parquet", err)
		}
		text.Add(int64(b.text) - before)
	}
	return nil
}
