//go:build unix

// Accuracy prints a method's test scores on tables whose last column is the label.
// bench/README.md describes them, and bench/peers/accuracy.py does the same for a tuned SVM.
//
//	go run ./bench/accuracy [-regress] [-rows N] [-folds N] FILE...
package main

import (
	"context"
	"flag"
	"fmt"
	"path/filepath"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/bench/internal/command"
	"github.com/kernelnet/kernelnet/bench/internal/sets"
	"github.com/kernelnet/kernelnet/bench/internal/trial"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/front/table"
)

func main() { command.Run("accuracy", run) }

func run(ctx context.Context) error {
	options := kernelnet.Options{Task: dataset.Classify}
	flag.StringVar((*string)(&options.Method), "method", "knet", "the method")
	flag.IntVar(&options.Effort, "effort", 0, "the effort of knet")
	flag.BoolVar(&options.Balanced, "balanced", false, "balance the classes")
	regress := flag.Bool("regress", false, "the label is a number")
	folds := flag.Int("folds", 0, "test this many of the five folds (default all up to 2,000 rows, and one above)")
	rows := flag.Int("rows", 0, "train on this many rows, and test all five folds")
	flag.Parse()
	if *folds < 0 || *folds > sets.Folds || *rows < 0 {
		return fmt.Errorf("-folds must be from 1 to %d, and -rows positive", sets.Folds)
	}
	if *regress {
		options.Task = dataset.Regress
	}
	if *rows > 0 {
		*folds = sets.Folds
	}
	fmt.Print("| table | loss | accuracy | balanced | coverage | width | fit, s |\n|---|--:|--:|--:|--:|--:|--:|\n")
	for _, path := range flag.Args() {
		t, err := table.Read(ctx, path, nil)
		if err != nil {
			return err
		}
		splits := trial.Folds(t, *folds)
		for i := 0; *rows > 0 && i < len(splits); i++ {
			splits[i].Train = sets.Thin(splits[i].Train, *rows)
		}
		f, err := trial.Run(ctx, splits, options)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		fmt.Printf("| %s | %s | %s | %s | %s | %s | %.2f |\n", filepath.Base(path), trial.Cell("%.5g", f.Loss), trial.Cell("%.4f", f.Accuracy),
			trial.Cell("%.4f", f.BalancedAccuracy), trial.Cell("%.3f", f.Coverage), trial.Cell("%.2f", f.Width), f.FitSeconds)
	}
	return nil
}
