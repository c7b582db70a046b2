// Versus runs kernelnet and its peers on the same inputs and threads, checks that
// their answers agree, and prints the ratios of their times as a Markdown table.
// bench/README.md describes it.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"time"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/bench/internal/command"
	"github.com/kernelnet/kernelnet/bench/internal/sets"
)

// A comparison prints one or more rows of the table.
type comparison struct {
	name string
	run  func(*suite)
}

// library has the comparisons of the Go packages, which run only when -run matches them.
var library = append([]comparison{
	{"paper", paperKNet},
	{"gram", gaussianGram},
	{"rff", randomFeatures},
	{"letter-svm", letterSVM},
	{"sparse-svm", sparseSVM},
	{"letter-knet", letterKNet},
	{"ridge", kernelRidge},
	{"gp", gaussianProcess},
	{"hsic-numpy", func(s *suite) { s.hsicAgainst("hsic_numpy") }},
	{"threads", threadScaling},
	{"hsic-hyppo", func(s *suite) { s.hsicAgainst("hsic_hyppo") }},
	{"mmd-hyppo", mmdAgainstHyppo},
	{"exact-tests", exactTestsInLittleMemory},
	{"growth-tests", linearTestGrowth},
	{"growth-spiral", spiralGrowth},
	{"letter-grid", letterGrid},
	{"fashion", fashionMNIST},
	{"onedal-electricity", func(s *suite) { s.againstOneDAL("electricity", s.fold("tables", "electricity")) }},
	{"builds", builds},
}, onWorkloads("two", (*suite).twoAgainstOne)...)

func main() { command.Run("versus", run) }

func run(ctx context.Context) error {
	s := &suite{ctx: ctx, backends: auto.Available()}
	flag.StringVar(&s.data, "data", "", "`folder` of the sets that are not built in")
	flag.StringVar(&s.fashion, "fashion", sets.FashionDir, "`folder` of Fashion-MNIST")
	flag.StringVar(&s.python, "python", "", "`interpreter` that has the peers (default: bench/peers/setup installs one)")
	flag.StringVar(&s.intelex, "intelex", "", "`interpreter` that has scikit-learn-intelex (likewise)")
	flag.StringVar(&s.earlier, "earlier", "", "release 2's `program`, for goal-effort")
	flag.StringVar(&s.published, "published", "", "`file` of TabArena's errors, for goal-effort")
	flag.BoolVar(&s.quick, "quick", false, "repeat only short work, and run one backend")
	flag.IntVar(&s.threads, "threads", runtime.GOMAXPROCS(0), "threads of every side")
	flag.IntVar(&s.runs, "runs", 5, "most runs of which each side gives its best")
	flag.IntVar(&s.cores, "cores", 16, "cores for which serial-NAME estimates")
	flag.StringVar(&s.profile, "cpuprofile", "", "write a profile to this `file`")
	flag.BoolVar(&s.small, "small", false, "use tiny inputs, to check that everything runs")
	flag.Func("backend", "run only the backend of this `name`", func(name string) error {
		be, err := auto.Named(name)
		s.backends = append(s.backends[:0], be)
		return cmp.Or(err, os.Setenv("KNET_BACKEND", name))
	})
	pattern := command.Pattern("run the comparisons that match this `regexp` (default: all but those of the library)")
	list := flag.Bool("list", false, "list the comparisons")
	flag.Parse()

	var chosen []comparison
	if err := attempt(func() { chosen = slices.Concat(goals, interfaceRows(interfacesDir)) }); err != nil {
		return fmt.Errorf("%w; run this from the root of a checkout", err)
	}
	if *list || pattern.String() != "" {
		chosen = slices.DeleteFunc(append(chosen, library...), func(c comparison) bool { return !pattern.MatchString(c.name) })
	}
	switch {
	case len(chosen) == 0:
		return fmt.Errorf("no comparison matches %q; see -list", pattern)
	case s.threads < 1 || s.runs < 1 || s.cores < 1:
		return errors.New("-threads, -runs and -cores must be at least 1")
	case *list:
		for _, c := range chosen {
			fmt.Println(c.name)
		}
		return nil
	}
	return s.runAll(chosen)
}

func (s *suite) runAll(chosen []comparison) (err error) {
	s.runs = s.size(s.runs, 1)
	if s.quick {
		s.backends = append(s.backends[:0], s.defaultBackend())
	}
	runtime.GOMAXPROCS(s.threads)
	for i, be := range s.backends {
		s.backends[i] = be.WithThreads(s.threads)
	}
	if s.dir, err = os.MkdirTemp("", "versus"); err != nil {
		return err
	}
	defer os.RemoveAll(s.dir)
	defer func() { s.worker.stop() }()
	if s.profile != "" {
		file, err := os.Create(s.profile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}

	s.printHeading()
	start := time.Now()
	for _, c := range chosen {
		fmt.Fprintf(os.Stderr, "%s, at %.0f s\n", c.name, time.Since(start).Seconds())
		s.goal = 0
		switch err := attempt(func() { c.run(s) }); {
		case s.ctx.Err() != nil:
			return s.ctx.Err()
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

// failure ends a comparison at its first error, as Fatal ends a test.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

// attempt returns the error at which [check] ended run, if it did.
func attempt(run func()) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			err = r.error
		default:
			panic(r)
		}
	}()
	run()
	return nil
}
