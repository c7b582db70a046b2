package main

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats/scalar"
)

// TestStoredFiles repeats what scripts/record-release asked of each release's own program.
func TestStoredFiles(t *testing.T) {
	golden := filepath.Join(root, "testdata", "golden")
	records := must(filepath.Glob(filepath.Join(golden, "release*", "answers.txt")))
	if len(records) < 2 {
		t.Fatalf("found only %q", records)
	}
	for _, record := range records {
		release, dir := filepath.Dir(record), t.TempDir() // watch rewrites its state
		if err := errors.Join(os.CopyFS(dir, os.DirFS(release)), os.CopyFS(dir, os.DirFS(filepath.Join(golden, "orders")))); err != nil {
			t.Fatal(err)
		}
		for _, entry := range strings.Split(string(must(os.ReadFile(record))), "$ knet ")[1:] {
			command, want, _ := strings.Cut(entry, "\n")
			t.Run(filepath.Base(release)+"/"+command, func(t *testing.T) {
				var stderr strings.Builder
				cmd := exec.CommandContext(t.Context(), "knet", strings.Fields(command)...)
				cmd.Dir, cmd.Stderr, cmd.Env = dir, &stderr, append(os.Environ(), "GORACE=atexit_sleep_ms=0")
				got, err := cmd.Output()
				if err != nil && cmd.ProcessState.ExitCode() != 3 { // an alarm
					t.Fatalf("%v: %s", err, &stderr)
				}
				if !holds(parse(string(got)), parse(want)) {
					t.Errorf("got\n%s\nwant\n%s", got, want)
				}
			})
		}
	}
}

// parse returns JSON Lines or the rows of CSV as a list of objects.
func parse(output string) (objects []any) {
	if strings.HasPrefix(output, "{") {
		for line := range strings.Lines(output) {
			var object any
			_ = json.Unmarshal([]byte(line), &object) // nil matches nothing
			objects = append(objects, object)
		}
		return objects
	}
	rows, _ := csv.NewReader(strings.NewReader(output)).ReadAll()
	for i := 1; i < len(rows); i++ {
		object := map[string]any{}
		for j, name := range rows[0] {
			object[name] = rows[i][j]
			if v, err := strconv.ParseFloat(rows[i][j], 64); err == nil {
				object[name] = v
			}
		}
		objects = append(objects, object)
	}
	return objects
}

// holds reports whether got has all that want has, to rounding. Its objects may have gained keys.
func holds(got, want any) bool {
	switch want := want.(type) {
	case float64:
		got, ok := got.(float64)
		return ok && scalar.EqualWithinAbsOrRel(got, want, 1e-7, 1e-7)
	case []any:
		got, ok := got.([]any)
		ok = ok && len(got) == len(want)
		for i := range want {
			ok = ok && holds(got[i], want[i])
		}
		return ok
	case map[string]any:
		got, ok := got.(map[string]any)
		for key := range want {
			ok = ok && holds(got[key], want[key])
		}
		return ok
	}
	return got == want
}

func TestChangedAnswersAreNoticed(t *testing.T) {
	const table, alarm = "prediction,p\nyes,0.25\n", `{"row":8,"columns":["a"]}` + "\n"
	for _, c := range []struct {
		got, want string
		same      bool
	}{
		{"p,more,prediction\n0.25000000001,1,yes\n", table, true},
		{"prediction,p\nyes,0.2501\n", table, false},
		{"prediction,p\nno,0.25\n", table, false},
		{"prediction\nyes\n", table, false},
		{"", table, false},
		{`{"row":8,"columns":["a"],"more":1}`, alarm, true},
		{`{"row":8,"columns":["a","b"]}`, alarm, false},
		{alarm + alarm, alarm, false},
	} {
		if holds(parse(c.got), parse(c.want)) != c.same {
			t.Errorf("%q beside %q: want %v", c.got, c.want, c.same)
		}
	}
}
