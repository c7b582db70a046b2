//go:build linux || darwin

// Serial traces fits as they would run on any number of cores, while using only one.
// It prints the share of each that is serial, and the speed-up that the trace implies.
// bench/README.md describes it.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"runtime/pprof"
	"strconv"
	"strings"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/bench/internal/command"
	"github.com/kernelnet/kernelnet/bench/internal/sets"
)

func main() { command.Run("serial", run) }

func run(ctx context.Context) error {
	data := flag.String("data", "", "`folder` of the sets that are not built in")
	pattern := command.Pattern("trace the fits that match this `regexp`")
	list := flag.String("cores", "1,16", "`counts` of cores; a speed-up is over the work of the first")
	profile := flag.String("cpuprofile", "", "write a profile, whose samples have the tag width, to this `file`")
	flag.Parse()
	var counts []int
	for field := range strings.SplitSeq(*list, ",") {
		cores, err := strconv.Atoi(field)
		if err != nil || cores < 1 {
			return fmt.Errorf("-cores has %q; give counts such as 1,2,16", field)
		}
		counts = append(counts, cores)
	}
	if *profile != "" {
		file, err := os.Create(*profile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}

	fmt.Print("| fit | cores | CPU, s | serial share | estimate, s | speed-up | score |\n|---|--:|--:|--:|--:|--:|--:|\n")
	for _, w := range sets.Workloads {
		if pattern.MatchString(w.Name) {
			if err := report(ctx, w, *data, counts); err != nil {
				return fmt.Errorf("%s: %w", w.Name, err)
			}
		}
	}
	return nil
}

// report prints a row for each count of cores.
func report(ctx context.Context, w sets.Workload, data string, counts []int) error {
	fit, err := w.Prepare(ctx, data, false)
	if err != nil {
		return err
	}
	var alone float64
	for _, cores := range counts {
		var score sets.Score
		t, err := traced(cores, func() (err error) {
			score, err = fit(auto.Default().WithThreads(cores))
			return err
		})
		if err != nil {
			return err
		}
		if alone == 0 {
			alone = t.work
		}
		pprof.SetGoroutineLabels(ctx)
		value, err := score()
		if err != nil {
			return err
		}
		fmt.Printf("| %s | %d | %.3g | %.1f%% | %.3g | %.2f | %.6g |\n",
			w.Name, cores, t.work, 100*t.serial/t.work, t.elapsed, alone/t.elapsed, value)
	}
	return nil
}
