package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
)

// interfacesDir holds the rows that time the program, the Python package and the server.
const interfacesDir = "bench/peers/interfaces"

var declaredRow = regexp.MustCompile(`(?m)^@row\("([^"]+)"`)

// interfaceRows finds those rows in their source, so that choosing among them needs no Python.
func interfaceRows(dir string) (all []comparison) {
	for _, file := range []string{"goals.py", "commands.py", "calls.py", "routes.py"} {
		for _, match := range declaredRow.FindAllStringSubmatch(string(must(os.ReadFile(filepath.Join(dir, file)))), -1) {
			all = append(all, comparison{match[1], func(s *suite) { s.runInPython(match[1]) }})
		}
	}
	return all
}

// worker is the process that runs them.
type worker struct {
	cmd     *exec.Cmd
	names   io.WriteCloser
	answers *bufio.Scanner
}

// startWorker builds the program and the Python package, as a user would.
func (s *suite) startWorker() *worker {
	python, site := s.interpreter(&s.python, "all"), s.path("site")
	output(exec.CommandContext(s.ctx, python, "-m", "pip", "install", "--no-index", "--no-deps", "--no-build-isolation",
		"--upgrade", "--target", site, "./python"), nil)
	scale := "full"
	if s.small {
		scale = "tiny"
	} else if s.quick {
		scale = "quick"
	}
	cmd := s.pythonCommand(python, "-m", "interfaces", "--scale", scale, "--knet", s.build(true).file,
		"--data", absolute(s.data), "--earlier", absolute(s.earlier), "--published", absolute(s.published))
	cmd.Dir, cmd.Stderr = s.dir, os.Stderr
	cmd.Env = append(cmd.Env, "PYTHONPATH="+site+string(os.PathListSeparator)+absolute(filepath.Dir(interfacesDir)))
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // so that it stops its servers
	w := &worker{cmd, must(cmd.StdinPipe()), bufio.NewScanner(must(cmd.StdoutPipe()))}
	check(cmd.Start())
	return w
}

func absolute(path string) string {
	if path == "" {
		return ""
	}
	return must(filepath.Abs(path))
}

func (w *worker) stop() {
	if w != nil {
		w.names.Close()
		_ = w.cmd.Wait() // a row has reported any failure
	}
}

// runInPython prints the races of a row as they end.
func (s *suite) runInPython(name string) {
	if s.worker == nil {
		s.worker = s.startWorker()
	}
	fmt.Fprintln(s.worker.names, name)
	var failed error
	for s.worker.answers.Scan() {
		if len(s.worker.answers.Bytes()) == 0 {
			check(failed)
			return
		}
		var race struct {
			Work, Text, Absent, Error string
			Ours, Theirs              timing
			Agree                     bool
			Goal                      float64
		}
		check(json.Unmarshal(s.worker.answers.Bytes(), &race))
		switch race.Ours.Side = s.defaultBackend().Name(); {
		case race.Absent != "":
			failed = fmt.Errorf("%w: %s", fs.ErrNotExist, race.Absent)
		case race.Error != "":
			failed = errors.New(race.Error)
		default:
			s.goal = race.Goal
			s.compare(race.Work, []timing{race.Ours}, race.Theirs, func(_, _ []float64) (string, bool) { return race.Text, race.Agree })
		}
	}
	s.worker.stop()
	s.worker = nil
	check(errors.New("the Python process ended"))
}
