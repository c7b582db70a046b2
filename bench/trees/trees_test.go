//go:build unix

package main

import (
	"math"
	"strings"
	"testing"

	"github.com/kernelnet/kernelnet/bench/internal/trial"
)

const savedFigures = "# a comment\nset\ttask\tlightgbm\tlightgbm_seconds\tcatboost\tcatboost_seconds\n" +
	"a\tregress\t4\t1\t2\t10\nb\tclassify\t0.5\t1\t0.6\t40\nc\tclassify\tnone\t1\t0.6\t40\n"

func TestReportComparesWithTheBetterTrees(t *testing.T) {
	var out strings.Builder
	r := report{w: &out}
	for name, ours := range map[string]trial.Figures{
		"a": {Loss: 1, Constant: 0.5, Coverage: 0.8, FitSeconds: 1, RowSeconds: 1e-5},
		"b": {Loss: 4, Constant: 32, Coverage: math.NaN(), FitSeconds: 16, RowSeconds: 4e-5},
	} {
		c, err := savedComparison([]byte(savedFigures), name)
		if err != nil {
			t.Fatal(err)
		}
		c.ours = ours
		r.add(c)
	}
	r.summarise()
	// The losses are ½ and 8 times the better trees', and the times 0.1 and 0.4 of CatBoost's.
	for _, want := range []string{
		"| geometric mean of 2 | | | | 2.000 | 0.500 |  | 4.00 | 0.20 | 20 |",
		"worst table is b, at 8.000", "constant is a, at 2.000", "mean coverage is 0.800", "17 s in all",
	} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in\n%s", want, &out)
		}
	}
}

func TestUnusableFiguresAreRefused(t *testing.T) {
	for _, c := range [][2]string{{savedFigures, "c"}, {savedFigures, "absent"}, {"set\tcatboost\na\t1\n", "a"}, {"", "a"}} {
		if _, err := savedComparison([]byte(c[0]), c[1]); err == nil {
			t.Errorf("no error for the table %s of %q", c[1], c[0])
		}
	}
}
