// Intervals prints the coverage and the mean width of the default model's 90% intervals
// on tables whose last column is a number, and the share of the same test rows whose
// novelty is at most 0.05.
//
//	go run ./bench/intervals FILE...
//
// Row i is in fold i mod 5. All five folds are tested up to 10,000 rows, and fold 0 above.
// The constant interval is the narrowest that covers as many of the test rows.
package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/bench/internal/command"
	"github.com/kernelnet/kernelnet/bench/internal/sets"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/front/table"
)

func main() {
	command.Run("intervals", func(ctx context.Context) error {
		fmt.Println("| table | test rows | coverage | mean width | over a constant one's | novelty ≤ 0.05 |\n|---|--:|--:|--:|--:|--:|")
		for _, path := range os.Args[1:] {
			if err := measure(ctx, path); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
		}
		return nil
	})
}

func measure(ctx context.Context, path string) error {
	t, err := table.Read(ctx, path, nil)
	if err != nil {
		return err
	}
	target, err := t.Target("", dataset.Regress)
	if err != nil {
		return err
	}
	folds := sets.Folds
	if t.Len() > 10_000 {
		folds = 1
	}
	var misses []float64
	var covered, strange, width float64
	for fold := range folds {
		train, test := sets.Fold(t.Len(), fold)
		m, err := kernelnet.Fit(ctx, t.Rows(train), &kernelnet.Options{Task: dataset.Regress})
		if err != nil {
			return err
		}
		p, err := m.Predict(ctx, t.Rows(test), &kernelnet.PredictOptions{Interval: 0.9, Novelty: true})
		if err != nil {
			return err
		}
		for i, y := range dense.Pick(target.Values, test) {
			misses, width = append(misses, math.Abs(y-p.Values[i])), width+p.Upper[i]-p.Lower[i]
			if p.Lower[i] <= y && y <= p.Upper[i] {
				covered++
			}
			if p.Novelty[i] <= 0.05 {
				strange++
			}
		}
	}
	n := float64(len(misses))
	slices.Sort(misses)
	constant := 2 * stat.Quantile(covered/n, stat.Empirical, misses, nil)
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	fmt.Printf("| %s | %.0f | %.3f | %.6g | %.2f | %.3f |\n", name, n, covered/n, width/n, width/n/constant, strange/n)
	return nil
}
