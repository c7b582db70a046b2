package table

import (
	"cmp"
	"context"
	"math"

	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
)

// labelNames are headers that are never taken for a label.
var labelNames = []string{"label", "labels", "class", "classes", "target", "y", "x", "category", "outcome", "response"}

// openLabels opens the file of --labels. The header is "yes", "no" or to be guessed.
func openLabels(ctx context.Context, opts *Options, header string) (*reader, error) {
	own := *opts
	own.Format, own.Delimiter, own.Header, own.Skip, own.Sheet = "", "", header, 0, ""
	own.Categorical, own.Like, own.Uses, own.oneColumn = nil, nil, nil, true
	own.noted = map[string]bool{}
	labels, err := open(ctx, shard{path: opts.Labels}, &own)
	if err != nil {
		return nil, err
	}
	if len(labels.columns) != 1 || labels.widens {
		labels.in.close()
		return nil, check.Inputf("%s has more than one column; "+
			"--labels takes a file with one label a row, in the order of the rows", labels.name)
	}
	if c := &labels.columns[0]; opts.Like != nil {
		_, label := opts.Like.Layout()
		c.name = cmp.Or(label, "label")
	} else if c.name == "x1" || c.name == "0" {
		c.name = cmp.Or(opts.Label, "label")
	}
	return labels, nil
}

// fillBeside reads a label for each row in the batch of rows.
func (r *reader) fillBeside(ctx context.Context, rows *reader, last bool) error {
	want := rows.rows
	if last {
		want = math.MaxInt
	}
	n, err := r.fill(ctx, want, math.Inf(1))
	if err != nil || n == rows.rows {
		return err
	}
	if header, role := r.headerByCount(rows); header != "" && last {
		again, err := openLabels(ctx, rows.opts, header)
		if err != nil {
			return err
		}
		defer again.in.close()
		if n, err = again.fill(ctx, want, math.Inf(1)); err != nil || n == rows.rows {
			r.builder = again.builder
			r.note("the first line was read as %s, which gives one label for each row", role)
			return err
		}
	}
	more := ""
	if !last {
		more = " or more"
	}
	return check.Inputf("%s has %s%s but %s has %s; give one label a row, in the order of the rows",
		rows.name, cell.Count(rows.before+rows.rows, "row"), more, r.name, cell.Count(r.before+n, "label"))
}

// headerByCount returns the other reading of a first line that could be a name or
// a label, if the labels are off by just that line and can be read again.
func (r *reader) headerByCount(rows *reader) (header, role string) {
	text, ok := r.format.(*records)
	if !ok || r.in.file == nil || r.before > 0 || r.rows == 0 {
		return "", ""
	}
	c, name := &r.columns[0], text.header.at(0)
	switch {
	case len(text.header.cells) == 1 && r.rows == rows.rows-1:
		// A word above numbers, or the name that the label is known by, is a header.
		known := r.asksFor(name) || cell.HasName(labelNames, name) || rows.opts.Like != nil && name == c.name
		if !known && !c.hasNumber {
			return "no", "a label"
		}
	case text.header.cells == nil && r.rows == rows.rows+1 && c.numbers[0] == 0:
		return "yes", "a header" // as pandas names an unnamed column
	}
	return "", ""
}
