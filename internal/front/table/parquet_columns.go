package table

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
)

// parquetColumn says what the stored values of a column mean.
type parquetColumn struct {
	index     int         // among the leaves
	counts    *rangeIndex // in place of stored values
	logical   meta.LogicalTypeValue
	perSecond float64                    // ticks, for a duration
	zone      *time.Location             // of a timestamp that has one
	period    func(ordinal int64) string // spells a period of pandas
	kind      parquet.Kind
	defined   byte // the level of a value that is not null
	columnPages
}

// parquetColumns returns the columns to read: those of a pandas index, and then
// the data, whose last is the usual label.
func parquetColumns(file *parquet.File, b *builder) (names []string, columns []parquetColumn, err error) {
	index, counts, categories, periods := pandasOf(file)
	durations, zones := arrowTypes(file)
	// A part may have been given the description of the whole frame.
	if r := counts; r != nil && (r.Stop-r.Start+r.Step-int64(cmp.Compare(r.Step, 0)))/r.Step == file.NumRows() &&
		file.Root().Column(r.Name) == nil {
		names, columns = []string{cell.Clean(r.Name)}, []parquetColumn{{counts: r}}
	}
	var nested []string
	indices, asNumbers := len(names), trainedOnOrdinals(b.opts)
	for _, c := range leavesOf(file.Root()) {
		name := b.clean([]byte(strings.Join(c.Path(), ".")))
		_, isStamp := cmp.Or(c.Type().LogicalType(), &meta.LogicalType{}).Value.(*meta.TimestampType)
		unnamed := strings.HasPrefix(name, "__index_level_") && !b.asksFor(name)
		switch {
		case c.MaxRepetitionLevel() > 0:
			nested = append(nested, cell.Clean(c.Path()[0]))
			if kind := c.Type().Kind(); kind == parquet.Float || kind == parquet.Double {
				err = cmp.Or(err, b.refuseVector(nested[len(nested)-1]))
			}
			continue
		case unnamed && (isStamp || periods[name] != "") && file.Root().Column("x1") == nil:
			name = "x1" // as in the frame's CSV
		case unnamed:
			b.note("left out %s, as a row index", name)
			continue
		}
		column := parquetColumn{index: c.Index(), logical: cmp.Or(c.Type().LogicalType(), &meta.LogicalType{}).Value}
		column.kind, column.defined = c.Type().Kind(), byte(c.MaxDefinitionLevel())
		if !b.opts.Trained.AsStored {
			column.perSecond = durations[c.Name()]
		}
		if stamp, ok := column.logical.(*meta.TimestampType); !b.opts.Trained.InUTC && (ok && stamp.IsAdjustedToUTC || zones[c.Name()] != "") {
			var unknown error
			if column.zone, unknown = cell.LoadZone(zones[c.Name()]); unknown != nil {
				return nil, nil, check.Inputf("%s, column %s: the zone %s is unknown; convert the column to one such as Europe/Paris",
					b.name, check.Column(name), cell.Quote(zones[c.Name()]))
			}
		}
		if frequency, ok := periods[c.Name()]; ok && !cell.HasName(asNumbers, name) {
			if column.period = periodSpeller(frequency); column.period == nil {
				return nil, nil, check.Inputf("%s, column %s holds periods of the unknown frequency %s; convert them with to_timestamp",
					b.name, check.Column(name), cell.Quote(frequency))
			}
		}
		at := len(names)
		if slices.Contains(index, c.Name()) {
			at = indices
			indices++
		}
		names, columns = slices.Insert(names, at, name), slices.Insert(columns, at, column)
	}
	if b.categories = categories; indices > 0 && b.opts.Uses == nil {
		b.note("the table's index was put first: %s (--ignore leaves a column out)", cell.List(names[:indices]))
	}
	b.noteLists(slices.Compact(nested))
	return names, columns, err
}

// leavesOf returns the columns in and below a record. The last that is not nested stays last, as the usual label.
func leavesOf(record *parquet.Column) (leaves []*parquet.Column) {
	label := -1
	for _, c := range record.Columns() {
		if !c.Leaf() {
			leaves = append(leaves, leavesOf(c)...)
		} else if leaves = append(leaves, c); len(c.Path()) == 1 && !c.Repeated() && !strings.HasPrefix(c.Name(), "__index_level_") {
			label = len(leaves) - 1
		}
	}
	if label < 0 {
		return leaves
	}
	return slices.Concat(leaves[:label], leaves[label+1:], leaves[label:label+1])
}

// trainedOnOrdinals names the inputs for which a model of release 1 or 2 may have seen periods as they are stored.
func trainedOnOrdinals(opts *Options) (names []string) {
	if opts.Like != nil && opts.Trained.InUTC {
		for _, in := range opts.Like.Inputs() {
			if in.Kind != dataset.Date && (in.Categories == nil || isNumber(in.Categories[0])) {
				names = append(names, in.Name)
			}
		}
	}
	return names
}
