// Accuracy prints the test accuracy, or RMSE, of a method on tables whose last
// column is the label. bench/peers/accuracy.py does the same for a tuned SVM.
//
//	go run ./bench/accuracy [-regress] [-rows N] FILE...
//
// Row i is in fold i mod 5. The figure is the mean of the five folds up to 2,000
// rows, and that of fold 0 above. With -rows, each of the five folds is tested
// after training on only that many of the other rows.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"path/filepath"
	"time"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/bench/internal/sets"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/front/table"
)

func main() {
	log.SetFlags(0)
	options := kernelnet.Options{Task: dataset.Classify}
	flag.StringVar((*string)(&options.Method), "method", "knet", "the method")
	flag.IntVar(&options.Effort, "effort", 0, "the effort of knet")
	flag.BoolVar(&options.Balanced, "balanced", false, "balance the classes")
	regress := flag.Bool("regress", false, "the label is a number")
	rows := flag.Int("rows", 0, "train on this many rows")
	flag.Parse()
	if *regress {
		options.Task = dataset.Regress
	}
	for _, path := range flag.Args() {
		if err := score(context.Background(), path, *rows, &options); err != nil {
			log.Fatalf("%s: %v", path, err)
		}
	}
}

func score(ctx context.Context, path string, rows int, options *kernelnet.Options) error {
	t, err := table.Read(ctx, path, nil)
	if err != nil {
		return err
	}
	used := sets.Folds
	if rows == 0 {
		used = sets.ScoredFolds(t.Len())
	}
	var figure, balanced, logLoss, seconds float64
	for fold := range used {
		train, test := split(t.Len(), fold, rows)
		start := time.Now()
		model, err := kernelnet.Fit(ctx, t.Rows(train), options)
		if err != nil {
			return err
		}
		seconds += time.Since(start).Seconds() / float64(used)
		m, err := model.Evaluate(ctx, t.Rows(test), "")
		if err != nil {
			return err
		}
		figure += (m.Accuracy + m.RMSE) / float64(used) // the other task's is 0
		balanced += m.BalancedAccuracy / float64(used)
		logLoss += m.LogLoss / float64(used)
	}
	fmt.Printf("%s\t%.4f\tfit %.2f s", filepath.Base(path), figure, seconds)
	if options.Task == dataset.Classify {
		fmt.Printf("\tbalanced %.4f\tlog loss %.3f", balanced, logLoss)
	}
	fmt.Println()
	return nil
}

// split thins the training rows evenly, since tables are often sorted by class.
func split(n, fold, most int) (train, test []int) {
	train, test = sets.Fold(n, fold)
	if most == 0 || most >= len(train) {
		return train, test
	}
	for k := range most {
		train[k] = train[k*len(train)/most]
	}
	return train[:most], test
}
