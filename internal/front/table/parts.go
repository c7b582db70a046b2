package table

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/memory"
)

// shard is one part of a table: a file, or another source that is not a folder of them.
type shard struct {
	path       string
	folder     string // that was given for it, if any
	partitions []partition
}

func (p shard) size() float64 {
	info, err := os.Stat(p.path)
	if err != nil || !info.Mode().IsRegular() {
		return 1 // reading it reports any failure
	}
	return float64(info.Size())
}

// listParts returns the parts of the sources, in order.
func listParts(sources []string, opts *Options) (parts []shard, err error) {
	for _, source := range sources {
		found := []shard{{path: source}}
		if isFolder(source) && !HoldsGraphs(source) {
			if found, err = folderParts(source, opts); err != nil {
				return nil, err
			}
		}
		parts = append(parts, found...)
	}
	if setPartitions(parts, opts); len(parts) == 1 && opts.Ranks <= 1 {
		return parts, nil
	}
	seen := map[string]bool{}
	for _, p := range parts {
		path := realPath(p.path)
		switch {
		case opts.Labels != "":
			return nil, check.Optionf("--labels serves one file, read by one process; give each part a column of labels")
		case p.path == "-" && opts.Ranks > 1:
			return nil, check.Optionf("several processes cannot share standard input; save the rows in files")
		case seen[path]:
			return nil, check.Optionf("%s is given twice, so its rows would count twice; give it once", p.path)
		}
		seen[path] = true
	}
	return parts, nil
}

// share returns the run of parts that falls to this process. The runs are about equal in bytes.
func share(parts []shard, opts *Options) (own []shard) {
	if opts.Ranks <= 1 {
		return parts
	}
	var total, before float64
	for _, p := range parts {
		total += p.size()
	}
	for _, p := range parts {
		middle := (before + p.size()/2) / (total + 1)
		if before += p.size(); int(middle*float64(opts.Ranks)) == opts.Rank {
			own = append(own, p)
		}
	}
	if own == nil {
		opts.notef("process %d of %d has no file to read; split the rows into more files, of like sizes", opts.Rank+1, opts.Ranks)
	}
	return own
}

// runParts is [run] for several parts, or for a share of them.
func runParts(ctx context.Context, all []shard, given *Options, whole bool, visit func(Batch) error) (err error) {
	name, opts := all[0].path, *given
	all = slices.DeleteFunc(all, func(p shard) bool { return p.size() == 0 })
	parts := share(all, &opts)
	if opts.layout = new(layout); len(parts) > 0 && parts[0].path != all[0].path { // another process reads the first
		if err := opts.layout.peek(ctx, all[0], opts); err != nil {
			return err
		}
	}
	var held []Batch
	var found bool
	for i := 0; i < len(parts) && !opts.layout.tookRest; i++ {
		opts.layout.rest = parts[i+1:]
		err := runPart(ctx, parts[i], &opts, whole, func(b Batch) error {
			if found = true; !whole {
				return visit(b)
			}
			held, opts.held = append(held, b), opts.held+2*memory.Floats(b.Table.Len(), len(b.Table.Names())+1)
			return nil
		})
		if opts.FirstBatch = 0; err != nil && !errors.Is(err, errNoRows) {
			return err
		}
	}
	switch {
	case held != nil:
		return visitJoined(held, visit)
	case !found && opts.Ranks <= 1 && !opts.EveryRow:
		return noRows(name + ", like the other parts,")
	}
	return nil
}

func visitJoined(batches []Batch, visit func(Batch) error) (err error) {
	joined := Batch{Kept: make([][]string, len(batches[0].Kept))}
	var tables []*dataset.Table
	for _, b := range batches {
		tables = append(tables, b.Table)
		for k, texts := range b.Kept {
			joined.Kept[k] = append(joined.Kept[k], texts...)
		}
	}
	if joined.Table, err = dataset.Join(tables...); err != nil {
		return err
	}
	return visit(joined)
}
