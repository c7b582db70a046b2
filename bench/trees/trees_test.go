//go:build unix

package main

import (
	"strings"
	"testing"
)

const savedFigures = "# a comment\nset\ttask\tlightgbm\tlightgbm_seconds\tcatboost\tcatboost_seconds\n" +
	"a\tregress\t4\t1\t2\t10\nb\tclassify\t0.5\t1\t0.6\t40\nc\tclassify\tnone\t1\t0.6\t40\n"

func TestReportComparesWithTheBetterTrees(t *testing.T) {
	var out strings.Builder
	r := report{w: &out}
	for _, c := range []comparison{{name: "a", ours: figures{1, 1, 1e-5}}, {name: "b", ours: figures{4, 16, 4e-5}}} {
		var err error
		if c.catBoost, c.lightGBM, err = parseFigures([]byte(savedFigures), c.name); err != nil {
			t.Fatal(err)
		}
		r.add(c)
	}
	r.summarise()
	// The losses are ½ and 8 times the better trees', and the times 0.1 and 0.4 of CatBoost's.
	for _, want := range []string{"| geometric mean of 2 | | | | 2.000 | | | | 0.20 | 20 |", "worst table is b, at 8.000"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in\n%s", want, &out)
		}
	}
}

func TestUnusableFiguresAreRefused(t *testing.T) {
	for _, c := range [][2]string{{savedFigures, "c"}, {savedFigures, "absent"}, {"set\tcatboost\na\t1\n", "a"}, {"", "a"}} {
		if _, _, err := parseFigures([]byte(c[0]), c[1]); err == nil {
			t.Errorf("no error for the table %s of %q", c[1], c[0])
		}
	}
}
