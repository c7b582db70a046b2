package main

import (
	"fmt"
	"math"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/bench/internal/sets"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/testkit"
)

// A test is timed as a whole command, from start to exit, reading its CSV files included.
type test struct{ title, command string }

var (
	hsicTest = test{"`knet hsic`", "hsic xy.csv --x x1 --y x2 --no-scale"}
	mmdTest  = test{"`knet mmd`", "mmd a.csv b.csv --no-scale"}
)

// saveCSV writes each input to NAME.csv, with the columns x1, x2, ….
func (s *suite) saveCSV(in inputs) {
	for name, m := range in {
		check(sets.WriteCSV(s.path(name+".csv"), must(dataset.FromMatrix(m, nil)), 0))
	}
}

// testing answers with the p-value and the statistic.
func (s *suite) testing(command string) work {
	knet := s.build(true)
	return func(be backend.Backend) answer {
		r := knet.run(be, command, nil)
		return answerOf(r.PValue, r.Statistic)
	}
}

// samePValue allows for the error of 1,000 permutations on each side. The inputs
// satisfy the null, so that the p-value is not simply the least possible. If the
// peer's statistic has our convention, it is compared too.
func samePValue(ours, theirs []float64) (string, bool) {
	text, agree := fmt.Sprintf("p = %.3f against %.3f", ours[0], theirs[0]), math.Abs(ours[0]-theirs[0]) < 0.1
	if len(theirs) > 1 {
		gap := math.Abs(ours[1]/theirs[1] - 1)
		return fmt.Sprintf("%s; statistics differ by %.1g", text, gap), agree && gap < 1e-6
	}
	return text, agree
}

func (s *suite) againstPeerTest(t test, size, peer string, in inputs) {
	s.saveCSV(in)
	title, command := fmt.Sprintf("%s, %s, 1000 permutations", t.title, size), t.command+" --permutations 1000"
	theirs := s.peer(peer, in)[0]
	// The peers test under one kernel, so only that p-value is theirs.
	s.compare(title+", one kernel", s.onBackends(s.testing(command+" --kernel gaussian")), theirs, samePValue)
	s.compare(title, s.onBackends(s.testing(command)), theirs, func(ours, _ []float64) (string, bool) {
		return fmt.Sprintf("p = %.3f for a true null", ours[0]), ours[0] > 0.01
	})
}

func (s *suite) hsicAgainst(peer string) {
	n := s.size(1000, 40)
	s.againstPeerTest(hsicTest, fmt.Sprint(n, " rows"), peer, inputs{"xy": testkit.Normal(1, n, 2)})
}

func mmdAgainstHyppo(s *suite) {
	n := s.size(500, 30)
	s.againstPeerTest(mmdTest, fmt.Sprintf("%d+%d×10", n, n), "mmd_hyppo", inputs{"a": testkit.Normal(1, n, 10), "b": testkit.Normal(2, n, 10)})
}

// testInputs returns n rows for each of the two tests.
func testInputs(n int) inputs {
	return inputs{"xy": testkit.Normal(1, n, 2), "a": testkit.Normal(2, n/2, 2), "b": testkit.Normal(3, n/2, 2)}
}

func exactTestsInLittleMemory(s *suite) {
	knet, n := s.build(true), s.size(60_000, 3000)
	s.saveCSV(testInputs(n))
	for _, t := range []test{{hsicTest.title, hsicTest.command + " --null gamma"}, {mmdTest.title, mmdTest.command + " --permutations 19"}} {
		exact := true
		ours := s.onBackends(func(be backend.Backend) answer {
			var peak float64
			exact = !knet.run(be, t.command+" --max-memory 512MiB", &peak).Approximate && exact
			return answerOf(peak)
		})
		s.compare(fmt.Sprintf("%s, %d rows", t.title, n), ours, timing{}, func(peak, _ []float64) (string, bool) {
			return fmt.Sprintf("exact: %t; %s", exact, peakText(peak[0])), exact && !(peak[0] > 512<<20)
		})
	}
}

func linearTestGrowth(s *suite) {
	for _, t := range []test{hsicTest, mmdTest} {
		s.growth(t.title+", linear", s.size(100_000, 500), func(be backend.Backend, rows int) timing {
			s.saveCSV(testInputs(rows))
			return s.time(be, s.testing(t.command+" --null linear --kernel gaussian"))
		}, func(few, many []float64) (string, bool) {
			return fmt.Sprintf("p = %.3f and %.3f for a true null", few[0], many[0]), min(few[0], many[0]) > 0.001
		})
	}
}
