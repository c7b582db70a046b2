package table

import (
	"context"
	"errors"
	"slices"

	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
)

// layout holds the parts of a table to the columns of the first.
type layout struct {
	file  string
	names []string // nil if columns may come and go, as the keys of JSON Lines do
	// The parts after the current one, and whether its reader has taken them on.
	rest     []shard
	tookRest bool
}

// peek takes the columns from a part that this process does not read.
func (l *layout) peek(ctx context.Context, p shard, opts Options) error {
	opts.Note = nil
	r, err := open(ctx, p, &opts)
	if errors.Is(err, errNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	defer r.in.close()
	return l.admit(r)
}

// admit checks a part that has been opened. A nil layout is that of a lone part.
func (l *layout) admit(r *reader) error {
	if l == nil || r.opts.Uses != nil { // a model finds its columns by name
		return nil
	}
	if _, ok := r.format.(*libsvm); ok {
		if l.file != "" || r.opts.Ranks > 1 {
			return check.Inputf("%s is a LIBSVM file, whose columns show only at its end, so it cannot follow another format "+
				"or be shared among processes; convert it to CSV or Parquet", r.name)
		}
		r.following, l.tookRest = l.rest, true
		return nil
	}
	var names []string
	for j := 0; j < len(r.columns) && !r.widens; j++ {
		names = append(names, r.columns[j].name)
	}
	for _, p := range r.partitions {
		if names != nil && !cell.HasName(names, p.name) {
			names = append(names, p.name)
		}
	}
	if l.file == "" {
		l.file, l.names = r.name, names
	}
	known := cell.IndexNames(l.names)
	isNew := func(name string) bool { _, ok := known.Find(name); return !ok }
	if names != nil && l.names != nil && (len(names) != len(l.names) || slices.ContainsFunc(names, isNew)) {
		return check.Inputf("%s has the columns %s, but %s has %s; give every part the same columns, and keep one table in a folder",
			r.name, cell.List(names), l.file, cell.List(l.names))
	}
	return nil
}

// goOn turns to the next part of a LIBSVM table, so that all have one width and one first index.
func (r *reader) goOn(ctx context.Context) error {
	in, err := openInput(ctx, r.following[0].path, r.opts.Stdin)
	if err != nil {
		return err
	}
	r.in.close()
	r.in, r.name, r.following = in, in.name, r.following[1:]
	f := r.format.(*libsvm)
	clear(f.seenOn)
	f.lines, err = openLines(in, r.opts)
	r.turned = true
	return err
}
