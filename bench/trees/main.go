//go:build unix

// Trees compares the default model with CatBoost and LightGBM on the tables that
// a folder's sets.tsv lists, on the same rows and on one thread, and prints a
// Markdown table. bench/README.md describes it.
//
//	go run ./bench/trees [-saved FILE] [-run REGEXP] [-seed N] FOLDER
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/kernelnet/kernelnet/bench/internal/command"
	"github.com/kernelnet/kernelnet/bench/internal/trial"
)

func main() { command.Run("trees", run) }

func run(ctx context.Context) error {
	saved := flag.String("saved", "", "the `file` of the trees' figures, from bench/peers/trees.py (default bench/trees/scores/FOLDER.tsv)")
	pattern := command.Pattern("run the tables whose names match this `regexp`")
	seed := flag.Uint64("seed", 0, "the seed of our fits")
	flag.Parse()
	if flag.NArg() != 1 {
		return errors.New("give one folder, after any flags")
	}
	folder := flag.Arg(0)
	if *saved == "" {
		*saved = filepath.Join("bench", "trees", "scores", filepath.Base(folder)+".tsv")
	}
	text, err := os.ReadFile(*saved)
	if err != nil {
		return fmt.Errorf("%w; make the trees' figures with bench/peers/trees.py, and name the file in -saved", err)
	}
	tables, err := trial.List(folder)
	if err != nil {
		return err
	}
	tables = slices.DeleteFunc(tables, func(t trial.Table) bool { return !pattern.MatchString(t.Name) })
	if len(tables) == 0 {
		return fmt.Errorf("no table in %s matches %q", folder, pattern)
	}
	r := report{w: os.Stdout}
	for _, t := range tables {
		c, err := savedComparison(text, t.Name)
		if err != nil {
			return fmt.Errorf("%s: %w", *saved, err)
		}
		splits, options, err := t.Load(ctx)
		if err != nil {
			return err
		}
		options.Seed = *seed
		if c.ours, err = trial.Run(ctx, splits, options); err != nil {
			return fmt.Errorf("%s: %w", t.Name, err)
		}
		r.add(c)
	}
	r.summarise()
	return nil
}
