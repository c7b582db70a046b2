package main

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/front/table"
	"github.com/kernelnet/kernelnet/internal/testkit"
)

// The comparisons of this file run the program knet. Tests are timed from start
// to exit, reading a CSV file included.

// prepare builds the program, and writes each input to NAME.csv with the columns
// x1, x2, ….
func (s *suite) prepare(in inputs) error {
	for name, m := range in {
		err := s.create(name+".csv", func(file *os.File) error {
			w := table.NewWriter(file, true)
			for j := range m.RawMatrix().Cols {
				w.Text(fmt.Sprint("x", j+1))
			}
			for i := range m.RawMatrix().Rows {
				_ = w.EndRow() // Flush returns any error
				w.Numbers(m.RawRowView(i)...)
			}
			return cmp.Or(w.EndRow(), w.Flush())
		})
		if err != nil {
			return err
		}
	}
	return s.build()
}

// test runs a command. It answers with the p-value and the statistic.
func (s *suite) test(command string) work {
	return func(be backend.Backend) (answer, error) {
		var result struct {
			Statistic float64 `json:"statistic"`
			PValue    float64 `json:"p_value"`
		}
		err := s.knet(be, command, &result, nil)
		return answerOf(result.PValue, result.Statistic), err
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

const (
	hsicCommand = "hsic xy.csv --x x1 --y x2 --no-scale"
	mmdCommand  = "mmd a.csv b.csv --no-scale"
)

func (s *suite) againstPeerTest(title, command, peer string, in inputs, atLeast float64) error {
	if err := s.prepare(in); err != nil {
		return err
	}
	// The peers test under one kernel, so only that p-value is theirs.
	title, command = title+", 1000 permutations", command+" --permutations 1000"
	plain, errPlain := s.onBackends(s.test(command + " --kernel gaussian"))
	robust, errRobust := s.onBackends(s.test(command))
	theirs, errPeer := s.peer(peer, in)
	if err := cmp.Or(errPlain, errRobust, errPeer); err != nil {
		return err
	}
	s.compare(title+", one kernel", plain, theirs[0], goal{atLeast: atLeast}, samePValue)
	s.compare(title, robust, theirs[0], goal{atLeast: atLeast / 3}, func(ours, _ []float64) (string, bool) {
		return fmt.Sprintf("p = %.3f for a true null", ours[0]), ours[0] > 0.01
	})
	return nil
}

func (s *suite) hsicAgainst(peer string, atLeast float64) error {
	n := s.size(1000, 40)
	return s.againstPeerTest(fmt.Sprintf("`knet hsic`, %d rows", n), hsicCommand, peer, inputs{"xy": testkit.Normal(1, n, 2)}, atLeast)
}

func hsicAgainstNumPy(s *suite) error { return s.hsicAgainst("hsic_numpy", 20) }

func hsicAgainstHyppo(s *suite) error { return s.hsicAgainst("hsic_hyppo", 300) }

func mmdAgainstHyppo(s *suite) error {
	n := s.size(500, 30)
	in := inputs{"a": testkit.Normal(1, n, 10), "b": testkit.Normal(2, n, 10)}
	return s.againstPeerTest(fmt.Sprintf("`knet mmd`, %d+%d×10", n, n), mmdCommand, "mmd_hyppo", in, 300)
}

// testInputs returns n rows for each of the two tests.
func testInputs(n int) inputs {
	return inputs{"xy": testkit.Normal(1, n, 2), "a": testkit.Normal(2, n/2, 2), "b": testkit.Normal(3, n/2, 2)}
}

func commandName(command string) string { return "`knet " + strings.Fields(command)[0] + "`" }

func peakVerdict(peak, limit float64) string {
	if math.IsNaN(peak) {
		return "peak memory not measured"
	}
	return fmt.Sprintf("peak %s (≤ %s: %s)", memory.Format(peak), memory.Format(limit), met(peak <= limit))
}

func exactTestsInLittleMemory(s *suite) error {
	n := s.size(60_000, 3000)
	if err := s.prepare(testInputs(n)); err != nil {
		return err
	}
	for _, command := range []string{hsicCommand + " --null gamma", mmdCommand} {
		var result struct{ Approximate bool }
		ours, err := s.onBackends(func(be backend.Backend) (answer, error) {
			var peak float64
			err := s.knet(be, command+" --max-memory 512MiB", &result, &peak)
			return answerOf(peak), err
		})
		if err != nil {
			return err
		}
		for _, t := range ours {
			printRow(fmt.Sprintf("%s, %d rows", commandName(command), n), t.Side, figure(t.Seconds), "", "", "",
				"exact: "+met(!result.Approximate), peakVerdict(t.Answer[0], 512<<20))
		}
	}
	return nil
}

// growthGoal bounds the time of ten times the rows.
var growthGoal = goal{atMost: 12}

func linearTestGrowth(s *suite) error {
	n := s.size(100_000, 500)
	commands := []string{hsicCommand, mmdCommand}
	timings := make([][2][]timing, len(commands))
	for size, rows := range []int{n, 10 * n} {
		if err := s.prepare(testInputs(rows)); err != nil {
			return err
		}
		for c, command := range commands {
			var err error
			if timings[c][size], err = s.onBackends(s.test(command + " --null linear --kernel gaussian")); err != nil {
				return err
			}
		}
	}
	for c, command := range commands {
		s.compareGrowth(commandName(command)+", linear", n, timings[c], func(few, many []float64) (string, bool) {
			return fmt.Sprintf("p = %.3f and %.3f", few[0], many[0]), true
		})
	}
	return nil
}

// compareGrowth prints each backend's time on n rows against its time on 10n.
func (s *suite) compareGrowth(work string, n int, timings [2][]timing, j judge) {
	for b, many := range timings[1] {
		many.Side = fmt.Sprint(10*n, " rows")
		s.compare(fmt.Sprintf("%s, %d rows", work, n), timings[0][b:b+1], many, growthGoal, j)
	}
}

// fitGrowth fits n and 10n rows under a memory limit. It takes the command's own
// time for training, and scores fresh rows. The relevant columns, if any are
// given, should be ranked first.
func (s *suite) fitGrowth(name, method string, relevant []string, draw func(rows int, from uint64) *mat.Dense) error {
	n := s.size(100_000, 50)
	if err := s.build(); err != nil {
		return err
	}
	var timings [2][]timing
	for size, rows := range []int{n, 10 * n} {
		if err := s.save(inputs{"train": draw(rows, 1), "test": draw(s.size(20_000, 100), 2)}); err != nil {
			return err
		}
		for _, be := range s.backends {
			var result struct {
				Seconds  float64            `json:"fit_seconds"`
				Accuracy float64            `json:"accuracy"`
				Weights  []kernelnet.Weight `json:"weights"`
			}
			var peak float64
			if err := s.knet(be, "fit train.npy -o model --max-memory 2GiB --method "+method, &result, &peak); err != nil {
				return err
			}
			if err := s.knet(be, "eval model test.npy", &result, nil); err != nil {
				return err
			}
			var found float64
			for _, w := range result.Weights[:min(len(relevant), len(result.Weights))] {
				if slices.Contains(relevant, w.Column) {
					found++
				}
			}
			timings[size] = append(timings[size], timing{be.Name(), result.Seconds, []float64{result.Accuracy, peak, found}})
		}
	}
	s.compareGrowth(fmt.Sprintf("`%s` fit, %s", method, name), n, timings, func(few, many []float64) (string, bool) {
		text := fmt.Sprintf("accuracy %.4f and %.4f (≥ 0.98: %s); %s", few[0], many[0], met(many[0] >= 0.98), peakVerdict(many[1], 2<<30))
		if relevant != nil {
			text += fmt.Sprintf("; %s first: %s", strings.Join(relevant, " and "), met(int(many[2]) == len(relevant)))
		}
		return text, true
	})
	return nil
}

// matrixOf returns the cells of a table of numbers.
func matrixOf(t *dataset.Table) *mat.Dense {
	m := mat.NewDense(t.Len(), len(t.Names()), nil)
	for j, c := range t.Columns() {
		for i := range t.Len() {
			m.Set(i, j, c.Number(i))
		}
	}
	return m
}

func ringsGrowth(s *suite) error {
	return s.fitGrowth("rings", "knet", []string{"x3", "x11"}, func(rows int, from uint64) *mat.Dense {
		return matrixOf(dataset.Rings(rows, from))
	})
}

// spiralGrowth resamples the paper's spiral, with a jitter of 1% of each column's
// standard deviation.
func spiralGrowth(s *suite) error {
	t, err := s.load("paper", "spiral")
	if err != nil {
		return err
	}
	spiral := matrixOf(t)
	return s.fitGrowth("spiral", "knet-paper", nil, func(rows int, from uint64) *mat.Dense {
		rng, m := seed.Stream(from), mat.NewDense(rows, len(t.Names()), nil)
		for i := range rows {
			m.SetRow(i, spiral.RawRowView(rng.IntN(t.Len())))
		}
		for j := range len(t.Names()) - 1 {
			jitter := stat.StdDev(mat.Col(nil, j, spiral), nil) / 100
			for i := range rows {
				m.Set(i, j, m.At(i, j)+jitter*rng.NormFloat64())
			}
		}
		return m
	})
}
