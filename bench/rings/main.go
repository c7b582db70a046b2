// Rings writes the built-in rings as a folder of CSV parts, to measure fits that are
// larger than memory. docs/large-data.md has the commands.
//
//	go run ./bench/rings -rows 20000000 -parts 20 DIR
package main

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/seed"
)

func main() {
	rows := flag.Int("rows", 2_000_000, "rows in all")
	parts := flag.Int("parts", 20, "files")
	from := flag.Uint64("seed", 0, "seed of the rows")
	flag.Parse()
	log.SetFlags(0)
	if flag.NArg() != 1 || *parts < 1 || *rows < *parts {
		log.Fatal("usage: rings [-rows N] [-parts N] [-seed N] DIR")
	}
	if err := os.MkdirAll(flag.Arg(0), 0o777); err != nil {
		log.Fatal(err)
	}
	for part := range *parts {
		path := filepath.Join(flag.Arg(0), fmt.Sprintf("part-%d.csv", part))
		if err := write(path, dataset.Rings(*rows / *parts, seed.Derive(*from, part))); err != nil {
			log.Fatal(err)
		}
	}
}

// write rounds the numbers to six places.
func write(path string, t *dataset.Table) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out, columns := bufio.NewWriter(file), t.Columns()
	fmt.Fprintln(out, strings.Join(t.Names(), ","))
	var line []byte
	for i := range t.Len() {
		line = line[:0]
		for _, c := range columns {
			line = append(strconv.AppendFloat(line, math.Round(c.Numbers[i]*1e6)/1e6, 'f', -1, 64), ',')
		}
		line[len(line)-1] = '\n'
		_, _ = out.Write(line) // Flush reports a failure
	}
	return errors.Join(out.Flush(), file.Close())
}
