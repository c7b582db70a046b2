package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/front/table"
)

// suite is the settings of a run, and what its comparisons share.
type suite struct {
	ctx                   context.Context
	data, fashion, python string
	intelex               string
	threads, runs         int
	small                 bool
	backends              []backend.Backend

	dir     string // for inputs and the program
	program string // knet, once it is built
	letter  []timing
	faults  int
}

// size is full, or tiny under -small.
func (s *suite) size(full, tiny int) int {
	if s.small {
		return tiny
	}
	return full
}

// timing is how long one side took, and what it answered.
type timing struct {
	Side    string    `json:"side"`
	Seconds float64   `json:"seconds"`
	Answer  []float64 `json:"answer"`
}

// Every side, here and in Python, gives its best of several runs, but starts no
// further run once it has spent the budget. That leaves room to repeat a first run
// which paid for fresh pages of memory.
const budgetSeconds = 10.0

// work is something to time.
type work func(be backend.Backend) (answer, error)

// answer gives the result of some work afterwards, so that checking is not timed.
type answer func() []float64

func answerOf(values ...float64) answer { return func() []float64 { return values } }

func (s *suite) time(be backend.Backend, w work) (timing, error) {
	best := timing{Side: be.Name(), Seconds: math.Inf(1)}
	for run, spent := 0, 0.0; run < s.runs && spent < budgetSeconds; run++ {
		runtime.GC()
		start := time.Now()
		answer, err := w(be)
		seconds := time.Since(start).Seconds()
		if err != nil {
			return best, fmt.Errorf("%s: %w", best.Side, err)
		}
		if run == 0 {
			best.Answer = answer()
		}
		best.Seconds, spent = min(best.Seconds, seconds), spent+seconds
	}
	return best, nil
}

// onBackends times the work on each backend.
func (s *suite) onBackends(w work) ([]timing, error) {
	var timings []timing
	for _, be := range s.backends {
		t, err := s.time(be, w)
		if err != nil {
			return nil, err
		}
		timings = append(timings, t)
	}
	return timings, nil
}

// inTurns returns each side's best timing in so many rounds, as the machine's speed drifts.
func inTurns(rounds int, sides []string, run func(side int) (timing, error)) ([]timing, error) {
	best := make([]timing, len(sides))
	for round := range rounds {
		for i, side := range sides {
			t, err := run(i)
			if err != nil {
				return nil, err
			}
			if round == 0 || t.Seconds < best[i].Seconds {
				best[i] = timing{side, t.Seconds, t.Answer}
			}
		}
	}
	return best, nil
}

// against compares our work on each backend with a peer's on the same inputs.
func (s *suite) against(title string, w work, peer string, in inputs, g goal, j judge) error {
	ours, err := s.onBackends(w)
	if err != nil {
		return err
	}
	theirs, err := s.peer(peer, in)
	if err == nil {
		s.compare(title, ours, theirs[0], g, j)
	}
	return err
}

// output runs cmd. If peak is not nil it receives the peak resident bytes, or NaN.
func output(cmd *exec.Cmd, peak *float64) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Start()
	if err == nil {
		if peak != nil {
			watchMemory(cmd.Process.Pid, peak)
		}
		err = cmd.Wait()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", cmd, err, stderr.Bytes())
	}
	return stdout.Bytes(), nil
}

// inputs are matrices by name.
type inputs map[string]*mat.Dense

// create writes a file in the suite's folder.
func (s *suite) create(name string, write func(*os.File) error) error {
	file, err := os.Create(filepath.Join(s.dir, name))
	if err != nil {
		return err
	}
	return cmp.Or(write(file), file.Close())
}

// save writes each input to NAME.npy.
func (s *suite) save(in inputs) error {
	for name, m := range in {
		if err := s.create(name+".npy", func(file *os.File) error { return table.WriteNPY(file, m) }); err != nil {
			return err
		}
	}
	return nil
}

// peer runs a function of bench/peers/peers.py, whose arguments are the inputs.
func (s *suite) peer(function string, in inputs) ([]timing, error) {
	if err := s.save(in); err != nil {
		return nil, err
	}
	args := []string{
		"-B", "bench/peers/peers.py", function,
		"--threads", strconv.Itoa(s.threads), "--runs", strconv.Itoa(s.runs), "--budget", fmt.Sprint(budgetSeconds),
	}
	for name := range in {
		args = append(args, "--input", filepath.Join(s.dir, name+".npy"))
	}
	cmd := exec.CommandContext(s.ctx, s.python, args...)
	cmd.Env = os.Environ()
	for _, name := range []string{"OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"} {
		cmd.Env = append(cmd.Env, name+"="+strconv.Itoa(s.threads))
	}
	out, err := output(cmd, nil)
	if err != nil {
		return nil, err
	}
	var timings []timing
	return timings, json.Unmarshal(out, &timings)
}

// build compiles the program knet with the tags of this one.
func (s *suite) build() (err error) {
	if s.program != "" {
		return nil
	}
	var tags string
	if len(auto.Available()) > 1 {
		tags = "netlib"
	}
	s.program, err = s.buildWith(tags)
	return err
}

func (s *suite) buildWith(tags string) (program string, err error) {
	program = filepath.Join(s.dir, "knet"+tags+".exe") // the suffix is for Windows, and harmless elsewhere
	cmd := exec.CommandContext(s.ctx, "go", "build", "-tags="+tags, "-o", program, "github.com/kernelnet/kernelnet/cmd/knet")
	if _, err := output(cmd, nil); err != nil {
		return "", err
	}
	return program, nil
}

// knet runs a command of the built program on a backend.
func (s *suite) knet(be backend.Backend, command string, result any, peak *float64) error {
	return s.execute(s.program, fmt.Sprintf("%s --backend %s --threads %d", command, be.Name(), be.Threads()), result, peak)
}

// execute runs a command of a build of knet in the suite's folder, and decodes its result.
func (s *suite) execute(program, command string, result any, peak *float64) error {
	cmd := exec.CommandContext(s.ctx, program, strings.Fields(command+" --json --quiet")...)
	cmd.Dir = s.dir
	out, err := output(cmd, peak)
	if err != nil {
		return err
	}
	return json.Unmarshal(out, result)
}

var highWaterMark = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// watchMemory follows a child's peak memory until it exits, on Linux. Its rusage
// would not do: that starts from the peak of its parent.
func watchMemory(pid int, peak *float64) {
	for *peak = math.NaN(); ; time.Sleep(5 * time.Millisecond) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		match := highWaterMark.FindSubmatch(status)
		if match == nil {
			return
		}
		kib, _ := strconv.ParseFloat(string(match[1]), 64)
		*peak = 1024 * kib
	}
}
