//go:build unix

// Arena ranks the default model among the methods whose errors TabArena has published, on the
// tables that a folder's sets.tsv lists, and prints a Markdown table. bench/README.md describes it.
//
//	go run ./bench/arena -published FILE [-run REGEXP] [-seed N] [-effort N] FOLDER
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/bench/internal/command"
	"github.com/kernelnet/kernelnet/bench/internal/trial"
)

// These are columns of the published errors, and ours.
const ours, anchor, catBoost = "knet", "RF (default)", "CAT (default)"

var shown = []string{ours, catBoost, "CAT (tuned + ensemble)", "GBM (default)", "REALMLP_GPU (tuned + ensemble)"}

func main() { command.Run("arena", run) }

func run(ctx context.Context) error {
	published := flag.String("published", "", "the `file` of TabArena's errors, with a row for each table and a column for each method")
	pattern := command.Pattern("run the tables whose names match this `regexp`")
	seed, effort := flag.Uint64("seed", 0, "the seed of our fits"), flag.Int("effort", 0, "their effort")
	if flag.Parse(); flag.NArg() != 1 || *published == "" {
		return errors.New("give -published, and then one folder")
	}
	errs, err := readPublished(*published)
	if err != nil {
		return err
	}
	tables, err := trial.List(flag.Arg(0))
	if err != nil {
		return err
	}
	tables = slices.DeleteFunc(tables, func(t trial.Table) bool { return !pattern.MatchString(t.Name) || errs[t.Name] == nil })
	if len(tables) == 0 {
		return fmt.Errorf("no table of %s matches %q and has published errors", flag.Arg(0), pattern)
	}
	fmt.Print("| table | error | over default CatBoost | fit, s | one row, µs |\n|---|--:|--:|--:|--:|\n")
	var contests []contest
	for _, t := range tables {
		splits, options, err := t.Load(ctx)
		if err != nil {
			return err
		}
		options.Seed, options.Effort = *seed, *effort
		f, err := trial.Run(ctx, splits, options)
		if err != nil {
			return fmt.Errorf("%s: %w", t.Name, err)
		}
		c := errs[t.Name]
		if c[ours] = 1 - f.AUC; math.IsNaN(f.AUC) {
			c[ours] = f.Loss
		}
		fmt.Printf("| %s | %.5g | %.3f | %.1f | %.0f |\n", t.Name, c[ours], c[ours]/c[catBoost], f.FitSeconds, 1e6*f.RowSeconds)
		contests = append(contests, c)
	}
	fmt.Print("\n| method | Elo | error over default CatBoost's |\n|---|--:|--:|\n")
	ratings := elo(contests)
	for _, method := range shown {
		var ratios []float64
		for _, c := range contests {
			ratios = append(ratios, c[method]/c[catBoost])
		}
		fmt.Printf("| %s | %.0f | %.3f |\n", method, 1000+ratings[method]-ratings[anchor], stat.GeometricMean(ratios, nil))
	}
	return nil
}

// readPublished returns the errors of each table.
func readPublished(path string) (map[string]contest, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	rows, err := trial.ParseTSV(text)
	errs := map[string]contest{}
	for _, row := range rows {
		errs[row["set"]] = contest{}
		for method := range row {
			if v := row.Number(method); !math.IsNaN(v) {
				errs[row["set"]][method] = v
			}
		}
		if slices.ContainsFunc(append(shown[1:], anchor), func(method string) bool { return math.IsNaN(row.Number(method)) }) {
			return nil, fmt.Errorf("%s needs the errors of %q and %q on every table", path, shown[1:], anchor)
		}
	}
	return errs, err
}
