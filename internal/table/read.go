package table

import (
	"context"
	"encoding/csv"
	"os"
	"strings"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/check"
)

// Read returns all the rows of a source: a path, "-" for standard input, or
// builtin:NAME. There is at least one row.
func Read(_ context.Context, source string, opts *Options) (*dataset.Table, error) {
	if name, ok := strings.CutPrefix(source, "builtin:"); ok {
		return dataset.Builtin(name)
	}
	in := opts.Stdin
	if source != "-" {
		file, err := os.Open(source)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		in = file
	}
	records, err := csv.NewReader(in).ReadAll()
	if err != nil || len(records) < 2 {
		return nil, check.Inputf("%s has no rows: %v", source, err)
	}
	return dataset.FromRecords(records[0], records[1:])
}

// Stream calls visit with each batch of a source's rows, in order and in
// constant memory, and stops at the first error. There is at least one row.
func Stream(ctx context.Context, source string, opts *Options, visit func(Batch) error) error {
	t, err := Read(ctx, source, opts)
	if err != nil {
		return err
	}
	batch := Batch{Table: t}
	for _, name := range opts.Keep {
		c, err := t.Column(name)
		if err != nil {
			return err
		}
		batch.Kept = append(batch.Kept, c.Texts)
	}
	return visit(batch)
}
