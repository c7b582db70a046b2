// Versus runs kernelnet and its peers on the same inputs and threads, checks that
// their answers agree, and prints the ratios of their times as a Markdown table.
// bench/README.md describes it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"runtime"
	"runtime/debug"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/bench/internal/command"
)

// A comparison prints one or more rows of the table.
type comparison struct {
	name string
	run  func(*suite) error
}

// The long comparisons take minutes each, and run only when -run matches them.
var (
	short = []comparison{
		{"paper", paperKNet},
		{"backend", backendOperations},
		{"gram", gaussianGram},
		{"rff", randomFeatures},
		{"letter-svm", letterSVM},
		{"sparse-svm", sparseSVM},
		{"letter-knet", letterKNet},
		{"ridge", kernelRidge},
		{"gp", gaussianProcess},
		{"hsic-numpy", hsicAgainstNumPy},
		{"threads", threadScaling},
		{"allocations", rowAllocations},
	}
	long = append([]comparison{
		{"hsic-hyppo", hsicAgainstHyppo},
		{"mmd-hyppo", mmdAgainstHyppo},
		{"exact-tests", exactTestsInLittleMemory},
		{"growth-tests", linearTestGrowth},
		{"growth-rings", ringsGrowth},
		{"growth-spiral", spiralGrowth},
		{"letter-grid", letterGrid},
		{"fashion", fashionMNIST},
		{"onedal-electricity", electricityAgainstOneDAL},
		{"onedal-images", fashionAgainstOneDAL},
		{"builds", builds},
	}, fitScaling()...)
)

func main() { command.Run("versus", run) }

func run(ctx context.Context) error {
	s := &suite{ctx: ctx}
	flag.StringVar(&s.data, "data", "", "`folder` of the sets that are not built in")
	flag.StringVar(&s.fashion, "fashion", "/usr/share/datasets/fashion-mnist", "`folder` of Fashion-MNIST")
	flag.StringVar(&s.python, "python", "python3", "`interpreter` that has the peers; see bench/peers/setup")
	flag.StringVar(&s.intelex, "intelex", "", "`interpreter` that has scikit-learn-intelex")
	flag.IntVar(&s.threads, "threads", runtime.GOMAXPROCS(0), "threads of every side")
	flag.IntVar(&s.runs, "runs", 5, "most runs of which each side gives its best")
	flag.BoolVar(&s.small, "small", false, "use tiny inputs, to check that everything runs")
	only := flag.String("backend", "", "run only this backend")
	pattern := flag.String("run", "", "run the comparisons that match this `regexp`, long ones included")
	list := flag.Bool("list", false, "list the comparisons")
	flag.Parse()
	if *list {
		printNames("short", short)
		printNames("long", long)
		return nil
	}

	chosen, err := choose(*pattern)
	if err != nil {
		return err
	}
	if s.threads < 1 || s.runs < 1 {
		return errors.New("-threads and -runs must be at least 1")
	}
	s.runs = s.size(s.runs, 1)
	runtime.GOMAXPROCS(s.threads)
	if s.backends, err = backends(*only, s.threads); err != nil {
		return err
	}
	if s.dir, err = os.MkdirTemp("", "versus"); err != nil {
		return err
	}
	defer os.RemoveAll(s.dir)

	s.printHeading()
	for _, c := range chosen {
		switch err := c.run(s); {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, fs.ErrNotExist):
			fmt.Fprintf(os.Stderr, "%s skipped: %v\n", c.name, err)
		case err != nil:
			fmt.Fprintf(os.Stderr, "%s failed: %v\n", c.name, err)
			s.faults++
		}
		debug.FreeOSMemory()
	}
	if s.faults > 0 {
		return fmt.Errorf("%d comparisons failed or gave wrong answers", s.faults)
	}
	return nil
}

func printNames(kind string, comparisons []comparison) {
	for _, c := range comparisons {
		fmt.Printf("%-18s %s\n", c.name, kind)
	}
}

func choose(pattern string) ([]comparison, error) {
	if pattern == "" {
		return short, nil
	}
	re, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	var chosen []comparison
	for _, c := range append(short, long...) {
		if re.MatchString(c.name) {
			chosen = append(chosen, c)
		}
	}
	if chosen == nil {
		return nil, fmt.Errorf("no comparison matches %q; see -list", pattern)
	}
	return chosen, nil
}

func backends(only string, threads int) ([]backend.Backend, error) {
	all := auto.Available()
	if only != "" {
		be, err := auto.Named(only)
		if err != nil {
			return nil, err
		}
		all = []backend.Backend{be}
	}
	for i, be := range all {
		all[i] = be.WithThreads(threads)
	}
	return all, nil
}
