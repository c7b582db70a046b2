package table

import (
	"cmp"
	"context"
	"math"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/structured"
)

// Read returns all the rows of a source: a file, a folder, "-" for standard input,
// or builtin:NAME. There is at least one row.
func Read(ctx context.Context, source string, opts *Options) (*dataset.Table, error) {
	var all *dataset.Table
	err := run(ctx, source, opts, true, func(batch Batch) error {
		all = batch.Table
		return nil
	})
	if err != nil {
		return nil, err
	}
	if memory.Floats(all.Len(), len(all.Names())) > 32<<20 {
		debug.FreeOSMemory() // the caller is about to allocate as much again
	}
	return all, nil
}

// Stream calls visit with each batch of a source's rows, in order and in
// constant memory, and stops at the first error. There is at least one row.
func Stream(ctx context.Context, source string, opts *Options, visit func(Batch) error) error {
	return run(ctx, source, opts, false, visit)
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
		return visit(Batch{t, kept})
	}
	if source == "-" && opts.Labels == "-" {
		return check.Optionf("the rows and --labels cannot both come from standard input; put one in a file")
	}
	rows, err := open(ctx, source, opts)
	if err != nil {
		return err
	}
	defer rows.in.close()
	var labels *reader
	if opts.Labels != "" {
		if labels, err = openLabels(ctx, opts, ""); err != nil {
			return err
		}
		defer labels.in.close()
	}
	size := math.MaxInt
	if !whole && !rows.widens {
		size = rows.batchRows()
	}
	for {
		n, err := rows.fill(ctx, size)
		if err != nil {
			return err
		}
		if n == 0 && rows.before == 0 {
			return noRows(rows.name)
		}
		if labels != nil {
			if err := labels.fillBeside(ctx, rows, n < size); err != nil {
				return err
			}
		}
		if n == 0 {
			return nil
		}
		batch, err := takeBatch(rows, labels)
		if err != nil {
			return err
		}
		if err := visit(batch); err != nil || n < size {
			return err
		}
	}
}

func noRows(name string) error {
	return check.Inputf("%s has no rows of data; check the export, or give --header no if its only line is data", name)
}

// format reads the rows of one kind of file.
type format interface {
	// readRow adds a row to b, which has room for it, or returns io.EOF.
	readRow(b *builder) error
}

// reader is an open source.
type reader struct {
	*builder
	in     *input
	kind   string // as Options.Format names it; empty for text of no stated format
	format format
	widens bool // whether columns turn up as rows are read, which rules out batches
}

func open(ctx context.Context, source string, opts *Options) (_ *reader, err error) {
	in, err := openInput(ctx, source, opts.Stdin)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			in.close()
		}
	}()
	b := &builder{name: in.name, opts: opts, limit: float64(memory.Limit(opts.MaxMemory)), noted: map[string]bool{}}
	b.decimal = map[string]byte{"point": '.', "comma": ','}[opts.Decimal]
	r := &reader{builder: b, in: in, kind: opts.Format}
	defer r.rescue(&err)
	if r.kind == "" {
		if r.kind, err = detect(in); err != nil {
			return nil, err
		}
	}
	if openBinary, ok := binaryFormats[r.kind]; ok {
		b.decimal = '.'
		r.format, err = openBinary(in, b)
		return r, err
	}
	l, err := openLines(in, opts)
	if err != nil {
		return nil, err
	}
	sample, lineSize, err := l.sample()
	if err != nil {
		return nil, err
	}
	if lineSize > 0 {
		b.expected = float64(in.size) / lineSize
	}
	if strings.HasPrefix(r.kind, "libsvm") || r.kind == "" && opts.Delimiter == "" && looksLikeLIBSVM(sample) {
		r.widens = opts.Like == nil
		r.format, err = openLIBSVM(l, sample, r.kind, b)
	} else if err = refuseMarkup(in.name, sample, r.kind); err == nil {
		r.format, err = openDelimited(l, sample, b)
	}
	return r, err
}

var binaryFormats = map[string]func(*input, *builder) (format, error){
	"npy": openNPY, "parquet": openParquet, "xlsx": openXLSX,
}

// detect names the format by the first bytes, or returns "" for text.
func detect(in *input) (string, error) {
	for magic, kind := range map[string]string{"\x93NUMPY": "npy", "PAR1\x15": "parquet", "PK\x03\x04": "xlsx"} {
		if in.startsWith(magic) {
			return kind, nil
		}
	}
	for magic, advice := range map[string]string{
		"\xd0\xcf\x11\xe0":  "an old or password-protected Excel workbook; save it as .xlsx without a password, or as CSV",
		"\xfd7zXZ":          "compressed with xz; decompress it, or use gzip",
		"\x28\xb5\x2f\xfd":  "compressed with zstd; decompress it, or use gzip",
		"BZh91AY":           "compressed with bzip2; decompress it, or use gzip",
		"\x89KNET":          "a model file, not a table; check the order of the arguments",
		"\x89HDF":           "an HDF5 file; export the table as CSV, Parquet or .npy",
		"ARROW1":            "an Arrow file; export the table as Parquet or CSV",
		"%PDF-":             "a PDF document; export the table as CSV",
		"SQLite format 3":   "a database; export the table as CSV",
		"version https://g": "a Git LFS pointer, not the data; fetch the file with git lfs pull",
	} {
		if in.startsWith(magic) {
			return "", check.Inputf("%s is %s", in.name, advice)
		}
	}
	switch strings.ToLower(filepath.Ext(strings.TrimSuffix(in.name, ".gz"))) {
	case ".libsvm", ".svm", ".svmlight":
		return "libsvm", nil
	case ".parquet":
		if in.startsWith("PAR1") {
			return "parquet", nil
		}
	}
	return "", nil
}

// refuseMarkup stops JSON, web pages and ARFF, whose commas could pass for a table's.
func refuseMarkup(name string, sample [][]byte, kind string) error {
	if len(sample) == 0 || kind != "" {
		return nil
	}
	head := strings.ToLower(strings.Join(strings.Fields(string(sample[0][:min(len(sample[0]), 20)])), ""))
	for _, start := range []string{`{"`, `[{`, `[[`, "<!doctype", "<html", "<?xml"} {
		if strings.HasPrefix(head, start) || head == "{" || head == "[" {
			return check.Inputf("%s holds JSON, HTML or XML, not a table; export it as CSV, or give --format csv", name)
		}
	}
	if slices.ContainsFunc(sample, isARFFAttribute) {
		return check.Inputf("%s is an ARFF file; export it as CSV, or give --skip with the number of the line that says @data", name)
	}
	return nil
}

func isARFFAttribute(line []byte) bool {
	const keyword = "@attribute "
	return len(line) > len(keyword) && strings.EqualFold(string(line[:len(keyword)]), keyword)
}

// rescue turns the panic of a library that reads a damaged file into an error.
func (r *reader) rescue(err *error) {
	if binaryFormats[r.kind] == nil {
		return
	}
	if cause := recover(); cause != nil {
		*err = damaged(r.name, r.kind, cause)
	}
}

// batchRows sizes a batch so that it stays small when encoded too.
func (r *reader) batchRows() int {
	width := len(r.columns)
	if r.opts.Like != nil {
		width = max(width, r.opts.Like.Width())
	}
	cells := int(min(batchCells, r.limit/128))
	return max(1, min(batchMaxRows, cells/width))
}

// fill reads until the batch has so many rows or the source ends.
func (r *reader) fill(ctx context.Context, most int) (rows int, err error) {
	defer r.rescue(&err)
	for r.rows < most && err == nil {
		if r.rows%64 == 0 && ctx.Err() != nil {
			return 0, ctx.Err()
		}
		if err = r.makeRoom(most); err == nil {
			err = cmp.Or(r.format.readRow(r.builder), r.err)
		}
	}
	return r.rows, unlessEOF(err)
}

func takeBatch(rows, labels *reader) (Batch, error) {
	kept := map[string][]string{}
	columns, lines := rows.take(kept)
	if sparse, ok := rows.format.(*libsvm); ok {
		columns = sparse.arrange(columns)
	}
	if labels != nil {
		label, _ := labels.take(kept)
		columns = append(columns, label...)
	}
	t, err := dataset.New(columns...)
	if err != nil {
		return Batch{}, check.Inputf("%s: %w", rows.name, err)
	}
	batch := Batch{Table: t.WithSource(rows.name, lines)}
	for _, name := range rows.opts.Keep {
		c, err := batch.Table.Column(name)
		if err != nil {
			return Batch{}, err
		}
		texts := kept[c.Name]
		for i := len(texts); i < t.Len(); i++ { // a LIBSVM file has no text to keep
			texts = append(texts, c.Text(i))
		}
		batch.Kept = append(batch.Kept, texts)
	}
	return batch, nil
}
