//go:build unix

package trial

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/bench/internal/sets"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/front/table"
)

// Table is one of the tables that a folder's sets.tsv lists.
type Table struct {
	Name string

	path      string
	task      dataset.Task
	time      string
	trainRows int // so many first rows train; 0 if the rows are shuffled, and tested in folds
}

// List returns the tables of a folder.
func List(folder string) ([]Table, error) {
	path := filepath.Join(folder, "sets.tsv")
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	rows, err := ParseTSV(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	var tables []Table
	for _, row := range rows {
		t := Table{Name: row["name"], time: row["time"], path: filepath.Join(folder, row["name"]+".csv")}
		task, ok := map[string]dataset.Task{"classify": dataset.Classify, "regress": dataset.Regress}[row["task"]]
		if t.task = task; !ok {
			return nil, fmt.Errorf("%s: the task of %s is %q, and must be classify or regress", path, t.Name, row["task"])
		}
		if count, ok := row["train_rows"]; ok {
			if t.trainRows, err = strconv.Atoi(count); err != nil || t.trainRows < 1 {
				return nil, fmt.Errorf("%s: the train_rows of %s is %q, and must be a count", path, t.Name, count)
			}
		}
		tables = append(tables, t)
	}
	return tables, nil
}

// Load returns the splits of t, and the options that tell the default model only what
// no table can: its task, and a time that is a plain number.
func (t Table) Load(ctx context.Context) ([]Split, kernelnet.Options, error) {
	options := kernelnet.Options{Task: t.task}
	all, err := table.Read(ctx, t.path, nil)
	switch {
	case err != nil:
		return nil, options, err
	case t.trainRows == 0:
		return Folds(all, 0), options, nil
	case t.trainRows >= all.Len():
		return nil, options, fmt.Errorf("%s has %d rows, so %d cannot train", t.path, all.Len(), t.trainRows)
	}
	if column, err := all.Column(t.time); err == nil && column.Texts == nil {
		options.Time = t.time
	}
	return []Split{{all.Rows(dense.Span(0, t.trainRows)), all.Rows(dense.Span(t.trainRows, all.Len()))}}, options, nil
}

// Folds returns the first count folds of [sets.Fold]. A count of 0 means all of a
// table of up to 2,000 rows, and the first of a larger one.
func Folds(t *dataset.Table, count int) []Split {
	if count == 0 {
		if count = sets.Folds; t.Len() > 2000 {
			count = 1
		}
	}
	splits := make([]Split, count)
	for fold := range splits {
		train, test := sets.Fold(t.Len(), fold)
		splits[fold] = Split{t.Rows(train), t.Rows(test)}
	}
	return splits
}
