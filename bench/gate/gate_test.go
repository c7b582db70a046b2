//go:build unix

package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kernelnet/kernelnet/internal/base/seed"
)

func TestVerdict(t *testing.T) {
	// The losses have a standard deviation of 1%, and the coverages of 0.02. Three standard
	// errors of the difference between the means of six and of three are 3/√2 = 2.12 times those.
	one := func(loss, coverage float64) []outcome {
		return []outcome{{
			name:     "a",
			now:      fits{losses: []float64{loss}, coverages: []float64{coverage}},
			recorded: fits{losses: []float64{99, 100, 101}, coverages: []float64{0.86, 0.88, 0.90}},
		}}
	}
	for name, c := range map[string]struct {
		outcomes []outcome
		fault    string
	}{
		"within the spread":     {one(102.1, 0.84), ""},
		"better":                {one(50, 0.9), ""},
		"more loss":             {one(102.2, 0.9), "a: the loss is 1.022"},
		"no loss":               {one(math.NaN(), 0.9), "a: the loss is NaN"},
		"narrow intervals":      {one(100, 0.835), "a: the intervals cover 0.835"},
		"wide intervals":        {one(100, 0.965), "a: the intervals cover 0.965"},
		"no intervals":          {one(100, math.NaN()), "a: the intervals cover NaN"},
		"a little on all, fair": {slices.Repeat(one(100.7, 0.9), 9), ""},
		"a little on all":       {slices.Repeat(one(100.8, 0.9), 9), "the geometric mean of the losses is 1.008"},
	} {
		if err := verdict(c.outcomes); (err == nil) != (c.fault == "") || err != nil && !strings.HasPrefix(err.Error(), c.fault) {
			t.Errorf("%s: got %v, want %q", name, err, c.fault)
		}
	}
}

// Spoiling the training rows stands in for a change that spoils the model.
func TestAWorseModelFailsTheGate(t *testing.T) {
	dir, names := t.TempDir(), []string{"line"}
	file := filepath.Join(dir, "recorded.tsv")
	write := func(bias float64) {
		rng, text := seed.Stream(1), "x,y\n"
		for i := range 200 {
			x := rng.Float64()
			y := x + rng.NormFloat64()/10
			if i < 40 {
				y += bias
			}
			text += fmt.Sprintf("%g,%g\n", x, y)
		}
		if err := errors.Join(os.WriteFile(filepath.Join(dir, "line.csv"), []byte(text), 0o666),
			os.WriteFile(filepath.Join(dir, "sets.tsv"), []byte("name\ttask\ttrain_rows\nline\tregress\t40\n"), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	write(0)
	if err := errors.Join(record(t.Context(), dir, names, file), check(t.Context(), io.Discard, dir, names, file)); err != nil {
		t.Fatal(err)
	}
	write(0.3)
	err := check(t.Context(), io.Discard, dir, names, file)
	if text := fmt.Sprint(err); !strings.Contains(text, "line: the loss") || !strings.Contains(text, "line: the intervals") {
		t.Errorf("got %v, want a fault of the loss and of the intervals", err)
	}
}

func TestEveryTableIsRecorded(t *testing.T) {
	text, err := os.ReadFile("recorded.tsv")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range tables {
		if got := strings.Count(string(text), "\n"+name+"\t"); got != recordedSeeds {
			t.Errorf("%s has %d rows, want %d", name, got, recordedSeeds)
		}
	}
}
