//go:build unix

// Gate fits the default model to a few real tables, and fails if its loss or the
// coverage of its intervals is worse than recorded. bench/README.md describes it.
//
//	go run ./bench/gate [-run REGEXP] [-record] DIR
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/kernelnet/kernelnet/bench/internal/command"
	"github.com/kernelnet/kernelnet/bench/internal/trial"
)

// tables are quick to fit. Each folder gives classes and numbers.
var tables = []string{
	"tables/german_credit", "tables/online_shoppers", "tables/california_housing",
	"tabarena/churn", "tabarena/maternal_health_risk", "tabarena/concrete_compressive_strength",
	"future/email_spam", "future/us_births", "future/texas_sales",
	"groups/liver_patients", "groups/air_fares",
}

// The record has more seeds than a check, since it must also show their spread.
const recordedSeeds, checkedSeeds = 6, 3

func main() { command.Run("gate", run) }

func run(ctx context.Context) error {
	file := flag.String("file", "bench/gate/recorded.tsv", "the `path` of the record")
	pattern := command.Pattern("check the tables whose FOLDER/NAME matches this `regexp`")
	anew := flag.Bool("record", false, "replace the record")
	flag.Parse()
	if flag.NArg() != 1 || *anew && pattern.String() != "" {
		return errors.New("usage: gate [-run REGEXP] DIR, or gate -record DIR")
	}
	if *anew {
		return record(ctx, flag.Arg(0), tables, *file)
	}
	names := slices.DeleteFunc(tables, func(name string) bool { return !pattern.MatchString(name) })
	if len(names) == 0 {
		return fmt.Errorf("no table matches %q", pattern)
	}
	return check(ctx, os.Stdout, flag.Arg(0), names, *file)
}

// measure fits the first split of the table dir/name with each of so many seeds.
func measure(ctx context.Context, dir, name string, seeds uint64) (all fits, err error) {
	listed, err := trial.List(filepath.Join(dir, path.Dir(name)))
	if err != nil {
		return all, err
	}
	i := slices.IndexFunc(listed, func(t trial.Table) bool { return t.Name == path.Base(name) })
	if i < 0 {
		return all, fmt.Errorf("%s: its folder's sets.tsv does not list it", name)
	}
	splits, options, err := listed[i].Load(ctx)
	if err != nil {
		return all, err
	}
	for options.Seed = range seeds {
		f, err := trial.Run(ctx, splits[:1], options)
		if err != nil {
			return all, fmt.Errorf("%s: %w", name, err)
		}
		all.add(f.Loss, f.Coverage, f.FitSeconds)
	}
	return all, nil
}

func record(ctx context.Context, dir string, names []string, file string) error {
	text := []byte("# Written by go run ./bench/gate -record DIR.\ntable\tseed\tloss\tcoverage\tseconds\n")
	for _, name := range names {
		f, err := measure(ctx, dir, name, recordedSeeds)
		if err != nil {
			return err
		}
		for seed := range recordedSeeds {
			text = fmt.Appendf(text, "%s\t%d\t%.6g\t%.4f\t%.2f\n", name, seed, f.losses[seed], f.coverages[seed], f.seconds[seed])
		}
	}
	return os.WriteFile(file, text, 0o666)
}

// check prints a row for each table as it comes, and returns every way in which they are worse than the record.
func check(ctx context.Context, w io.Writer, dir string, names []string, file string) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	rows, err := trial.ParseTSV(text)
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	fmt.Fprint(w, "| table | loss | over the record | limit | coverage | recorded | fit, s | recorded |\n|---|--:|--:|--:|--:|--:|--:|--:|\n")
	var all []outcome
	for _, name := range names {
		o := outcome{name: name}
		for _, row := range rows {
			if row["table"] == name {
				o.recorded.add(row.Number("loss"), row.Number("coverage"), row.Number("seconds"))
			}
		}
		if len(o.recorded.losses) != recordedSeeds {
			return fmt.Errorf("%s lacks %d fits of %s; write it anew with -record", file, recordedSeeds, name)
		}
		if o.now, err = measure(ctx, dir, name, checkedSeeds); err != nil {
			return err
		}
		fmt.Fprintln(w, o)
		all = append(all, o)
	}
	ratio, limit := overall(all)
	fmt.Fprintf(w, "| weighted geometric mean | | %.3f | %.3f | | | | |\n", ratio, limit)
	return verdict(all)
}
