// Rings writes the built-in rings as a folder of CSV parts, to measure fits that are
// larger than memory. docs/large-data.md has the commands.
//
//	go run ./bench/rings -rows 20000000 -parts 20 DIR
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"

	"github.com/kernelnet/kernelnet/bench/internal/command"
	"github.com/kernelnet/kernelnet/bench/internal/sets"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/seed"
)

func main() { command.Run("rings", run) }

func run(ctx context.Context) error {
	rows := flag.Int("rows", 2_000_000, "rows in all")
	parts := flag.Int("parts", 20, "files")
	from := flag.Uint64("seed", 0, "seed of the rows")
	flag.Parse()
	if flag.NArg() != 1 || *parts < 1 || *rows < *parts {
		return errors.New("usage: rings [-rows N] [-parts N] [-seed N] DIR")
	}
	err := os.MkdirAll(flag.Arg(0), 0o777)
	for part := 0; part < *parts && err == nil; part++ {
		path := filepath.Join(flag.Arg(0), fmt.Sprintf("part-%d.csv", part))
		err = errors.Join(sets.WriteCSV(path, dataset.Rings(*rows / *parts, seed.Derive(*from, part)), 6), ctx.Err())
	}
	return err
}
