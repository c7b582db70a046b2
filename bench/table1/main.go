// Table1 regenerates Table 1 of the KNet paper: the published network against MLPs
// of its width and depth, under ten-fold cross-validation. bench/README.md
// describes it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"math"
	"os"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/bench/internal/command"
	"github.com/kernelnet/kernelnet/bench/internal/sets"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/engine/spectral"
	"github.com/kernelnet/kernelnet/internal/engine/split"
	"github.com/kernelnet/kernelnet/knet"
)

var (
	data    = flag.String("data", "", "`folder` that holds paper/NAME.csv; without it, only the built-in sets run")
	pattern = command.Pattern("run the sets that match this `regexp`")
	folds   = flag.Int("folds", 10, "number of folds")
	epochs  = flag.Int("epochs", 100, "most epochs of an MLP")
)

func main() { command.Run("table1", run) }

func run(ctx context.Context) error {
	flag.Parse()
	if *folds < 2 || *epochs < 1 {
		return errors.New("-folds must be at least 2, and -epochs at least 1")
	}
	be := auto.Default()
	fmt.Printf("%d folds on the %s backend; each fit has one thread, and an MLP at most %d epochs.\n\n", *folds, be.Name(), *epochs)
	fmt.Print("| set | objective | σ | layers | train accuracy | test accuracy | seconds | H* | C |\n|---|---|--:|--:|--:|--:|--:|--:|--:|\n")
	for _, name := range sets.Paper {
		if !pattern.MatchString(name) {
			continue
		}
		t, err := sets.Load(ctx, *data, "paper", name)
		if errors.Is(err, fs.ErrNotExist) {
			fmt.Fprintln(os.Stderr, "left out:", err)
			continue
		} else if err != nil {
			return err
		}
		results := make([][]result, *folds)
		err = parallel.Try(ctx, be.Threads(), *folds, func(_, fold int) (err error) {
			results[fold], err = runFold(ctx, t, fold, be.WithThreads(1))
			return err
		})
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		printSet(name, results)
	}
	return nil
}

// result is one network on one fold.
type result struct {
	objective string
	figures   []float64 // in the order of the table's columns
}

// shuffledFold holds out a fold of shuffled rows. Row i mod 10 would not do: adversarial has
// its near twins of opposite classes 40 rows apart, so each pair would share a fold.
func shuffledFold(t *dataset.Table, fold int) (*sets.Split, error) {
	target, err := t.Target("", dataset.Classify)
	if err != nil {
		return nil, err
	}
	dealt := split.Keys{N: t.Len(), Classes: target.Labels}.Deal(split.Shuffled, *folds, seed.Stream(0))
	if dealt.Count < *folds {
		return nil, fmt.Errorf("%d rows are too few for %d folds", t.Len(), *folds)
	}
	return sets.Holdout(t, func(row int) bool { return dealt.Of[row] == fold })
}

// runFold trains a KNet, and then an MLP of its shape on each loss.
func runFold(ctx context.Context, t *dataset.Table, fold int, be backend.Backend) ([]result, error) {
	d, err := shuffledFold(t, fold)
	if err != nil {
		return nil, err
	}
	start := time.Now()
	network, err := knet.Fit(ctx, d.X, d.Labels, &knet.Options{Method: knet.Paper, Seed: uint64(fold), Backend: be})
	if err != nil {
		return nil, err
	}
	seconds := time.Since(start).Seconds()
	predicted, err := network.Classify(ctx, d.TestX)
	if err != nil {
		return nil, err
	}
	layers := network.Layers()
	last, sigma := layers[len(layers)-1], math.Inf(1)
	for _, l := range layers {
		sigma = min(sigma, l.Sigma)
	}
	depth := float64(len(layers))
	results := []result{{"HSIC", []float64{
		sigma, depth, last.Score, sets.Accuracy(predicted, d.TestLabels), seconds, last.HSIC, last.CosineRatio,
	}}}

	x, classes := d.X.RawMatrix(), slices.Max(d.Labels)+1
	order, sorted := spectral.SortClasses(d.Labels, classes)
	for _, o := range []objective{crossEntropy, squaredError} {
		rng, start := seed.Stream(uint64(fold)), time.Now()
		m := newMLP(x.Cols, classes, layers, o, rng, be)
		if err := m.train(ctx, x, d.Labels, *epochs, rng); err != nil {
			return nil, err
		}
		seconds := time.Since(start).Seconds()
		train, test := sets.Accuracy(m.classify(x), d.Labels), sets.Accuracy(m.classify(d.TestX.RawMatrix()), d.TestLabels)
		moments, err := spectral.Measure(ctx, be, blocks.Held(m.forward(x)).Select(order), sorted)
		if err != nil {
			return nil, err
		}
		results = append(results, result{string(o), []float64{
			math.NaN(), depth, train, test, seconds, moments.Alignment(), moments.CosineRatio(),
		}})
	}
	return results, nil
}

// printSet prints the mean and standard deviation over the folds.
func printSet(name string, byFold [][]result) {
	for i, first := range byFold[0] {
		fmt.Printf("| %s | %s |", name, first.objective)
		for column, decimals := range []int{2, 1, 2, 2, 3, 2, 2} {
			var values []float64
			for _, results := range byFold {
				values = append(values, results[i].figures[column])
			}
			if mean, sd := stat.PopMeanStdDev(values, nil); !math.IsNaN(mean) {
				fmt.Printf(" %.*f ± %.*f", decimals, mean, decimals, sd)
			}
			fmt.Print(" |")
		}
		fmt.Println()
		name = ""
	}
}
