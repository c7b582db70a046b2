package main

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"runtime/pprof"
	"time"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/bench/internal/sets"
	"github.com/kernelnet/kernelnet/knet"
)

// builds compares the program with and without -tags netlib, each left to choose its backend.
// The ratio is the netlib build's time over the other's. Shorter fits are noisier, and get more rounds.
func builds(s *suite) {
	if len(auto.Available()) == 1 {
		check(fmt.Errorf("the netlib build: %w; run with -tags netlib", fs.ErrNotExist))
	}
	var paper []*sets.Split
	for _, name := range sets.Paper {
		paper = append(paper, s.fold("paper", name))
	}
	s.compareBuilds("`knet-paper` fit, the paper's sets", "knet-paper", knet.Paper, 15, paper...)
	s.compareBuilds("`knet` fit, the paper's sets", "knet", knet.RidgeWeighted, 3, paper...)
	s.compareBuilds("`knet` fit, letter", "knet", knet.RidgeWeighted, 3, s.fold("classes", "letter"))
}

// compareBuilds prints the geometric mean over the splits of each build's best time.
func (s *suite) compareBuilds(title, flag string, method knet.Method, rounds int, splits ...*sets.Split) {
	programs := []program{s.build(false), s.build(true)}
	var bySet [][]timing
	for _, d := range splits {
		s.save(inputs{"train": labelled(d.X, d.Labels), "test": labelled(d.TestX, d.TestLabels)})
		bySet = append(bySet, inTurns(s.size(rounds, 1), []string{"default build", "netlib build"}, func(side int) timing {
			return programs[side].timeFit(nil, "--task classify --method "+flag, nil)
		}))
	}
	share := s.shareInC(func() {
		for _, d := range splits {
			must(network(knet.Options{Method: method})(s.ctx, d, must(auto.Named("netlib")).WithThreads(s.threads)))
		}
	})
	sides := average(bySet, stat.GeometricMean)
	s.compare(title, sides[:1], sides[1], func(pure, netlib []float64) (string, bool) {
		text, same := within(0.01)(pure, netlib)
		return fmt.Sprintf("error rates %s; %s of the time in OpenBLAS", text, share), same
	})
}

func labelled(x *mat.Dense, labels []int) *mat.Dense {
	var rows mat.Dense
	rows.Augment(x, column(numbers(labels)))
	return &rows
}

// callsOfC finds the cumulative share in a line of pprof's table.
var callsOfC = regexp.MustCompile(`(?m)(\S+%)\s+runtime\.cgocall$`)

// shareInC profiles some work, and returns the share of its processor time that C code took.
func (s *suite) shareInC(work func()) string {
	const enough = 3 * time.Second // for several hundred samples
	file := must(os.Create(s.path("profile")))
	check(pprof.StartCPUProfile(file))
	for start := time.Now(); time.Since(start) < enough; {
		work()
	}
	pprof.StopCPUProfile()
	check(file.Close())
	var share string
	if match := callsOfC.FindSubmatch(output(s.command("go", "tool pprof -top -nodefraction=0 profile"), nil)); match != nil {
		share = string(match[1])
	}
	return cmp.Or(share, "0%")
}
