package table

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/memory"
)

// input is the bytes of a source, decompressed.
type input struct {
	*bufio.Reader
	ctx     context.Context
	name    string
	file    *os.File // set only if it holds exactly these bytes
	size    int64    // of file
	closers []func()
}

func openInput(ctx context.Context, source string, stdin io.Reader) (*input, error) {
	in := &input{ctx: ctx, name: source}
	raw := stdin
	if source == "-" {
		in.name = "standard input"
		if raw == nil {
			raw = os.Stdin
		}
	} else {
		file, err := os.Open(source)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, check.Inputf("%w; give a file, - for standard input, or builtin:NAME", err)
		} else if err != nil {
			return nil, check.Inputf("%w", err)
		}
		in.closers = append(in.closers, func() { file.Close() })
		raw = file
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			in.file, in.size = file, info.Size()
		}
	}
	if in.file == nil {
		raw = in.interruptible(ctx, raw)
	}
	in.Reader = bufio.NewReaderSize(&guard{ctx: ctx, from: raw, name: in.name}, 64<<10)
	if in.startsWith("\x1f\x8b") {
		unzipped, err := gzip.NewReader(in.Reader)
		if err != nil {
			in.close()
			return nil, damaged(in.name, "gzip", err)
		}
		in.Reader = bufio.NewReaderSize(&guard{ctx: ctx, from: unzipped, name: in.name, zipped: true}, 64<<10)
		in.file, in.size = nil, 0
	}
	return in, nil
}

// interruptible lets ctx end a read that waits on a pipe or a terminal.
func (in *input) interruptible(ctx context.Context, from io.Reader) io.Reader {
	r, w := io.Pipe()
	go func() {
		_, err := io.Copy(w, from)
		w.CloseWithError(err)
	}()
	stop := context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })
	in.closers = append(in.closers, func() { stop(); r.Close() })
	return r
}

func (in *input) close() {
	for _, closer := range in.closers {
		closer()
	}
}

func (in *input) startsWith(magic string) bool {
	head, _ := in.Peek(len(magic)) // a failure comes back with the next read
	return string(head) == magic
}

// randomAccess returns the whole input, which is held in memory unless it is a plain file.
func (in *input) randomAccess(b *builder) (*io.SectionReader, error) {
	if in.file != nil {
		return io.NewSectionReader(in.file, 0, in.size), nil
	}
	most := int64(b.limit) / 4 // reading it in may need as much again
	data, err := io.ReadAll(io.LimitReader(in, most+1))
	if err != nil {
		return nil, err
	}
	if int64(len(data)) > most {
		return nil, check.Memoryf("%s is too large to hold within the memory limit; "+
			"save it as an uncompressed file, or raise --max-memory", in.name)
	}
	b.beside += float64(cap(data))
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), nil
}

// guard stops reading when ctx ends, or a gzip file unpacks to too much.
type guard struct {
	ctx    context.Context
	from   io.Reader
	name   string
	zipped bool
	read   int64
}

func (g *guard) Read(p []byte) (int, error) {
	n, err := g.from.Read(p)
	if g.read += int64(n); g.zipped && g.read > maxDecompressed {
		err = check.Inputf("%s unpacks to over the limit of %s; decompress it first",
			g.name, memory.Format(maxDecompressed))
	} else if g.zipped && unlessEOF(err) != nil {
		err = damaged(g.name, "gzip", err)
	}
	return n, cmp.Or(g.ctx.Err(), err)
}

func damaged(name, format string, cause any) error {
	return check.Inputf("%s is a damaged or truncated %s file (%v); copy or export it again", name, format, cause)
}

// Files returns the paths that reading a source may open.
func Files(source string) []string {
	switch {
	case source == "" || source == "-":
		return nil
	case !isFolder(source):
		return []string{source}
	}
	paths, _ := filesIn(source) // reading reports a failure
	paths = slices.DeleteFunc(paths, func(path string) bool { return !isPart(path) })
	for _, set := range graphSets(source) {
		for _, part := range []string{"A", "graph_indicator", "node_labels", "graph_labels"} {
			paths = append(paths, filepath.Join(source, set+"_"+part+".txt"))
		}
	}
	return paths
}
