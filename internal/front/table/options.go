// Package table reads the files that people bring, and writes results as CSV
// and .npy. docs/input-files.md describes what it accepts.
package table

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
)

// Options settles what a file leaves ambiguous. Nil options and zero fields mean
// "work it out". Messages name the flag given beside each field.
type Options struct {
	Format     string   // --format: csv, jsonl, libsvm, npy, parquet or xlsx; libsvm0 and libsvm1 fix the first index
	Delimiter  string   // --delimiter: one character, or comma, semicolon, tab or space
	Decimal    string   // --decimal: point or comma (or . and ,)
	Encoding   string   // --encoding: utf-8, utf-16, windows-1252, shift_jis, …
	Header     string   // --header: yes or no
	Skip       int      // --skip: lines to pass over at the top
	Sheet      string   // --sheet: the worksheet of a workbook
	Missing    []string // --missing: further marks of a missing cell
	NotMissing []string // --not-missing: usual marks, such as NA, that are words
	DateOrder  string   // --date-order: dmy, mdy or ymd
	Labels     string   // --labels: a second file, whose one column is joined on as the last

	// Label and Categorical name columns whose numbers keep their spelling, as
	// those of the last column always do. Pass --label, --categorical and --group.
	Label       string
	Categorical []string

	// Keep names columns whose raw text each [Batch] carries (--keep).
	Keep []string

	// Sparse lets a LIBSVM file that is wide and mostly zeros become a table from
	// [dataset.FromSparse]. With Like, the model settles that.
	Sparse bool

	// Like is the encoder of the model that the rows are for. It settles the
	// header, the names of unnamed columns, and the width of a LIBSVM file.
	Like *dataset.Encoder

	// Trained is how that model's training table was read. Its marks of a missing
	// cell apply, and the rest of it settles what this file leaves open.
	Trained dataset.Reading
	// Uses, if set, names the only columns that are read, with Keep and Label. The
	// others hold missing cells, so they cost no memory and cause no error.
	Uses []string
	// Ignore names columns that are not read either, unless another option names them.
	Ignore []string
	// EveryRow is for prediction. It keeps empty rows and totals, and allows a
	// header with no rows below it.
	EveryRow bool
	// BatchRows, if set, is for a live stream: [Stream] then waits for no more than so
	// many rows at a time, and judges the format by as few as it can.
	BatchRows int

	// More names further sources, whose rows follow. Of all their files, the process
	// with the given Rank, of so many Ranks, reads its share.
	More        []string
	Rank, Ranks int
	// FirstBatch, if set, is the bytes that the first batch of [Stream] may take. It tells that
	// the caller joins batches by their columns' names, so later ones may have more.
	FirstBatch float64

	MaxMemory int64             // --max-memory, in bytes
	Stdin     io.Reader         // what "-" reads; nil means os.Stdin
	Note      func(note string) // is told what was guessed

	charset        encoding.Encoding // that Encoding names; none for UTF-8
	missingNumbers []float64         // the values of Missing's numbers, so that -999 covers -999.0
	asked          cell.Names        // the columns that any option names
	noted          map[string]bool   // the notes so far, by their format
	joins          bool              // FirstBatch was set
	held           float64           // bytes that earlier parts take
	layout         *layout           // of the first part
	oneColumn      bool              // the file holds labels, so spaces are part of a cell
}

// Batch is a run of consecutive rows.
type Batch struct {
	Table *dataset.Table
	// Kept holds, for each column of Options.Keep, the raw text of each row.
	Kept [][]string

	small bool // enough for the next batches to be held beside it
}

// withDefaults checks the options, and returns a copy with one spelling for each choice.
func (o *Options) withDefaults() (*Options, error) {
	opts := *cmp.Or(o, &Options{})
	err := cmp.Or(
		choose("--format", &opts.Format, "csv tsv", "jsonl ndjson", "libsvm", "libsvm0", "libsvm1", "npy",
			"parquet", "xlsx"),
		choose("--decimal", &opts.Decimal, "point .", "comma ,"),
		choose("--header", &opts.Header, "yes true", "no false"),
		choose("--date-order", &opts.DateOrder, "dmy", "mdy", "ymd"),
		check.NonNegative("--skip", opts.Skip))
	if named, unknown := htmlindex.Get(cmp.Or(opts.Encoding, "utf-8")); unknown != nil {
		return nil, check.Optionf("--encoding %q is unknown; give a name such as utf-8, utf-16, windows-1252 or shift_jis",
			opts.Encoding)
	} else if opts.charset = named; named == unicode.UTF8 {
		opts.charset = encoding.Nop
	}
	opts.asked = cell.IndexNames(slices.Concat(opts.Uses, opts.Keep, opts.Categorical, []string{opts.Label}))
	opts.Missing = marks(opts.Missing, opts.Trained.Missing)
	opts.NotMissing = marks(opts.NotMissing, opts.Trained.NotMissing)
	opts.missingNumbers, opts.noted, opts.joins = nil, map[string]bool{}, opts.FirstBatch > 0
	for _, mark := range opts.Missing {
		if v, _, ok := cell.Spelled(mark, ','); ok && cmp.Or(opts.Decimal, opts.Trained.Decimal) == "comma" {
			opts.missingNumbers = append(opts.missingNumbers, v)
		} else if isNumber(mark) {
			opts.missingNumbers = append(opts.missingNumbers, roughValue(mark))
		}
	}
	return &opts, err
}

// notef passes on a guess, once.
func (o *Options) notef(format string, args ...any) {
	if o.Note != nil && !o.noted[format] {
		o.noted[format] = true
		o.Note(fmt.Sprintf(format, args...))
	}
}

// predicts reports whether the rows are for a model to answer, so that no column is guessed to be their label.
func (o *Options) predicts() bool { return o.EveryRow && o.Like != nil }

func (o *Options) ignores(name string) bool { return slices.Contains(o.Ignore, name) }

// marks joins two lists of marks, which it cleans as cells are.
func marks(given, trained []string) []string {
	all := slices.Concat(given, trained)
	for i, mark := range all {
		all[i] = cell.Clean(mark)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// choose sets value to the first spelling of the choice that it names.
func choose(flag string, value *string, choices ...string) error {
	given := strings.ToLower(*value)
	for i, choice := range choices {
		spellings := strings.Fields(choice)
		if choices[i] = spellings[0]; slices.Contains(spellings, given) {
			*value = spellings[0]
			return nil
		}
	}
	if given != "" && given != "auto" {
		return check.Optionf("%s %q is not understood; give %s", flag, *value, strings.Join(choices, " or "))
	}
	*value = ""
	return nil
}
