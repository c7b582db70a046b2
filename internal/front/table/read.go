package table

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"runtime/debug"
	"strings"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
	"github.com/kernelnet/kernelnet/internal/front/structured"
)

// Read returns all the rows of a source: a file, a folder, "-" for standard input,
// or builtin:NAME. There is at least one row.
func Read(ctx context.Context, source string, opts *Options) (*dataset.Table, error) {
	all, err := ReadBatch(ctx, source, opts)
	return all.Table, err
}

// ReadBatch is [Read] with the columns of Options.Keep.
func ReadBatch(ctx context.Context, source string, opts *Options) (all Batch, err error) {
	err = run(ctx, source, opts, true, func(batch Batch) error {
		all = batch
		return nil
	})
	if err != nil {
		return Batch{}, err
	}
	if all.Table == nil {
		return Batch{}, noRows(source)
	}
	return all, nil
}

// Stream calls visit with each batch of a source's rows, in order and in
// constant memory, and stops at the first error. There is at least one row, unless
// Options.EveryRow is set. The next batch is read meanwhile, but visit and
// Options.Note are called in turn, on the caller's goroutine.
func Stream(ctx context.Context, source string, opts *Options, visit func(Batch) error) error {
	return parallel.Relay(ctx, func(ctx context.Context, hand func(step func() error) error) error {
		own := *cmp.Or(opts, &Options{})
		if own.Note != nil {
			own.Note = func(note string) {
				_ = hand(func() error { opts.Note(note); return nil }) // the next read fails too
			}
		}
		return run(ctx, source, &own, false, func(batch Batch) error {
			err := hand(func() error { return visit(batch) })
			if err == nil && !batch.small {
				err = hand(nil)
			}
			return err
		})
	})
}

func run(ctx context.Context, source string, given *Options, whole bool, visit func(Batch) error) (err error) {
	defer func() {
		if err != nil && ctx.Err() != nil {
			err = ctx.Err() // a library may have taken it for damage
		}
	}()
	opts, err := given.withDefaults()
	if err != nil {
		return err
	}
	parts, err := listParts(append([]string{source}, opts.More...), opts)
	if err != nil {
		return err
	}
	if len(parts) > 1 || opts.Ranks > 1 {
		return runParts(ctx, parts, opts, whole, visit)
	}
	return runPart(ctx, parts[0], opts, whole, visit)
}

func runPart(ctx context.Context, p shard, opts *Options, whole bool, visit func(Batch) error) error {
	source := p.path
	if name, builtin := strings.CutPrefix(source, "builtin:"); builtin || HoldsGraphs(source) {
		read := readGraphs
		if builtin {
			read = readBuiltin
		}
		t, err := read(ctx, name, opts)
		if err != nil {
			return err
		}
		kept, err := structured.Cells(t, opts.Keep)
		if err != nil {
			return err
		}
		return visit(Batch{Table: t, Kept: kept})
	}
	if source == "-" && opts.Labels == "-" {
		return check.Optionf("the rows and --labels cannot both come from standard input; put one in a file")
	}
	rows, err := open(ctx, p, opts)
	if err != nil {
		return err
	}
	defer func() { rows.in.close() }() // which may by then be a later part's
	if err := opts.layout.admit(rows); err != nil {
		return err
	}
	var labels *reader
	if opts.Labels != "" {
		if labels, err = openLabels(ctx, opts, ""); err != nil {
			return err
		}
		defer labels.in.close()
	}
	_, isJSON := rows.format.(*jsonLines)
	inBatches := !whole && (!rows.widens || isJSON && opts.joins)
	var totals dataset.Totals
	for !rows.ended {
		size, bytes := math.MaxInt, math.Inf(1)
		if rows.streams = inBatches && (rows.before > 0 || opts.FirstBatch == 0); rows.streams {
			size, bytes = rows.batchRows(), rows.batchBytes()
		} else if inBatches && opts.FirstBatch < rows.limit {
			size, bytes = max(rows.batchRows(), int(opts.FirstBatch/rows.rowBytes())), opts.FirstBatch
		}
		n, err := rows.fill(ctx, size, bytes)
		if err != nil {
			return err
		}
		if n == 0 && rows.before == 0 && !opts.EveryRow {
			return noRows(rows.name)
		}
		if labels != nil {
			if err := labels.fillBeside(ctx, rows, rows.ended); err != nil {
				return err
			}
		}
		if n == 0 {
			return nil
		}
		small := rows.streams && rows.beside+4*(rows.text+float64(n)*rows.rowBytes()) < rows.limit/2
		batch, err := takeBatch(rows, labels)
		batch.small = small
		if err == nil && !opts.EveryRow && opts.BatchRows == 0 {
			batch, err = rows.withoutTotals(batch, &totals)
		}
		if err != nil {
			return err
		}
		if batch.Table.Len() == 0 {
			return nil
		}
		if !rows.streams && memory.Floats(n, len(rows.columns)) > 32<<20 {
			debug.FreeOSMemory() // the caller is about to allocate as much again
		}
		if err := visit(batch); err != nil {
			return err
		}
	}
	return nil
}

var errNoRows = errors.New("no rows of data")

func noRows(name string) error {
	return check.Inputf("%s has %w; check the export, or give --header no if its only line is data", name, errNoRows)
}

// format reads the rows of one kind of file.
type format interface {
	// readRow adds a row to b, which has room for it, or more if it has room for more.
	// It returns io.EOF at the end, and errBatchFull to go on in the next batch.
	readRow(b *builder) error
}

var errBatchFull = errors.New("the batch is full")

// arranger is a format whose columns are in another order in the table than in the builder.
type arranger interface {
	arrange(columns []dataset.Column) []dataset.Column
}

// reader is an open source.
type reader struct {
	*builder
	in        *input
	kind      string // as Options.Format names it; empty for text of no stated format
	format    format
	widens    bool // whether columns turn up as rows are read, which rules out batches
	ended     bool
	following []shard // of a LIBSVM table, which are read as if they went on in this file
	turned    bool    // to one of those
}

func open(ctx context.Context, p shard, opts *Options) (_ *reader, err error) {
	in, err := openInput(ctx, p.path, opts.Stdin)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			in.close()
		}
	}()
	b := &builder{name: in.name, partitions: p.partitions, opts: opts, limit: float64(memory.Limit(opts.MaxMemory)), beside: opts.held}
	b.decimal = decimalMarks[opts.Decimal]
	r := &reader{builder: b, in: in, kind: opts.Format}
	if r.kind == "" {
		if r.kind, err = detect(in); err != nil {
			return nil, err
		}
	}
	defer rescue(r.name, r.kind, &err)
	if openBinary, ok := binaryFormats[r.kind]; ok {
		b.decimal, b.typed = '.', true
		r.format, err = openBinary(in, b)
	} else {
		r.format, err = r.openText()
	}
	return r, err
}

func (r *reader) openText() (format, error) {
	l, err := openLines(r.in, r.opts)
	if err != nil {
		return nil, err
	}
	sample, lineSize, err := l.sample()
	if err != nil {
		return nil, err
	}
	if lineSize > 0 {
		r.expected = float64(r.in.size) / lineSize
	}
	switch guess := r.kind == "" && r.opts.Delimiter == ""; {
	case r.kind == "jsonl" || guess && looksLikeJSONLines(sample):
		r.widens = r.opts.Uses == nil
		return openJSONLines(l, sample, r.builder)
	case strings.HasPrefix(r.kind, "libsvm") || guess && looksLikeLIBSVM(sample):
		r.widens = r.opts.Like == nil
		return openLIBSVM(l, sample, r.kind, r.builder)
	}
	if err := refuseMarkup(r.name, sample, r.kind); err != nil {
		return nil, err
	}
	return openDelimited(l, sample, r.builder)
}

var binaryFormats = map[string]func(*input, *builder) (format, error){
	"npy": openNPY, "parquet": openParquet, "xlsx": openXLSX,
}

// rescue turns the panic of a library that reads a damaged file into an error.
func rescue(name, kind string, err *error) {
	if binaryFormats[kind] == nil {
		return
	}
	if cause := recover(); cause != nil {
		*err = damaged(name, kind, cause)
	}
}

// batchBytes ends a batch of long texts early.
func (b *builder) batchBytes() float64 { return b.limit / 12 }

// batchRows sizes a batch so that it stays small when encoded too.
func (r *reader) batchRows() int {
	width := len(r.columns)
	if r.opts.Like != nil {
		encoded := 0
		for _, in := range r.opts.Like.Inputs() {
			encoded += sparse.Cells(in.Width, in.Kind == dataset.Text || in.Kind == dataset.Sparse)
		}
		width = max(width, encoded)
	}
	cells := int(min(batchCells, r.limit/128))
	return max(1, r.leastBatch, min(cmp.Or(r.opts.BatchRows, batchMaxRows), cells/max(1, width)))
}

// fill reads until the batch has so many rows or bytes, or the source ends.
func (r *reader) fill(ctx context.Context, most int, bytes float64) (rows int, err error) {
	defer rescue(r.name, r.kind, &err)
	r.mostBytes = bytes
	for calls := 0; r.rows < most && err == nil && !r.isFull(); {
		if calls++; calls%64 == 1 && ctx.Err() != nil {
			return 0, ctx.Err()
		}
		if err = r.makeRoom(most); err == nil {
			err = cmp.Or(r.format.readRow(r.builder), r.err)
		}
		if errors.Is(err, io.EOF) && len(r.following) > 0 {
			err = r.goOn(ctx)
		}
	}
	if r.ended = errors.Is(err, io.EOF); r.ended || errors.Is(err, errBatchFull) {
		err = nil
	}
	return r.rows, err
}

func takeBatch(rows, labels *reader) (Batch, error) {
	kept := map[string][]string{}
	newTable := dataset.New
	if f, ok := rows.format.(*libsvm); ok {
		var err error
		if newTable, err = f.settle(rows.builder); err != nil {
			return Batch{}, err
		}
	}
	columns, lines := rows.take(kept)
	if f, ok := rows.format.(arranger); ok {
		columns = f.arrange(columns)
	}
	columns, err := rows.withPartitions(columns, len(lines))
	if err != nil {
		return Batch{}, err
	}
	if labels != nil {
		label, _ := labels.take(kept)
		columns, rows.notMissing = append(columns, label...), marks(rows.notMissing, labels.notMissing)
	}
	t, err := newTable(columns...)
	if err != nil {
		return Batch{}, check.Inputf("%s: %w", rows.name, err)
	}
	name := rows.name
	if rows.turned {
		name = "one of the LIBSVM files"
	}
	batch := Batch{Table: t.WithSource(name, lines).WithReading(rows.reading())}
	for _, name := range rows.opts.Keep {
		c, err := batch.Table.Column(name)
		if err != nil {
			return Batch{}, err
		}
		texts := kept[c.Name]
		for i := len(texts); i < t.Len(); i++ { // a LIBSVM file or a partition has no text to keep
			texts = append(texts, c.Text(i))
		}
		batch.Kept = append(batch.Kept, texts)
	}
	return batch, nil
}
