package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/front/table"
)

// inputs are matrices by name.
type inputs map[string]*mat.Dense

func column(v []float64) *mat.Dense { return mat.NewDense(len(v), 1, v) }

func (s *suite) path(name string) string { return filepath.Join(s.dir, name) }

// save writes each input to NAME.npy.
func (s *suite) save(in inputs) {
	for name, m := range in {
		file := must(os.Create(s.path(name + ".npy")))
		check(cmp.Or(table.WriteNPY(file, m), file.Close()))
	}
}

// peer runs a function of bench/peers/peers.py, whose arguments are the inputs.
func (s *suite) peer(function string, in inputs) (timings []timing) {
	s.save(in)
	cmd := s.pythonCommand(s.interpreter(&s.python, "all"), "bench/peers/peers.py", function)
	for name := range in {
		cmd.Args = append(cmd.Args, "--input", s.path(name+".npy"))
	}
	check(json.Unmarshal(output(cmd, nil), &timings))
	return timings
}

// interpreter returns the one that a flag gave, or else has bench/peers/setup install that kind.
func (s *suite) interpreter(given *string, kind string) string {
	if *given == "" {
		*given = strings.TrimSpace(string(output(exec.CommandContext(s.ctx, "bench/peers/setup", kind), nil)))
	}
	return *given
}

// pythonCommand runs a script that times its work as the suite does.
func (s *suite) pythonCommand(python string, arguments ...string) *exec.Cmd {
	threads := strconv.Itoa(s.threads)
	arguments = append(arguments, "--threads", threads, "--runs", strconv.Itoa(s.runs), "--budget", fmt.Sprint(s.budget()))
	cmd := exec.CommandContext(s.ctx, python, arguments...)
	cmd.Env = append(os.Environ(), "PYTHONDONTWRITEBYTECODE=1")
	for _, name := range []string{"OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"} {
		cmd.Env = append(cmd.Env, name+"="+threads)
	}
	return cmd
}

// program is a build of knet, in the suite's folder.
type program struct {
	*suite
	file string
}

// build compiles knet once, with OpenBLAS if that is asked for and this program has it.
func (s *suite) build(netlib bool) program {
	var tags string
	if netlib && len(auto.Available()) > 1 {
		tags = "netlib"
	}
	file := s.path("knet" + tags + ".exe") // the suffix is for Windows, and harmless elsewhere
	if _, err := os.Stat(file); err != nil {
		output(exec.CommandContext(s.ctx, "go", "build", "-tags="+tags, "-o", file, "github.com/kernelnet/kernelnet/cmd/knet"), nil)
	}
	return program{s, file}
}

// result is what the comparisons read of the commands' JSON.
type result struct {
	Statistic, Accuracy, RMSE float64
	Approximate               bool
	PValue                    float64 `json:"p_value"`
	FitSeconds                float64 `json:"fit_seconds"`
}

// run runs a command on a backend or, if that is nil, on the one that the program chooses.
func (p program) run(be backend.Backend, command string, peak *float64) (r result) {
	command += fmt.Sprintf(" --json --quiet --threads %d", p.threads)
	if be != nil {
		command += " --backend " + be.Name()
	}
	check(json.Unmarshal(output(p.command(p.file, command), peak), &r))
	return r
}

// command is to be run in the suite's folder.
func (s *suite) command(program, arguments string) *exec.Cmd {
	cmd := exec.CommandContext(s.ctx, program, strings.Fields(arguments)...)
	cmd.Dir = s.dir
	return cmd
}

// output runs cmd. If peak is not nil it receives the peak resident bytes, or NaN.
func output(cmd *exec.Cmd, peak *float64) []byte {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	check(cmd.Start())
	if peak != nil {
		*peak = watchMemory(cmd.Process.Pid)
	}
	if err := cmd.Wait(); err != nil {
		check(fmt.Errorf("%s: %w\n%s", cmd, err, stderr.Bytes()))
	}
	return stdout.Bytes()
}

var highWaterMark = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// watchMemory follows a child's peak memory until it exits, on Linux. Its rusage
// would not do: that starts from the peak of its parent.
func watchMemory(pid int) (peak float64) {
	for peak = math.NaN(); ; time.Sleep(5 * time.Millisecond) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		match := highWaterMark.FindSubmatch(status)
		if match == nil {
			return peak
		}
		peak = 1024 * must(strconv.ParseFloat(string(match[1]), 64))
	}
}
