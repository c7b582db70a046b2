//go:build unix

// Trees compares the default model with CatBoost and LightGBM on the tables that
// a folder's sets.tsv lists, on the same folds and on one thread, and prints a
// Markdown table. bench/README.md describes it.
//
//	go run ./bench/trees (-python PATH | -saved FILE) [-run REGEXP] FOLDER
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"

	"github.com/kernelnet/kernelnet/bench/internal/command"
)

var (
	python  = flag.String("python", "", "run the trees with this `interpreter`; see bench/peers/setup")
	saved   = flag.String("saved", "", "take the trees' figures from this `file`, an output of bench/peers/trees.py")
	pattern = flag.String("run", "", "run the tables whose names match this `regexp`")
)

func main() { command.Run("trees", run) }

func run(ctx context.Context) error {
	flag.Parse()
	runtime.GOMAXPROCS(1)
	folder := flag.Arg(0)
	if flag.NArg() != 1 || (*python == "") == (*saved == "") {
		return errors.New("give either -python or -saved, and then one folder")
	}
	chosen, err := regexp.Compile(*pattern)
	if err != nil {
		return err
	}
	list := filepath.Join(folder, "sets.tsv")
	text, err := os.ReadFile(list)
	if err != nil {
		return err
	}
	tables, err := parseTSV(text, "name", "task")
	if err != nil {
		return fmt.Errorf("%s: %w", list, err)
	}
	r := report{w: os.Stdout}
	for _, row := range tables {
		name, task := row[0], row[1]
		if !chosen.MatchString(name) {
			continue
		}
		c := comparison{name: name}
		if c.catBoost, c.lightGBM, err = treeFigures(ctx, folder, name); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if c.ours, err = measure(ctx, filepath.Join(folder, name+".csv"), task); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		r.add(c)
	}
	if len(r.rows) == 0 {
		return fmt.Errorf("no table in %s matches %q", list, *pattern)
	}
	r.summarise()
	return nil
}
