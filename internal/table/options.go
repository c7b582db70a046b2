// Package table reads the files that people bring, and writes results as CSV
// and .npy. docs/input-files.md describes what it accepts.
package table

import (
	"io"
	"strings"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/check"
)

// Options settles what a file leaves ambiguous. Nil options and zero fields mean
// "work it out". Messages name the flag given beside each field.
type Options struct {
	Format    string   // --format: csv, libsvm, npy, parquet or xlsx; libsvm0 and libsvm1 fix the first index
	Delimiter string   // --delimiter: one character, or comma, semicolon, tab or space
	Decimal   string   // --decimal: point or comma (or . and ,)
	Encoding  string   // --encoding: utf-8, utf-16, windows-1252, shift_jis, …
	Header    string   // --header: yes or no
	Skip      int      // --skip: lines to pass over at the top
	Sheet     string   // --sheet: the worksheet of a workbook
	Missing   []string // --missing: further marks of a missing cell
	Labels    string   // --labels: a second file, whose one column is joined on as the last

	// Label and Categorical name columns whose numbers keep their spelling, as
	// those of the last column always do. Pass --label, --categorical and --group.
	Label       string
	Categorical []string

	// Keep names columns whose raw text each [Batch] carries (--keep).
	Keep []string

	// Like is the encoder of the model that the rows are for. It settles the
	// header, the names of unnamed columns, and the width of a LIBSVM file.
	Like *dataset.Encoder

	MaxMemory int64             // --max-memory, in bytes
	Stdin     io.Reader         // what "-" reads; nil means os.Stdin
	Note      func(note string) // is told what was guessed

	missingNumbers []float64 // the values of Missing's numbers, so that -999 covers -999.0
	oneColumn      bool      // the file holds labels, so spaces are part of a cell
}

// Batch is a run of consecutive rows.
type Batch struct {
	Table *dataset.Table
	// Kept holds, for each column of Options.Keep, the raw text of each row.
	Kept [][]string
}

// normalised checks the options, and returns a copy with one spelling for each choice.
func (o *Options) normalised() (*Options, error) {
	var opts Options
	if o != nil {
		opts = *o
	}
	for _, choice := range []struct {
		flag, valid string
		value       *string
		spellings   map[string]string
	}{
		{"--format", "csv, libsvm, libsvm0, libsvm1, npy, parquet or xlsx", &opts.Format, map[string]string{
			"csv": "csv", "tsv": "csv", "libsvm": "libsvm", "libsvm0": "libsvm0", "libsvm1": "libsvm1", "npy": "npy", "parquet": "parquet", "xlsx": "xlsx"}},
		{"--decimal", "point or comma", &opts.Decimal, map[string]string{"point": ".", ".": ".", "comma": ",", ",": ","}},
		{"--header", "yes or no", &opts.Header, map[string]string{"yes": "yes", "true": "yes", "no": "no", "false": "no"}},
	} {
		given := strings.ToLower(*choice.value)
		spelling, ok := choice.spellings[given]
		if !ok && given != "" && given != "auto" {
			return nil, check.Optionf("%s %q is not understood; give %s", choice.flag, *choice.value, choice.valid)
		}
		*choice.value = spelling
	}
	for _, mark := range opts.Missing {
		if isNumber(mark) {
			opts.missingNumbers = append(opts.missingNumbers, roughValue(mark))
		}
	}
	return &opts, check.NonNegative("--skip", opts.Skip)
}
