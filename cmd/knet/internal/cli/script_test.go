package cli

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"knet": func() { os.Exit(Main()) }})
}

// TestScripts runs the commands in testdata/script as a user would type them.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Setenv("GORACE", "atexit_sleep_ms=0") // or each command lingers for a second
			env.Setenv("KNET_BACKEND", os.Getenv("KNET_BACKEND"))
			inputs, err := filepath.Abs("testdata/inputs")
			env.Setenv("INPUTS", inputs)
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status":  wantStatus,
			"json":    wantJSONNumber,
			"lines":   wantLines,
			"keys":    wantKeys,
			"request": requestOfServer,
		},
	})
}

// wantStatus is "status N PROGRAM ARG...": it runs the program and checks its exit status.
func wantStatus(ts *testscript.TestScript, _ bool, args []string) {
	got, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

// wantJSONNumber is "json KEY LOW HIGH": standard output must be one JSON object
// with a number in that closed range under the key.
func wantJSONNumber(ts *testscript.TestScript, _ bool, args []string) {
	var object map[string]any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &object))
	low, err := strconv.ParseFloat(args[1], 64)
	ts.Check(err)
	high, err := strconv.ParseFloat(args[2], 64)
	ts.Check(err)
	if v, ok := object[args[0]].(float64); !ok || v < low || v > high {
		ts.Fatalf("%s is %v, want a number from %v to %v", args[0], object[args[0]], low, high)
	}
}

// wantLines is "lines N FILE", where FILE may be stdout.
func wantLines(ts *testscript.TestScript, _ bool, args []string) {
	if got := strings.Count(ts.ReadFile(args[1]), "\n"); strconv.Itoa(got) != args[0] {
		ts.Fatalf("%s has %d lines, want %s", args[1], got, args[0])
	}
}
